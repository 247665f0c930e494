"""One view of arrays, data frames, Arrow batches and mappings of columns."""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from credent import _core, _gpu
from credent._arrays import as_array

#: Up to so many rows, a step for each column costs more than one for each cell.
_FEW_ROWS = 2000


def is_chunked(data: Any) -> bool:
    """Whether `data` gives a table a chunk at a time."""
    return isinstance(data, Iterator) or hasattr(data, "read_next_batch")


def chunks_of(data: Any) -> Iterator[Any]:
    return iter(data) if is_chunked(data) else iter([data])


def with_index(data: Any, name: str) -> Any:
    """A pandas index of that name becomes a column, unless there is one already."""
    if not hasattr(type(data), "iloc") or str(data.index.name).lower() != name.lower():
        return data
    labels = data.columns if data.ndim == 2 else [data.name]
    return data if name.lower() in (str(one).lower() for one in labels) else data.reset_index()


def _named_columns(data: Any) -> tuple[list[Any], Iterable[Any]] | None:
    if hasattr(data, "iloc"):
        if data.ndim == 1:
            return [data.name], [data]
        return data.columns.tolist(), (column for _, column in data.items())
    if hasattr(data, "get_columns"):
        return list(data.columns), data.iter_columns()
    if hasattr(data, "column_names"):
        return list(data.column_names), data.itercolumns()
    if isinstance(data, Mapping) and not hasattr(data, "toarray"):
        return list(data), list(data.values())
    if isinstance(data, np.ndarray) and data.dtype.names:
        return list(data.dtype.names), [data[name] for name in data.dtype.names]
    if hasattr(data, "to_frame"):
        return [data.name or None], [data]
    return None


def _as_one_block(frame: Any) -> NDArray[Any] | None:
    """A short frame of pandas or Polars, if it holds only numbers."""
    kind = type(frame)
    is_polars = hasattr(kind, "get_columns")
    if not (is_polars or hasattr(kind, "iloc")) or len(frame) > _FEW_ROWS or _gpu.holds(frame):
        return None
    # Polars would turn dates into numbers.
    if is_polars and not all(dtype.is_float() or dtype.is_integer() for dtype in frame.dtypes):
        return None
    values: NDArray[Any] = frame.to_numpy()
    return as_array(values) if values.dtype.kind == "f" else None


class Table:
    """Columns that are converted only when they are asked for. A vector is one column."""

    def __init__(self, data: Any, source: str = "X") -> None:
        self.source = source
        #: None if the columns have no labels, or only numbers.
        self.names: list[str] | None = None
        self._matrix: Any = None
        if (
            named := None
            if type(data) is np.ndarray and not data.dtype.names
            else _named_columns(data)
        ):
            self._frame = data
            labels, self._unlisted = named
            if not labels or any(isinstance(label, str | tuple) for label in labels):
                self.names = [str(label) for label in labels]
            self.width = len(labels)
            self.is_vector = getattr(data, "ndim", 2) == 1 or hasattr(data, "to_frame")
            return
        self._matrix = data if _gpu.holds(data) else as_array(data, source)
        shape = tuple(self._matrix.shape)
        if len(shape) not in (1, 2):
            raise ValueError(f"{source} must be a table of rows, but has the shape {shape}")
        self.is_vector = len(shape) == 1
        self.width = 1 if self.is_vector else shape[1]

    @cached_property
    def _columns(self) -> list[Any]:
        return list(self._unlisted)

    def labels(self) -> list[str]:
        return self.names or _core.default_names(self.width)

    def find(self, wanted: Sequence[str]) -> list[int]:
        """By name in any letter case, or by position if either side has no names."""
        return _core.match_columns(self.labels(), list(wanted), self.source, True)

    def raw(self, position: int) -> Any:
        if self._matrix is None:
            return self._columns[position]
        return self._matrix if self.is_vector else self._matrix[:, position]

    def blocks(self, positions: Sequence[int] | None = None) -> list[Any]:
        """Arrays that hold those columns side by side. One on a GPU stays there."""
        chosen = list(range(self.width) if positions is None else positions)
        whole = len(chosen) == self.width and chosen == list(range(self.width))
        if self._matrix is not None and whole:
            return [self._matrix]
        most = self._matrix is None and 2 * len(chosen) > max(self.width, 4)
        if most and (block := _as_one_block(self._frame)) is not None:
            return [block if whole else block[:, chosen]]
        return [self._numbers(position) for position in chosen]

    def _numbers(self, position: int) -> Any:
        column = self.raw(position)
        if _gpu.holds(column):
            return column
        name = f'{self.source}: column "{self.labels()[position]}"'
        values = as_array(column, name)
        if values.ndim > 1:
            raise ValueError(f"{name} must be a vector, but has the shape {values.shape}")
        return values.reshape(-1)


def on_host(blocks: Sequence[Any]) -> list[NDArray[Any]]:
    return [as_array(block) for block in blocks]


def distinct(column: Any, gaps: tuple[str, ...] = ()) -> tuple[list[str], NDArray[np.intp]]:
    """The labels in a column as text, in order of appearance, and each row's place among them.

    An object that is no string but prints as one of `gaps`, as None may, gets the empty label.
    """
    if coded := _coded_text(column):
        # Several kinds of gap may still print alike.
        labels, places = _distinct_cells(coded[0], gaps)
        return labels, coded[1] if len(labels) == len(places) else places[coded[1]]
    return _distinct_cells(_gpu.to_host(column) if _gpu.holds(column) else column, gaps)


def _coded_text(column: Any) -> tuple[Any, NDArray[np.intp]] | None:
    """The distinct cells and each row's place, from the library that holds a column of text."""
    kind = type(column)
    if hasattr(kind, "factorize") and str(column.dtype) in ("str", "string", "category"):
        places, cells = column.factorize(use_na_sentinel=False)
    elif hasattr(kind, "to_physical") and str(column.dtype).startswith(("String", "Cat", "Enum")):
        if len(column) <= _FEW_ROWS:
            return None
        polars = sys.modules["polars"]
        cells = column.unique(maintain_order=True).cast(str)
        named = cells.drop_nulls()
        places = column.cast(polars.Enum(named)).to_physical()
        if len(named) < len(cells):
            places = (
                cells.is_not_null().arg_true().gather(places).fill_null(cells.is_null().arg_max())
            )
    elif hasattr(kind, "dictionary_encode") and str(column.type).endswith("string"):
        coded = column.dictionary_encode("encode")
        coded = coded.combine_chunks() if hasattr(coded, "chunks") else coded
        places, cells = coded.indices, coded.dictionary
    else:
        return None
    return cells, np.asarray(places).astype(np.intp, copy=False)


def _distinct_cells(column: Any, gaps: tuple[str, ...]) -> tuple[list[str], NDArray[np.intp]]:
    values = np.asarray(column)
    if values.ndim != 1:
        raise ValueError(f"labels must be a vector, but have the shape {values.shape}")
    if values.dtype.kind == "O":
        texts = [cell if type(cell) is str else _label(cell, gaps) for cell in values.tolist()]
        known = {text: place for place, text in enumerate(dict.fromkeys(texts))}
        return list(known), np.fromiter(map(known.__getitem__, texts), np.intp, len(texts))
    # Labels come in runs, whose first cells are far fewer to sort.
    starts = np.flatnonzero(np.r_[len(values) > 0, values[1:] != values[:-1]])
    heads = values[starts] if values.dtype.kind in "biufU" else values[starts].astype(str)
    labels, first, places = np.unique(heads, return_index=True, return_inverse=True)
    order = np.argsort(first)
    places = np.repeat(np.argsort(order)[places], np.diff(starts, append=len(values)))
    return [str(label) for label in labels[order]], places


def _label(cell: Any, gaps: tuple[str, ...]) -> str:
    text = cell.decode() if isinstance(cell, bytes) else str(cell)
    return "" if text in gaps and not isinstance(cell, str) else text
