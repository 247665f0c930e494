"""All marginals of the published networks beside pyAgrum's exact engines, and a large forest."""

import json
import multiprocessing
import time
from collections.abc import Iterator
from pathlib import Path

import pyagrum

from harness import Bench, Json, require_close
from report import Row, quantity, skipped, speedup

NETWORKS = ("alarm", "hepar2", "win95pts", "andes", "munin1", "kitchen611")
ENGINES = {
    "pyAgrum lazy": pyagrum.LazyPropagation,
    "pyAgrum Shafer-Shenoy": pyagrum.ShaferShenoyInference,
}
REPEATS = 3
#: A pass that takes longer is not repeated.
LONG_SECONDS = 0.5


def peer_pass(engine: str, path: Path, case: Json) -> tuple[float, Json]:
    """The best time of a fresh engine or one that keeps its junction tree, and the marginals."""
    network = pyagrum.loadBN(str(path))
    evidence = {**case["hard"], **case["soft"]}
    # Other values on the same nodes, so that the last results cannot be handed out again.
    others: Json = {name: values[::-1] for name, values in case["soft"].items()}
    for name, state in case["hard"].items():
        others[name] = int(network.variable(name).index(state) == 0)
    times = []
    for repeat in range(REPEATS):
        if repeat == 0 or not evidence:
            inference = ENGINES[engine](network)
            inference.setNumberOfThreads(1)
        inference.updateEvidence(others)
        start = time.perf_counter()
        inference.updateEvidence(evidence)
        inference.makeInference()
        posteriors = [inference.posterior(node) for node in network.nodes()]
        times.append(time.perf_counter() - start)
        if times[-1] > LONG_SECONDS:
            break
    return min(times), {table.names[0]: table.tolist() for table in posteriors}


def peer_passes(path: Path, case: Json) -> Iterator[tuple[str, float, Json]]:
    """An engine is stopped, and left out, once it has taken longer than one before it."""
    patience = None
    for engine in ENGINES:
        with multiprocessing.get_context("fork").Pool(1) as pool:
            try:
                seconds, marginals = pool.apply_async(peer_pass, (engine, path, case)).get(patience)
            except multiprocessing.TimeoutError:
                continue
        patience = seconds + 5
        yield engine, seconds, marginals


def compare(bench: Bench, name: str) -> Iterator[Row]:
    path = bench.data and bench.data / "intent" / "networks" / f"{name}.bif"
    if not path or not path.exists():
        yield skipped(name, "the network is not in $CREDENT_DATA/intent/networks")
        return
    for case in json.loads(path.with_suffix(".expected.json").read_text())["cases"]:
        evidence = bench.scratch / "evidence.json"
        evidence.write_text(json.dumps(case))
        ours = bench.run("scenario", "inference", path, evidence)
        peers = {}
        for engine, seconds, marginals in peer_passes(path, case):
            peers[engine] = seconds
            for node, marginal in marginals.items():
                for result in ours.values():
                    # pyAgrum reads float32, and does not rescale the rows.
                    require_close(node, result["marginals"][node][0], marginal[0], 1e-5)
        for key, label in (("any", "any evidence"), ("known", "these nodes")):
            result = ours[key]
            note = f"{quantity(result['compile_seconds'], 's')} to compile"
            work = f"{name}, {case['name']}, compiled for {label}"
            yield speedup(work, result["seconds"], peers, 20, note)


def forest(bench: Bench) -> Iterator[Row]:
    for components in (1, 16):
        result = bench.run("scenario", "forest", bench.size(600_000, 611), components)
        work = f"kitchen of {result['nodes']:,} nodes, {components} per leaf"
        note = f"{quantity(result['compile_seconds'], 's')} to compile"
        for key, label in (("target_seconds", "the intention"), ("all_seconds", "all marginals")):
            yield Row(f"{work}, {label}", 1e9 * result[key] / result["nodes"], "ns/node", note=note)


def run(bench: Bench) -> Iterator[Row]:
    pyagrum.setNumberOfThreads(1)
    for name in filter(bench.includes, NETWORKS[:1] if bench.quick else NETWORKS):
        yield from compare(bench, name)
    if bench.includes("forest"):
        yield from forest(bench)
