"""Single rows that know the names of their cells."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from credent import _core
from credent._arrays import as_array

_UNNAMED = (np.ndarray, list, tuple, float, int, np.float64)
_NUMBERS = frozenset((float, int))
_last_index: list[tuple[Any, list[Any]]] = []


def named_cells(row: Any) -> dict[str, Any] | None:
    """Of a mapping, a named tuple, a NumPy record, or a pandas Series with text for an index."""
    if type(row) in _UNNAMED:
        return None
    if isinstance(row, Mapping) and not hasattr(row, "toarray"):
        return dict(row)
    if isinstance(row, tuple) and hasattr(row, "_fields"):
        return dict(zip(row._fields, row, strict=True))
    if isinstance(row, np.void) and row.dtype.names:
        return {name: row[name] for name in row.dtype.names}
    is_series = hasattr(type(row), "iloc") and row.ndim == 1 and len(row) > 0
    if is_series and all(isinstance(name, str) for name in row.index):
        return dict(row.items())
    return None


def in_order(row: Any, wanted: Sequence[str], source: str) -> Any:
    """The cells of those names. A row without names stays as it is."""
    cells = named_cells(row)
    if cells is None:
        return row
    positions = _core.match_columns(list(map(str, cells)), list(wanted), source, True)
    values = list(cells.values())
    return as_array([values[position] for position in positions], source)


def _labels_of(index: Any) -> list[Any]:
    """Listing a pandas index is slow, and rows that are cut from one frame share theirs."""
    for known, labels in _last_index:
        if index.is_(known):
            return labels
    listed: list[Any] = index.tolist()
    _last_index[:] = [(index, listed)]
    return listed


def only_row(frame: Any, wanted: Sequence[str]) -> Any:
    """Those columns of a pandas, Polars or Arrow frame of one row as an array, if that is quick.

    Taking columns from a frame one by one takes far longer than scoring a row does.
    """
    kind = type(frame)
    if hasattr(kind, "iloc") and frame.ndim == 2 and len(frame) == 1:
        names, cells = _labels_of(frame.columns), frame.to_numpy().tolist()[0]
        # A frame of nothing but dates can give them as whole numbers.
        if type(cells[0]) is int and frame.dtypes.iloc[0].kind in "mM":
            return None
    elif hasattr(kind, "get_columns") and len(frame) == 1:
        names, cells = frame.columns, frame.row(0)
    elif hasattr(kind, "column_names") and len(frame) == 1:
        names, cells = frame.column_names, [column[0].as_py() for column in frame.columns]
    else:
        return None
    if names != wanted:
        by_name = dict(zip(names, cells, strict=True))
        if len(by_name) < len(names):
            return None
        cells = [by_name.get(name) for name in wanted]
    return np.array([cells], np.float64) if _NUMBERS.issuperset(map(type, cells)) else None
