"""Dates and durations as seconds. A date counts from 1970, and is in UTC unless it has a zone."""

import datetime
from typing import Any

import numpy as np

from credent import _gpu
from credent._arrays import Array, as_floats

_EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.timezone.utc)


def cell_seconds(cell: Any) -> Any:
    """Text may be a date in ISO 8601. Anything else than a date or duration stays as it is."""
    if isinstance(cell, str):
        cell = _parsed(str(cell))
    if isinstance(cell, np.datetime64 | np.timedelta64):
        return _numpy_seconds(cell)
    if isinstance(cell, datetime.datetime):
        cell = cell.replace(tzinfo=cell.tzinfo or datetime.timezone.utc) - _EPOCH
    elif isinstance(cell, datetime.date):
        cell = cell - _EPOCH.date()
    # pandas' missing date is no timedelta, but has the method.
    return cell.total_seconds() if hasattr(cell, "total_seconds") else cell


def column_seconds(column: Any, name: str) -> Array | None:
    """None for a column that can hold only numbers."""
    if getattr(getattr(column, "dtype", None), "tz", None):
        column = getattr(column, "dt", column).tz_convert(None)
    if _gpu.holds(column) or isinstance(column, np.ma.MaskedArray):
        return None
    values = np.asarray(column)
    if values.dtype.kind in "mM":
        return _numpy_seconds(values)
    if values.dtype.kind in "OU" and values.ndim == 1:
        return as_floats(np.array([cell_seconds(cell) for cell in values], object), name)
    return None


def _parsed(text: str) -> Any:
    try:
        return float(text or "nan")
    except ValueError:
        pass
    try:
        return datetime.datetime.fromisoformat(text.replace("Z", "+00:00"))
    except ValueError:
        return text


def _numpy_seconds(values: Any) -> Array:
    spans = values - np.datetime64(0, "s") if values.dtype.kind == "M" else values
    seconds: Array = spans / np.timedelta64(1, "s")
    return seconds
