"""What the estimators share: options, fitting, its summary and scoring."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple

import numpy as np

from credent import _core, _gpu
from credent._arrays import Array, as_floats
from credent._batches import Batch, Batches, Schema
from credent._context import Device, Progress, context
from credent._evaluation import (
    joined,
    scores_at,
)
from credent._mixture import (
    Mixture,
    Path,
    model_of,
)
from credent._options import Precision
from credent._rows import only_row
from credent._sklearn import Estimator, not_fitted
from credent._tables import is_chunked, on_host

if TYPE_CHECKING:
    from sklearn.utils import Tags
    from typing_extensions import Self


class Candidate(NamedTuple):
    """A model that was validated. Scores are negative log-likelihoods in nats per row."""

    name: str
    components: float
    validation_nll: float
    behind_best: float
    standard_error: float
    folds: int
    seconds: float
    fate: str


class FitSummary(NamedTuple):
    """How a fit went. `notes` tell of dependent rows, missing cells and rounded columns."""

    rows: int
    incomplete_rows: int
    sample_rows: int
    spilled_rows: int
    training_nll: float
    iterations: int
    stop_reason: str
    precision: str
    validation: str
    seconds: float
    notes: list[str]
    candidates: list[Candidate]

    def __repr__(self) -> str:
        return (
            f"<FitSummary: {self.rows} rows, training NLL {self.training_nll:.4f}, "
            f"{len(self.candidates)} candidates, {self.stop_reason} in {self.seconds:.2g} s"
            f"{''.join('; ' + note for note in self.notes)}>"
        )


@dataclass(kw_only=True, eq=False, repr=False)
class Learner(Estimator):
    method: Literal["auto", "lcd", "em", "kde"] = "auto"
    components: int | None = None
    max_components: int | None = None
    init: Any = None
    iterations: int | None = None
    covariance: Literal["full", "diagonal"] = "full"
    bandwidth: float | None = None
    bandwidth_rule: Literal["cross-validated", "rule-of-thumb"] = "cross-validated"
    regulariser: Literal["renyi", "rkhs", "curvature"] = "renyi"
    lambda_: float | None = None
    b_max: float | None = None
    validation: Literal["auto", "rows", "blocks", "groups"] = "auto"
    folds: int = 5
    exhaustive: bool = False
    precision: Precision = "auto"
    seed: int = 0
    memory_limit: int | None = None
    checkpoint: Path | None = None
    device: Device = "auto"
    threads: int = 0
    progress: Progress = False

    if TYPE_CHECKING:
        _has_outputs: ClassVar[bool]

    @property
    def mixture_(self) -> Mixture:
        """The fitted density."""
        if not self.__sklearn_is_fitted__():
            raise not_fitted(self)
        return self._mixture

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None, groups: Any = None) -> Self:
        """Learns the density from rows in their recording order.

        Args:
            X: An array, a data frame, a mapping of columns, or an iterator of these for data
                beyond memory. NaN marks a missing cell.
            y: For a conditional density, the outputs or their names in X. Chunks may also be
                pairs of X and y. A plain density ignores it.
            sample_weight: One weight per row, or the name of their column.
            groups: One label per row, or the name of their column. Validation holds rows with
                the same label out together.
        """
        reader = Batches(type(self).__name__, None, self._has_outputs)
        batches = reader.read(X, y, sample_weight, groups)
        with self._context():
            first = list(itertools.islice(batches, 1))

            def pieces() -> Iterator[Batch]:
                rows = 0
                for batch in itertools.chain(first, batches):
                    rows += batch.blocks[0].shape[0]
                    yield from batch.pieces()
                if rows == 1:
                    raise ValueError("one sample has no density; at least two rows must differ")
                if rows > 0 and reader.total_weight == 0:
                    raise ValueError("sample_weight is zero for every row")

            options = self._options(reader.schema)
            is_plain = not is_chunked(X) and sample_weight is None and groups is None
            in_place = _gpu.fit(first[0].blocks, options) if is_plain else None
            known = first[0].blocks[0].shape[0]
            model, summary = in_place or _core.fit(pieces(), known, is_chunked(X), options)
        rows = summary["rows"]
        memory = {"seen": rows, "chosen_at": rows, "total_weight": reader.total_weight}
        return self._keep(model, reader.schema, summary, {**memory, "nll": summary["training_nll"]})

    def partial_fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Learns from further rows, in bounded time and memory.

        It keeps a random sample of up to 131,072 of all rows, and fits those. If the rows can be
        read in one go, `fit` on an iterator is faster, and learns from every one.
        """
        fitted = self.__sklearn_is_fitted__()
        if fitted and not self._memory:
            raise ValueError(
                "a converted or loaded model does not tell how many rows it stands for; start a "
                "new estimator with it as init"
            )
        reader = Batches(type(self).__name__, self._schema if fitted else None, self._has_outputs)
        with self._context():
            for batch in reader.read(X, y, sample_weight):
                memory = {}
                if self.__sklearn_is_fitted__():
                    memory = {**self._memory, "mixture": self._mixture._model}
                (model, summary), memory = _core.partial_fit(
                    (on_host(batch.blocks), batch.weights, None),
                    memory,
                    self._options(reader.schema),
                )
                self._keep(model, reader.schema, summary, memory)
        return self

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """The mean log-density of the rows, in nats. Higher is better."""
        reader = self._reader(self._has_outputs)
        total = 0.0
        with self._context():
            for batch in reader.read(X, y, sample_weight):
                scores = scores_at(self._mixture._model, batch.blocks, self.precision)
                if batch.weights is None:
                    total += float(scores.sum())
                else:
                    counted = np.where(batch.weights > 0, as_floats(scores, "the scores"), 0)
                    total += float(counted @ batch.weights)
        if reader.total_weight == 0:
            raise ValueError("there are no rows with weight to score")
        return total / reader.total_weight

    def save(self, path: Path) -> None:
        """Writes the fitted density as a model file."""
        self.mixture_.save(path)

    @classmethod
    def from_mixture(cls, mixture: Any) -> Self:
        """A fitted estimator from a `Mixture`, a fitted `GaussianMixture` or a model file."""
        model = model_of(mixture)
        columns, given = model.columns(), model.given()
        if bool(given) != cls._has_outputs:
            kind = "conditional" if cls._has_outputs else "plain"
            raise ValueError(f"{cls.__name__} needs a {kind} mixture, not {Mixture._of(model)}")
        features = given or columns
        named = features != _core.default_names(len(features))
        return cls()._keep(model, Schema(features, columns[len(features) :], named), None, {})

    @classmethod
    def load(cls, path: Path) -> Self:
        """A fitted estimator from a model file."""
        return cls.from_mixture(Mixture.load(path))

    def __sklearn_is_fitted__(self) -> bool:
        return "_mixture" in vars(self)

    def __sklearn_tags__(self) -> Tags:
        from sklearn.utils import InputTags, Tags, TargetTags

        return Tags(
            estimator_type="density_estimator",
            target_tags=TargetTags(required=False),
            input_tags=InputTags(allow_nan=True),
        )

    def _context(self) -> AbstractContextManager[None]:
        """A setting that is left at its default is that of the `credent.context` around."""
        device = None if self.device == "auto" else self.device
        return context(device, self.threads or None, self.progress or None)

    def _options(self, schema: Schema) -> dict[str, Any]:
        options = self.get_params()
        for name in ("device", "threads", "progress"):
            del options[name]
        return options | {
            "init": None if self.init is None else model_of(self.init),
            "columns": schema.features + schema.outputs,
            "given": len(schema.features) if self._has_outputs else 0,
        }

    def _keep(
        self,
        model: _core.Model,
        schema: Schema,
        summary: dict[str, Any] | None,
        memory: dict[str, Any],
    ) -> Self:
        self._mixture = Mixture._of(model)
        self._schema = schema
        self._memory = memory
        self.summary_: FitSummary | None = None
        if summary:
            summary["candidates"] = [Candidate(*fields) for fields in summary["candidates"]]
            self.summary_ = FitSummary(**summary)
        self.n_features_in_ = len(schema.features)
        vars(self).pop("feature_names_in_", None)
        if schema.named:
            self.feature_names_in_ = np.array(schema.features, dtype=object)
        return self

    def _only_row(self, X: Any) -> Any:
        return only_row(X, self._schema.features) if self._schema.named else None

    def _reader(self, with_outputs: bool) -> Batches:
        if not self.__sklearn_is_fitted__():
            raise not_fitted(self)
        schema = self._schema if with_outputs else self._schema._replace(outputs=[])
        return Batches(type(self).__name__, schema, with_outputs)

    def _each(self, work: Callable[[list[Any]], Array], X: Any, y: Any, with_y: bool) -> Array:
        batches = self._reader(with_y).read(X, y)
        with self._context():
            return joined(X, [work(batch.blocks) for batch in batches])

    def _score_samples(self, X: Any, y: Any) -> Array:
        return self._each(
            lambda blocks: scores_at(self._mixture._model, blocks, self.precision),
            X,
            y,
            self._has_outputs,
        )
