"""Aligning two scans."""

from __future__ import annotations

import dataclasses
from typing import Any, Literal

from . import _core
from ._image import Image, ImageLike, core_context, own_pair
from ._transform import Transform, wrap_fields

Model = Literal["rigid", "affine", "bspline", "diffeomorphic"]


@dataclasses.dataclass(frozen=True)
class RegistrationStage:
    """One model at one resolution. `curve` has (step, metric) from step 0 to the last."""

    model: Model
    resolution: float
    grid_spacing: float | None
    curve: list[tuple[int, float]] = dataclasses.field(repr=False)
    converged: bool
    seconds: float


@dataclasses.dataclass(frozen=True, eq=False)
class Registration:
    """What `register_images` finds.

    Attributes:
        transform: takes fixed points to moving ones, so `resample` with it aligns the moving scan
        start: where the headers or `initial` put the scans
        options: the settings, with the lengths that were chosen
        overlap: the share of the fixed scan, or its mask, that found moving voxels
        least_jacobian: at 0 or below, the transform folds
        warnings: why the result may be wrong; empty for a sound fit
    """

    fixed: Image
    moving: Image
    transform: Transform
    start: Transform
    options: dict[str, Any]
    metric_before: float
    metric_after: float
    overlap: float
    least_jacobian: float
    improved: bool
    corrected_fixed_bias: bool
    corrected_moving_bias: bool
    warnings: list[str]
    preparation_seconds: float
    search_seconds: float
    seconds: float
    stages: list[RegistrationStage]


def register_images(
    fixed: ImageLike,
    moving: ImageLike,
    *,
    transform: Model = "bspline",
    metric: Literal["mi", "nmi", "lcc", "mse"] = "mi",
    fixed_mask: ImageLike | None = None,
    moving_mask: ImageLike | None = None,
    initial: Transform | None = None,
    resolution: float | None = None,
    grid_spacing: float | None = None,
    stiffness: float | None = None,
    window: float | None = None,
    bins: int = 32,
    max_steps: int = 400,
    correct_bias: bool = True,
) -> Registration:
    """Aligns two scans, both 2D or both 3D, which may differ in contrast, grid and orientation.

    Lengths are in mm, and those that are not given follow from the scans. A doubtful fit still
    gives its result, with the reasons in its `warnings`.

    Args:
        transform: the model; a B-spline and a diffeomorphic field come with an affine map
        metric: mutual information, its normalised form, local correlation, or mean squares
        fixed_mask, moving_mask: only voxels that are not 0 in these count
        initial: a linear start, in place of the search; Transform() trusts the headers
        resolution: the voxel size of the finest level
        grid_spacing: between the control points of the finest level
        stiffness: its square weighs the bending penalty
        window: the width of local correlation's, at the finest level
        bins: of mutual information, along each axis
        max_steps: of each stage
        correct_bias: before the fit, in scans whose values allow it
    """
    first, fixed_mask = own_pair(fixed, fixed_mask)
    second, moving_mask = own_pair(moving, moving_mask)
    options = {
        "transform": transform,
        "metric": metric,
        "fixed_mask": fixed_mask,
        "moving_mask": moving_mask,
        "initial": initial,
        "resolution": resolution,
        "grid_spacing": grid_spacing,
        "stiffness": stiffness,
        "window": window,
        "bins": bins,
        "max_steps": max_steps,
        "correct_bias": correct_bias,
    }
    found = _core.register_images(first._core, second._core, options, core_context(first))
    for stage in found["stages"]:
        stage["curve"] = [(each["step"], each["metric"]) for each in stage["curve"]]
    found["stages"] = [RegistrationStage(**stage) for stage in found["stages"]]
    found["options"] = wrap_fields(found["options"])
    return Registration(
        **wrap_fields(found, first) | {"moving": wrap_fields(found, second)["moving"]}
    )
