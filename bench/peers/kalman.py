"""A Kalman step of four states and two measurements, beside FilterPy and a jitted JAX scan.

Every side works in float64, on dense matrices that it receives at run time. A single filter of
credent notices that the covariance settles, and the peers do not; the sweep times full steps. Each
filter of a batch has its own prior, so that none can share its covariances.
"""

import json
import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from filterpy.kalman import KalmanFilter

import frameworks
import tables
from frameworks import Tensor
from harness import Bench, Json, best_seconds, require_close
from report import Row, speedup
from tables import Array

DT = 0.1
MODEL = {
    "f": np.kron(np.eye(2), [[1, DT], [0, 1]]),
    "q": np.kron(np.eye(2), [[DT**3 / 3, DT**2 / 2], [DT**2 / 2, DT]]),
    "h": np.eye(4)[[0, 2]],
    "r": np.eye(2) / 4,
}
SYSTEM = f"""
states: [x, vx, y, vy]
dt: {DT}
prior: {{mean: 0, deviation: 1}}
transition:
  equations: {{x: x + vx * dt, y: y + vy * dt}}
  noise:
    covariance:
      - [dt^3 / 3, dt^2 / 2, 0, 0]
      - [dt^2 / 2, dt, 0, 0]
      - [0, 0, dt^3 / 3, dt^2 / 2]
      - [0, 0, dt^2 / 2, dt]
sensors:
  position:
    equations: {{seen_x: x, seen_y: y}}
    noise: {{deviation: 0.5}}
"""

#: The mean as a column, and the covariance.
Belief = tuple[Tensor, Tensor]
Product = Callable[[Tensor, Tensor], Tensor]
#: Gives a matrix's inverse and the logarithm of its determinant.
Inverse = Callable[[Tensor], tuple[Tensor, Tensor]]


def library_inverse(s: Tensor) -> tuple[Tensor, Tensor]:
    return jnp.linalg.inv(s), jnp.linalg.slogdet(s)[1]


def closed_inverse(s: Tensor) -> tuple[Tensor, Tensor]:
    determinant = s[0, 0] * s[1, 1] - s[0, 1] * s[1, 0]
    adjugate = jnp.array([[s[1, 1], -s[0, 1]], [-s[1, 0], s[0, 0]]])
    return adjugate / determinant, jnp.log(determinant)


def outer_products(a: Tensor, b: Tensor) -> Tensor:
    """A product that XLA can fuse with its neighbours."""
    return sum(a[:, k, None] * b[k] for k in range(len(b)))


FORMULATIONS: dict[str, tuple[Product, Inverse]] = {
    "JAX": (jnp.matmul, library_inverse),
    "JAX, closed inverse": (jnp.matmul, closed_inverse),
    "JAX, fused": (outer_products, closed_inverse),
}


def scan(times: Product, inverse: Inverse, model: Json, variance: Tensor, rows: Tensor) -> Any:
    """The log-likelihood, and the mean and covariance at each row."""
    f, q, h, r = (model[name] for name in "fqhr")

    def step(carried: tuple[Belief, Tensor], y: Tensor) -> tuple[tuple[Belief, Tensor], Belief]:
        (x, p), total = carried
        residual = y[:, None] - times(h, x)
        cross = times(p, h.T)
        precision, log_determinant = inverse(times(h, cross) + r)
        gain = times(cross, precision)
        x, p = x + times(gain, residual), p - times(gain, cross.T)
        p = (p + p.T) / 2
        total -= (log_determinant + (residual * precision * residual.T).sum()) / 2
        return ((times(f, x), times(times(f, p), f.T) + q), total - math.log(2 * math.pi)), (x, p)

    (_, total), (x, p) = jax.lax.scan(step, ((jnp.zeros((4, 1)), variance * jnp.eye(4)), 0.0), rows)
    return total, x, p


def batch_scan(
    times: Product, inverse: Inverse, model: Json, variances: Tensor, rows: Tensor
) -> Any:
    """Like credent's batch, it keeps every mean but only the last covariance."""
    total, x, p = jax.vmap(partial(scan, times, inverse, model))(variances, rows)
    return total, x, p[:, -1]


def time_jax(ours: Json, over: Callable[..., Any], *arrays: Array) -> dict[str, float]:
    framework = frameworks.open_jax("cpu", "float64")
    arguments = jax.tree.map(framework.to_device, (MODEL, *arrays))

    def measure(times: Product, inverse: Inverse) -> float:
        compiled = jax.jit(partial(over, times, inverse))
        total, x, p = compiled(*arguments)
        require_same(ours, x.reshape(-1, 4)[-1], p[-1])
        log_likelihood = float(total.sum())
        tolerance = 1e-9 * abs(log_likelihood)
        require_close("log-likelihood", ours["log_likelihood"], log_likelihood, tolerance)
        return best_seconds(lambda: framework.wait(compiled(*arguments)), budget_seconds=2)

    return {name: measure(*formulation) for name, formulation in FORMULATIONS.items()}


def require_same(ours: Json, mean: Tensor, covariance: Tensor) -> None:
    require_close("last mean", ours["mean"], float(mean.sum()), 1e-9)
    require_close("last covariance", ours["covariance"], float(covariance.sum()), 1e-9)


def filterpy_steps(rows: Array) -> Any:
    """It is not asked for the log-likelihood, which would take it several times as long."""
    peer = KalmanFilter(dim_x=4, dim_z=2)
    peer.F, peer.Q, peer.H, peer.R = (MODEL[name] for name in "fqhr")
    peer.update(rows[0])
    for row in rows[1:]:
        peer.predict()
        peer.update(row)
    return peer


def compare(
    work: str, steps: int, ours: Json, peers: dict[str, float], target: float | None = None
) -> Row:
    scaled = {name: seconds * 1000 / steps for name, seconds in peers.items()}
    return speedup(f"1,000 Kalman steps, {work}", ours["seconds"] * 1000 / steps, scaled, target)


def run(bench: Bench) -> Iterator[Row]:
    random = np.random.default_rng(0)
    model, system = bench.scratch / "model.json", bench.scratch / "system.yaml"
    model.write_text(json.dumps({name: matrix.tolist() for name, matrix in MODEL.items()}))
    system.write_text(SYSTEM)

    steps = bench.size(5000, 50)
    rows = random.normal(size=(steps, 2))
    table = tables.save_npy(bench.scratch / "rows.npy", rows)
    ours = bench.run("scenario", "kalman", model, system, table)
    peer = filterpy_steps(rows)
    for side in ours.values():
        require_same(side, peer.x, peer.P)
    peers = {"FilterPy": best_seconds(lambda: filterpy_steps(rows), repeats=10)}
    yield compare("system file", steps, ours["kalman"], peers, 50)
    yield compare("system file, unscented", steps, ours["ukf"], peers)
    peers = time_jax(ours["array"], scan, np.array(1.0), rows)
    yield compare("C++, whole array", steps, ours["array"], peers, 2)
    yield compare("C++, step by step", steps, ours["steps"], peers, 2)

    filters, steps = bench.size(1024, 8), bench.size(200, 5)
    rows = random.normal(size=(filters, steps, 2))
    table = tables.save_npy(bench.scratch / "batch.npy", rows.reshape(filters, -1))
    ours = bench.run("scenario", "kalman-batch", model, table)
    peers = time_jax(ours, batch_scan, np.arange(1.0, filters + 1), rows)
    yield compare(f"batch of {filters}", filters * steps, ours, peers)
