"""Training networks from labels and by EM, beside NumPy, scikit-learn and hmmlearn."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
from sklearn.mixture import GaussianMixture

from harness import Bench, require_close
from sweep.feature import Case, Contest, Feature
from sweep.hidden_markov import HiddenMarkov

PASSES = 4
FIXED_PASSES: dict[str, Any] = {
    "iterations": PASSES,
    "tolerance": 0,
    "pseudo_count": 0,
    "starts": 1,
}


def untrained(model: HiddenMarkov, components: int = 1) -> Any:
    import credent

    chain = {"states": model.names, "parents": "previous state"}
    sensor = {"columns": model.columns, "parents": "state", "components": components}
    return credent.Network({"target": "state", "nodes": {"state": chain, "sensor": sensor}})


def labelled(model: HiddenMarkov, count: int) -> pd.DataFrame:
    visited, rows = model.draw(count)
    return model.frame(rows).assign(state=np.take(model.names, visited))


def from_labels(bench: Bench, case: Case) -> Contest:
    model = HiddenMarkov(6, case.d, "full")
    frame, blank = labelled(model, case.size), untrained(model)
    network, data = model.files(bench.scratch, frame)
    blank.save(network)

    def count(codes: Any, rows: Any) -> Any:
        moves = np.bincount(codes[:-1] * 6 + codes[1:], minlength=36).reshape(6, 6) + 1
        parts = [rows[codes == state] for state in range(6)]
        moments = [(own.mean(axis=0), np.cov(own.T, bias=True)) for own in parts if len(own)]
        return moves / moves.sum(axis=1, keepdims=True), moments

    def in_memory() -> Any:
        return count(pd.factorize(frame["state"], sort=True)[0], frame[model.columns].to_numpy())

    def from_file() -> Any:
        read = pl.read_csv(data, schema_overrides={"state": pl.Enum(model.names)})
        return count(read["state"].to_physical().to_numpy(), read[model.columns].to_numpy())

    def check() -> None:
        if frame["state"][:-1].nunique() == 6:
            np.testing.assert_allclose(blank.train(frame).table("state"), in_memory()[0])

    return Contest(
        partial(blank.train, frame),
        ("train", network, data, "-o", bench.scratch / "trained.yaml"),
        peers={"pandas and NumPy": in_memory},
        file_peers={"Polars and NumPy": from_file},
        check=check,
    )


def mixtures_from_labels(bench: Bench, case: Case) -> Contest:
    model = HiddenMarkov(3, case.d, "full")
    frame = labelled(model, case.size)
    work = partial(untrained(model, 3).train, frame, **(FIXED_PASSES | {"iterations": 20}))

    def peer() -> Any:
        mixture = partial(GaussianMixture, 3, max_iter=20, tol=0, init_params="k-means++")
        return [mixture().fit(own[model.columns].to_numpy()) for _, own in frame.groupby("state")]

    return Contest(work, peers={"scikit-learn": peer})


def em_peer(model: HiddenMarkov, rows: Any) -> Any:
    priors: dict[str, Any] = {"covars_prior": 0, "covars_weight": 0}
    return model.theirs(n_iter=PASSES, tol=-np.inf, init_params="", **priors).fit(rows)


def em(covariance: str, bench: Bench, case: Case) -> Contest:
    model = HiddenMarkov(6, case.d, covariance) if covariance == "full" else HiddenMarkov(case.d, 3)
    rows = model.draw(case.size)[1]
    work = partial(model.ours().train, model.frame(rows), **FIXED_PASSES)

    def check() -> None:
        # With few rows for each state, only credent widens the densities.
        passes = 1 if case.size < 300 * len(model.names) else PASSES
        ours, theirs = work().summary.history, em_peer(model, rows).monitor_.history
        require_close("log-likelihood", ours[passes - 1], theirs[passes - 1], 1e-3 * case.size)

    return Contest(work, peers={"hmmlearn": partial(em_peer, model, rows)}, check=check)


def em_of_two_chains(bench: Bench, case: Case) -> Contest:
    """hmmlearn is given their joint state."""
    import credent

    model, slow, fast = HiddenMarkov(12, 4, "full"), HiddenMarkov(3, 1), HiddenMarkov(4, 1)
    model.table = np.kron(slow.table, fast.table)
    rows = model.draw(case.size)[1]
    nodes = {
        name: {"states": own.names, "parents": f"previous {name}", "table": own.table}
        for name, own in (("slow", slow), ("fast", fast))
    }
    network = credent.Network({"nodes": nodes | {"sensor": model.sensor(["slow", "fast"])}})
    work = partial(network.train, model.frame(rows), **FIXED_PASSES)

    def check() -> None:
        summary, theirs = work().summary, model.theirs().score(rows)
        assert summary
        require_close("log-likelihood", summary.history[0], theirs, 1e-8 * case.size)

    return Contest(work, peers={"hmmlearn": partial(em_peer, model, rows)}, check=check)


def em_of_fragments(bench: Bench, case: Case) -> Contest:
    import credent

    kitchen = credent.Network.kitchen(nodes=305)
    known = (".distance", ".grasp", ".speed", "intention")
    drawn = {
        name: own for name, own in kitchen.sample(case.size, 3).items() if name.endswith(known)
    }
    return Contest(partial(kitchen.train, drawn, **FIXED_PASSES))


def em_with_gaps(bench: Bench, case: Case) -> Contest:
    """One value in a hundred is missing from a vector that follows its last by a mixture."""
    import credent

    model = HiddenMarkov(2, case.d)
    frame = labelled(model, case.size)
    frame.loc[5::100, model.columns] = np.nan
    chain = {"states": model.names, "parents": "previous state"}
    parents = ["state", "previous sensor"]
    sensor = {"columns": model.columns, "parents": parents, "joint": True, "components": 2}
    network = credent.Network({"nodes": {"state": chain, "sensor": sensor}})
    return Contest(partial(network.train, frame, **FIXED_PASSES))


FEATURES = [
    Feature(
        "train from labels",
        from_labels,
        100,
        40_000,
        "rows",
        3,
        size_at=lambda d: 320_000 // (5 + d),
    ),
    Feature("train mixtures from labels", mixtures_from_labels, 200, 5000, "rows", 3),
    Feature(
        "EM of a chain",
        partial(em, "full"),
        100,
        8000,
        "rows",
        3,
        size_at=lambda d: 8000 // (1 + d // 16),
    ),
    Feature(
        "EM of a chain (d states)",
        partial(em, "diag"),
        100,
        8000,
        "rows",
        5,
        (2, 16, 60),
        lambda d: 8000 // (1 + d // 16),
    ),
    Feature("EM of two chains", em_of_two_chains, 200, 4000, "rows"),
    Feature("EM of the kitchen", em_of_fragments, 10, 100, "rows"),
    Feature("EM with gaps in a joint density", em_with_gaps, 100, 500, "rows", 2, (1, 3, 7)),
]
