"""Maps of space."""

from __future__ import annotations

import dataclasses
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._context import current_context
from ._image import Image, ImageLike, borrow, own, wrap
from ._types import Array, Geometry, square_matrix, triple


class Transform:
    """A map of LPS millimetres; by itself, the identity. As in ITK, it takes points of the result
    of `resample` to points of the image that is resampled."""

    __slots__ = ("_core",)

    def __init__(self) -> None:
        self._core = _core.Transform()

    @staticmethod
    def affine(matrix: ArrayLike, translation: ArrayLike = 0, centre: ArrayLike = 0) -> Transform:
        """y = matrix (x - centre) + centre + translation, with a matrix of 3x3 or 2x2."""
        points = (triple("translation", translation, 0), triple("centre", centre, 0))
        return wrap_transform(_core.Transform.affine(square_matrix("matrix", matrix), *points))

    @staticmethod
    def displacement(field: ImageLike) -> Transform:
        """y = x + field(x), for a vector image of LPS displacements. It is 0 beyond the field."""
        return wrap_transform(_core.Transform.displacement(own(field)._core))

    @staticmethod
    def bspline(coefficients: ImageLike) -> Transform:
        """As ITK's cubic BSplineTransform, with a vector voxel for each control point."""
        return wrap_transform(_core.Transform.bspline(own(coefficients)._core))

    def then(self, following: Transform) -> Transform:
        """This, and then `following`."""
        return wrap_transform(self._core.then(following._core))

    @property
    def matrix(self) -> Array:
        """The 4x4 matrix of a linear transform. Any other raises ValueError."""
        link, *more = self._core.links()
        if more or link["vectors"] is not None:
            raise ValueError("this transform has a field or a B-spline, and so no matrix")
        matrix = np.eye(4)
        matrix[:3] = np.column_stack([np.reshape(link["matrix"], (3, 3)), link["translation"]])
        return matrix

    def __reduce__(self) -> tuple[Any, ...]:
        return _from_links, ([wrap_fields(link) for link in self._core.links()],)

    def __repr__(self) -> str:
        kinds = [
            "affine" if link["vectors"] is None else "B-spline" if link["is_bspline"] else "field"
            for link in self._core.links()
        ]
        return f"<voxlane.Transform: {', then '.join(kinds)}>"


@dataclasses.dataclass(frozen=True, eq=False)
class Inverse:
    """What `invert` finds.

    Attributes:
        transform: exact for a linear transform, and otherwise a field on the grid
        residual: by how many mm the way back and forth misses each voxel; NaN where none leads
    """

    transform: Transform
    residual: Image


def wrap_transform(core: _core.Transform) -> Transform:
    transform = Transform()
    transform._core = core
    return transform


def wrap_fields(record: dict[str, Any], like: Image | None = None) -> dict[str, Any]:
    """With the package's images and transforms in place of the library's."""

    def wrapped(value: Any) -> Any:
        if isinstance(value, _core.Image):
            return wrap(value) if like is None else wrap(value, like._has_z_axis, like._context)
        return wrap_transform(value) if isinstance(value, _core.Transform) else value

    return {name: wrapped(value) for name, value in record.items()}


def _from_links(links: list[dict[str, Any]]) -> Transform:
    transform = Transform()
    for link in links:
        if link["vectors"] is None:
            part = Transform.affine(link["matrix"], link["translation"])
        else:
            part = (Transform.bspline if link["is_bspline"] else Transform.displacement)(
                link["vectors"]
            )
        transform = transform.then(part)
    return transform


def grid_of(grid: Geometry | ImageLike) -> Geometry:
    return grid if isinstance(grid, Geometry) else borrow(grid).geometry


def displacement_field(transform: Transform, grid: Geometry | ImageLike) -> Image:
    """transform(x) - x at each voxel of `grid`, as a float32 vector image along L, P and S."""
    return wrap(_core.displacement_field(transform._core, grid_of(grid)))


def folds(transform: Transform) -> bool:
    """Whether a field or a B-spline of the transform folds."""
    return _core.folds(transform._core, current_context()._core)


def invert(transform: Transform, grid: Geometry | ImageLike) -> Inverse:
    """The inverse at each voxel of `grid`, which lies where `transform` leads to."""
    return Inverse(**wrap_fields(_core.invert(transform._core, grid_of(grid))))


def _carry(transform: Transform, points: ArrayLike, back: bool) -> Array:
    given = np.asarray(points, float)
    if given.shape[-1:] != (3,):
        raise ValueError(f"a point is (L, P, S), and these have shape {given.shape}")
    rows = np.ascontiguousarray(given.reshape(-1, 3))
    moved = _core.transform_points(transform._core, rows, back, current_context()._core)
    return moved.reshape(given.shape)


def transform_points(transform: Transform, points: ArrayLike) -> Array:
    """Where each point goes. The last axis holds L, P and S in millimetres."""
    return _carry(transform, points, back=False)


def transform_points_back(transform: Transform, points: ArrayLike) -> Array:
    """The points that `transform_points` takes to these; NaN for one where none is found."""
    return _carry(transform, points, back=True)
