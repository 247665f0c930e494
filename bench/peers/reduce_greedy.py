"""Every reduction of a large mixture: beside Eigen and Stone Soup, and how Runnalls' time grows."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from stonesoup.mixturereducer.gaussianmixture import GaussianMixtureReducer
from stonesoup.types.state import WeightedGaussianState

import mixtures
from harness import Bench, Json, best_seconds, require_close
from report import Row, speedup

METHODS = ("prune", "west", "salmond", "runnalls", "williams", "wc", "wd", "auto")
#: Stone Soup merges within a squared Mahalanobis distance, by default 16, and then truncates.
#: The second number limits its search to that Euclidean distance, by a k-d tree.
SOUP_SETTINGS = ((16, None), (6, None), (16, 4.0), (16, 2.5), (6, 2.5))


@dataclass(frozen=True)
class Outcome:
    name: str
    seconds: float
    components: int
    #: Normalised.
    isd: float


def usual(components: int) -> Json:
    return mixtures.overlapping(4, components, spread=2)


def spread_weights(components: int) -> Json:
    """Every component is cheapest to merge with the lightest."""
    return usual(components) | {"weights": np.logspace(0, -300, components).tolist()}


def around_a_hub(components: int) -> Json:
    """Every component is cheapest to merge with the first, which is heavy and wide."""
    mixture = usual(components)
    covariances = np.tile(np.diag([1e-30, 1, 1, 1]), (components, 1, 1))
    covariances[0] = np.eye(4)
    mixture["weights"][0] = 0.1
    return mixture | {"covariances": covariances.tolist()}


def isd_between(bench: Bench, first: Path, second: Path) -> float:
    return float(bench.credent("distance", first, second, "--metric", "isd")["normalised"])


def by_credent(bench: Bench, model: Path, method: str, kept: int) -> Outcome:
    reduced = bench.scratch / "reduced.json"
    bench.credent("reduce", model, "--method", method, "--components", kept, "-o", reduced)
    seconds = bench.run("scenario", "reduce-greedy", model, method, kept)["seconds"]
    return Outcome(method, seconds, kept, isd_between(bench, model, reduced))


def by_stone_soup(
    bench: Bench, mixture: Json, model: Path, setting: tuple[int, float | None], kept: int
) -> Outcome:
    threshold, reach = setting
    reducer = GaussianMixtureReducer(
        merge_threshold=threshold, max_number_components=kept, kdtree_max_distance=reach
    )
    parts = list(zip(mixture["weights"], mixture["means"], mixture["covariances"], strict=True))
    # It changes the weights of the states that it is given, so each call has its own.
    inputs = [[WeightedGaussianState(m, c, weight=w) for w, m, c in parts] for _ in range(3)]
    results = []
    seconds = best_seconds(lambda: results.append(reducer.reduce(inputs.pop())), len(inputs))
    states = results[0]
    reduced = mixture | {
        "weights": [float(state.weight) for state in states],
        "means": [state.mean.ravel().tolist() for state in states],
        "covariances": [state.covar.tolist() for state in states],
    }
    isd = isd_between(bench, model, mixtures.save(bench.scratch / "soup.json", reduced))
    tree = "" if reach is None else f", k-d tree within {reach:g}"
    return Outcome(f"Stone Soup at threshold {threshold}{tree}", seconds, len(states), isd)


def beside_eigen(bench: Bench, mixture: Json, model: Path, kept: int, work: str) -> Row:
    raw = bench.scratch / "components.raw"
    covariances = np.reshape(mixture["covariances"], (-1, 16))
    np.column_stack([mixture["weights"], mixture["means"], covariances]).tofile(raw)
    ours = bench.run("scenario", "reduce-greedy", model, "runnalls", kept)
    theirs = bench.run("eigen_runnalls", raw, kept)
    for own, other in zip(sorted(ours["weights"]), sorted(theirs["weights"]), strict=True):
        require_close("a weight", own, other, 1e-12)
    return speedup(f"runnalls, {work}", ours["seconds"], {"Eigen": theirs["seconds"]}, 3)


def beside_stone_soup(ours: list[Outcome], soups: list[Outcome], work: str) -> Iterator[Row]:
    """Its default, fastest and most accurate, each against our fastest that is no worse."""
    fastest = min(soups, key=lambda soup: soup.seconds)
    for soup in dict.fromkeys((soups[0], fastest, min(soups, key=lambda soup: soup.isd))):
        own = min(ours, key=lambda own: (own.isd > soup.isd, own.seconds))
        note = f"ISD {own.isd:.3f} against {soup.isd:.3f} with {soup.components} components"
        row = speedup(f"{own.name}, {work}", own.seconds, {soup.name: soup.seconds}, 50, note)
        yield row if own.isd <= soup.isd else Row(row.work, met=False, note=note)


def growth(bench: Bench, name: str, make: Callable[[int], Json]) -> Iterator[Row]:
    large = bench.size(10_000, 200)
    paths = [mixtures.save(bench.scratch / f"{n}.json", make(n)) for n in (large // 4, large)]
    small, full = (bench.run("scenario", "reduce-greedy", path, "runnalls", 10) for path in paths)
    work = f"runnalls, {large:,} to 10, {name}"
    power = math.log(full["seconds"] / small["seconds"], 4)
    # The allowance is for caches and noise; cubic time would give 3.
    note = f"time grows as size^{power:.2f} from {large // 4:,}"
    yield Row(work, full["seconds"], "s", target="power <= 2.1", met=power <= 2.1, note=note)
    megabytes = full["peak_bytes"] / 1e6
    yield Row(f"{work}, whole process", megabytes, "MB", target="< 1000 MB", met=megabytes < 1000)


def run(bench: Bench) -> Iterator[Row]:
    size, kept = bench.size(1000, 60), bench.size(50, 8)
    mixture = usual(size)
    model = mixtures.save(bench.scratch / "model.json", mixture)
    work = f"4-D, {size:,} to {kept}"
    ours = [by_credent(bench, model, method, kept) for method in METHODS]
    for own in ours:
        yield Row(f"{own.name}, {work}", own.seconds, "s", note=f"normalised ISD {own.isd:.3f}")
    yield beside_eigen(bench, mixture, model, kept, work)
    soups = [by_stone_soup(bench, mixture, model, setting, kept) for setting in SOUP_SETTINGS]
    yield from beside_stone_soup(ours, soups, work)
    yield from growth(bench, "usual", usual)
    yield from growth(bench, "weights over 300 orders", spread_weights)
    yield from growth(bench, "one hub", around_a_hub)
