"""A filter step beside pyAgrum's static pass, and a long sequence beside hmmlearn."""

import json
import math
import time
from collections.abc import Iterator
from functools import partial

import numpy as np
import pyagrum
from hmmlearn import _hmmc
from hmmlearn.hmm import GaussianHMM

from harness import Bench, Json, best_seconds, require_close
from report import Row, quantity, skipped, speedup

ENGINES = {
    "pyAgrum lazy": pyagrum.LazyPropagation,
    "pyAgrum Shafer-Shenoy": pyagrum.ShaferShenoyInference,
}
#: States, sensors and rows.
CHAINS = ((4, 4, 500_000), (16, 4, 100_000), (60, 8, 20_000))


def static_pass(engine: type, network: pyagrum.BayesNet, ours: Json, only_intention: bool) -> float:
    """From new states of the leaves, on a junction tree that is kept."""
    evidence = {name: network.variable(name).index(s) for name, s in ours["evidence"].items()}
    others = {name: int(state == 0) for name, state in evidence.items()}
    inference = engine(network)
    inference.setNumberOfThreads(1)
    if only_intention:
        inference.setTargets({"Intention"})
    inference.setEvidence(evidence)
    inference.makeInference()
    seconds = math.inf
    for _ in range(5):
        # Other states in between, so that the last results cannot be handed out again.
        inference.updateEvidence(others)
        start = time.perf_counter()
        inference.updateEvidence(evidence)
        inference.makeInference()
        inference.posterior("Intention")
        seconds = min(seconds, time.perf_counter() - start)
    for own, theirs in zip(
        ours["intention"], inference.posterior("Intention").tolist(), strict=True
    ):
        # pyAgrum reads float32, and does not rescale the rows.
        require_close("intention", own, theirs, 1e-4)
    return seconds


def steps(bench: Bench) -> Iterator[Row]:
    people = bench.size(1024, 64)
    kitchen = bench.run("scenario", "network-step", "kitchen611", people, "cpu")
    yield Row(f"kitchen of 611 nodes, {people:,} people, each", kitchen["batch_seconds"], "s")
    path = bench.data and bench.data / "intent" / "networks" / "kitchen611.bif"
    if not path or not path.exists():
        yield skipped("filter step", "kitchen611.bif is not in $CREDENT_DATA/intent/networks")
        return
    tree = bench.run("scenario", "network-step", path.absolute(), 1, "cpu")
    network = pyagrum.loadBN(str(path))
    for only_intention, asked in ((False, "all marginals"), (True, "the intention alone")):
        peers = {
            name: static_pass(engine, network, tree, only_intention)
            for name, engine in ENGINES.items()
        }
        for name, ours in (("dynamic hybrid kitchen", kitchen), ("kitchen611.bif", tree)):
            yield speedup(f"step of {name}; static pass for {asked}", ours["seconds"], peers, 1000)


def random_chain(states: int, sensors: int) -> GaussianHMM:
    random = np.random.default_rng(states)
    model = GaussianHMM(states, "diag", implementation="scaling")
    model.n_features = sensors
    model.startprob_ = np.full(states, 1 / states)
    model.transmat_ = 0.9 * np.eye(states) + 0.1 * random.dirichlet(np.ones(states), states)
    model.means_ = random.normal(size=(states, sensors))
    model.covars_ = random.uniform(0.5, 2, (states, sensors))
    return model


def long_sequence(bench: Bench, states: int, sensors: int, count: int) -> Iterator[Row]:
    model = random_chain(states, sensors)
    variances = np.diagonal(model.covars_, axis1=1, axis2=2)
    random = np.random.default_rng(0)
    visited = np.repeat(random.integers(states, size=count // 10), 10)
    rows = random.normal(model.means_[visited], np.sqrt(variances[visited]))
    np.save(bench.scratch / "rows.npy", rows)
    parameters = {
        "start": model.startprob_.tolist(),
        "transitions": model.transmat_.ravel().tolist(),
        "means": model.means_.tolist(),
        "variances": variances.tolist(),
    }
    (bench.scratch / "chain.json").write_text(json.dumps(parameters))
    ours = bench.run(
        "scenario", "long-sequence", bench.scratch / "chain.json", bench.scratch / "rows.npy"
    )
    log_likelihood, posteriors = model.score_samples(rows)
    require_close("log-likelihood", ours["log_likelihood"], log_likelihood, 1e-9 * count)
    require_close("posteriors", ours["first_state_share"], posteriors[:, 0].mean(), 1e-10)
    require_close("path", ours["path_log_probability"], model.decode(rows)[0], 1e-9 * count)

    likelihoods = model._compute_likelihood(rows)

    def recursions() -> None:
        _, _, scales = _hmmc.forward_scaling(model.startprob_, model.transmat_, likelihoods)
        _hmmc.backward_scaling(model.startprob_, model.transmat_, likelihoods, scales)

    work = f"{count:,} rows, {states} states, {sensors} sensors"
    note = f"its two recursions alone {quantity(best_seconds(recursions, 3), 's')}"
    peers = {"hmmlearn": best_seconds(partial(model.score_samples, rows), 3)}
    yield speedup(f"smoothing {work}", ours["seconds"], peers, 2, note)
    peers = {"hmmlearn": best_seconds(partial(model.decode, rows), 3)}
    yield speedup(f"most likely path of {work}", ours["path_seconds"], peers, 2)


def run(bench: Bench) -> Iterator[Row]:
    if bench.includes("kitchen"):
        yield from steps(bench)
    for states, sensors, count in CHAINS if bench.includes("chains") else ():
        yield from long_sequence(bench, states, sensors, bench.size(count, 200))
