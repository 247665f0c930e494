"""Arrays on a GPU, which come and go by DLPack."""

import sys
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from credent import _core

#: kDLCUDA and kDLCUDAManaged.
_CUDA_MEMORY = (2, 13)


def holds(value: Any) -> bool:
    """Whether `value` is an array on a GPU."""
    # Arrow has the method too, but it raises for a column with gaps.
    if type(value) is np.ndarray or hasattr(value, "null_count"):
        return False
    return hasattr(value, "__dlpack_device__") and value.__dlpack_device__()[0] in _CUDA_MEMORY


def _borrow(gpu: _core.Gpu, arrays: Sequence[Any]) -> list[object]:
    """Their producer makes our stream wait for the work that is still writing them."""
    plain = (array.detach() if hasattr(array, "detach") else array for array in arrays)
    return [_export(array, gpu.stream()) for array in plain]


def _export(array: Any, stream: int) -> object:
    """Only DLPack 1.0 can mark an array as read-only, and older producers lack its keyword."""
    try:
        return array.__dlpack__(stream=stream, max_version=(1, 0))
    except TypeError:
        return array.__dlpack__(stream=stream)


def _hand_over(gpu: _core.Gpu, result: Any, like: Any) -> Any:
    if hasattr(like, "__array_namespace__"):
        library = like.__array_namespace__()
    else:
        packages = (kind.__module__.partition(".")[0] for kind in type(like).__mro__)
        library = next((sys.modules[name] for name in packages if name in ("torch", "cupy")), None)
    if not hasattr(library, "from_dlpack"):
        return gpu.to_host([result.__dlpack__()]).reshape(-1)
    # DLPack does not say when a consumer's kernels are done with memory that it has let go. So
    # the consumer gets a copy of its own, and our stream waits for that before it frees `result`.
    copy = library.from_dlpack(result) * 1.0
    _borrow(gpu, [copy])
    return copy


def to_host(array: Any) -> NDArray[np.float64]:
    gpu = _core.Gpu()
    flat = array if len(array.shape) in (1, 2) else array.reshape(-1)
    return gpu.to_host(_borrow(gpu, [flat])).reshape(tuple(array.shape))


def fit(
    arrays: Sequence[Any], options: dict[str, Any]
) -> tuple[_core.Model, dict[str, Any]] | None:
    """The model and its summary, or None if the host has to see every row."""
    if not all(map(holds, arrays)):
        return None
    gpu = _core.Gpu()
    return gpu.fit(_borrow(gpu, arrays), options)


def evaluate(
    arrays: Sequence[Any],
    on_gpu: Callable[[_core.Gpu, list[object]], object | None],
    on_host: Callable[[], NDArray[np.float64]],
) -> Any:
    """A vector in the library of `arrays`. Missing cells, and arrays of the host, use `on_host`."""
    gpu = _core.Gpu()
    result = on_gpu(gpu, _borrow(gpu, arrays)) if all(map(holds, arrays)) else None
    if result is None:
        result = gpu.from_host(on_host())
    return _hand_over(gpu, result, next(filter(holds, arrays)))
