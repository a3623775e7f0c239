"""The peers' tridiagonal solvers, for lines along any axis. Each may overwrite its arguments."""

from functools import cache
from typing import Any

import numpy as np
from scipy.linalg import lapack


def in_lapack(values: Any, lower: Any, diagonal: Any, upper: Any, axis: int) -> Any:
    """All lines as one system, which the zeros at their ends keep apart."""
    b, dl, d, du = (a.swapaxes(axis, -1).ravel() for a in (values, lower, diagonal, upper))
    solution = lapack.sgtsv(dl[1:], d, du[:-1], b)[3]
    return solution.reshape(values.swapaxes(axis, -1).shape).swapaxes(axis, -1)


@cache
def workspace(size: int) -> Any:
    import cupy

    return cupy.empty(size, np.uint8)


def in_cusparse(values: Any, lower: Any, diagonal: Any, upper: Any, axis: int) -> Any:
    """In place, which spares it a copy. Only lines along the middle axis must be transposed."""
    import cupy
    from cupy_backends.cuda.libs import cusparse

    if axis == 1 and values.shape[0] > 1:
        b, dl, d, du = (a.swapaxes(0, 1).copy() for a in (values, lower, diagonal, upper))
        return in_cusparse(b, dl, d, du, 0).swapaxes(0, 1)
    handle = cupy.cuda.device.get_cusparse_handle()
    length = values.shape[axis]
    system = length, *(a.data.ptr for a in (lower, diagonal, upper, values)), values.size // length
    if axis == 0:
        thomas = 0
        size = cusparse.sgtsvInterleavedBatch_bufferSizeExt(handle, thomas, *system)
        cusparse.sgtsvInterleavedBatch(handle, thomas, *system, workspace(size).data.ptr)
    else:
        size = cusparse.sgtsv2StridedBatch_bufferSizeExt(handle, *system, length)
        cusparse.sgtsv2StridedBatch(handle, *system, length, workspace(size).data.ptr)
    return values
