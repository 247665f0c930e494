"""Every reduction, and optimal sampling.

No library has the last five methods. Their peers do only the part of the work that any vectorised
or compiled port would have to do, the sums over pairs, and so are faster than a whole port.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import algebra_numba
import algebra_numpy as peer
from algebra_numpy import Sum
from harness import Bench
from sweep.feature import Case, Contest, Feature, Part
from sweep.mixture_cases import mixture_of, model_file, require_alike, shrunk

RULES = {
    "west": algebra_numba.WEST,
    "salmond": algebra_numba.SALMOND,
    "runnalls": algebra_numba.RUNNALLS,
}
#: Of the optimisers; most of the gain comes within these.
ITERATIONS = 30
#: The steps that `williams` keeps in view for each component.
CHOICES = 16


def kept_of(size: int) -> int:
    return max(3, size // 12)


def by_peer(f: Sum, method: str, kept: int) -> Sum:
    if method == "prune":
        heaviest = np.argpartition(f.weights, -kept)[-kept:]
        weights, means, covariances = (field[heaviest] for field in f)
        return Sum(weights / weights.sum(), means, covariances)
    root = np.linalg.cholesky(f.moments()[1])
    white = peer.affine_map(f._replace(weights=f.weights.copy()), np.linalg.inv(root))
    left = algebra_numba.reduce(RULES[method], *white, kept)
    return peer.affine_map(Sum(*(field[left] for field in white)), root)


def greedy(method: str, bench: Bench, case: Case) -> Contest:
    f, kept = Sum.random(case.size, case.d, 30), kept_of(case.size)
    ours = partial(mixture_of(f).reduce, kept, method=method)
    theirs = partial(by_peer, f, method, kept)

    def check() -> None:
        require_alike(np.sort(ours().weights), np.sort(theirs().weights))

    if method != "runnalls":
        return Contest(ours, peers={"NumPy" if method == "prune" else "Numba": theirs}, check=check)
    model, out = model_file(bench, "model", f), bench.scratch / "reduced.json"
    return Contest(
        ours,
        ("reduce", model, "--method", method, "--components", kept, "-o", out),
        peers={"Numba": theirs},
        file_peers={"Numba": lambda: by_peer(Sum.load(model), method, kept).save(out)},
        check=check,
    )


def no_worse_than(method: str, original: Any, ours: Callable[[], Any]) -> Callable[[], None]:
    def check() -> None:
        result = ours()
        plain = original.reduce(len(result), method=method)
        errors = [original.distance(one, metric="wsd").normalised for one in (result, plain)]
        if errors[0] > 1.5 * errors[1]:
            raise RuntimeError(f"the error is {errors[0]}, and that of {method} {errors[1]}")

    return check


def williams(method: str, _: Bench, case: Case) -> Contest:
    n, kept = case.size, kept_of(case.size)
    f, some = Sum.random(n, case.d, 31), Sum.random(CHOICES, case.d, 32)
    # The lists at the start; then in each step three terms for all, and two lists anew.
    passes = n + sum(3 * left + 2 * (n + left) for left in range(kept, n)) / n
    theirs = Part(partial(algebra_numba.overlap, some, f, False), 1 / passes)
    return Contest(partial(mixture_of(f).reduce, kept, method=method), peers={"Numba": theirs})


def optimised(method: str, _: Bench, case: Case) -> Contest:
    f, kept = Sum.random(case.size, case.d, 33), kept_of(case.size)
    original = mixture_of(f)
    ours = partial(original.reduce, kept, method=method, iterations=ITERATIONS)
    start, steps = by_peer(f, "runnalls", kept), 1 + ours().summary.iterations
    if method == "auto":
        slopes = partial(algebra_numba.overlap_slopes, start, peer.blend(f, start))
        peers = {"Numba": Part(slopes, 1 / (2 * steps))}
    else:
        positions = peer.draw(f, min(256 * case.d**2, 4096), np.random.default_rng(33))

        def step() -> object:
            terms = peer.Terms(start)
            return terms.slopes(positions, terms.density(positions))

        peers = {"NumPy": Part(step, 1 / steps)}
    return Contest(ours, peers=peers, check=no_worse_than("runnalls", original, ours))


def within_error(_: Bench, case: Case) -> Contest:
    """The peer is told the count, and measures the error of that one reduction."""
    f = Sum.random(case.size, case.d, 34)
    ours = partial(mixture_of(f).reduce, method="runnalls", max_error=0.05)
    kept = len(ours())

    def theirs() -> float:
        g = by_peer(f, "runnalls", kept)
        overlap = algebra_numba.overlap
        return float(overlap(f, f, True) - 2 * overlap(f, g, False) + overlap(g, g, True))

    return Contest(ours, peers={"Numba": theirs})


def optimal_sample(from_table: bool, _: Bench, case: Case) -> Contest:
    import credent

    f, random = Sum.random(22, case.d, 35), np.random.default_rng(35)
    rows, points = peer.draw(f, 8 * case.size, random), peer.draw(f, case.size, random)
    source = rows if from_table else mixture_of(f)
    terms = peer.Terms(f)

    def step() -> object:
        own = peer.point_slopes(points, points)
        if from_table:
            return own - peer.point_slopes(points, rows)
        z = terms.whitened(points)
        z *= np.exp(terms.peaks - np.einsum("kin,kin->kn", z, z) / 2)[:, None]
        return own - z.reshape(-1, len(points)).T @ terms.maps

    ours = partial(credent.optimal_sample, source, case.size, iterations=ITERATIONS)

    def check() -> None:
        result = ours()
        require_alike(
            result.weights @ result.points, rows.mean(0) if from_table else f.moments()[0]
        )

    return Contest(ours, peers={"NumPy": Part(step, 1 / (1 + ITERATIONS))}, check=check)


def quadratic(name: str, make: Callable[[Bench, Case], Contest], usual: int) -> Feature:
    sizes = shrunk(usual, 0.8)
    return Feature(f"reduce, {name}", make, 12, usual, "components", 4, size_at=sizes, order=2)


FEATURES = [
    Feature(
        "reduce, prune",
        partial(greedy, "prune"),
        12,
        20_000,
        "components",
        4,
        size_at=shrunk(20_000, 2),
    ),
    *(quadratic(method, partial(greedy, method), 350) for method in RULES),
    *(quadratic(method, partial(williams, method), 120) for method in ("williams", "wc")),
    *(quadratic(method, partial(optimised, method), 150) for method in ("auto", "wd")),
    quadratic("within an error", within_error, 250),
    *(
        Feature(name, partial(optimal_sample, from_table), 8, 150, "points", 2, order=2)
        for name, from_table in (("optimal sample", False), ("optimal sample of a table", True))
    ),
]
