"""Where voxels lie, and what they hold."""

import dataclasses
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
Index = tuple[int, int, int]
Point = tuple[float, float, float]


class Region(NamedTuple):
    """A block of voxels. Both fields are (x, y, z)."""

    start: Index
    size: Index


@dataclasses.dataclass(frozen=True)
class Geometry:
    """Where an image's voxels lie, by ITK's conventions. A 2D image has depth 1.

    Attributes:
        size: voxels along (x, y, z)
        spacing: millimetres along (x, y, z)
        origin: the centre of the first voxel, in LPS millimetres
        direction: nine numbers, row by row; the columns are the image's axes in LPS
    """

    size: Index
    spacing: Point = (1.0, 1.0, 1.0)
    origin: Point = (0.0, 0.0, 0.0)
    direction: tuple[float, ...] = (1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0)


@dataclasses.dataclass(frozen=True)
class Format:
    """All about an image but its voxels."""

    geometry: Geometry
    type: str
    components: int
    has_z_axis: bool
    """Whether its arrays have one. A 2D image's do if it came from such an array."""

    def shape_of(self, size: Sequence[int]) -> tuple[int, ...]:
        """The shape of an array that holds `size` of its voxels."""
        shape = tuple(size[2::-1] if self.has_z_axis else size[1::-1])
        return shape if self.components == 1 else (*shape, self.components)


def size_of_array(shape: Sequence[int], vector: bool) -> Index:
    axes = shape[:-1] if vector else shape
    if len(axes) not in (2, 3):
        rule = "[y, x, component] or [z, y, x, component]" if vector else "[y, x] or [z, y, x]"
        hint = "; for components along the last, use vector=True" if len(axes) == 4 else ""
        raise ValueError(f"an image's axes are {rule}, and this has shape {tuple(shape)}{hint}")
    return (axes[-1], axes[-2], axes[0] if len(axes) == 3 else 1)


def triple(name: str, given: ArrayLike, z: float | None) -> Point:
    """One value or (x, y, z); or (x, y) where `z` is given to go with them."""
    values = np.asarray(given, float)
    if values.shape == (2,) and z is not None:
        values = np.append(values, z)
    if values.shape not in ((), (3,)):
        raise ValueError(f"{name} takes one value or (x, y, z), not {given!r}")
    first, second, third = np.broadcast_to(values, 3).tolist()
    return (first, second, third)


def square_matrix(name: str, given: ArrayLike) -> tuple[float, ...]:
    """Nine numbers, row by row, from 3x3 or 2x2 of them."""
    values = np.asarray(given, float)
    side = {4: 2, 9: 3}.get(values.size)
    if side is None:
        raise ValueError(f"{name} takes 3x3 or 2x2 numbers, not {values.size}")
    matrix = np.eye(3)
    matrix[:side, :side] = values.reshape(side, side)
    return tuple(matrix.ravel().tolist())


def placed(
    geometry: Geometry,
    spacing: ArrayLike | None,
    origin: ArrayLike | None,
    direction: ArrayLike | None,
) -> Geometry:
    """The geometry with whatever is not None replaced."""
    is_2d = geometry.size[2] == 1
    return Geometry(
        geometry.size,
        geometry.spacing if spacing is None else triple("spacing", spacing, 1 if is_2d else None),
        geometry.origin if origin is None else triple("origin", origin, 0 if is_2d else None),
        geometry.direction if direction is None else square_matrix("direction", direction),
    )


def region_of(given: Sequence[Sequence[int]]) -> Region:
    """From a start and a size, which in 2D may leave z out."""
    start, size = given
    if len(start) == len(size) == 2:
        start, size = (*start, 0), (*size, 1)
    (x, y, z), (width, height, depth) = start, size
    return Region((x, y, z), (width, height, depth))
