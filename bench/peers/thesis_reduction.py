"""Tables 4.1 and 4.2 of Belkin (2015), through the command line, as medians over seeds."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import numpy as np
from scipy import stats

import mixtures
from harness import Bench, Json
from reduction_settings import SETTINGS, Setting
from report import Row

METHODS = ("runnalls", "prune", "west", "salmond", "williams", "wc", "wd", "auto")
POINTS = 100
#: For the default, by setting and metric.
MOST_RATIO = {
    "1-D": {"WSD": 0.25, "ISD": 0.5},
    "2-D": {"WSD": 0.55, "ISD": 0.8},
    "4-D": {"WSD": 0.55, "ISD": 0.85},
    "tracking": {"WSD": 0.6, "ISD": 1.0},
}
MOST_SAMPLE_ERROR = {"1-D": 0.002, "2-D": 0.012, "4-D": 0.1}


def median_row(work: str, values: list[float], limit: float | None, note: str = "") -> Row:
    middle = median(values)
    return Row(
        work,
        middle,
        target="" if limit is None else f"<= {limit:g}",
        met=None if limit is None else middle <= limit,
        note=f"worst of {len(values)} seeds {max(values):.3g}{note}",
    )


def save_quantiles(path: Path, mixture: Json) -> None:
    """The midpoint quantiles of a one-dimensional mixture."""
    means, deviations = np.ravel(mixture["means"]), np.sqrt(np.ravel(mixture["covariances"]))
    grid = np.linspace(min(means - 5 * deviations), max(means + 5 * deviations), 10_000)
    levels = stats.norm.cdf(grid[:, None], means, deviations) @ np.array(mixture["weights"])
    points = np.interp((np.arange(POINTS) + 0.5) / POINTS, levels, grid)
    np.savetxt(path, points, header="x0", comments="")


def sampling(bench: Bench, setting: Setting, seeds: range) -> Iterator[Row]:
    optimal = ("--optimal", *setting.options)
    ways = {
        "random": (),
        "stratified": (*optimal, "--iterations", 0),
        "optimal, equal weights": (*optimal, "--equal-weights"),
        "optimal": optimal,
    }
    errors: dict[str, list[float]] = defaultdict(list)
    points = bench.scratch / "points.csv"
    for seed in seeds:
        mixture = setting.mixture(seed)
        original = mixtures.save(bench.scratch / "original.json", mixture)
        if setting.dimension == 1:
            save_quantiles(points, mixture)
            errors["quantiles"].append(setting.weak_distance(bench, original, points)["normalised"])
        for way, options in ways.items():
            bench.credent("sample", original, "-n", POINTS, "--seed", seed, *options, "-o", points)
            errors[way].append(setting.weak_distance(bench, original, points)["normalised"])
    for way, values in errors.items():
        limit = MOST_SAMPLE_ERROR.get(setting.name) if way == "optimal" else None
        yield median_row(f"table 4.1, {setting.name}, {way}, WSD", values, limit)


def reduction(bench: Bench, setting: Setting, seeds: range) -> Iterator[Row]:
    errors: dict[tuple[str, str], dict[int, float]] = defaultdict(dict)
    for seed in seeds:
        original = mixtures.save(bench.scratch / "original.json", setting.mixture(seed))
        for method in METHODS:
            try:
                reduced = setting.reduce(bench, original, method)
            except RuntimeError as error:
                if method == "wc" and "window" in str(error).splitlines()[-1]:
                    continue  # It refuses a merge that is wider than the window.
                raise
            weak = setting.weak_distance(bench, original, reduced)
            plain = bench.credent("distance", original, reduced, "--metric", "isd")
            errors[method, "WSD"][seed] = weak["normalised"]
            errors[method, "ISD"][seed] = plain["normalised"]
    for (method, metric), values in errors.items():
        work = f"table 4.2, {setting.name}, {method}, {metric}"
        if method == "runnalls":
            yield median_row(work, list(values.values()), None)
            continue
        ratios = [value / errors["runnalls", metric][seed] for seed, value in values.items()]
        limit = MOST_RATIO[setting.name][metric] if method == "auto" else None
        refused = f"; refused {len(seeds) - len(ratios)}" if len(ratios) < len(seeds) else ""
        yield median_row(f"{work} over runnalls'", ratios, limit, refused)


def run(bench: Bench) -> Iterator[Row]:
    seeds = range(bench.size(24, 2))
    for table in (sampling, reduction):
        for setting in SETTINGS:
            if bench.includes(setting.name):
                yield from table(bench, setting, seeds)
