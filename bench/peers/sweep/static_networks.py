"""Reading, writing, asking and sampling networks of one slice, beside pyAgrum and NumPy."""

import itertools
from functools import partial
from typing import Any

import numpy as np
import pyagrum
import yaml
from numpy.typing import NDArray

from harness import Bench, require_close
from sweep.feature import Case, Contest, Feature

STATES = ("low", "middle", "high")
#: Parents lie at most so many nodes back, which bounds the cliques.
REACH = 6


class RandomNetwork:
    """Each node has up to three parents."""

    def __init__(self, nodes: int) -> None:
        random = np.random.default_rng(nodes + 83)
        self.parents = [
            sorted({int(p) for p in node - random.integers(1, REACH + 1, 3) if p >= 0})
            for node in range(nodes)
        ]
        self.tables = [random.dirichlet([2, 2, 2], 3 ** len(own)) for own in self.parents]
        self.evidence = {f"n{i}": str(random.choice(STATES)) for i in range(2, nodes, 7)}

    def definition(self) -> dict[str, Any]:
        nodes = {
            f"n{i}": {
                "states": list(STATES),
                "parents": [f"n{parent}" for parent in parents],
                "table": table.tolist() if parents else table[0].tolist(),
            }
            for i, (parents, table) in enumerate(zip(self.parents, self.tables, strict=True))
        }
        return {"nodes": nodes}

    def ours(self) -> Any:
        import credent

        return credent.Network(self.definition())

    def theirs(self) -> Any:
        pyagrum.setNumberOfThreads(1)
        network = pyagrum.BayesNet()
        for i, (parents, table) in enumerate(zip(self.parents, self.tables, strict=True)):
            network.add(pyagrum.LabelizedVariable(f"n{i}", "", list(STATES)))
            for parent in reversed(parents):
                network.addArc(parent, i)
            network.cpt(i).fillWith(table.ravel().tolist())
        return network

    def draw(self, count: int) -> NDArray[np.intp]:
        random = np.random.default_rng(0)
        states = np.empty((len(self.parents), count), np.intp)
        for node, (parents, table) in enumerate(zip(self.parents, self.tables, strict=True)):
            row = np.zeros(count, np.intp)
            for parent in parents:
                row = row * 3 + states[parent]
            uniform, (first, second, _) = random.random(count), table.cumsum(axis=1).T
            np.add(uniform > first[row], uniform > second[row], states[node], dtype=np.intp)
        return states


def reading(extension: str, bench: Bench, case: Case) -> Contest:
    import credent

    source = RandomNetwork(case.size)
    path = bench.scratch / f"network.{extension}"
    if extension == "yaml":
        style = {"default_flow_style": None, "sort_keys": False}
        path.write_text(yaml.dump(source.definition(), Dumper=yaml.CSafeDumper, **style))
        peers = {"PyYAML with libyaml": lambda: yaml.load(path.read_bytes(), yaml.CSafeLoader)}
    else:
        pyagrum.saveBN(source.theirs(), str(path))
        peers = {"pyAgrum": lambda: pyagrum.loadBN(str(path))}

    def check() -> None:
        found = credent.Network.load(path).table(f"n{case.size - 1}")
        # The formats order the parents differently, and pyAgrum writes six digits.
        np.testing.assert_allclose(np.sort(found, None), np.sort(source.tables[-1], None), 0, 1e-5)

    return Contest(partial(credent.Network.load, path), peers=peers, check=check)


def writing(bench: Bench, case: Case) -> Contest:
    source = RandomNetwork(case.size)
    path = bench.scratch / "network.bif"
    peers = {"pyAgrum": partial(pyagrum.saveBN, source.theirs(), str(path))}
    return Contest(partial(source.ours().save, path), peers=peers)


def reading_fragments(bench: Bench, case: Case) -> Contest:
    import credent

    path = bench.scratch / "kitchen.yaml"
    credent.Network.kitchen(nodes=case.size).save(path)
    command = ("network", path, "-n", 1, "-o", bench.scratch / "slice.csv")
    return Contest(partial(credent.Network.load, path), command)


def marginals(compiled: bool, bench: Bench, case: Case) -> Contest:
    import credent

    source = RandomNetwork(case.size)
    ours, theirs = source.ours(), source.theirs()
    other = {name: STATES[STATES.index(state) - 1] for name, state in source.evidence.items()}

    def ask(engine: Any, evidence: dict[str, str]) -> list[Any]:
        engine.updateEvidence(evidence)
        engine.makeInference()
        return [engine.posterior(node) for node in range(case.size)]

    def peer(kind: type) -> Any:
        if not compiled:
            return lambda: ask(kind(theirs), source.evidence)
        # New values each time, so that the last results cannot be handed out again.
        kept, questions = kind(theirs), itertools.cycle([source.evidence, other])
        return lambda: ask(kept, next(questions))

    def check() -> None:
        engine = pyagrum.ShaferShenoyInference(theirs)
        expected = ask(engine, source.evidence)[1].tolist()
        np.testing.assert_allclose(ours.infer(source.evidence)["n1"], expected, 1e-9)

    work = credent.Inference(ours).run if compiled else ours.infer
    peers = {"pyAgrum Shafer-Shenoy": peer(pyagrum.ShaferShenoyInference)}
    if case.size <= 100:  # It is the faster one only there.
        peers["pyAgrum lazy"] = peer(pyagrum.LazyPropagation)
    return Contest(partial(work, source.evidence), peers=peers, check=check)


def hybrid_marginals(bench: Bench, case: Case) -> Contest:
    """Sensors that share a hidden vector, whose mean depends on a state."""
    import credent

    random = np.random.default_rng(case.d + 29)
    centres, gains = random.normal(size=(3, case.d)), random.normal(size=(case.size, case.d))
    readings = gains @ centres[1] + random.normal(size=case.size)
    densities = [{"mean": centre, "deviation": 1} for centre in centres]
    nodes: dict[str, Any] = {
        "mode": {"states": STATES, "table": [1 / 3] * 3},
        "x": {"columns": [f"x{i}" for i in range(case.d)], "parents": "mode", "density": densities},
    }
    for i, gain in enumerate(gains):
        nodes[f"y{i}"] = {"parents": "x", "density": {"gain": [gain], "deviation": 1}}
    evidence = {f"y{i}": float(reading) for i, reading in enumerate(readings)}
    work = partial(credent.Inference(credent.Network({"nodes": nodes})).run, evidence)

    def information_form() -> Any:
        covariance = np.linalg.inv(np.eye(case.d) + gains.T @ gains)
        information = centres + readings @ gains
        means = information @ covariance
        logs = ((means * information).sum(axis=1) - (centres**2).sum(axis=1)) / 2
        shares = np.exp(logs - logs.max())
        return shares / shares.sum(), means, covariance

    def check() -> None:
        np.testing.assert_allclose(work()["mode"], information_form()[0], atol=1e-8)

    return Contest(work, peers={"NumPy": information_form}, check=check)


def sampling(bench: Bench, case: Case) -> Contest:
    source = RandomNetwork(45)
    work = partial(source.ours().sample, case.size)

    def named() -> Any:
        return [np.take(STATES, line) for line in source.draw(case.size)]

    def check() -> None:
        ours, theirs = (np.mean(last == "low") for last in (work()["n44"], named()[44]))
        require_close("a state's share", ours, theirs, 3 / case.size**0.5)

    return Contest(work, peers={"NumPy": named}, check=check)


FEATURES = [
    Feature("read YAML network", partial(reading, "yaml"), 8, 300, "nodes"),
    Feature("read BIF", partial(reading, "bif"), 8, 300, "nodes"),
    Feature("read XMLBIF", partial(reading, "bifxml"), 8, 300, "nodes"),
    Feature("read Hugin", partial(reading, "net"), 8, 300, "nodes"),
    Feature("write BIF", writing, 8, 300, "nodes"),
    Feature("read fragments", reading_fragments, 305, 20_000, "nodes"),
    Feature("compile and infer", partial(marginals, False), 8, 130, "nodes"),
    Feature("infer again", partial(marginals, True), 8, 130, "nodes"),
    Feature("infer a hidden vector", hybrid_marginals, 2, 12, "sensors", 3),
    Feature("sample a network", sampling, 10, 20_000, "draws"),
]
