"""Every distance, between mixtures and tables of points."""

import itertools
import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import algebra_numba
import algebra_numpy as peer
import tables
from algebra_numpy import Sum
from harness import Bench, require_close
from sweep.feature import Case, Contest, Feature, Part
from sweep.mixture_cases import mixture_of, model_file, shrunk
from tables import Array

BLUR = 0.4
#: So wide that the peers can leave the window out.
WEAK = {"metric": "wsd", "blur": BLUR, "window_mean": 0.0, "window_variance": 1e9}
#: Of the mixtures whose size is not the case's.
COMPONENTS = 14

Side = Sum | Array


def ours_between(f: Side, g: Side, **options: Any) -> Callable[[], Any]:
    import credent

    first, second = (mixture_of(side) if isinstance(side, Sum) else side for side in (f, g))
    return partial(credent.distance, first, second, **options)


def contest(
    ours: Callable[[], Any],
    peers: Mapping[str, Callable[[], float]],
    error: float = 1e-6,
    field: str = "normalised",
) -> Contest:
    def check() -> None:
        value = getattr(ours(), field)
        for name, theirs in peers.items():
            require_close(name, value, theirs(), error * value)

    return Contest(ours, peers=peers, check=check)


def sides(case: Case, kinds: str) -> tuple[Any, Any]:
    """`kinds` has an m for a mixture and a t for a table."""
    sizes = (case.size, case.size * 3 // 4) if kinds == "mm" else (COMPONENTS, COMPONENTS)
    f, g = (Sum.random(size, case.d, seed) for seed, size in enumerate(sizes, 20))
    random = np.random.default_rng(20)
    return (
        f if kinds[0] == "m" else peer.draw(f, case.size * 3 // 4, random),
        g if kinds[1] == "m" else peer.draw(g, case.size, random),
    )


def widened(f: Sum, variance: float) -> Sum:
    return f._replace(covariances=f.covariances + variance * np.eye(f.means.shape[1]))


def overlap(f: Side, g: Side, blur: float) -> float:
    if not isinstance(f, Sum):
        assert not isinstance(g, Sum)
        return peer.point_overlap(f, g, blur)
    if isinstance(g, Sum):
        return float(algebra_numba.overlap(widened(f, 2 * blur) if blur else f, g, f is g))
    return float(peer.Terms(widened(f, 2 * blur)).density(g).mean())


def squared_difference(f: Side, g: Side, blur: float) -> float:
    own = overlap(f, f, blur) + overlap(g, g, blur)
    return math.sqrt(1 - 2 * overlap(f, g, blur) / own)


def isd(bench: Bench, case: Case) -> Contest:
    f, g = sides(case, "mm")
    a, b = model_file(bench, "a", f), model_file(bench, "b", g)
    peers = {"Numba": partial(squared_difference, f, g, 0)}
    return replace(
        contest(ours_between(f, g, metric="isd"), peers),
        command=("distance", a, b, "--metric", "isd"),
        file_peers={"Numba": lambda: squared_difference(Sum.load(a), Sum.load(b), 0)},
    )


def weak(kinds: str, _: Bench, case: Case) -> Contest:
    f, g = sides(case, kinds)
    name = "Numba" if kinds == "mm" else "NumPy"
    return contest(ours_between(f, g, **WEAK), {name: partial(squared_difference, f, g, BLUR)})


def lcd_by_peer(f: Side, g: Side, b_max: float, eigen: bool) -> float:
    """`eigen` takes each pair of Gaussians to its axes, in place of a factorisation per width."""
    spreads = [side.covariances for side in (f, g) if isinstance(side, Sum)]
    traces = [np.linalg.inv(own).trace(axis1=1, axis2=2).max() for own in spreads]
    rule = peer.widths(max(traces) ** -0.5, b_max) if traces else (np.empty(0), np.empty(0))

    def series(squares: Array) -> float:
        x = np.maximum(squares.ravel() * (0.25 / b_max**2), 1e-300)
        return float(algebra_numba.point_gaps(x, np.log(x)))

    def gap(a: Any, b: Any) -> float:
        if not isinstance(a, Sum):
            return b_max**2 / 2 * peer.pair_mean(series, a, b)
        if not isinstance(b, Sum):
            return peer.table_gap(a, b, rule)
        if eigen:
            return peer.mixture_gap(a, b, rule)
        return float(algebra_numba.mixture_gap(a, b, a is b, *rule))

    own = gap(f, f) + gap(g, g)
    return math.sqrt((2 * gap(f, g) - own) / (b_max**2 - own))


def lcd(kinds: str, bench: Bench, case: Case) -> Contest:
    f, g = sides(case, kinds)
    b_max = 10 * math.sqrt(case.d + 4 * min(case.d, 4))
    peers = {"NumPy" if kinds == "mm" else "NumPy, Numba": partial(lcd_by_peer, f, g, b_max, True)}
    if kinds == "mm" and case.d < 4:
        peers["Numba"] = partial(lcd_by_peer, f, g, b_max, False)
    result = contest(ours_between(f, g, b_max=b_max), peers)
    if kinds != "tt":
        return result
    paths = [tables.save_csv(bench.scratch / f"{n}.csv", rows) for n, rows in enumerate((f, g))]

    def from_files() -> float:
        a, b = (pd.read_csv(path).to_numpy() for path in paths)
        return lcd_by_peer(a, b, b_max, True)

    command = ("distance", *paths, "--b-max", b_max)
    return replace(result, command=command, file_peers={"pandas, Numba": from_files})


def divergence(metric: str, _: Bench, case: Case) -> Contest:
    f, g = Sum.random(COMPONENTS, case.d, 22), Sum.random(COMPONENTS - 3, case.d, 23)
    peers = {"NumPy": partial(peer.divergence, f, g, metric, case.size)}
    ours = ours_between(f, g, metric=metric, samples=case.size)
    return contest(ours, peers, 12 / case.size**0.5, "real")


def probe_gap(ours: Array, theirs: Array) -> float:
    return float(np.linalg.norm(ours - theirs) / np.linalg.norm([ours, theirs]))


def gaussian_probes(_: Bench, case: Case) -> Contest:
    f, g = sides(replace(case, size=COMPONENTS), "mm")

    def theirs() -> float:
        a, b = widened(f, BLUR), widened(g, BLUR)
        positions = peer.draw(peer.blend(a, b), case.size, np.random.default_rng(0))
        left, right = peer.Terms(a).density(positions), peer.Terms(b).density(positions)
        scales = (left + right) ** -0.5
        return probe_gap(scales * left, scales * right)

    ours = ours_between(f, g, **WEAK, probes="gaussian", probe_count=case.size)
    return contest(ours, {"NumPy": theirs}, 10 / case.size**0.5)


def moment_probes(_: Bench, case: Case) -> Contest:
    f, g = sides(case, "mm")
    entries = tuple(np.array(list(itertools.combinations_with_replacement(range(case.d + 1), 4))).T)

    def theirs() -> float:
        mean, covariance = peer.blend(f, g).moments()
        scales = covariance.diagonal() ** -0.5
        a, b = (
            Sum(weights, (means - mean) * scales, spreads * np.outer(scales, scales))
            for weights, means, spreads in (f, g)
        )
        return probe_gap(peer.fourth_moments(a)[entries], peer.fourth_moments(b)[entries])

    return contest(ours_between(f, g, metric="wsd", probes="moments"), {"NumPy": theirs})


def box_probes(family: str, _: Bench, case: Case) -> Contest:
    """Each side places its own probes, so only the times can be compared.

    SciPy gets segments, which are the cheapest boxes, and the error of credent's scattered nodes.
    """
    f, g = Sum.random(4, case.d, 24), Sum.random(3, case.d, 25)
    corners = peer.draw(f, case.size if case.d < 3 else 4, np.random.default_rng(24))
    theirs = partial(peer.masses_below, peer.blend(f, g), corners, 1e-3)
    ours = ours_between(f, g, metric="wsd", probes=family, probe_count=case.size)
    return Contest(ours, peers={"SciPy": Part(theirs, len(corners) / case.size)})


def quadratic(name: str, make: Any, usual: int, unit: str, power: float) -> Feature:
    return Feature(name, make, 8, usual, unit, 4, size_at=shrunk(usual, power), order=2)


FEATURES = [
    quadratic("isd", isd, 250, "components", 0.9),
    quadratic("wsd, mixtures", partial(weak, "mm"), 250, "components", 0.9),
    quadratic("wsd, mixture and table", partial(weak, "mt"), 1500, "rows", 0),
    quadratic("wsd, tables", partial(weak, "tt"), 1200, "rows", 0),
    quadratic("lcd, mixtures", partial(lcd, "mm"), 40, "components", 0.5),
    quadratic("lcd, mixture and table", partial(lcd, "mt"), 1200, "rows", 0),
    quadratic("lcd, tables", partial(lcd, "tt"), 900, "rows", 0),
    *(
        Feature(name, partial(divergence, name), 200, 50_000, "draws", 4, size_at=shrunk(50_000, 1))
        for name in ("kl", "tv")
    ),
    Feature(
        "wsd, Gaussian probes", gaussian_probes, 32, 20_000, "probes", 4, size_at=shrunk(20_000, 1)
    ),
    Feature("wsd, moment probes", moment_probes, 4, 400, "components", 4, size_at=shrunk(400, 2)),
    Feature("wsd, cells", partial(box_probes, "cells"), 16, 4096, "probes", 2, (1, 3)),
    *(
        Feature(
            f"wsd, {name}",
            partial(box_probes, name),
            16,
            2000,
            "probes",
            2,
            (1, 3, 7),
            lambda d: 2000 if d < 3 else 64,
        )
        for name in ("segments", "windows")
    ),
]
