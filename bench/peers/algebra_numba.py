"""Work on pairs of Gaussians, and greedy reductions, in Numba with the dimension left open."""

import math
from collections.abc import Callable
from typing import Any

import numba
import numpy as np

Array = Any

_FLAGS: dict[str, Any] = {
    "fastmath": {"contract", "reassoc", "arcp"},
    "error_model": "numpy",
    "cache": True,
}
compiled: Callable[[Callable[..., Any]], Callable[..., Any]] = numba.njit(**_FLAGS)
inlined: Callable[[Callable[..., Any]], Callable[..., Any]] = numba.njit(inline="always", **_FLAGS)

WEST, SALMOND, RUNNALLS = range(3)


@inlined
def factorise(matrix: Array, d: int) -> float:
    """Leaves the Cholesky factor with its diagonal inverted, and returns ½ ln det."""
    product = 1.0
    for i in range(d):
        for j in range(i + 1):
            rest = matrix[i, j]
            for k in range(j):
                rest -= matrix[i, k] * matrix[j, k]
            matrix[i, j] = rest * matrix[j, j] if j < i else 1 / math.sqrt(rest)
        product *= matrix[i, i]
    return -math.log(product)


@inlined
def whiten(factor: Array, vector: Array, d: int) -> float:
    """Returns the squared length."""
    square = 0.0
    for i in range(d):
        rest = vector[i]
        for k in range(i):
            rest -= factor[i, k] * vector[k]
        vector[i] = rest * factor[i, i]
        square += vector[i] ** 2
    return square


@inlined
def pair_density(f: Any, i: int, g: Any, j: int, factor: Array, z: Array) -> float:
    """Of the two weighted components, but for powers of 2π."""
    d = len(z)
    for r in range(d):
        z[r] = g.means[j, r] - f.means[i, r]
        for c in range(r + 1):
            factor[r, c] = f.covariances[i, r, c] + g.covariances[j, r, c]
    width = factorise(factor, d)
    return float(f.weights[i] * g.weights[j] * math.exp(-width - whiten(factor, z, d) / 2))


@compiled
def overlap(f: Any, g: Any, same: bool) -> float:
    """∫ f g dx."""
    d = f.means.shape[1]
    factor, z, total = np.empty((d, d)), np.empty(d), 0.0
    for i in range(len(f.weights)):
        for j in range(i if same else 0, len(g.weights)):
            total += (2 if same and j > i else 1) * pair_density(f, i, g, j, factor, z)
    return float(total * (2 * math.pi) ** (-d / 2))


@compiled
def overlap_slopes(f: Any, g: Any) -> Array:
    """The gradient of `overlap` by each covariance of f, and after it by the mean."""
    d = f.means.shape[1]
    factor, z, columns, u = np.empty((d, d)), np.empty(d), np.zeros((d, d)), np.empty(d)
    slopes = np.zeros((len(f.weights), d + 1, d))
    for i in range(len(f.weights)):
        for j in range(len(g.weights)):
            term = pair_density(f, i, g, j, factor, z)
            for c in range(d):  # A column of the inverse factor.
                along = 0.0
                for r in range(c, d):
                    rest = 1.0 if r == c else 0.0
                    for k in range(c, r):
                        rest -= factor[r, k] * columns[c, k]
                    columns[c, r] = rest * factor[r, r]
                    along += columns[c, r] * z[r]
                u[c] = along
                slopes[i, d, c] += term * along
                for r in range(c + 1):
                    precision = 0.0
                    for k in range(c, d):
                        precision += columns[c, k] * columns[r, k]
                    slopes[i, c, r] += term * (along * u[r] - precision) / 2
    return slopes


@compiled
def multiply(f: Any, g: Any) -> tuple[Array, Array, Array]:
    d, count = f.means.shape[1], len(f.weights) * len(g.weights)
    weights, means, covariances = np.empty(count), np.empty((count, d)), np.empty((count, d, d))
    factor, z, gains = np.empty((d, d)), np.empty(d), np.empty((d, d))
    for n in range(count):
        i, j = divmod(n, len(g.weights))
        weights[n] = pair_density(f, i, g, j, factor, z)
        for r in range(d):
            shift = 0.0
            for c in range(d):
                rest = f.covariances[i, r, c]
                for k in range(c):
                    rest -= factor[c, k] * gains[r, k]
                gains[r, c] = rest * factor[c, c]
                shift += gains[r, c] * z[c]
            means[n, r] = f.means[i, r] + shift
            for c in range(r + 1):
                rest = f.covariances[i, r, c]
                for k in range(d):
                    rest -= gains[r, k] * gains[c, k]
                covariances[n, r, c] = covariances[n, c, r] = rest
    return weights / weights.sum(), means, covariances


@compiled
def mixture_gap(f: Any, g: Any, same: bool, spreads: Array, shares: Array) -> float:
    """Of the LCD, with a factorisation at each width."""
    d = f.means.shape[1]
    factor, z, total = np.empty((d, d)), np.empty(d), 0.0
    for i in range(len(f.weights)):
        for j in range(i if same else 0, len(g.weights)):
            weight = (2 if same and j > i else 1) * f.weights[i] * g.weights[j]
            for n in range(len(spreads)):
                for r in range(d):
                    z[r] = g.means[j, r] - f.means[i, r]
                    for c in range(r + 1):
                        factor[r, c] = (f.covariances[i, r, c] + g.covariances[j, r, c]) / spreads[
                            n
                        ]
                    factor[r, r] += 1
                t = factorise(factor, d) + whiten(factor, z, d) / (2 * spreads[n])
                total += weight * shares[n] * (1 - math.exp(-t))
    return total


@compiled
def point_gaps(x: Array, logs: Array) -> float:
    """Σ 1 − E₂(x), for x below ½."""
    total = 0.0
    for i in range(len(x)):
        series = 1.0
        for m in range(12, 2, -1):
            series = 1 + series * x[i] * ((2 - m) / ((m - 1) * m))
        total += x[i] * (0.42278433509846714 - logs[i] + series * x[i] / 2)
    return total


@inlined
def merged_size(weights: Array, means: Array, spreads: Array, a: int, b: int, out: Array) -> float:
    """½ ln det of the merge."""
    share, d = weights[b] / (weights[a] + weights[b]), len(out)
    for r in range(d):
        gap = share * (1 - share) * (means[b, r] - means[a, r])
        for c in range(r + 1):
            between = gap * (means[b, c] - means[a, c])
            out[r, c] = spreads[a, r, c] + share * (spreads[b, r, c] - spreads[a, r, c]) + between
    return float(factorise(out, d))


@inlined
def squared_gap(means: Array, a: int, b: int) -> float:
    total = 0.0
    for r in range(means.shape[1]):
        total += (means[a, r] - means[b, r]) ** 2
    return total


@compiled
def price(rule: int, parts: Any, sizes: Array, a: int, end: int, costs: Array) -> None:
    """The cost of merging `a` with each component before `end`."""
    weights, means, spreads = parts
    room = np.empty_like(spreads[0])
    for b in range(end):
        both = weights[a] + weights[b]
        if b == a or weights[b] == 0:
            costs[b] = np.inf
        elif rule == RUNNALLS:
            costs[b] = both * merged_size(weights, means, spreads, a, b, room) - sizes[a] - sizes[b]
        else:
            scale = 1.0 if rule == WEST else weights[a] * weights[b] / both
            costs[b] = scale * squared_gap(means, a, b)


@compiled
def reduce(rule: int, weights: Array, means: Array, spreads: Array, kept: int) -> Array:
    """In place, on whitened components. Every pair's cost and every row's cheapest are cached."""
    n, parts, room = len(weights), (weights, means, spreads), np.empty_like(spreads[0])
    sizes, lowest, partners = np.zeros(n), weights.copy(), np.zeros(n, np.int64)
    costs = np.empty((1 if rule == WEST else n, n))
    for a in range(n if rule != WEST else 0):
        if rule == RUNNALLS:
            sizes[a] = weights[a] * merged_size(weights, means, spreads, a, a, room)
        price(rule, parts, sizes, a, a + 1, costs[a])
        partners[a] = costs[a, : a + 1].argmin()
        lowest[a] = costs[a, partners[a]]
    for _ in range(n - kept):
        b = lowest.argmin()
        if rule == WEST:
            price(rule, parts, sizes, b, n, costs[0])
        a = costs[0].argmin() if rule == WEST else partners[b]
        share = weights[b] / (weights[a] + weights[b])
        for r in range(len(room)):
            gap = share * (1 - share) * (means[b, r] - means[a, r])
            for c in range(len(room)):
                spreads[a, r, c] += share * (spreads[b, r, c] - spreads[a, r, c])
                spreads[a, r, c] += gap * (means[b, c] - means[a, c])
        for r in range(len(room)):
            means[a, r] += share * (means[b, r] - means[a, r])
        weights[a] += weights[b]
        weights[b], lowest[a], lowest[b] = 0, weights[a], np.inf
        if rule == WEST:
            continue
        if rule == RUNNALLS:
            sizes[a] = weights[a] * merged_size(weights, means, spreads, a, a, room)
        price(rule, parts, sizes, a, n, costs[a])
        for k in range(a, n):
            if weights[k] == 0:
                continue
            costs[k, a], costs[k, b] = costs[a, k], np.inf
            if k == a or partners[k] == a or partners[k] == b or costs[k, a] < lowest[k]:
                partners[k] = costs[k, : k + 1].argmin()
                lowest[k] = costs[k, partners[k]]
    return weights > 0


@compiled
def complete(f: Any, precisions: Array, peaks: Array, rows: Array, noise: Array) -> Array:
    """Draws each row's missing cells, in precision form. `noise` has one column more."""
    count, d = f.means.shape
    out, gaps, offset = rows.copy(), np.empty(d, np.int64), np.empty(d)
    factors, pulls, logs = np.empty((count, d, d)), np.empty((count, d)), np.empty(count)
    for n in range(len(rows)):
        m = 0
        for j in range(d):
            gaps[m] = j
            m += math.isnan(rows[n, j])
        for k in range(count if m > 0 else 0):
            for j in range(d):
                offset[j] = 0 if math.isnan(rows[n, j]) else rows[n, j] - f.means[k, j]
            square, r = 0.0, 0
            for i in range(d):
                pull = 0.0
                for j in range(d):
                    pull += precisions[k, i, j] * offset[j]
                square += pull * offset[i]
                if r < m and gaps[r] == i:
                    pulls[k, r] = pull
                    for c in range(r + 1):
                        factors[k, r, c] = precisions[k, i, gaps[c]]
                    r += 1
            width = factorise(factors[k], m)
            logs[k] = peaks[k] - width - (square - whiten(factors[k], pulls[k], m)) / 2
        if m == 0:
            continue
        sums = np.exp(logs - logs.max()).cumsum()
        k = np.searchsorted(sums, sums[-1] * math.erfc(noise[n, d] / 2**0.5) / 2)
        for r in range(m - 1, -1, -1):
            rest = noise[n, r] - pulls[k, r]
            for c in range(r + 1, m):
                rest -= factors[k, c, r] * offset[c]
            offset[r] = rest * factors[k, r, r]
            out[n, gaps[r]] = f.means[k, gaps[r]] + offset[r]
    return out
