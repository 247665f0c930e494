"""The default reduction, 40 components to 8, beside its objective in JAX with SciPy's L-BFGS.

Both take up to 200 iterations with a memory of 20. The peer is given the Runnalls start and is
timed without compilation; credent's time includes Runnalls. It has credent's d × d form of the
overlap, once with LAPACK and once with the algebra unrolled, which XLA can fuse.
"""

import json
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from scipy import optimize

import mixtures
from harness import Bench, require_close
from reduction_settings import KEPT, SETTINGS, Setting
from report import Row, speedup
from tables import Array

jax.config.update("jax_enable_x64", True)  # type: ignore[no-untyped-call]

Tensor = Any
#: Weights, means and covariances.
Mixture = tuple[Tensor, Tensor, Tensor]
#: How far above the peer's minima ours may be on average; the two find different local ones.
EQUAL_OBJECTIVE = 1.15


@dataclass(frozen=True)
class Algebra:
    """On stacks of small matrices."""

    cholesky: Callable[[Tensor], Tensor]
    #: With a lower triangular matrix.
    solve: Callable[[Tensor, Tensor], Tensor]
    times: Callable[[Tensor, Tensor], Tensor]


def unrolled_cholesky(matrix: Tensor) -> Tensor:
    size = matrix.shape[-1]
    rows = [[jnp.zeros(matrix.shape[:-2])] * size for _ in range(size)]
    for i in range(size):
        for j in range(i + 1):
            rest = matrix[..., i, j] - sum(rows[i][k] * rows[j][k] for k in range(j))
            rows[i][j] = jnp.sqrt(rest) if i == j else rest / rows[j][j]
    return jnp.stack([jnp.stack(row, -1) for row in rows], -2)


def unrolled_solve(factor: Tensor, values: Tensor) -> Tensor:
    rows: list[Tensor] = []
    for i in range(factor.shape[-1]):
        rest = values[..., i, :] - sum(factor[..., i, k, None] * rows[k] for k in range(i))
        rows.append(rest / factor[..., i, i, None])
    return jnp.stack(rows, -2)


ALGEBRAS = {
    "JAX, LAPACK": Algebra(
        jnp.linalg.cholesky, partial(jax.scipy.linalg.solve_triangular, lower=True), jnp.matmul
    ),
    "JAX, unrolled": Algebra(
        unrolled_cholesky, unrolled_solve, lambda a, b: (a[..., None] * b[..., None, :, :]).sum(-2)
    ),
}


class Peer:
    def __init__(self, setting: Setting, algebra: Algebra) -> None:
        self.setting, self.algebra = setting, algebra
        self.unit = np.eye(setting.dimension)
        self.value_and_gradient = jax.jit(jax.value_and_grad(self.objective))
        self.prepare = jax.jit(self.constants)

    def density(self, offsets: Tensor, factors: Tensor) -> Tensor:
        """Of a Gaussian, but for powers of 2π."""
        squares = (self.algebra.solve(factors, offsets[..., None]) ** 2).sum((-2, -1))
        return jnp.exp(-squares / 2) / jnp.diagonal(factors, 0, -2, -1).prod(-1)

    def windowed(self, mixture: Mixture) -> Mixture:
        """Blurred, multiplied by the squared window and blurred again."""
        weights, means, covariances = mixture
        blur, window = self.setting.blur * self.unit, self.setting.window_variance / 2
        factors = self.algebra.cholesky(covariances + blur + window * self.unit)
        inverses = self.algebra.solve(factors, jnp.broadcast_to(self.unit, factors.shape))
        gains = self.algebra.times(self.algebra.times(covariances + blur, inverses.mT), inverses)
        offsets = means - self.setting.window_mean
        shifts = self.algebra.times(gains, offsets[..., None])[..., 0]
        return weights * self.density(offsets, factors), means - shifts, window * gains + blur

    def overlap(self, f: Mixture, g: Mixture) -> Tensor:
        factors = self.algebra.cholesky(f[2][:, None] + g[2])
        return (f[0][:, None] * g[0] * self.density(f[1][:, None] - g[1], factors)).sum()

    def target(self, f: Mixture) -> list[tuple[Mixture, Tensor]]:
        """For the weak distance and for the ISD: the right side of f, and its own overlap."""
        return [(right, self.overlap(f, right)) for right in (self.windowed(f), f)]

    def distances(self, g: Mixture, target: list[tuple[Mixture, Tensor]]) -> Tensor:
        results = []
        for own, (other, constant) in zip((self.windowed(g), g), target, strict=True):
            weights, means, covariances = map(jnp.concatenate, zip(own, other, strict=True))
            signs = np.where(np.arange(len(weights)) < KEPT, 1.0, -2.0)
            results.append(constant + self.overlap(g, (signs * weights, means, covariances)))
        return jnp.stack(results)

    def moments(self, mixture: Mixture) -> tuple[Tensor, Tensor]:
        """The mean, and the factor of the covariance."""
        weights, means, covariances = mixture
        mean = (weights[:, None] * means).sum(0)
        squares = covariances + (means - mean)[:, :, None] * (means - mean)[:, None, :]
        return mean, self.algebra.cholesky((weights[:, None, None] * squares).sum(0))

    def constants(self, original: Mixture, start: Mixture) -> dict[str, Any]:
        weights, means, covariances = start
        target = self.target(original)
        return {
            "target": target,
            "first": self.distances(start, target),
            "moments": self.moments(original),
            "log_weights": jnp.log(weights),
            "means": means,
            "factors": self.algebra.cholesky(covariances),
            "steps": self.algebra.cholesky(covariances + self.setting.blur * self.unit),
            "scales": jnp.maximum(weights / weights.max(), 1e-4) ** -0.5,
        }

    def objective(self, x: Tensor, fixed: dict[str, Any]) -> Tensor:
        d, times = self.setting.dimension, self.algebra.times
        x = x.reshape(KEPT, -1) * fixed["scales"][:, None]
        weights = jax.nn.softmax(fixed["log_weights"] + x[:, 0])
        means = fixed["means"] + times(fixed["steps"], x[:, 1 : 1 + d, None])[..., 0]
        places = np.zeros((d, d), int)
        places[np.tril_indices(d)] = np.arange(1 + d, x.shape[1])
        entries = x[:, places]
        changes = np.tri(d, k=-1) * entries + self.unit * jnp.exp(self.unit * entries)
        factors = times(fixed["factors"], changes)
        mean, root = self.moments((weights, means, times(factors, factors.mT)))
        wanted_mean, wanted_root = fixed["moments"]
        matrix = times(wanted_root, self.algebra.solve(root, jnp.asarray(self.unit)))
        factors = times(matrix, factors)
        moved = (weights, wanted_mean + times(means - mean, matrix.T), times(factors, factors.mT))
        return (self.distances(moved, fixed["target"]) / fixed["first"]).sum()

    def minimise(self, original: Mixture, start: Mixture) -> Any:
        d = self.setting.dimension
        fixed = self.prepare(original, start)

        def evaluate(x: Array) -> tuple[float, Array]:
            value, gradient = self.value_and_gradient(x, fixed)
            return float(value), np.asarray(gradient)

        zeros = np.zeros(KEPT * (d + 1) * (d + 2) // 2)
        options = {"maxiter": 200, "maxcor": 20, "ftol": 1e-9, "gtol": 0}
        return optimize.minimize(evaluate, zeros, jac=True, method="L-BFGS-B", options=options)


def arrays(path: Path) -> Mixture:
    model = json.loads(path.read_text())
    return np.array(model["weights"]), np.array(model["means"]), np.array(model["covariances"])


def objective_by_credent(bench: Bench, setting: Setting, paths: list[Path]) -> float:
    """`paths` are the original, the start and the result."""
    weak = [setting.weak_distance(bench, paths[0], path)["distance"] for path in paths[1:]]
    plain = [
        bench.credent("distance", paths[0], path, "--metric", "isd")["distance"]
        for path in paths[1:]
    ]
    return float(weak[1] / weak[0] + plain[1] / plain[0])


def race(bench: Bench, setting: Setting, seeds: int) -> Row:
    peers = {name: Peer(setting, algebra) for name, algebra in ALGEBRAS.items()}
    # Seconds, iterations and objective, summed over the seeds.
    ours, theirs = np.zeros(3), {name: np.zeros(3) for name in peers}
    for seed in range(seeds):
        paths = [mixtures.save(bench.scratch / "original.json", setting.mixture(seed))]
        paths += [setting.reduce(bench, paths[0], method) for method in ("runnalls", "auto")]
        original, start, reduced = map(arrays, paths)
        value = objective_by_credent(bench, setting, paths)
        scales = (setting.blur, setting.window_mean, setting.window_variance)
        timing = bench.run("scenario", "reduce-auto", paths[0], KEPT, *scales)
        ours += timing["seconds"], timing["iterations"], value
        for name, peer in peers.items():
            ratios = (
                peer.prepare(original, reduced)["first"] / peer.prepare(original, start)["first"]
            )
            require_close("the objective", value, float(ratios.sum()), 1e-7)
            seconds = []
            for _ in range(3):  # the first may compile
                began = time.process_time()
                result = peer.minimise(original, start)
                seconds.append(time.process_time() - began)
            theirs[name] += min(seconds), result.nit, result.fun
    best = min(theirs.values(), key=lambda sums: sums[2])
    if ours[2] > EQUAL_OBJECTIVE * best[2]:
        raise RuntimeError(f"credent stopped at {ours[2] / seeds}, the peer at {best[2] / seeds}")
    note = (
        f"mean of {seeds} seeds; {ours[1] / seeds:.0f} iterations to {ours[2] / seeds:.3f}, "
        f"the peer {best[1] / seeds:.0f} to {best[2] / seeds:.3f}"
    )
    times = {name: float(sums[0]) / seeds for name, sums in theirs.items()}
    return speedup(f"default reduction, {setting.name}", float(ours[0]) / seeds, times, 20, note)


def run(bench: Bench) -> Iterator[Row]:
    for setting in SETTINGS:
        if bench.includes(setting.name):
            yield race(bench, setting, bench.size(4, 1))
