"""Gaussian mixtures as values."""

from __future__ import annotations

import os
import warnings
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from credent import _core
from credent._arrays import Array, as_floats, as_matrix, unstack
from credent._evaluation import (
    Prediction,
    all_blocks,
    blocks_of,
    joined_predictions,
    over_chunks,
    prediction_at,
    scores_at,
)
from credent._rows import in_order, named_cells, only_row
from credent._tables import chunks_of, on_host

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from numpy.typing import ArrayLike
    from sklearn.mixture import GaussianMixture
    from typing_extensions import Unpack

    from credent._options import DistanceOptions, OptimalSampleOptions, Precision, ReduceOptions

Path = str | os.PathLike[str]
#: Names or positions; one may stand alone.
Columns = str | int | Sequence[str | int]


class ReduceSummary(NamedTuple):
    """How a reduction ended. `error` is the normalised weak distance, if it was measured."""

    stop_reason: str
    iterations: int
    error: float | None
    seconds: float


class Points(NamedTuple):
    """Weighted points, one per row. None stands for equal weights."""

    points: Any
    weights: Any = None


class Distance(float):
    """A distance, with its `normalised` value from 0 to 1 and any Monte Carlo `standard_error`."""

    normalised: float
    standard_error: float


class Mixture:
    """The density Σ wₖ N(x; μₖ, Cₖ) over named columns, as an immutable value.

    With `given` columns it is that density divided by its marginal over them, as in a model file.
    Those inputs are moved to the front. Rows may be arrays, data frames, mappings of columns or
    iterators of these. Frames are matched by name, and NaN marks a missing cell.

    Args:
        weights: K numbers at any scale.
        means: K × d, or K numbers for one dimension.
        covariances: K × d × d, or K variances for one dimension.
        columns: Their names; x0, x1, ... by default.
        given: The names of the inputs.
    """

    __slots__ = ("_model", "summary")
    # Keeps NumPy from treating `array * mixture` cell by cell.
    __array_ufunc__ = None

    def __init__(
        self,
        weights: ArrayLike,
        means: ArrayLike,
        covariances: ArrayLike,
        columns: Sequence[str] = (),
        given: Sequence[str] = (),
    ) -> None:
        shares = as_floats(weights, "weights")
        centres = as_floats(means, "means")
        spreads = as_floats(covariances, "covariances")
        if centres.ndim < 2:
            centres = centres.reshape((1, -1) if shares.size == 1 else (-1, 1))
        d = centres.shape[1]
        if spreads.size != centres.size * d or (d > 1 and spreads.shape[-2:] != (d, d)):
            raise ValueError(
                f"means of the shape {centres.shape} need covariances of the shape "
                f"{(len(centres), d, d)}, not {spreads.shape}"
            )
        self._model = _core.Model.from_covariances(
            shares, centres, spreads.ravel(), _texts(columns), _texts(given)
        )
        #: Of the reduction that gave this mixture, if any.
        self.summary: ReduceSummary | None = None

    @classmethod
    def _of(cls, model: _core.Model) -> Mixture:
        mixture = cls.__new__(cls)
        mixture._model = model
        mixture.summary = None
        return mixture

    @classmethod
    def load(cls, path: Path) -> Mixture:
        """Reads a model file."""
        return cls._of(_core.Model.load(path))

    def save(self, path: Path) -> None:
        """Writes a model file. If that fails, an existing file stays as it was."""
        if note := self._model.save(path):
            warnings.warn(note, stacklevel=2)

    @classmethod
    def from_sklearn(cls, fitted: GaussianMixture) -> Mixture:
        """From a fitted `GaussianMixture` of any covariance type."""
        from credent._sklearn import parameters_of

        return cls(*parameters_of(fitted))

    def to_sklearn(self) -> GaussianMixture:
        """As a fitted `GaussianMixture`."""
        from credent._sklearn import fitted_mixture

        if self.given:
            raise ValueError("a GaussianMixture has no inputs; convert the joint() density")
        return fitted_mixture(self)

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of the inputs, then of the outputs."""
        return tuple(self._model.columns())

    @property
    def given(self) -> tuple[str, ...]:
        """The names of the inputs."""
        return tuple(self._model.given())

    @property
    def dimension(self) -> int:
        """The number of columns."""
        return self._model.dimension()

    @property
    def weights(self) -> Array:
        """K numbers that sum to one."""
        return np.exp(self._model.log_weights())

    @property
    def means(self) -> Array:
        """K × d."""
        return self._model.means()

    @property
    def covariances(self) -> Array:
        """K × d × d."""
        return unstack(self._model.covariances())

    @property
    def mean(self) -> Array:
        """Of the whole mixture."""
        return self._model.mean()

    @property
    def covariance(self) -> Array:
        """Of the whole mixture."""
        return self._model.covariance()

    def __len__(self) -> int:
        return self._model.size()

    def log_density(self, rows: Any, precision: Precision = "auto") -> Array:
        """The natural logarithm of the density at each row of inputs and outputs.

        For an array on a GPU, the result is one of the same library.
        """
        row = rows if type(rows) is np.ndarray else only_row(rows, self.columns)
        scores = _core.score_only_row(self._model, row, None, True)
        if scores is not None:
            return scores
        return over_chunks(
            rows, self.columns, lambda blocks: scores_at(self._model, blocks, precision)
        )

    def cumulative(self, rows: Any) -> Array:
        """For each row and output, the probability of a lower value at the row's inputs."""
        return over_chunks(
            rows, self.columns, lambda blocks: _core.cumulative(self._model, on_host(blocks))
        )

    def predict(self, inputs: Any, quantiles: ArrayLike = (), modes: int = 0) -> Prediction:
        """The distribution of each output at each row of `inputs`.

        Args:
            inputs: Rows of the given columns.
            quantiles: Probabilities from 1e-6 to 1 − 1e-6.
            modes: How many of the highest modes to give, up to 16.
        """
        pieces = [
            prediction_at(self._model, blocks_of(chunk, self._inputs()), quantiles, modes)
            for chunk in chunks_of(inputs)
        ]
        return joined_predictions(pieces)

    def sample(self, count: int = 1, seed: int = 0) -> Array:
        """`count` independent draws, one per row. The same seed gives the same draws."""
        return _core.sample(self._model, count, seed)

    def sample_at(self, inputs: Any, seed: int = 0) -> Array:
        """One draw of the outputs at each row of `inputs`."""
        blocks = all_blocks(inputs, self._inputs())
        gaps = np.broadcast_to(np.nan, (len(blocks[0]), self.dimension - len(self.given)))
        return _core.complete(self._model, [*blocks, gaps], seed)[:, len(self.given) :]

    def complete(self, rows: Any, seed: int = 0) -> Array:
        """`rows` with their missing cells drawn jointly, given the others."""
        return _core.complete(self._model, all_blocks(rows, self.columns), seed)

    def optimal_sample(
        self, points: int | None = None, **options: Unpack[OptimalSampleOptions]
    ) -> Points:
        """Weighted points of the least weak distance, with this mean and covariance.

        Options: max_error, equal_weights, iterations, seed, blur, window_mean, window_variance.
        """
        from credent._distributions import optimal_sample

        return optimal_sample(self, points, **options)

    def marginal(self, columns: Columns) -> Mixture:
        """The density of those columns, in that order. Inputs stay."""
        names = self._names(columns)
        if not names:
            raise ValueError("a marginal needs at least one column")
        return self._of(self._model.marginal(names))

    def condition(self, values: Mapping[Any, float] | None = None, /, **named: float) -> Mixture:
        """The density of the other columns where some have values: `m.condition(speed=8)`."""
        known = {**({} if values is None else named_cells(values) or values), **named}
        return self._of(self._model.condition(self._names(list(known)), list(known.values())))

    def conditional(self, given: Columns) -> Mixture:
        """The density of the other columns as a function of these."""
        return self._of(self._model.with_given(self._names(given)))

    def joint(self) -> Mixture:
        """The same mixture without inputs."""
        return self._of(self._model.renamed(list(self.columns), []))

    def renamed(self, columns: Sequence[str]) -> Mixture:
        """With other names for all columns."""
        names = _texts(columns)
        return self._of(self._model.renamed(names, names[: len(self.given)]))

    def multiply(self, other: Any) -> tuple[Mixture, float]:
        """The normalised product, and the logarithm of the integral that it was divided by."""
        model, log_constant = self._model.multiply(model_of(other))
        return self._of(model), log_constant

    def __mul__(self, other: Mixture) -> Mixture:
        """The normalised product. Columns are matched by name."""
        return self.multiply(other)[0] if isinstance(other, Mixture) else NotImplemented

    def convolve(self, other: Any) -> Mixture:
        """The density of the sum of independent draws from both."""
        return self._of(self._model.convolve(model_of(other)))

    def affine_map(
        self, matrix: ArrayLike, shift: ArrayLike | None = None, columns: Sequence[str] = ()
    ) -> Mixture:
        """The density of `matrix` · x + `shift`. A square matrix keeps the names by default."""
        linear = as_matrix(matrix, "matrix")
        names = _texts(columns) or list(self.columns if len(linear) == self.dimension else ())
        offset = np.zeros(len(linear)) if shift is None else shift
        return self._of(self._model.affine_map(linear, offset, names))

    @classmethod
    def blend(cls, parts: Sequence[Any], shares: ArrayLike | None = None) -> Mixture:
        """Σ shares[i] · parts[i], with equal shares by default."""
        models = [model_of(part) for part in parts]
        if not models:
            raise ValueError("a blend needs at least one part")
        return cls._of(models[0].blend(models, np.ones(len(models)) if shares is None else shares))

    def propagate(self, model: Any) -> Mixture:
        """The density of a conditional model's outputs if its inputs follow this mixture."""
        return self._of(self._model.propagate(model_of(model)))

    def observe(self, model: Any, outputs: ArrayLike | Mapping[str, Any]) -> tuple[Mixture, float]:
        """The posterior after a conditional model gave `outputs`, and their log-likelihood."""
        sensor = model_of(model)
        measured = in_order(outputs, sensor.columns()[len(sensor.given()) :], "the outputs")
        posterior, log_likelihood = self._model.observe(sensor, measured)
        if posterior.columns() != (names := self._model.columns()):
            posterior = posterior.marginal(names)
        return self._of(posterior), log_likelihood

    def reduce(self, components: int | None = None, **options: Unpack[ReduceOptions]) -> Mixture:
        """An approximation with fewer components: 16 by default, or the fewest within `max_error`.

        Options: method, max_error, iterations, measure_error, blur, window_mean, window_variance,
        probes, probe_count, seed. The result's `summary` says how it ended.
        """
        model, summary = self._model.reduce({"components": components, **options})
        result = self._of(model)
        result.summary = ReduceSummary(**summary)
        return result

    def distance(self, other: Any, **options: Unpack[DistanceOptions]) -> Distance:
        """To another mixture, or to rows; see `credent.distance`."""
        from credent._distributions import distance

        return distance(self, other, **options)

    def plot(
        self, data: Any = None, *, columns: Columns | None = None, ax: Axes | None = None
    ) -> Axes:
        """Draws the density on matplotlib axes, and returns them.

        One column gives a curve, and two the smallest regions that hold 25, 50, 75 and 95% of the
        probability. An input and an output give such bands at each value of the input.

        Args:
            data: Rows to draw too.
            columns: The one or two to draw. By default the first, or an input and an output.
            ax: By default the current axes.
        """
        from credent._plot import draw_columns

        default = (0, len(self.given) or 1)[: self.dimension]
        names = self._names(default if columns is None else columns)
        if len(names) not in (1, 2):
            raise ValueError(f"a plot shows one or two columns, not {len(names)}")
        return draw_columns(self, names, data, ax)

    def __eq__(self, other: object) -> bool:
        """The same names and components, up to the rounding of normalised weights."""
        if not isinstance(other, Mixture):
            return NotImplemented
        ours, theirs = self._model, other._model
        return (
            (self.columns, self.given) == (other.columns, other.given)
            and np.array_equal(ours.means(), theirs.means())
            and np.array_equal(ours.factors(), theirs.factors())
            and np.allclose(ours.log_weights(), theirs.log_weights(), rtol=0, atol=1e-12)
        )

    def __hash__(self) -> int:
        return hash((self.columns, self.given, len(self)))

    def __getstate__(self) -> tuple[Any, ...]:
        own = self._model
        return own.log_weights(), own.means(), own.factors(), own.columns(), own.given()

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._model = _core.Model.from_factors(*state)
        self.summary = None

    def __repr__(self) -> str:
        outputs = ", ".join(self.columns[len(self.given) :])
        inputs = f" given {', '.join(self.given)}" if self.given else ""
        return f"<Mixture of {len(self)} component{'s' * (len(self) > 1)} over {outputs}{inputs}>"

    def _names(self, columns: Columns) -> list[str]:
        listed = [columns] if isinstance(columns, str | int | np.integer) else list(columns)
        own = self.columns
        for column in listed:
            if not isinstance(column, str) and column not in range(-len(own), len(own)):
                raise ValueError(f"{column!r} is no name, nor a position among {own}")
        return [one if isinstance(one, str) else own[int(one)] for one in listed]

    def _inputs(self) -> tuple[str, ...]:
        if not self.given:
            raise ValueError("the mixture has no inputs; name them with conditional()")
        return self.given


def model_of(value: Any) -> _core.Model:
    """Of a mixture, a fitted estimator, a fitted GaussianMixture or a model file."""
    if isinstance(value, Mixture):
        return value._model
    if isinstance(value, str | os.PathLike):
        return _core.Model.load(value)
    if hasattr(value, "covariance_type"):
        return Mixture.from_sklearn(value)._model
    if hasattr(value, "mixture_"):
        return model_of(value.mixture_)
    if hasattr(type(value), "mixture_"):
        raise ValueError(
            f"this {type(value).__name__} is not fitted. As scikit-learn's clone drops the fit of "
            "an estimator among the arguments, pass its mixture_ there"
        )
    raise ValueError(f"a mixture or a fitted density is needed, not {type(value).__name__}")


def _texts(names: Sequence[str] | None) -> list[str]:
    if names is None:
        return []
    return [names] if isinstance(names, str) else [str(name) for name in names]
