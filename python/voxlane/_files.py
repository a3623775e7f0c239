"""Image files, and the files of transforms and results."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from . import _core
from ._context import current_context
from ._image import Image, ImageLike, borrow, core_context, wrap
from ._registration import Registration
from ._render import TransferFunction, transfer_function_of
from ._transform import Transform, grid_of, wrap_transform
from ._types import Geometry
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


def read(path: AnyPath, *, streamed: bool = False) -> Image:
    """Reads NIfTI, NRRD, MetaImage, TIFF, PNG, JPEG, DICOM, or a folder of slices.

    Args:
        streamed: checks only the header now, and reads voxels whenever they are needed. A volume
            over half of the machine's memory is always streamed.
    """
    with _as_file_errors(path):
        return wrap(_core.read(path, streamed))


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
