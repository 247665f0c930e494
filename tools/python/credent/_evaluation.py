"""Takes rows of any kind, whole or in chunks, to a model's scores and predictions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from credent import _core, _gpu
from credent._arrays import Array, as_floats, as_matrix
from credent._rows import named_cells
from credent._tables import Table, chunks_of, is_chunked, on_host

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from credent._options import Precision

_NO_ROWS = "there are no rows; an iterator can be read only once"


class Prediction(NamedTuple):
    """The outputs' distributions. Axes: row, output if there are several, quantile or mode."""

    mean: Array
    deviation: Array
    quantiles: Array
    #: The highest first, then NaN where there are no more.
    modes: Array


def blocks_of(rows: Any, wanted: Sequence[str]) -> list[Any]:
    """A number, or a vector for several columns, is one row."""
    if np.isscalar(rows):
        rows = named_cells(rows) or [rows]
    elif cells := named_cells(rows):
        # A Series may also be one column, whose rows have labels.
        is_named = wanted[0].lower() in (str(name).lower() for name in cells)
        rows = cells if len(wanted) > 1 or is_named else rows
    table = Table(rows, "the rows")
    if table.is_vector and len(wanted) > 1:
        table = Table(as_matrix(rows, "the row"), "the row")
    if table.names is None and table.width != len(wanted):
        raise ValueError(
            f"the rows have {table.width} columns, but need {len(wanted)}: {', '.join(wanted)}"
        )
    return table.blocks(table.find(wanted))


def all_blocks(rows: Any, wanted: Sequence[str]) -> list[Any]:
    if not is_chunked(rows):
        return on_host(blocks_of(rows, wanted))
    return [over_chunks(rows, wanted, lambda blocks: np.column_stack(on_host(blocks)))]


def over_chunks(rows: Any, wanted: Sequence[str], work: Callable[[list[Any]], Array]) -> Array:
    return joined(rows, [work(blocks_of(chunk, wanted)) for chunk in chunks_of(rows)])


def scores_at(model: _core.Model, blocks: list[Any], precision: Precision = "auto") -> Array:
    def score_on_host() -> Array:
        return _core.log_density(model, on_host(blocks), precision)

    if not any(map(_gpu.holds, blocks)):
        return score_on_host()
    scores: Array = _gpu.evaluate(
        blocks, lambda gpu, arrays: gpu.log_density(model, arrays), score_on_host
    )
    return scores


def prediction_at(
    model: _core.Model, blocks: list[Any], quantiles: ArrayLike = (), modes: int = 0
) -> Prediction:
    options = {"quantiles": as_floats(quantiles, "quantiles").ravel(), "modes": modes}
    outputs = _core.predict(model, on_host(blocks), options)
    if len(outputs) == 1:
        return Prediction(*outputs[0])
    return Prediction(*(np.stack(field, axis=1) for field in zip(*outputs, strict=True)))


def means_at(model: _core.Model, blocks: list[Any]) -> Array:
    if not any(map(_gpu.holds, blocks)):
        return prediction_at(model, blocks).mean
    flat: Array = _gpu.evaluate(
        blocks,
        lambda gpu, arrays: gpu.means(model, arrays),
        lambda: prediction_at(model, blocks).mean.ravel("F"),
    )
    outputs = model.dimension() - len(model.given())
    return flat if outputs == 1 else flat.reshape(outputs, blocks[0].shape[0]).T


def joined(data: Any, results: list[Any]) -> Array:
    """The results for the chunks of `data`, as one."""
    if not results:
        raise ValueError(_NO_ROWS)
    whole: Array = np.concatenate(on_host(results)) if is_chunked(data) else results[0]
    return whole


def joined_predictions(pieces: list[Prediction]) -> Prediction:
    if not pieces:
        raise ValueError(_NO_ROWS)
    return Prediction(*map(np.concatenate, zip(*pieces, strict=True)))
