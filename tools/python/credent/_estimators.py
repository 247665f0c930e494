"""Densities as scikit-learn estimators."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from credent import _core
from credent._arrays import Array, as_floats, as_matrix
from credent._batches import Schema
from credent._evaluation import (
    Prediction,
    joined_predictions,
    means_at,
    prediction_at,
)
from credent._learner import Candidate, FitSummary, Learner
from credent._mixture import Columns, model_of
from credent._sklearn import not_fitted
from credent._tables import on_host

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from numpy.typing import ArrayLike, NDArray
    from sklearn.mixture import GaussianMixture
    from sklearn.utils import Tags
    from typing_extensions import Self


# A pickled estimator may name any of these here.
__all__ = ["Candidate", "ConditionalDensity", "Density", "FitSummary"]


@dataclass(kw_only=True, eq=False, repr=False)
class Density(Learner):
    """Learns the density of rows as a Gaussian mixture. It needs no tuning.

    After `fit`, `mixture_` holds the density and `summary_` says how it was chosen.

    Args:
        method: "auto" tries several generators of mixtures, and takes the smallest result that
            validates as well as the best. "em", "lcd" and "kde" run one.
        components: Exactly this many; for lcd and kde, candidate centres. Validated by default.
        max_components: The most that may be chosen: 512, or for kde one per row.
        init: A mixture for auto or em to start from.
        iterations: Exactly this many EM passes; the most steps of `refine`.
        covariance: "diagonal" evaluates faster, but needs more components.
        bandwidth: The kernel deviation of kde and lcd, as a share of the data's.
        bandwidth_rule: How that is chosen otherwise.
        regulariser: What keeps the density of lcd smooth.
        lambda_: Its weight; validated by default.
        b_max: The widest kernel of lcd's distance, in deviations of the data.
        refine: Whether lcd then moves weights, means and covariances.
        validation: What is held out together; "auto" takes blocks for dependent rows.
        folds: More train on more rows and take longer.
        exhaustive: Drops no candidate early.
        precision: The arithmetic of the kernels.
        seed: Of every random choice.
        memory_limit: The peak memory of the process in bytes; further rows go to TMPDIR. By
            default half of what is free.
        checkpoint: A file from which the same fit resumes after a kill.
        device: See `credent.context`, as for `threads` and `progress`.
    """

    refine: bool = False

    _has_outputs = False

    def score_samples(self, X: Any) -> Array:
        """The natural logarithm of the density at each row.

        For an array on a GPU, the result is one of the same library.
        """
        try:
            row = X if type(X) is np.ndarray else self._only_row(X)
            scores = _core.score_only_row(self._mixture._model, row, None, False)
        except AttributeError:
            raise not_fitted(self) from None
        return self._score_samples(X, None) if scores is None else scores

    def predict(self, X: Any) -> NDArray[np.int64]:
        """For each row, the component that most probably gave it."""
        model = self.mixture_._model
        label = _core.label_only_row(model, X if type(X) is np.ndarray else self._only_row(X))
        if label is not None:
            return np.array([label], np.int64)
        labels = self._each(
            lambda blocks: _core.likeliest_components(model, on_host(blocks)), X, None, False
        )
        return labels[:, 0].astype(np.int64)

    def sample(self, n_samples: int = 1, seed: int | None = None) -> Array:
        """Independent draws, one per row. The same seed, by default the fit's, repeats them."""
        with self._context():
            return self.mixture_.sample(n_samples, self.seed if seed is None else seed)

    def plot(
        self, X: Any = None, *, columns: Columns | None = None, ax: Axes | None = None
    ) -> Axes:
        """Draws one or two columns of the density over the rows X; see `Mixture.plot`."""
        with self._context():
            return self.mixture_.plot(X, columns=columns, ax=ax)

    @classmethod
    def from_sklearn(cls, fitted: GaussianMixture) -> Self:
        """From a fitted `GaussianMixture` of any covariance type."""
        return cls.from_mixture(fitted)

    def to_sklearn(self) -> GaussianMixture:
        """As a fitted `GaussianMixture`."""
        return self.mixture_.to_sklearn()


@dataclass(kw_only=True, eq=False, repr=False)
class ConditionalDensity(Learner):
    """Learns the density of outputs y at inputs X, with its skew, modes and varying spread.

    `predict` gives the mean, as a regressor does, but `score` is the mean log-density. It takes
    the arguments of `Density`, apart from `refine`, and these:

    Args:
        loss: How the method lcd compares its estimate with the rows.
        mass: Where lcd's kernels must hold a mass of one.
        epsilon: The error that the loss support-vector ignores; validated by default.
        neighbours: lcd sizes each kernel by this many others: 10, or 0 for equal kernels.
        free_means: lcd's movable kernels in the gaps between the inputs: 5.
        known_means: Rows of inputs and the mean of the outputs there.
        prior_model: An earlier conditional density.
        prior_region: Where that holds: the lowest and highest value, by name of the input.
        prior_trust: Its share in the result there.
    """

    loss: Literal["slices", "joint", "support-vector"] = "slices"
    mass: Literal["slices", "interval"] = "slices"
    epsilon: float | None = None
    neighbours: int | None = None
    free_means: int | None = None
    known_means: ArrayLike | None = None
    prior_model: Any = None
    prior_region: Mapping[str, tuple[float, float]] | None = None
    prior_trust: float = 0.99

    _has_outputs = True

    def score_samples(self, X: Any, y: Any = None) -> Array:
        """The natural logarithm of the density of each row of y at that of X.

        A data frame X may hold the outputs too. For arrays on a GPU, the result is one of the
        same library.
        """
        try:
            scores = None if y is None else _core.score_only_row(self._mixture._model, X, y, False)
        except AttributeError:
            raise not_fitted(self) from None
        return self._score_samples(X, y) if scores is None else scores

    def predict(self, X: Any) -> Array:
        """The mean of the output at each row, or a column for each of several outputs."""
        try:
            row = X if type(X) is np.ndarray else self._only_row(X)
            means = _core.predict_only_row(self._mixture._model, row)
        except AttributeError:
            raise not_fitted(self) from None
        if means is not None:
            return means
        return self._each(lambda blocks: means_at(self._mixture._model, blocks), X, None, False)

    def predict_distribution(
        self, X: Any, quantiles: ArrayLike = (0.05, 0.5, 0.95), modes: int = 0
    ) -> Prediction:
        """The mean, deviation, quantiles and highest modes of each output at each row."""
        with self._context():
            pieces = [
                prediction_at(self._mixture._model, batch.blocks, quantiles, modes)
                for batch in self._reader(False).read(X)
            ]
        return joined_predictions(pieces)

    def sample(self, X: Any, seed: int | None = None) -> Array:
        """One draw of the outputs at each row, in the shape of `predict`."""
        with self._context():
            draws = self.mixture_.sample_at(self._rows(X), self.seed if seed is None else seed)
        return draws[:, 0] if draws.shape[1] == 1 else draws

    def plot(
        self,
        X: Any = None,
        y: Any = None,
        *,
        columns: Columns | None = None,
        ax: Axes | None = None,
    ) -> Axes:
        """Draws the bands of an output over an input, and the rows; see `Mixture.plot`."""
        with self._context():
            rows = None if X is None else self._rows(X, y, True)
            return self.mixture_.plot(rows, columns=columns, ax=ax)

    def __sklearn_tags__(self) -> Tags:
        from sklearn.utils import RegressorTags

        tags = super().__sklearn_tags__()
        tags.estimator_type = "regressor"
        tags.target_tags.required = tags.target_tags.multi_output = True
        # The score is a log-density, which the checks would take for R².
        tags.regressor_tags = RegressorTags(poor_score=True)
        return tags

    def _rows(self, X: Any, y: Any = None, with_y: bool = False) -> Array:
        return self._each(lambda blocks: np.column_stack(on_host(blocks)), X, y, with_y)

    def _options(self, schema: Schema) -> dict[str, Any]:
        options = super()._options(schema)
        region = options.pop("prior_region") or {}
        if self.known_means is not None:
            options["known_means"] = as_matrix(self.known_means, "known_means")
        if self.prior_model is None and not region:
            return options
        ranges = as_floats(list(region.values()), "prior_region") if region else None
        if self.prior_model is None or ranges is None or ranges.shape != (len(region), 2):
            raise ValueError("prior_model needs a prior_region of {input: (low, high)}, and back")
        return options | {
            "prior_model": model_of(self.prior_model),
            "prior_columns": list(region),
            "prior_ranges": ranges,
        }
