"""Image files, and the files of transforms and results."""

from __future__ import annotations

import contextlib
import dataclasses
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import DTypeLike

from . import _core
from ._context import current_context
from ._image import Image, ImageLike, borrow, core_context, wrap
from ._registration import Registration
from ._render import TransferFunction, transfer_function_of
from ._transform import Transform, grid_of, wrap_transform
from ._types import Geometry, Index, triple
from ._vessels import Vessels

AnyPath = str | os.PathLike[str]


@contextlib.contextmanager
def _as_file_errors(must_exist: AnyPath) -> Iterator[None]:
    """The library has one kind of error for all that the caller can put right."""
    Path(must_exist).stat()
    try:
        yield
    except ValueError as error:
        raise OSError(*error.args) from None


@dataclasses.dataclass(frozen=True)
class Series:
    """Images of one size in a file or folder: one for each time point and channel.

    Attributes:
        number: what `read` takes as `series`
        name: for a report; it never has the patient's
        description: what tells it from others, if anything does
    """

    number: int
    name: str
    description: str
    size: Index
    time_points: int
    channels: int


def list_series(path: AnyPath) -> list[Series]:
    """What a file or folder holds, by its headers."""
    with _as_file_errors(path):
        return [Series(**each) for each in _core.list_series(path)]


def read(
    path: AnyPath,
    *,
    series: int | None = None,
    time: int | None = None,
    channel: int | None = None,
    regrid: Literal["nearest", "linear", "cubic"] | None = None,
    streamed: bool = False,
    raw_size: Sequence[int] | None = None,
    raw_type: DTypeLike | None = None,
    raw_spacing: float | Sequence[float] | None = None,
    raw_offset: int | None = None,
    raw_big_endian: bool = False,
) -> Image:
    """Reads NIfTI, NRRD, MetaImage, TIFF, PNG, JPEG, DICOM, or a folder of slices.

    Args:
        series, time, channel: choose where there are several, which `list_series` lists
        regrid: resamples slices that are tilted or unevenly spaced, which are otherwise refused
        streamed: checks only the header now, and reads voxels whenever they are needed. A volume
            over half of the machine's memory is always streamed.
        raw_size, raw_type: (x, y, z) and the type of a file of bare voxels
        raw_spacing, raw_offset, raw_big_endian: its millimetres, the bytes before it, and its order
    """
    if raw_size is not None and len(raw_size) == 2:
        raw_size = (*raw_size, 1)
    stored = None if raw_type is None else np.dtype(raw_type)
    is_2d = raw_size is not None and raw_size[-1] == 1
    options = {
        "series": series,
        "time": time,
        "channel": channel,
        "regrid": regrid,
        "raw_size": raw_size,
        "raw_type": None if stored is None else stored.name,
        "raw_spacing": None
        if raw_spacing is None
        else triple("raw_spacing", raw_spacing, 1 if is_2d else None),
        "raw_offset": raw_offset,
        "raw_big_endian": raw_big_endian or (stored is not None and stored.byteorder == ">"),
    }
    with _as_file_errors(path):
        return wrap(_core.read(path, streamed, options))


def write(image: ImageLike, path: AnyPath) -> None:
    """Computes the image and writes it, whole or not at all, in the format that the name gives."""
    source = borrow(image)
    with _as_file_errors(Path(path).parent):
        _core.write(source._core, path, core_context(source))


def read_transform(path: AnyPath) -> Transform:
    """Reads ITK's .h5, .tfm, .txt or .mat, or an image of displacements."""
    with _as_file_errors(path):
        return wrap_transform(_core.read_transform(path))


def write_transform(
    transform: Transform, path: AnyPath, grid: Geometry | ImageLike | None = None
) -> None:
    """Writes ITK's .h5, .tfm or .txt. With `grid`, it is of the kind, 2D or 3D, that ITK needs to
    resample onto that."""
    geometry = None if grid is None else grid_of(grid)
    with _as_file_errors(Path(path).parent):
        _core.write_transform(transform._core, path, geometry, current_context()._core)


def read_transfer_function(path: AnyPath) -> TransferFunction:
    """Reads voxlane's .json, or 3D Slicer's .vp or .vp.json."""
    with _as_file_errors(path):
        return transfer_function_of(_core.read_transfer_function(path))


def write_vessels(vessels: Vessels, folder: AnyPath, title: str = "") -> None:
    """Writes the files of `voxlane vessels`. They replace their namesakes once all are written."""
    with _as_file_errors("."):
        _core.write_vessels(vessels, folder, title, core_context(vessels.scan))


def write_registration(
    registration: Registration, folder: AnyPath, fixed_name: str = "", moving_name: str = ""
) -> list[str]:
    """Writes the files of `voxlane register`, and gives the warnings of their report."""
    context = core_context(registration.fixed)
    with _as_file_errors("."):
        return _core.write_registration(registration, folder, fixed_name, moving_name, context)
