"""Gaussian-mixture filters in Numba, in covariance form and without allocation in their loops.

A belief is a table with a row for each component: weight, mean and covariance.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numba
import numpy as np

Array = Any

compiled: Callable[[Callable[..., Any]], Callable[..., Any]] = numba.njit(
    fastmath={"contract", "reassoc", "arcp"}, error_model="numpy", cache=True
)


@compiled
def merge(table: Array, i: int, j: int, n: int, out: Array) -> None:
    weight = table[i, 0] + table[j, 0]
    a, b = table[i, 0] / weight, table[j, 0] / weight
    out[0] = weight
    for r in range(n):
        out[1 + r] = a * table[i, 1 + r] + b * table[j, 1 + r]
        gap = a * b * (table[i, 1 + r] - table[j, 1 + r])
        for c in range(n):
            at = 1 + n + r * n + c
            out[at] = (
                a * table[i, at] + b * table[j, at] + gap * (table[i, 1 + c] - table[j, 1 + c])
            )


@compiled
def weighted_log_determinant(row: Array, n: int) -> float:
    """Overwrites the covariance."""
    determinant = 1.0
    for k in range(n):
        pivot = 1 + n + k * n
        determinant *= row[pivot + k]
        for r in range(k + 1, n):
            ratio = row[pivot + r] / row[pivot + k]
            for c in range(r, n):
                row[1 + n + r * n + c] -= ratio * row[pivot + c]
    return float(row[0] * math.log(determinant))


@compiled
def runnalls(table: Array, n: int, most: int) -> Array:
    """Each pair's cost is computed once, and each row remembers its cheapest partner."""
    size = len(table)
    if size <= most:
        return table
    row, own, costs = np.empty(table.shape[1]), np.empty(size), np.full((size, size), np.inf)
    for i in range(size):
        row[:] = table[i]
        own[i] = weighted_log_determinant(row, n)
        for j in range(i):
            merge(table, i, j, n, row)
            costs[i, j] = costs[j, i] = weighted_log_determinant(row, n) - own[i] - own[j]
    partners = np.array([costs[i].argmin() for i in range(size)])
    alive = np.ones(size, np.bool_)
    for _ in range(size - most):
        i, least = 0, np.inf
        for k in range(size):
            if alive[k] and costs[k, partners[k]] < least:
                i, least = k, costs[k, partners[k]]
        j = partners[i]
        merge(table, i, j, n, row)
        table[i], alive[j], costs[:, j] = row, False, np.inf
        own[i] = weighted_log_determinant(row, n)
        for k in range(size):
            if alive[k] and k != i:
                merge(table, i, k, n, row)
                costs[i, k] = costs[k, i] = weighted_log_determinant(row, n) - own[i] - own[k]
        for k in range(size):
            if alive[k] and (partners[k] == i or partners[k] == j):
                partners[k] = costs[k].argmin()
            elif costs[k, i] < costs[k, partners[k]]:
                partners[k] = i
    return table[alive]


@cache
def glint_filter_of(n: int) -> Callable[..., float]:
    """For n states, of which every other is read. `noise` has rows of a weight and a variance."""

    def run(f: Array, q: Array, noise: Array, readings: Array, most: int) -> float:
        belief = np.concatenate((np.ones(1), np.zeros(n), np.eye(n).ravel())).reshape(1, -1)
        x, p, moved, cross = np.empty(n), np.empty((n, n)), np.empty((n, n)), np.empty(n)
        log_likelihood = 0.0
        for y in readings:
            pairs = np.empty((len(belief) * len(noise), belief.shape[1]))
            for i in range(len(belief)):
                x[:], p[:], moved[:] = 0, q, 0
                for r in range(n):
                    for k in range(n):
                        x[r] += f[r, k] * belief[i, 1 + k]
                        for c in range(n):
                            moved[r, c] += f[r, k] * belief[i, 1 + n + n * k + c]
                    for c in range(n):
                        for k in range(n):
                            p[r, c] += moved[r, k] * f[c, k]
                for k in range(len(noise)):
                    out = pairs[i * len(noise) + k]
                    out[0], out[1 : 1 + n], out[1 + n :] = belief[i, 0] * noise[k, 0], x, p.ravel()
                    for seen in range(0, n, 2):
                        cross[:] = out[1 + n + n * seen : 1 + 2 * n + n * seen]
                        spread, gap = cross[seen] + noise[k, 1], y[seen // 2] - out[1 + seen]
                        out[0] *= math.exp(-gap * gap / (2 * spread)) / math.sqrt(
                            2 * math.pi * spread
                        )
                        for r in range(n):
                            out[1 + r] += cross[r] / spread * gap
                            for c in range(n):
                                out[1 + n + n * r + c] -= cross[r] / spread * cross[c]
            total = pairs[:, 0].sum()
            log_likelihood += math.log(total)
            pairs[:, 0] /= total
            belief = runnalls(pairs[pairs[:, 0] > 1e-16], n, most)
        return log_likelihood

    return compiled(run)


@compiled
def through(belief: Array, model: Array, y: float) -> Array:
    """Predicts one state if `y` is NaN, and else updates it, with a model that has rows of weight,
    centre, variance, value, slope and noise variance. Only weights are divided by the gates' sum,
    at each pair's mean."""
    pairs, heights = np.empty((len(belief) * len(model), 3)), model[:, 0] / np.sqrt(model[:, 2])
    count = 0
    for i in range(len(belief)):
        for k in range(len(model)):
            spread, gap = belief[i, 2] + model[k, 2], model[k, 1] - belief[i, 1]
            if gap * gap > 40 * spread:
                continue
            gain = belief[i, 2] / spread
            mean, variance, exponent = (
                belief[i, 1] + gain * gap,
                gain * model[k, 2],
                gap**2 / spread,
            )
            value = model[k, 3] + model[k, 4] * (mean - model[k, 1])
            outer = model[k, 4] ** 2 * variance + model[k, 5]
            if not math.isnan(y):
                exponent += (y - value) ** 2 / outer
                spread *= 2 * math.pi * outer
                mean += model[k, 4] * variance / outer * (y - value)
                value, outer = mean, variance * model[k, 5] / outer
            gates = 1e-300
            for j in range(len(model) if exponent < 80 else 0):
                fall = (mean - model[j, 1]) ** 2 / model[j, 2]
                gates += heights[j] * math.exp(-fall / 2) if fall < 80 else 0
            if exponent < 80:
                weight = belief[i, 0] * model[k, 0] * math.exp(-exponent / 2) / math.sqrt(spread)
                pairs[count, 0], pairs[count, 1], pairs[count, 2] = weight / gates, value, outer
                count += 1
    return pairs[:count]


@compiled
def learned_filter(transition: Array, sensor: Array, readings: Array, most: int) -> float:
    """From the prior N(0, 0.25)."""
    belief = np.array([[1.0, 0.0, 0.25]])
    log_likelihood = 0.0
    for reading in readings:
        for model, y in ((transition, math.nan), (sensor, reading)):
            pairs = through(belief, model, y)
            total = pairs[:, 0].sum()
            log_likelihood += 0 if math.isnan(y) else math.log(total)
            pairs[:, 0] /= total
            belief = runnalls(pairs[pairs[:, 0] > 1e-8], 1, most)
    return log_likelihood
