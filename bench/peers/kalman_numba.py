"""Kalman filters in Numba, in the plain covariance form and without allocation in their loops.

They are compiled for each size, so that small products unroll. Large ones go to BLAS. The curved
model is a ring: each state moves by the sine of the next, and every other one is read by a cubic.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numba
import numpy as np

Array = Any
Compiled = Callable[..., Any]

LINEAR, EXTENDED, UNSCENTED = range(3)
KEPT, COUPLING, CUBIC = 0.85, 0.3, 0.05
#: From this many states on, BLAS is faster than loops.
BLAS_STATES = 10

OPTIONS: dict[str, Any] = {
    "fastmath": {"contract", "reassoc", "arcp", "nsz"},
    "error_model": "numpy",
}
inlined: Callable[[Compiled], Compiled] = numba.njit(inline="always", **OPTIONS)
compiled: Callable[[Compiled], Compiled] = numba.njit(cache=True, **OPTIONS)


@inlined
def multiply(a: Array, b: Array, product: Array, rows: int, inner: int, columns: int) -> None:
    """The sizes are constants at each call, so that the loops unroll."""
    if max(rows, inner, columns) >= BLAS_STATES:
        np.dot(a, b, product)
    else:
        for i in range(rows):
            for j in range(columns):
                total = 0.0
                for k in range(inner):
                    total += a[i, k] * b[k, j]
                product[i, j] = total


@inlined
def apply(a: Array, x: Array, y: Array, rows: int, columns: int) -> None:
    for i in range(rows):
        total = 0.0
        for j in range(columns):
            total += a[i, j] * x[j]
        y[i] = total


@inlined
def combine(out: Array, a: Array, factor: float, b: Array, rows: int, columns: int) -> None:
    for i in range(rows):
        for j in range(columns):
            out[i, j] = a[i, j] + factor * b[i, j]


@inlined
def factorise(s: Array, size: int) -> None:
    """In place and below the diagonal."""
    for i in range(size):
        for j in range(i + 1):
            rest = s[i, j]
            for k in range(j):
                rest -= s[i, k] * s[j, k]
            s[i, j] = math.sqrt(rest) if i == j else rest / s[j, j]


@inlined
def eliminate(s: Array, b: Array, size: int, columns: int) -> None:
    """Gauss's method on a symmetric matrix, which leaves D·Lᵀ of its L·D·Lᵀ."""
    for i in range(size):
        inverse = 1 / s[i, i]
        for j in range(i + 1, size):
            ratio = s[j, i] = s[i, j] * inverse
            for k in range(i + 1, size):
                s[j, k] -= ratio * s[i, k]
            for k in range(columns):
                b[j, k] -= ratio * b[i, k]


@inlined
def spread_points(x: Array, p: Array, points: Array, n: int) -> None:
    """With α = 1 and κ = 0; the last is the mean."""
    factorise(p, n)
    for j in range(n):
        for i in range(n):
            step = math.sqrt(n) * p[i, j] if j <= i else 0.0
            points[j, i], points[n + j, i] = x[i] + step, x[i] - step
        points[2 * n, j] = x[j]


@inlined
def centre_points(points: Array, mean: Array, n: int, size: int) -> None:
    """Leaves rows whose products sum to the covariance, with β = 2."""
    for i in range(size):
        mean[i] = 0
    for j in range(2 * n):
        for i in range(size):
            mean[i] += points[j, i] / (2 * n)
    for j in range(2 * n + 1):
        weight = math.sqrt(0.5 / n if j < 2 * n else 2.0)
        for i in range(size):
            points[j, i] = weight * (points[j, i] - mean[i])


@cache
def filter_of(n: int, m: int, kind: int) -> Compiled:
    """It fills in means and covariances from the prior in their first rows, and gives the
    log-likelihood. Covariances may be a single row, and means have room for deviations. A row of
    NaN is no measurement."""

    def run(f: Array, q: Array, h: Array, r: Array, rows: Array, means: Array, ps: Array) -> float:
        f, h, x, p = f.copy(), h.copy(), means[0, :n].copy(), ps[0].copy()
        moved, work, seen = np.empty(n), np.empty((n, n)), np.empty(m)
        cross, gain, s = np.empty((m, n)), np.empty((m, n)), np.empty((m, m))
        points, images = np.empty((2 * n + 1, n)), np.empty((2 * n + 1, n))
        readings = np.empty((2 * n + 1, m))
        total = 0.0
        for t in range(len(rows)):
            if t > 0 and kind == UNSCENTED:
                spread_points(x, p, points, n)
                for j in range(2 * n + 1):
                    for i in range(n):
                        pull = math.sin(points[j, (i + 1) % n])
                        images[j, i] = KEPT * points[j, i] - COUPLING * pull
                centre_points(images, x, n, n)
                multiply(images.T, images, p, n, 2 * n + 1, n)
                combine(p, p, 1.0, q, n, n)
            elif t > 0:
                if kind == EXTENDED:
                    for i in range(n):
                        moved[i] = KEPT * x[i] - COUPLING * math.sin(x[(i + 1) % n])
                        f[i, (i + 1) % n] = KEPT * (n == 1) - COUPLING * math.cos(x[(i + 1) % n])
                else:
                    apply(f, x, moved, n, n)
                for i in range(n):
                    x[i] = moved[i]
                multiply(f, p, work, n, n, n)
                multiply(work, f.T, p, n, n, n)
                combine(p, p, 1.0, q, n, n)
            if not math.isnan(rows[t, 0]):
                if kind == UNSCENTED:
                    combine(work, p, 0.0, p, n, n)
                    spread_points(x, work, points, n)
                    for j in range(2 * n + 1):
                        for i in range(m):
                            readings[j, i] = points[j, 2 * i] + CUBIC * points[j, 2 * i] ** 3
                    centre_points(points, moved, n, n)
                    centre_points(readings, seen, n, m)
                    multiply(readings.T, points, cross, m, 2 * n + 1, n)
                    multiply(readings.T, readings, s, m, 2 * n + 1, m)
                else:
                    if kind == EXTENDED:
                        for i in range(m):
                            seen[i] = x[2 * i] + CUBIC * x[2 * i] ** 3
                            h[i, 2 * i] = 1 + 3 * CUBIC * x[2 * i] ** 2
                    else:
                        apply(h, x, seen, m, n)
                    multiply(h, p, cross, m, n, n)
                    multiply(cross, h.T, s, m, n, m)
                combine(s, s, 1.0, r, m, m)
                eliminate(s, cross, m, n)
                determinant = 1.0
                for i in range(m):
                    seen[i] = rows[t, i] - seen[i]
                    for k in range(i):
                        seen[i] -= s[i, k] * seen[k]
                    total -= seen[i] ** 2 / s[i, i] / 2
                    determinant *= 2 * math.pi * s[i, i]
                    for j in range(n):
                        gain[i, j] = cross[i, j] / s[i, i]
                        x[j] += gain[i, j] * seen[i]
                total -= math.log(determinant) / 2
                multiply(gain.T, cross, work, n, m, n)
                combine(p, p, -1.0, work, n, n)
            for i in range(n):
                means[t, i] = x[i]
                for j in range(n if len(ps) > 1 else 0):
                    ps[t, i, j] = p[i, j]
                if means.shape[1] > n:
                    means[t, n + i] = math.sqrt(p[i, i])
        return total

    return compiled(run)


@cache
def smoother_of(n: int) -> Compiled:
    """The Rauch-Tung-Striebel pass over a linear filter's results, in place."""

    def run(f: Array, q: Array, means: Array, ps: Array) -> None:
        p, gain, ahead = np.empty((n, n)), np.empty((n, n)), np.empty((n, n))
        change, work, moved = np.empty((n, n)), np.empty((n, n)), np.empty(n)
        for t in range(len(means) - 2, -1, -1):
            for i in range(n):
                moved[i] = means[t + 1, i]
                for j in range(n):
                    p[i, j] = ps[t, i, j]
                    moved[i] -= f[i, j] * means[t, j]
            multiply(f, p, gain, n, n, n)
            multiply(gain, f.T, ahead, n, n, n)
            for i in range(n):
                for j in range(n):
                    ahead[i, j] += q[i, j]
                    change[i, j] = ps[t + 1, i, j] - ahead[i, j]
            eliminate(ahead, gain, n, n)
            for i in range(n - 1, -1, -1):
                for k in range(i + 1, n):
                    for j in range(n):
                        gain[i, j] -= ahead[i, k] * gain[k, j]
                for j in range(n):
                    gain[i, j] /= ahead[i, i]
                    means[t, j] += gain[i, j] * moved[i]
            multiply(change, gain, work, n, n, n)
            multiply(gain.T, work, change, n, n, n)
            for i in range(n):
                for j in range(n):
                    ps[t, i, j] += change[i, j]

    return compiled(run)


@compiled
def simulate_ring(n: int, steps: int, moving: float, reading: float, random: Any) -> Array:
    """Rows of the time, the states and the readings, with noise of these deviations."""
    rows = np.empty((steps, 1 + n + (n + 1) // 2))
    for t in range(steps):
        rows[t, 0] = t
        for i in range(n):
            x = random.standard_normal()
            if t > 0:
                pull = math.sin(rows[t - 1, 2 + i if i + 1 < n else 1])
                x = KEPT * rows[t - 1, 1 + i] - COUPLING * pull + moving * x
            rows[t, 1 + i] = x
            if i % 2 == 0:
                rows[t, 1 + n + i // 2] = x + CUBIC * x**3 + reading * random.standard_normal()
    return rows
