"""From an angiogram to a measured tree."""

from __future__ import annotations

import dataclasses
from typing import Literal

from . import _core
from ._image import Image, ImageLike, core_context, own_pair
from ._transform import wrap_fields
from ._types import Array


@dataclasses.dataclass(frozen=True, eq=False)
class Branch:
    """A vessel between two forks or ends. All lengths are in mm.

    Attributes:
        points: its centreline from the parent's end on, as rows of (L, P, S)
        radii: at each of those
        radius: their median
        tortuosity: the length over the distance between its ends
        parent: an earlier branch's index, or -1 for a root
    """

    points: Array = dataclasses.field(repr=False)
    radii: Array = dataclasses.field(repr=False)
    length: float
    radius: float
    tortuosity: float
    parent: int


@dataclasses.dataclass(frozen=True, eq=False)
class Vessels:
    """What `vessels` finds. The images lie on the scan's grid.

    Attributes:
        scan: in grey, as it was searched
        vesselness: Sato's measure, in the scan's units
        centerlines: one voxel wide, with the mask's topology
        surface: triangles around the mask, as [triangle, corner, LPS]
        min_radius, max_radius, polarity: as given or chosen
        tissue_ceiling: in a body with air around it, what is not brighter was taken for tissue
        blood_pool: the level in HU of the great vessels, if only what joins those was kept
    """

    scan: Image
    vesselness: Image
    mask: Image
    centerlines: Image
    branches: list[Branch] = dataclasses.field(repr=False)
    surface: Array = dataclasses.field(repr=False)
    min_radius: float
    max_radius: float
    polarity: Literal["bright", "dark"]
    tissue_ceiling: float | None
    blood_pool: float | None


def vessels(
    scan: ImageLike,
    *,
    min_radius: float | None = None,
    max_radius: float | None = None,
    polarity: Literal["auto", "bright", "dark"] = "auto",
    mask: ImageLike | None = None,
) -> Vessels:
    """Finds and measures the vessels in an MR or CT angiogram or a fundus photograph.

    Args:
        min_radius, max_radius: what to search for, in mm; by default they follow from the scan
        polarity: whether vessels are brighter or darker than their ground
        mask: on the scan's grid, where vessels may be
    """
    image, mask = own_pair(scan, mask)
    options = {
        "min_radius": min_radius,
        "max_radius": max_radius,
        "polarity": polarity,
        "mask": mask,
    }
    found = _core.vessels(image._core, options, core_context(image))
    found["branches"] = [Branch(**branch) for branch in found["branches"]]
    return Vessels(**wrap_fields(found, image))
