"""One view of arrays, data frames, Arrow batches and mappings of columns."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from credent import _core, _gpu
from credent._arrays import as_array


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


def _named_columns(data: Any) -> tuple[list[Any], list[Any]] | None:
    if hasattr(data, "iloc"):
        pairs = list(data.items()) if data.ndim == 2 else [(data.name, data)]
        return [name for name, _ in pairs], [column for _, column in pairs]
    if hasattr(data, "get_columns"):
        return list(data.columns), data.get_columns()
    if hasattr(data, "column_names"):
        return list(data.column_names), list(data.columns)
    if isinstance(data, Mapping) and not hasattr(data, "toarray"):
        return list(data), list(data.values())
    if isinstance(data, np.ndarray) and data.dtype.names:
        return list(data.dtype.names), [data[name] for name in data.dtype.names]
    if hasattr(data, "to_frame"):
        return [data.name or None], [data]
    return None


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
            labels, self._columns = named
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
    values = _gpu.to_host(column) if _gpu.holds(column) else np.asarray(column)
    if values.ndim != 1:
        raise ValueError(f"labels must be a vector, but have the shape {values.shape}")
    if values.dtype.kind not in "biuf":
        given, values = values, values.astype(str)
        for row in np.flatnonzero(np.isin(values, gaps)) if gaps else ():
            if not isinstance(given[row], str):
                values[row] = ""
    labels, first, places = np.unique(values, return_index=True, return_inverse=True)
    order = np.argsort(first)
    return [str(label) for label in labels[order]], np.argsort(order)[places]
