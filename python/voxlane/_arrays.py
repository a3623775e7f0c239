"""Arrays of NumPy, CuPy, PyTorch and the like, in the forms that the library reads."""

import contextlib
import functools
import sys
from typing import Any

import numpy as np

from ._types import Array

# DLPack's numbers for kinds of memory.
CPU = 1
CUDA = 2
CUDA_MANAGED = 13

PIXEL_TYPES = ("uint8", "int8", "uint16", "int16", "uint32", "int32", "float32", "float64")
STAND_INS = {
    "bool": "uint8",
    "int64": "int32",
    "uint64": "uint32",
    "float16": "float32",
    "bfloat16": "float32",
}


def is_tensor(array: object) -> bool:
    return "torch" in sys.modules and isinstance(array, sys.modules["torch"].Tensor)


@functools.cache
def type_name(dtype: Any) -> str:
    """Cached, since NumPy takes microseconds to spell one."""
    return str(getattr(dtype, "name", dtype)).removeprefix("torch.")


def pixel_type_for(name: str) -> str:
    """The type that holds values of the type `name`."""
    if name not in PIXEL_TYPES and name not in STAND_INS:
        raise TypeError(f"voxels are integers or real numbers, and these are {name}")
    return STAND_INS.get(name, name)


def _checked_pixel_type(array: Any) -> str:
    name = type_name(array.dtype)
    pixel_type = pixel_type_for(name)
    if name.endswith("int64"):
        limits = np.iinfo(pixel_type)
        if int(array.min()) < limits.min or int(array.max()) > limits.max:
            raise ValueError(f"this {name} array has values beyond {pixel_type}; convert it first")
    return pixel_type


def cuda_device_of(array: Any) -> str | None:
    if isinstance(array, np.ndarray) or not hasattr(array, "__dlpack_device__"):
        return None
    kind, ordinal = array.__dlpack_device__()
    return f"cuda:{ordinal}" if kind in (CUDA, CUDA_MANAGED) else None


def as_numpy(array: Any) -> Array:
    """A host array as NumPy's, with no copy if it can be."""
    if type(array) is np.ndarray:
        return array
    if isinstance(array, np.ma.MaskedArray):
        raise TypeError("an image has no masked voxels; give array.filled(value)")
    if is_tensor(array):
        array = array.resolve_neg()
        return np.asarray(array.float() if type_name(array.dtype) == "bfloat16" else array)
    if hasattr(array, "__dlpack__") and not hasattr(array, "__array__"):
        return np.from_dlpack(array)
    result = np.asarray(array)
    if result.ndim == 0:
        hint = "; voxlane.read opens a file" if isinstance(array, str) else ""
        raise TypeError(f"expected an image or an array, not {type(array).__name__}{hint}")
    return result


def dense(array: Array) -> Array:
    """In C's order, this machine's byte order and a pixel type; itself if it is so already."""
    pixel_type = _checked_pixel_type(array)
    values = array.view(np.uint8) if array.dtype.kind == "b" else array
    return values.astype(pixel_type, order="C", copy=not values.flags.aligned)


def dense_on_cuda(array: Any, vector: bool, stream: int) -> tuple[object, str, bool]:
    """A DLPack capsule of dense planes that `stream` may read, their type, and whether they are
    the array's own memory. The array's library does any conversion, on its own stream."""
    pixel_type = _checked_pixel_type(array)
    order = [array.ndim - 1, *range(array.ndim - 1)]
    if is_tensor(array):
        torch = sys.modules["torch"]
        planes = array.permute(order) if vector else array
        if planes.dtype == torch.bool:
            planes = planes.view(torch.uint8)
        result = planes.resolve_neg().to(getattr(torch, pixel_type)).contiguous()
        with torch.cuda.device(array.device):
            return result.__dlpack__(stream=stream), pixel_type, result is planes
    is_cupy = hasattr(array, "flags")
    with array.device if is_cupy else contextlib.nullcontext():
        planes = array.transpose(order) if vector else array
        if planes.dtype == bool:
            planes = planes.view(np.uint8)
        result = planes.astype(pixel_type, copy=False, **({"order": "C"} if is_cupy else {}))
        return result.__dlpack__(stream=stream), pixel_type, result is planes
