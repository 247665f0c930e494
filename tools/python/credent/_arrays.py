"""Turns what users pass into NumPy arrays, without a copy where the layout allows."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from credent import _gpu

Array = NDArray[np.float64]

#: What the library reads where it lies.
_IN_PLACE = tuple(map(np.dtype, ("float64", "float32", "int64", "int32")))


class NotNumericError(ValueError, TypeError):
    """A cell is no number. scikit-learn expects a TypeError of that."""


def as_array(value: Any, name: str = "the data") -> NDArray[Any]:
    """A plain array of the host that the library can read. Masked cells become NaN."""
    if type(value) is not np.ndarray:
        value = _unwrap(value, name)
    array: NDArray[Any] = value
    if array.dtype in _IN_PLACE and array.flags.aligned:
        return array
    if array.dtype.kind == "c":
        raise ValueError(f"Complex data not supported: {name} must be real")
    if array.dtype.kind in "USmM" or array.dtype.names:
        raise NotNumericError(f"{name} must hold numbers, not {array.dtype}")
    if array.dtype.kind == "O" and "pandas" in sys.modules:
        array = np.where(sys.modules["pandas"].isna(array), np.nan, array)
    try:
        return array.astype(np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise NotNumericError(f"{name} must hold numbers: {error}") from None


def as_floats(value: Any, name: str) -> Array:
    return as_array(value, name).astype(np.float64, copy=False)


def as_matrix(value: Any, name: str) -> NDArray[Any]:
    """A number or a vector becomes one row."""
    return np.atleast_2d(as_array(value, name))


def unstack(side_by_side: Array) -> Array:
    """Symmetric matrices from the library, with their number as the first axis."""
    size = len(side_by_side)
    return side_by_side.T.reshape(-1, size, size)


def _is_plain_number(dtype: Any) -> bool:
    if isinstance(dtype, np.dtype):
        return dtype.kind in "iuf"
    return hasattr(dtype, "is_float") and bool(dtype.is_float())


def _unwrap(value: Any, name: str) -> NDArray[Any]:
    if value is None:
        raise ValueError(f"{name} must be an array, not None")
    if isinstance(value, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(value), np.nan, as_array(np.asarray(value), name))
    # A column of pandas or Polars. NumPy's own conversion takes ten times as long.
    if (
        hasattr(type(value), "to_frame")
        and hasattr(type(value), "to_numpy")
        and _is_plain_number(value.dtype)
    ):
        return np.asarray(value.to_numpy())
    if hasattr(value, "toarray"):
        raise ValueError(f"{name} is sparse, and sparse input is not supported; call toarray()")
    if hasattr(type(value), "collect"):
        raise ValueError(f"{name} is a lazy query; call collect(), or pass an iterator of chunks")
    if _gpu.holds(value):
        return _gpu.to_host(value)
    if hasattr(value, "iloc") and value.ndim == 1 and not isinstance(value.dtype, np.dtype):
        # The nullable types of pandas have a missing value of their own.
        kind = float if value.dtype.kind in "biuf" else object
        value = value.to_numpy(kind, na_value=np.nan)
    elif hasattr(value, "detach"):
        value = value.detach()
    if hasattr(value, "__dlpack__") and not hasattr(value, "__array__"):
        return np.from_dlpack(value)
    try:
        return np.asarray(value)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} is not an array: {error}") from None
