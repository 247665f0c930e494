"""An array library on the emulated GPU, which notes what a consumer asks of it by DLPack."""

import ctypes
import sys
from ctypes import POINTER, c_int32, c_int64, c_uint8, c_uint16, c_uint64, c_void_p
from typing import Any

import numpy as np

from credent import _core

CUDA = 2
#: The stream of each export so far.
streams: list[int] = []


class Tensor(ctypes.Structure):
    """DLManagedTensor."""

    _fields_ = (
        ("data", c_void_p),
        ("device_type", c_int32),
        ("device_id", c_int32),
        ("ndim", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
        ("manager", c_void_p),
        ("deleter", c_void_p),
    )


class VersionedTensor(ctypes.Structure):
    """DLManagedTensorVersioned, with two spare fields at its end."""

    _fields_ = (
        ("version", ctypes.c_uint32 * 2),
        ("manager", c_void_p),
        ("deleter", c_void_p),
        ("flags", c_uint64),
        ("tensor", Tensor),
    )


capsule_of = ctypes.PYFUNCTYPE(ctypes.py_object, c_void_p, ctypes.c_char_p, c_void_p)(
    ("PyCapsule_New", ctypes.pythonapi)
)
pointer_in = ctypes.PYFUNCTYPE(POINTER(Tensor), ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)
NAME = b"dltensor"
VERSIONED_NAME = b"dltensor_versioned"


class GpuArray:
    """The emulator's memory is the host's, so `view` can look at it. credent must not."""

    def __init__(self, view: Any) -> None:
        self.view, self.shape, self.device_id = view, view.shape, 0
        self._kept: list[object] = []
        #: What a kernel on the producer's stream has yet to write.
        self.pending: Any = None

    def __array_namespace__(self) -> object:
        return sys.modules[__name__]

    def __array__(self, *_: object, **__: object) -> None:
        raise TypeError("the array is on the GPU")

    def __dlpack_device__(self) -> tuple[int, int]:
        return CUDA, self.device_id

    def __dlpack__(self, *, stream: int) -> object:
        streams.append(stream)
        view = self.view
        if self.pending is not None:
            view[...], self.pending = self.pending, None
        sizes = c_int64 * view.ndim
        layout = sizes(*view.shape), sizes(*(step // view.itemsize for step in view.strides))
        number = "iuf".index(view.dtype.kind), 8 * view.itemsize, 1
        tensor = Tensor(view.ctypes.data, CUDA, self.device_id, view.ndim, *number, *layout)
        self._kept += [tensor, layout]
        return capsule_of(ctypes.addressof(tensor), NAME, None)

    def __getitem__(self, index: Any) -> "GpuArray":
        return GpuArray(self.view[index])

    def __mul__(self, factor: float) -> "GpuArray":
        return asarray(self.view * factor)

    def reshape(self, *shape: int) -> "GpuArray":
        return GpuArray(self.view.reshape(shape))

    def sum(self) -> float:
        return float(self.view.sum())

    @property
    def T(self) -> "GpuArray":  # noqa: N802
        return GpuArray(self.view.T)


class ReadOnlyArray:
    """A producer of DLPack 1.0, of a library that has no `from_dlpack`."""

    def __init__(self, array: GpuArray) -> None:
        self._array, self.shape = array, array.shape

    def __dlpack_device__(self) -> tuple[int, int]:
        return CUDA, 0

    def __dlpack__(self, *, stream: int, max_version: tuple[int, int] = (0, 0)) -> object:
        if max_version < (1, 0):
            raise BufferError("only DLPack 1.0 can say that an array is read-only")
        tensor = pointer_in(self._array.__dlpack__(stream=stream), NAME).contents
        self._kept = VersionedTensor((1, 0), None, None, 1, tensor)
        return capsule_of(ctypes.addressof(self._kept), VERSIONED_NAME, None)


def from_dlpack(array: Any) -> GpuArray:
    assert array.__dlpack_device__() == (CUDA, 0)
    capsule = array.__dlpack__(stream=1)
    tensor = pointer_in(capsule, NAME).contents
    assert (tensor.ndim, tensor.code, tensor.bits) == (1, 2, 64)
    memory = (ctypes.c_double * tensor.shape[0]).from_address(tensor.data)
    memory.owner = capsule
    return GpuArray(np.frombuffer(memory))


def asarray(values: Any) -> GpuArray:
    memory = from_dlpack(_core.Gpu().from_host(np.zeros(values.size)))
    view = memory.view.view(values.dtype)[: values.size].reshape(values.shape)
    view[...] = values
    return GpuArray(view)
