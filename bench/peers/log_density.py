"""The log-density of 256 full components, beside Armadillo, scikit-learn and jitted JAX."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from sklearn.mixture import GaussianMixture

import frameworks
import mixtures
import tables
from armadillo import rivals, time_armadillo
from harness import Bench, Json, best_seconds, require_close
from kernel_times import time_kernels
from report import Row, speedup
from tables import Array

COMPONENTS = 256
TARGET = 5
#: Rewritten for speed, where the other peers are called as their manuals show.
TUNED_PEERS = ("JAX, unrolled", "JAX, monomials")
TARGET_PERCENT_OF_BOUND = 60
TOLERANCES = {"float32": 1e-4, "float64": 1e-9}


def time_scikit_learn(mixture: Json, points: Array, precision: str) -> frameworks.Result:
    model = GaussianMixture(len(mixture["weights"]))
    model.weights_ = np.array(mixture["weights"], precision)
    model.means_ = np.array(mixture["means"], precision)
    inverse = np.linalg.inv(np.linalg.cholesky(mixture["covariances"]))
    model.precisions_cholesky_ = inverse.transpose(0, 2, 1).astype(precision, order="C")
    rows = points.astype(precision)
    seconds = best_seconds(lambda: model.score_samples(rows))
    return frameworks.Result(seconds, float(model.score(rows)))


def time_jax(mixture: Json, points: Array, precision: str) -> dict[str, frameworks.Result]:
    """Each formulation with the rows in one piece, or in pieces whose terms stay in the cache."""
    jax = frameworks.open_jax("cpu", precision)
    results = {}
    for name, terms in frameworks.FORMULATIONS.items():
        whole, pieces = (
            frameworks.measure(jax, terms, "log-density", mixture, np.split(points, count))
            for count in (1, 16)
        )
        results[f"JAX, {name}"] = replace(whole, seconds=min(whole.seconds, pieces.seconds))
    return results


def compare(bench: Bench, dimension: int) -> Iterator[Row]:
    mixture = mixtures.overlapping(dimension, COMPONENTS)
    points = tables.draw(mixture, bench.size(16384, 256))
    model = mixtures.save(bench.scratch / "model.json", mixture)
    table = tables.save_npy(bench.scratch / "points.npy", points)
    kernels = time_kernels(bench, "^(LogDensity|MultiplyAdds)/", model, table)
    library = bench.run("scenario", "log-density", model, table)
    armadillo = time_armadillo(bench, "log-density", model, points)

    for precision, tolerance in TOLERANCES.items():
        kernel = kernels[f"LogDensity/{precision}"]
        results = time_jax(mixture, points, precision)
        results["scikit-learn"] = time_scikit_learn(mixture, points, precision)
        means = [result.mean_log_density for result in results.values()]
        for mean in means + [side[precision]["mean_log_density"] for side in (library, armadillo)]:
            require_close("mean log-density", kernel.mean_log_density, mean, tolerance)
        peers = rivals(armadillo, precision) | {name: r.seconds for name, r in results.items()}

        work = f"log-density, d = {dimension}, {precision}"
        yield speedup(f"{work}, kernel", kernel.seconds, peers, TARGET)
        yield speedup(f"{work}, library", library[precision]["seconds"], peers, TARGET)
        usual = {name: seconds for name, seconds in peers.items() if name not in TUNED_PEERS}
        yield speedup(f"{work}, library, untuned peers", library[precision]["seconds"], usual)

        bound = kernels[f"MultiplyAdds/{precision}"].items_per_second / kernel.multiplications
        percent = 100 * kernel.items_per_second / bound
        yield Row(
            f"{work}, share of FMA bound",
            percent,
            "%",
            target=f">= {TARGET_PERCENT_OF_BOUND} %",
            met=percent >= TARGET_PERCENT_OF_BOUND,
            note=f"{kernel.items_per_second:.3g} of {bound:.3g} pairs/s",
        )


def run(bench: Bench) -> Iterator[Row]:
    for dimension in (2, 8):
        yield from compare(bench, dimension)
