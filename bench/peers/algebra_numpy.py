"""The algebra of mixtures and their distances, in covariance form and vectorised NumPy."""

import json
import math
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special, stats

from tables import Array

#: Rows are taken in pieces of about this many pairs, which stay in the cache.
PIECE_PAIRS = 50_000


class Sum(NamedTuple):
    weights: Array
    means: Array
    covariances: Array

    @classmethod
    def random(cls, count: int, d: int, seed: int) -> "Sum":
        """Tilted components that overlap about as much in every dimension."""
        random = np.random.default_rng([seed, count, d])
        roots = np.eye(d) + random.normal(0, 0.3 / d**0.5, (count, d, d))
        weights = random.uniform(0.2, 1.8, count)
        means = random.normal(0, 2 / max(1, d / 4) ** 0.5, (count, d))
        return cls(weights / weights.sum(), means, roots @ roots.mT + 0.05 * np.eye(d))

    @classmethod
    def load(cls, path: Path) -> "Sum":
        fields = json.loads(path.read_text())
        return cls(*(np.array(fields[name]) for name in cls._fields))

    def save(self, path: Path) -> None:
        path.write_text(json.dumps({name: x.tolist() for name, x in self._asdict().items()}))

    def moments(self) -> tuple[Array, Array]:
        mean = self.weights @ self.means
        offsets = self.means - mean
        within = np.tensordot(self.weights, self.covariances, 1)
        return mean, within + (offsets.T * self.weights) @ offsets


def pieces(rows: NDArray[Any], width: int) -> list[NDArray[Any]]:
    return np.array_split(rows, math.ceil(len(rows) / max(64, PIECE_PAIRS // width)))


def marginal(f: Sum, columns: list[int]) -> Sum:
    return Sum(f.weights, f.means[:, columns], f.covariances.take(columns, 1).take(columns, 2))


def condition_last(f: Sum, value: float) -> Sum:
    variances, cross = f.covariances[:, -1, -1], f.covariances[:, -1, :-1]
    gains, residuals = cross / variances[:, None], value - f.means[:, -1]
    weights = f.weights * np.exp(-(residuals**2) / variances / 2) / np.sqrt(variances)
    covariances = np.einsum("ki,kj->kij", gains, cross)
    np.subtract(f.covariances[:, :-1, :-1], covariances, out=covariances)
    return Sum(weights / weights.sum(), f.means[:, :-1] + gains * residuals[:, None], covariances)


def affine_map(f: Sum, matrix: NDArray[Any]) -> Sum:
    d = len(matrix)
    half = (f.covariances.reshape(-1, d) @ matrix.T).reshape(-1, d, d)
    return Sum(f.weights, f.means @ matrix.T, (half.mT.reshape(-1, d) @ matrix.T).reshape(-1, d, d))


def blend(f: Sum, g: Sum) -> Sum:
    weights, means, covariances = map(np.concatenate, zip(f, g, strict=True))
    return Sum(weights / 2, means, covariances)


def convolve(f: Sum, g: Sum) -> Sum:
    d = f.means.shape[1]
    return Sum(
        np.outer(f.weights, g.weights).ravel(),
        (f.means[:, None] + g.means).reshape(-1, d),
        (f.covariances[:, None] + g.covariances).reshape(-1, d, d),
    )


def multiply(f: Sum, g: Sum) -> Sum:
    d = f.means.shape[1]
    sums, gaps = f.covariances[:, None] + g.covariances, (g.means - f.means[:, None])[..., None]
    inverses = np.linalg.inv(sums)
    gains = f.covariances[:, None] @ inverses
    exponents = (gaps.mT @ inverses @ gaps)[..., 0, 0] + np.linalg.slogdet(sums)[1]
    weights = (np.outer(f.weights, g.weights) * np.exp(-exponents / 2)).ravel()
    means = f.means[:, None] + (gains @ gaps)[..., 0]
    covariances = (gains @ g.covariances).reshape(-1, d, d)
    return Sum(weights / weights.sum(), means.reshape(-1, d), covariances)


class Terms:
    """The logarithms of the weighted components, by one matrix product for all."""

    def __init__(self, f: Sum) -> None:
        count, d = f.means.shape
        factors = np.linalg.cholesky(f.covariances)
        inverses = np.linalg.inv(factors)
        self.maps = inverses.reshape(count * d, d)
        self.shifts = (inverses @ f.means[..., None]).reshape(-1, 1)
        widths = np.log(np.diagonal(factors, 0, 1, 2)).sum(axis=1) + d / 2 * math.log(math.tau)
        self.peaks = (np.log(f.weights) - widths)[:, None]

    def whitened(self, rows: Array) -> Array:
        """By component, dimension and row."""
        z = self.maps @ rows.T
        z -= self.shifts
        return z.reshape(len(self.peaks), -1, len(rows))

    def logs(self, rows: Array) -> Array:
        z = self.whitened(rows)
        return np.asarray(self.peaks - np.einsum("kin,kin->kn", z, z) / 2)

    def density(self, rows: Array) -> Array:
        parts = pieces(rows, len(self.maps))
        return np.concatenate([np.exp(self.logs(part)).sum(axis=0) for part in parts])

    def slopes(self, rows: Array, shares: Array) -> Array:
        """The weighted second moments, which take nearly all the time of a gradient."""
        total = np.zeros(())
        for index in pieces(np.arange(len(rows)), len(self.maps)):
            z = self.whitened(rows[index])
            terms = np.exp(self.peaks - np.einsum("kin,kin->kn", z, z) / 2) * shares[index]
            total = total + (z * terms[:, None]) @ z.mT
        return total


def draw(f: Sum, count: int, random: np.random.Generator) -> Array:
    sizes, factors = random.multinomial(count, f.weights), np.linalg.cholesky(f.covariances)
    parts = np.split(random.standard_normal((count, f.means.shape[1])), np.cumsum(sizes)[:-1])
    return np.concatenate([z @ a.T + m for z, a, m in zip(parts, factors, f.means, strict=True)])


def divergence(f: Sum, g: Sum, metric: str, samples: int) -> float:
    """By draws from f, or in one dimension by the trapezoid rule."""
    if f.means.shape[1] == 1:
        rows, step = np.linspace(-16, 16, 2001, retstep=True)
        ours, theirs = Terms(f).density(rows[:, None]), Terms(g).density(rows[:, None])
        weights = ours * step
    else:
        rows = draw(f, samples, np.random.default_rng(0))
        ours, theirs = Terms(f).density(rows), Terms(g).density(rows)
        weights = np.full(samples, 1 / samples)
    ratios = theirs / ours
    return float(weights @ (-np.log(ratios) if metric == "kl" else np.maximum(1 - ratios, 0)))


def cumulative(f: Sum, rows: Array) -> Array:
    scales = 1 / np.sqrt(np.diagonal(f.covariances, 0, 1, 2))
    parts = pieces(rows, f.means.size)
    return np.concatenate(
        [f.weights @ special.ndtr((part[:, None] - f.means) * scales) for part in parts]
    )


def complete_last(f: Sum, known: Array) -> Array:
    """Draws the columns after those of `known`."""
    random, given = np.random.default_rng(0), known.shape[1]
    terms, factors = Terms(marginal(f, list(range(given)))), np.linalg.cholesky(f.covariances)
    results = []
    for part in pieces(known, len(terms.maps) // 4 + 1):
        z = terms.whitened(part)
        sums = np.exp(terms.peaks - np.einsum("kin,kin->kn", z, z) / 2).cumsum(axis=0)
        picks = (sums < sums[-1] * random.random(len(part))).sum(axis=0)
        noise = random.standard_normal((len(part), f.means.shape[1]))
        noise[:, :given] = z[picks, :, np.arange(len(part))]
        drawn = np.einsum("nij,nj->ni", factors[picks, given:], noise) + f.means[picks, given:]
        results.append(np.hstack([part, drawn]))
    return np.concatenate(results)


def through_model(prior: Sum, model: Sum, output: float | None) -> Sum:
    """With the last column of `model` as its output: its density, or the posterior at `output`.

    The moments of each product with a gate's share are sums over points on the prior's component.
    Unlike credent's, they are not placed anew where the gates are much narrower than that.
    """
    d = prior.means.shape[1]
    half = special.ndtri(stats.qmc.Sobol(d, seed=0).random(64))
    z = np.vstack([half, -half]) @ np.linalg.inv(np.linalg.cholesky(half.T @ half / 64)).T
    gates = Terms(marginal(model, list(range(d))))
    joint = model.covariances
    slopes = np.linalg.solve(joint[:, :d, :d], joint[:, :d, d:])[..., 0]
    noises = joint[:, d, d] - (slopes * joint[:, d, :d]).sum(axis=1)
    intercepts = model.means[:, d] - (slopes * model.means[:, :d]).sum(axis=1)
    x = prior.means[:, None] + z @ np.linalg.cholesky(prior.covariances).mT
    parts = pieces(x.reshape(-1, d), len(gates.maps))
    shares = np.concatenate([special.softmax(gates.logs(part), axis=0).T for part in parts])
    shares, y = shares.reshape(len(x), len(z), -1), x @ slopes.T + intercepts
    if output is not None:
        shares *= np.exp(-((output - y) ** 2) / noises / 2) / np.sqrt(noises)
    masses = shares.sum(axis=1)
    weights = (prior.weights[:, None] * masses).ravel()
    shares /= masses[:, None]
    if output is None:
        means = (shares * y).sum(axis=1)
        variances = (shares * y * y).sum(axis=1) - means**2 + noises
        return Sum(weights / weights.sum(), means.reshape(-1, 1), variances.reshape(-1, 1, 1))
    means = shares.mT @ x
    squares = (shares.mT[:, :, None] * x.mT[:, None]) @ x[:, None]
    covariances = squares - means[..., None] * means[:, :, None]
    return Sum(weights / weights.sum(), means.reshape(-1, d), covariances.reshape(-1, d, d))


def squared_distances(a: Array, b: Array) -> Array:
    squares = a @ (-2 * b.T)
    squares += np.einsum("ij,ij->i", a, a)[:, None]
    squares += np.einsum("ij,ij->i", b, b)
    return squares


def pair_mean(kernel: Any, a: Array, b: Array) -> float:
    """Of `kernel`, which sums over a table of squared distances. A set with itself takes half."""
    total, first = 0.0, 0
    for part in pieces(a, len(b)):
        first += len(part)
        if a is b:
            total += kernel(squared_distances(part, part))
            total += 2 * kernel(squared_distances(part, b[first:]))
        else:
            total += kernel(squared_distances(part, b))
    return total / (len(a) * len(b))


def point_overlap(a: Array, b: Array, blur: float) -> float:
    """The mean of N(a; b, 2 · `blur` · I)."""

    def kernel(squares: Array) -> float:
        squares *= -0.25 / blur
        return float(np.exp(squares, out=squares).sum())

    return float(pair_mean(kernel, a, b) * (2 * math.tau * blur) ** (-a.shape[1] / 2))


def point_slopes(points: Array, others: Array) -> Array:
    """The gradient of the overlaps of points, as each step of an optimal sample needs it."""
    terms = np.exp(-0.5 * squared_distances(points, others))
    return np.asarray(terms.sum(axis=1)[:, None] * points - terms @ others)


def widths(narrowest: float, b_max: float) -> tuple[Array, Array]:
    """2b² and the weight of each node of the rule for ∫ b f(b) db."""
    length = math.asinh(1.5 * b_max / narrowest)
    nodes, weights = special.roots_legendre(12 + int(7 * length))
    u = length * (nodes + 1) / 2
    b = narrowest / 1.5 * np.sinh(u)
    return 2 * b * b, b * narrowest / 1.5 * np.cosh(u) * length * weights / 2


def gaps_along_axes(values: Array, squares: Array, rule: tuple[Array, Array]) -> Array:
    """Of the LCD, from each covariance's eigenvalues and the squared offsets along its axes."""
    spreads, weights = rule
    inverses = 1 / (values[..., None] + spreads)
    sizes = np.log1p(values[..., None] / spreads).sum(axis=-2, keepdims=True)
    return np.asarray(-np.expm1(-0.5 * (squares @ inverses + sizes)) @ weights)


def mixture_gap(f: Sum, g: Sum, rule: tuple[Array, Array]) -> float:
    total = 0.0
    for i, (weight, mean, covariance) in enumerate(zip(*f, strict=True)):
        first = i if f is g else 0
        values, axes = np.linalg.eigh(covariance + g.covariances[first:])
        gaps = gaps_along_axes(values, ((g.means[first:] - mean)[:, None] @ axes) ** 2, rule)[:, 0]
        terms = weight * g.weights[first:] * gaps
        total += 2 * terms.sum() - terms[0] if f is g else terms.sum()
    return total


def table_gap(f: Sum, rows: Array, rule: tuple[Array, Array]) -> float:
    values, axes = np.linalg.eigh(f.covariances)
    parts = zip(values, axes, f.means, strict=True)
    gaps = [gaps_along_axes(own, ((rows - m) @ u) ** 2, rule).mean() for own, u, m in parts]
    return float(f.weights @ gaps)


def fourth_moments(f: Sum) -> Array:
    """Of (1, x), as a matrix over pairs of entries: every moment up to degree four."""
    means = np.pad(f.means, ((0, 0), (1, 0)), constant_values=1)
    count, n = means.shape
    outer = (means[:, :, None] * means[:, None]).reshape(count, -1)
    second = np.pad(f.covariances, ((0, 0), (1, 0), (1, 0))).reshape(count, -1) + outer
    pairs = ((second.T * f.weights) @ second).reshape(n, n, n, n)
    alone = ((outer.T * f.weights) @ outer).reshape(n, n, n, n)
    return np.asarray(pairs + pairs.transpose(0, 2, 1, 3) + pairs.transpose(0, 2, 3, 1) - 2 * alone)


def masses_below(f: Sum, corners: Array, error: float) -> Array:
    """By SciPy, which takes Genz's method."""
    normals = (
        stats.multivariate_normal(m, c, abseps=error, releps=0)
        for m, c in zip(f.means, f.covariances, strict=True)
    )
    return np.asarray(f.weights @ [np.atleast_1d(normal.cdf(corners)) for normal in normals])
