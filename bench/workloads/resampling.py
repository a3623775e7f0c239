"""Resampling, shrinking and reorienting."""

from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from bench.workload import Recipe, Workload

# 30 degrees about an oblique axis through the centre, for x, y, z in this order.
TURN = Rotation.from_rotvec(np.radians(30) * np.array([1, 2, 3]) / np.sqrt(14)).as_matrix()


def shift_for(side: int) -> Any:
    centre = np.full(3, (side - 1) / 2)
    return centre - TURN @ centre


def turn_steps(interpolation: str, side: int) -> str:
    numbers = np.column_stack([TURN, shift_for(side)]).ravel()
    return f"resample interpolation={interpolation} matrix={','.join(map(str, numbers))}"


def turning(interpolation: str, order: int) -> Workload:
    def in_ndimage(nd: Any, a: Any) -> Any:
        matrix = np.column_stack([TURN[::-1, ::-1], shift_for(len(a))[::-1]])
        return nd.affine_transform(a, nd.array(matrix), order=order)

    def in_itk(itk: Any, a: Any) -> Any:
        transform = itk.AffineTransform(TURN.ravel(), shift_for(a.GetWidth()))
        return itk.Resample(a, transform, itk.sitkLinear if order == 1 else itk.sitkBSpline)

    # ndimage's image ends half a voxel sooner, and CuPy's positions are float32.
    recipes = {
        "ndimage": Recipe(in_ndimage, 5e-4, outliers=0.01),
        "itk": Recipe(in_itk, cpu_only=order > 1),
    }
    name = f"affine resampling, {interpolation}"
    return Workload(name, lambda side: turn_steps(interpolation, side), recipes)


def shrunk_in_itk(itk: Any, a: Any) -> Any:
    smooth = itk.DiscreteGaussian(a, 1.0, maximumError=0.1)
    size = [side // 2 for side in a.GetSize()]
    return itk.Resample(smooth, size, outputOrigin=[0.5] * 3, outputSpacing=[2] * 3)


WORKLOADS = [
    turning("linear", 1),
    turning("cubic", 3),
    Workload("shrink by 2", "shrink", {"itk": Recipe(shrunk_in_itk)}),
    Workload(
        "reorient, x and z swapped",
        "reorient to=SPL",
        {
            "ndimage": Recipe(lambda nd, a: a.T.copy(), 0),
            "cle": Recipe(lambda cle, a: cle.transpose_xz(a), 0),
            "itk": Recipe(lambda itk, a: itk.DICOMOrient(a, "SPL"), 0),
        },
    ),
]
