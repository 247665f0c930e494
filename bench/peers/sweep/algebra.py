"""The algebra of mixtures. The area also has their distances, reductions and plots."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import algebra_numba
import algebra_numpy as peer
from algebra_numpy import Sum
from harness import Bench
from sweep import distances, plots, reductions
from sweep.feature import Case, Contest, Feature
from sweep.mixture_cases import mixture_of, model_file, require_alike, shrunk

WITH_A_REST = (2, 3, 7, 16, 40)
GATES = 11
#: Of the mixtures that rows are given to.
COMPONENTS = 18


def contest(
    ours: Callable[[], Any], peers: dict[str, Callable[[], Sum]], error: float = 1e-9
) -> Contest:
    """Every side gives a mixture."""

    def check() -> None:
        result = ours()
        for theirs in peers.values():
            mean, covariance = theirs().moments()
            require_alike(result.mean, mean, error)
            require_alike(result.covariance, covariance, error)

    return Contest(ours, peers=peers, check=check)


def build(_: Bench, case: Case) -> Contest:
    f = Sum.random(case.size, case.d, 1)

    def factorised() -> object:
        return np.log(f.weights / f.weights.sum()), np.linalg.cholesky(f.covariances)

    return Contest(
        partial(mixture_of, f),
        peers={"NumPy": factorised},
        check=lambda: require_alike(mixture_of(f).covariances, f.covariances),
    )


def moments(_: Bench, case: Case) -> Contest:
    f = Sum.random(case.size, case.d, 2)
    ours = mixture_of(f)
    return Contest(
        lambda: (ours.mean, ours.covariance),
        peers={"NumPy": f.moments},
        check=lambda: require_alike(ours.covariance, f.moments()[1]),
    )


def marginal(_: Bench, case: Case) -> Contest:
    f, columns = Sum.random(case.size, case.d, 3), list(range(1, case.d, 2))
    ours = partial(mixture_of(f).marginal, columns)
    return contest(ours, {"NumPy": partial(peer.marginal, f, columns)})


def condition(_: Bench, case: Case) -> Contest:
    f = Sum.random(case.size, case.d, 4)
    ours = partial(mixture_of(f).condition, {case.d - 1: 0.7})
    return contest(ours, {"NumPy": partial(peer.condition_last, f, 0.7)})


def affine_map(_: Bench, case: Case) -> Contest:
    f = Sum.random(case.size, case.d, 5)
    matrix = np.random.default_rng(5).normal(size=(case.d, case.d))
    ours = partial(mixture_of(f).affine_map, matrix)
    return contest(ours, {"NumPy": partial(peer.affine_map, f, matrix)})


def blend(_: Bench, case: Case) -> Contest:
    f, g = Sum.random(case.size // 2, case.d, 6), Sum.random(case.size // 2, case.d, 7)
    parts = [mixture_of(f), mixture_of(g)]
    return contest(partial(parts[0].blend, parts), {"NumPy": partial(peer.blend, f, g)})


def factors(case: Case) -> tuple[Sum, Sum]:
    """Their pairs are about as many as the case's size."""
    count = round((1.5 * case.size) ** 0.5)
    return Sum.random(count, case.d, 8), Sum.random(case.size // count, case.d, 9)


def convolve(_: Bench, case: Case) -> Contest:
    f, g = factors(case)
    ours = partial(mixture_of(f).convolve, mixture_of(g))
    return contest(ours, {"NumPy": partial(peer.convolve, f, g)})


def multiply(_: Bench, case: Case) -> Contest:
    f, g = factors(case)
    peers: dict[str, Callable[[], Sum]] = {"Numba": lambda: Sum(*algebra_numba.multiply(f, g))}
    if case.d > 7:
        peers["NumPy"] = partial(peer.multiply, f, g)
    return contest(partial(mixture_of(f).__mul__, mixture_of(g)), peers)


def multiply_files(bench: Bench, case: Case) -> Contest:
    a, b = (model_file(bench, name, f) for name, f in zip("ab", factors(case), strict=True))
    ours, theirs = bench.scratch / "ours.json", bench.scratch / "theirs.json"
    return Contest(
        command=("multiply", a, b, "-o", ours),
        file_peers={"NumPy, json": lambda: peer.multiply(Sum.load(a), Sum.load(b)).save(theirs)},
        check=lambda: require_alike(Sum.load(ours).covariances, Sum.load(theirs).covariances),
    )


def through_model(output: float | None, _: Bench, case: Case) -> Contest:
    wide, joint = Sum.random(case.size, case.d, 10), Sum.random(GATES, case.d + 1, 11)
    prior = wide._replace(covariances=wide.covariances / 4)
    belief, model = mixture_of(prior), mixture_of(joint).conditional(range(case.d))

    def ours() -> Any:
        return belief.propagate(model) if output is None else belief.observe(model, output)[0]

    return contest(ours, {"NumPy": partial(peer.through_model, prior, joint, output)}, 0.1)


def cumulative(_: Bench, case: Case) -> Contest:
    f = Sum.random(COMPONENTS, case.d, 12)
    rows = peer.draw(f, case.size, np.random.default_rng(12))
    ours, theirs = partial(mixture_of(f).cumulative, rows), partial(peer.cumulative, f, rows)
    return Contest(ours, peers={"SciPy": theirs}, check=lambda: require_alike(ours(), theirs()))


def complete(scattered: bool, _: Bench, case: Case) -> Contest:
    f, random = Sum.random(COMPONENTS, case.d, 13), np.random.default_rng(13)
    whole = random.permutation(peer.draw(f, case.size, random))
    known = case.d // 2
    rows = np.where(
        random.random(whole.shape) < 0.2 if scattered else np.arange(case.d) >= known, np.nan, whole
    )

    def by_numba() -> Any:
        peaks = np.log(f.weights) - np.linalg.slogdet(f.covariances)[1] / 2
        noise = random.standard_normal((case.size, case.d + 1))
        return algebra_numba.complete(f, np.linalg.inv(f.covariances), peaks, rows, noise)

    ours = partial(mixture_of(f).complete, rows)
    theirs = by_numba if scattered else partial(peer.complete_last, f, whole[:, :known].copy())

    def check() -> None:
        errors = [np.mean((side() - whole) ** 2) for side in (ours, theirs)]
        require_alike(errors[0], errors[1], 20 / case.size**0.5)

    return Contest(ours, peers={"Numba" if scattered else "NumPy": theirs}, check=check)


def per_component(name: str, make: Callable[[Bench, Case], Contest], **changes: Any) -> Feature:
    return Feature(name, make, 6, 30_000, "components", 4, size_at=shrunk(30_000, 2), **changes)


FEATURES = [
    per_component("Mixture", build),
    per_component("mean and covariance", moments),
    per_component("marginal", marginal, dimensions=WITH_A_REST),
    per_component("condition", condition, dimensions=WITH_A_REST),
    per_component("affine_map", affine_map),
    per_component("blend", blend),
    per_component("convolve", convolve),
    per_component("multiply", multiply),
    Feature(
        "multiply model files", multiply_files, 6, 2000, "components", 4, size_at=shrunk(2000, 2)
    ),
    *(
        Feature(name, partial(through_model, output), 2, 60, "components", 2, (1, 3, 7, 16))
        for name, output in (("propagate", None), ("observe", 0.4))
    ),
    Feature("cumulative", cumulative, 10, 15_000, "rows", 2, size_at=shrunk(7_500, 1)),
    *(
        Feature(
            name, partial(complete, gaps), 10, 20_000, "rows", 4, WITH_A_REST, shrunk(20_000, 1.3)
        )
        for name, gaps in (("complete, last columns", False), ("complete, scattered gaps", True))
    ),
    *distances.FEATURES,
    *reductions.FEATURES,
    *plots.FEATURES,
]
