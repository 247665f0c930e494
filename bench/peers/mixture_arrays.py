"""What a mixture says of rows, in vectorised NumPy or jitted JAX. `xp` is either's namespace."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import special

import frameworks
from frameworks import Tensor
from harness import Json
from tables import Array

#: Rows are taken in pieces of about this many terms, which stay in the cache.
PIECE_TERMS = 100_000


def both_ways(
    work: Callable[..., Tensor], rows: Array, model: Any, width: int, precision: str = "float64"
) -> dict[str, Callable[[], Array]]:
    """`work(xp, piece, model)` over all rows, each of which needs `width` numbers."""
    jax = frameworks.open_jax("cpu", precision)
    import jax.numpy as jnp
    from jax import tree

    count = math.ceil(len(rows) / max(256, PIECE_TERMS // width))
    size = math.ceil(len(rows) / count)
    pieces = np.resize(rows, (count, size, rows.shape[1])).astype(precision)

    def over(call: Callable[..., Tensor], convert: Callable[[Array], Tensor]) -> Callable[[], Any]:
        values, data = tree.map(convert, model), [convert(piece) for piece in pieces]
        return lambda: np.concatenate([call(piece, values) for piece in data])[: len(rows)]

    return {
        "NumPy": over(partial(work, np), lambda values: values.astype(precision)),
        "JAX": over(jax.compile(partial(work, jnp)), jax.to_device),
    }


def coefficients(mixture: Json, columns: int | None = None) -> Array:
    """Of `monomials` in the logarithm of each term, or of its marginal over the first columns."""
    means = np.array(mixture["means"])[:, :columns]
    covariances = np.array(mixture["covariances"])[:, :columns, :columns]
    return frameworks.parameters(mixture | {"means": means, "covariances": covariances})[3]


def monomials(xp: Any, x: Tensor) -> Tensor:
    i, j = np.tril_indices(x.shape[1])
    return xp.concatenate([xp.ones_like(x[:, :1]), x, x[:, i] * x[:, j]], axis=1)


def squares(xp: Any, x: Tensor) -> Tensor:
    """The monomials that diagonal covariances need."""
    return xp.concatenate([xp.ones_like(x[:, :1]), x, x * x], axis=1)


def for_squares(full: Array, d: int) -> Array:
    i, j = np.tril_indices(d)
    return full[np.r_[: 1 + d, 1 + d + np.flatnonzero(i == j)]]


def log_sum(xp: Any, terms: Tensor) -> Tensor:
    top = terms.max(axis=1)
    return top + xp.log(xp.exp(terms - top[:, None]).sum(axis=1))


def shares_of(xp: Any, terms: Tensor) -> Tensor:
    shares = xp.exp(terms - terms.max(axis=1, keepdims=True))
    return shares / shares.sum(axis=1, keepdims=True)


class Regressions(NamedTuple):
    """The last column given the others."""

    gates: Tensor
    slopes: Tensor
    intercepts: Tensor
    deviations: Tensor

    @classmethod
    def of(cls, mixture: Json) -> "Regressions":
        means, covariances = np.array(mixture["means"]), np.array(mixture["covariances"])
        slopes = np.linalg.solve(covariances[:, :-1, :-1], covariances[:, :-1, -1:])[:, :, 0]
        variances = covariances[:, -1, -1] - (slopes * covariances[:, -1, :-1]).sum(axis=1)
        intercepts = means[:, -1] - (slopes * means[:, :-1]).sum(axis=1)
        return cls(coefficients(mixture, -1), slopes.T.copy(), intercepts, np.sqrt(variances))

    def at(self, xp: Any, x: Tensor) -> tuple[Tensor, Tensor]:
        """Each component's share and mean."""
        return shares_of(xp, monomials(xp, x) @ self.gates), x @ self.slopes + self.intercepts


def conditional_score(xp: Any, rows: Tensor, model: Regressions) -> Tensor:
    shares, means = model.at(xp, rows[:, :-1])
    z = (rows[:, -1:] - means) / model.deviations
    return xp.log((shares * xp.exp(-z * z / 2)) @ (1 / (model.deviations * math.tau**0.5)))


def mean(xp: Any, x: Tensor, model: Regressions) -> Tensor:
    shares, means = model.at(xp, x)
    return (shares * means).sum(axis=1)


def quantiles(probabilities: tuple[float, ...], xp: Any, x: Tensor, model: Regressions) -> Tensor:
    """Four of Newton's steps from the normal quantile, which is enough for most rows."""
    from jax.scipy.special import erf

    shares, means = model.at(xp, x)
    centre = (shares * means).sum(axis=1)
    spread = xp.sqrt((shares * (means**2 + model.deviations**2)).sum(axis=1) - centre**2)
    y = centre[:, None] + spread[:, None] * special.ndtri(probabilities)
    for _ in range(4):
        z = (y[:, :, None] - means[:, None]) / (model.deviations * 2**0.5)
        below = (shares[:, None] * (special.erf if xp is np else erf)(z)).sum(axis=2) / 2 + 0.5
        density = (shares[:, None] * xp.exp(-z * z)) @ (1 / (model.deviations * math.tau**0.5))
        y = y - xp.clip((below - np.array(probabilities)) / density, -1, 1)
    return y


def highest_mode(xp: Any, x: Tensor, model: Regressions) -> Tensor:
    """The best of 16 points about the mean, and three of Newton's steps from there."""
    shares, means = model.at(xp, x)
    heights = shares / model.deviations
    grid = (shares * means).sum(axis=1, keepdims=True) + np.linspace(-3, 3, 16)
    z = (grid[:, :, None] - means[:, None]) / model.deviations
    best = (heights[:, None] * xp.exp(-z * z / 2)).sum(axis=2).argmax(axis=1)
    y = xp.take_along_axis(grid, best[:, None], axis=1)
    for _ in range(3):
        z = (y - means) / model.deviations
        terms = heights * xp.exp(-z * z / 2) / model.deviations
        bend = (terms * (z * z - 1)) @ (1 / model.deviations)
        y = y + ((terms * z).sum(axis=1) / bend)[:, None]
    return y[:, 0]


def marginal_score(mixture: Json) -> Callable[[Array], Array]:
    """The log-density of rows with gaps. All rows that lack equally many cells go together."""
    means, precisions = np.array(mixture["means"]), np.linalg.inv(mixture["covariances"])
    full, pulls = coefficients(mixture), np.einsum("kij,kj->ik", precisions, means)
    by_term = precisions.transpose(1, 2, 0).copy()

    def score(x: Array, gaps: Tensor) -> Array:
        terms = monomials(np, x) @ full
        slopes = (
            pulls[gaps]
            - (x @ by_term.swapaxes(0, 1).reshape(x.shape[1], -1)).reshape(len(x), *pulls.shape)[
                np.arange(len(x))[:, None], gaps
            ]
        )
        block = by_term[gaps[:, :, None], gaps[:, None]]
        for _ in range(gaps.shape[1]):  # Eliminates one gap in all rows and terms.
            pivot, factors = block[:, 0, 0], block[:, 1:, 0] / block[:, :1, 0]
            terms += (slopes[:, 0] ** 2 / pivot - np.log(pivot / math.tau)) / 2
            slopes = slopes[:, 1:] - factors * slopes[:, :1]
            block = block[:, 1:, 1:] - factors[:, :, None] * block[:, :1, 1:]
        return np.asarray(log_sum(np, terms))

    def score_all(rows: Array) -> Array:
        missing, result = np.isnan(rows), np.empty(len(rows))
        counts, filled = missing.sum(axis=1), np.nan_to_num(rows)
        for count in np.unique(counts):
            members = np.flatnonzero(counts == count)
            for piece in np.array_split(members, math.ceil(len(members) / 256)):
                gaps = np.nonzero(missing[piece])[1].reshape(len(piece), count)
                result[piece] = score(filled[piece], gaps)
        return result

    return score_all
