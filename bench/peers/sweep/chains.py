"""Dynamic networks over whole sequences, tables, single steps and many people."""

import itertools
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from filterpy.kalman import IMMEstimator, KalmanFilter
from hmmlearn import _hmmc

from harness import Bench, require_close
from sweep.feature import Case, Contest, Feature, Part
from sweep.hidden_markov import Array, HiddenMarkov, with_hidden_state

STATE_COUNTS = (2, 5, 16, 60, 150)
Model = Callable[[Case], HiddenMarkov]


def of_dimension(case: Case) -> HiddenMarkov:
    return HiddenMarkov(6, case.d, "full")


def of_states(case: Case) -> HiddenMarkov:
    return HiddenMarkov(case.d, 3)


def one_way(case: Case) -> HiddenMarkov:
    """Each state lasts an equal share of the rows, and the earlier ones soon underflow."""
    model = of_states(case)
    leaving = min(case.d / case.size, 0.5)
    model.table = (1 - leaving) * np.eye(case.d) + leaving * np.eye(case.d, k=1)
    model.table[-1, -1] = 1
    return model


def peer_of(method: str, theirs: Any, rows: Array) -> Any:
    """Gives the logarithm that credent reports too, and a row of results for each row."""
    if method == "smooth":
        return theirs.score_samples(rows)
    if method == "most-likely":
        return theirs.decode(rows)
    likelihoods = theirs._compute_likelihood(rows)
    return _hmmc.forward_scaling(theirs.startprob_, theirs.transmat_, likelihoods)[:2]


def sequence(method: str, model_of: Model, bench: Bench, case: Case) -> Contest:
    import credent

    model = model_of(case)
    rows = model.draw(case.size)[1]
    smoother = credent.NetworkSmoother(model.ours())
    work = partial(getattr(smoother, method.replace("-", "_")), with_hidden_state(rows))
    # Its scaled recursions overflow on a chain that never goes back.
    theirs = model.theirs("log" if model_of is one_way else "scaling")

    def check() -> None:
        found, (logarithm, each) = work(), peer_of(method, theirs, rows)
        if method == "most-likely":
            return require_close("path", found.log_probability, logarithm, 1e-8 * case.size)
        require_close("log-likelihood", found.log_likelihood, logarithm, 1e-8 * case.size)
        return np.testing.assert_allclose(found["state"], each, atol=1e-6)

    return Contest(work, peers={"hmmlearn": partial(peer_of, method, theirs, rows)}, check=check)


def table(method: str, bench: Bench, case: Case) -> Contest:
    model = HiddenMarkov(5, 3)
    rows = model.draw(case.size)[1]
    frame = model.frame(rows).assign(time=np.arange(case.size) / 8)
    network, data = model.files(bench.scratch, frame)
    theirs, output = model.theirs(), bench.scratch / "beliefs.csv"
    work = partial(model.ours().recognize, frame, method=method)

    def in_memory(source: Any) -> dict[str, Any]:
        each = peer_of(method, theirs, source[model.columns].to_numpy())[1]
        if each.ndim == 1:
            return {"time": source["time"], "state": np.take(model.names, each)}
        shares = {f"state={name}": each[:, i] for i, name in enumerate(model.names)}
        return {"time": source["time"], "state": np.take(model.names, each.argmax(1)), **shares}

    def check() -> None:
        np.testing.assert_array_equal(work()["state"], in_memory(frame)["state"])

    return Contest(
        work,
        ("recognize", network, data, "--method", method, "-o", output),
        peers={"hmmlearn": partial(in_memory, frame)},
        file_peers={
            "Polars, hmmlearn": lambda: pl.DataFrame(in_memory(pl.read_csv(data))).write_csv(output)
        },
        check=check,
    )


class NumPyFilter:
    """For one row of diagonal sensors, or one for each person."""

    def __init__(self, model: HiddenMarkov) -> None:
        precisions = 1 / np.diagonal(model.covariances, axis1=1, axis2=2)
        self.table = model.table
        self.square, self.linear = -precisions.T / 2, (precisions * model.means).T
        self.constant = (np.log(precisions) - precisions * model.means**2).sum(axis=1) / 2
        self.predicted = np.full(len(model.names), 1 / len(model.names))

    def step(self, rows: Array) -> Array:
        logs = (rows * rows) @ self.square + rows @ self.linear + self.constant
        belief: Array = self.predicted * np.exp(logs - logs.max(axis=-1, keepdims=True))
        belief /= belief.sum(axis=-1, keepdims=True)
        self.predicted = belief @ self.table
        return belief


def step(form: str, bench: Bench, case: Case) -> Contest:
    import credent

    model = HiddenMarkov(case.size, case.d)
    row = model.draw(1)[1][0]
    named = dict(zip(model.columns, row.tolist(), strict=True))
    cells, times = np.append(np.nan, row), itertools.count()

    def ours() -> Callable[[], Any]:
        if form == "stream":
            stream = credent.NetworkStream(model.ours())
            return lambda: (stream.push(next(times), cells), stream.belief)[1]
        online = credent.NetworkFilter(model.ours())
        return partial(online.step, named if form == "mapping" else cells)

    def peer() -> Callable[[], Array]:
        plain = NumPyFilter(model)
        if form == "mapping":
            return lambda: plain.step(np.array([named[name] for name in model.columns]))
        return partial(plain.step, row)

    def check() -> None:
        np.testing.assert_allclose(ours()()["state"], peer()(), atol=1e-10)

    return Contest(ours(), peers={"NumPy": peer()}, check=check)


def people(bench: Bench, case: Case) -> Contest:
    import credent

    model = of_states(case)
    rows = model.draw(case.size)[1]

    def ours() -> Callable[[], Any]:
        return partial(credent.NetworkBatch(model.ours(), case.size).step, with_hidden_state(rows))

    def check() -> None:
        np.testing.assert_allclose(ours()()["state"], NumPyFilter(model).step(rows), atol=1e-10)

    return Contest(ours(), peers={"NumPy": partial(NumPyFilter(model).step, rows)}, check=check)


def switching(bench: Bench, case: Case) -> Contest:
    """A hidden vector whose noise depends on a mode. Both sides keep one Gaussian for each."""
    import credent

    d, noises, modes = case.d, (0.1, 1.5), np.array([[0.95, 0.05], [0.1, 0.9]])
    random = np.random.default_rng(d + 7)
    readings = random.normal(0, 0.4, (case.size, d)).cumsum(axis=0) + random.normal(
        size=(case.size, d)
    )
    nodes = {
        "mode": {"states": ["calm", "rough"], "parents": "previous mode", "table": modes},
        "x": {
            "columns": [f"x{i}" for i in range(d)],
            "parents": ["mode", "previous x"],
            "initial": [{"deviation": 1}] * 2,
            "density": [{"gain": np.eye(d), "deviation": noise} for noise in noises],
        },
        "y": {
            "columns": [f"y{i}" for i in range(d)],
            "parents": "x",
            "density": {"gain": np.eye(d), "deviation": 1},
        },
    }
    smoother = credent.NetworkSmoother(credent.Network({"nodes": nodes}), components=1)
    work = partial(smoother.filter, np.hstack([np.full((case.size, 1 + d), np.nan), readings]))

    def interacting(count: int) -> Any:
        filters = [KalmanFilter(d, d) for _ in noises]
        for own, noise in zip(filters, noises, strict=True):
            own.H, own.Q = np.eye(d), noise**2 * np.eye(d)
        estimator = IMMEstimator(filters, [0.5, 0.5], modes)
        for reading in readings[-count:]:
            estimator.predict()
            estimator.update(reading)
        return estimator.mu

    def check() -> None:
        # The peer merges before the update and credent after it, so they only nearly agree.
        np.testing.assert_allclose(work()["mode"][-1], interacting(case.size), atol=0.15)

    count = min(case.size, 100)
    peers = {"FilterPy IMM": Part(partial(interacting, count), count / case.size)}
    return Contest(work, peers=peers, check=check)


def kitchen_steps(form: str, bench: Bench, case: Case) -> Contest:
    import credent

    kitchen = credent.Network.kitchen(nodes=case.size, intentions=16)
    sensors = (".distance", ".grasp", ".speed")
    drawn = {name: own for name, own in kitchen.sample(8, 5).items() if name.endswith(sensors)}
    rows = list(kitchen.cells(drawn))
    if form == "mapping":
        lists = {name: own.tolist() for name, own in drawn.items()}
        rows = [{name: own[t] for name, own in lists.items()} for t in range(8)]
    online = credent.NetworkFilter(kitchen, select="on" if form == "selection" else "off")
    return Contest(lambda: [online.step(row) for row in rows])


def sampling(bench: Bench, case: Case) -> Contest:
    model = HiddenMarkov(6, case.d)
    work = partial(model.ours().sample, case.size)

    def peer() -> Any:
        visited, rows = model.draw(case.size)
        return np.take(model.names, visited), rows

    def check() -> None:
        require_close("mean", work()["v0"].mean(), peer()[1][:, 0].mean(), 50 / case.size**0.5)

    return Contest(work, peers={"Numba and NumPy": peer}, check=check)


def by_dimension(name: str, make: Callable[[Bench, Case], Contest]) -> Feature:
    return Feature(name, make, 20, 30_000, "rows", 3, size_at=lambda d: 240_000 // (5 + d))


def by_states(name: str, make: Callable[[Bench, Case], Contest], rows: int = 30_000) -> Feature:
    def size_at(states: int) -> int:
        return rows * 10 // (5 + states)

    return Feature(f"{name} (d states)", make, 20, rows, "rows", 5, STATE_COUNTS, size_at)


FEATURES = [
    by_dimension("sample a sequence", sampling),
    by_dimension("filter a sequence", partial(sequence, "filter", of_dimension)),
    by_dimension("smooth", partial(sequence, "smooth", of_dimension)),
    by_dimension("most likely path", partial(sequence, "most-likely", of_dimension)),
    by_states("filter a sequence", partial(sequence, "filter", of_states)),
    by_states("smooth", partial(sequence, "smooth", of_states)),
    by_states("most likely path", partial(sequence, "most-likely", of_states)),
    by_states("smooth a one-way chain", partial(sequence, "smooth", one_way), 10_000),
    Feature("recognize, filter", partial(table, "filter"), 20, 25_000, "rows"),
    Feature("recognize, smooth", partial(table, "smooth"), 20, 25_000, "rows"),
    Feature("recognize, most likely", partial(table, "most-likely"), 20, 25_000, "rows"),
    Feature("network step", partial(step, "vector"), 2, 12, "states", 3, (40,), order=2),
    Feature("network step, mapping", partial(step, "mapping"), 2, 12, "states", 3, (40,), order=2),
    Feature(
        "network stream", partial(step, "stream"), 2, 12, "states", order=2, d=3, dimensions=()
    ),
    Feature("many people (d states)", people, 3, 10_000, "people", 5, STATE_COUNTS),
    Feature("switching filter", switching, 10, 60, "rows", 3, (1, 7, 16)),
    Feature("kitchen steps", partial(kitchen_steps, "vector"), 305, 3000, "nodes"),
    Feature("kitchen steps, mappings", partial(kitchen_steps, "mapping"), 305, 3000, "nodes"),
    Feature("kitchen steps, selection", partial(kitchen_steps, "selection"), 305, 3000, "nodes"),
]
