"""Resampling, shrinking and reorienting."""

from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from bench.inputs import Shape
from bench.workload import Recipe, Workload

# 30 degrees about an oblique axis through the centre, for x, y, z in this order.
TURN = Rotation.from_rotvec(np.radians(30) * np.array([1, 2, 3]) / np.sqrt(14)).as_matrix()


def turn_of(size: Shape) -> tuple[Any, Any]:
    """The matrix and the shift, for a size that starts with x. A slice turns in its plane."""
    matrix = TURN if len(size) == 3 else Rotation.from_euler("z", 30, True).as_matrix()[:2, :2]
    centre = (np.array(size) - 1) / 2
    return matrix, centre - matrix @ centre


def turn_steps(interpolation: str, shape: Shape) -> str:
    numbers = np.column_stack(turn_of(shape[::-1])).ravel()
    return f"resample interpolation={interpolation} matrix={','.join(map(str, numbers))}"


def turned_in_torch(torch: Any, a: Any) -> Any:
    # Its positions run from -1 to 1 along each axis.
    reach = np.array(a.shape[::-1]) - 1
    matrix = a.new_tensor(np.column_stack([TURN * reach / reach[:, None], np.zeros(3)]))
    grid = torch.nn.functional.affine_grid(matrix[None], (1, 1, *a.shape), align_corners=True)
    return torch.nn.functional.grid_sample(a[None, None], grid, align_corners=True)


def turning(interpolation: str, order: int) -> Workload:
    def in_ndimage(nd: Any, a: Any) -> Any:
        matrix, shift = turn_of(a.shape[::-1])
        reversed_axes = np.column_stack([matrix[::-1, ::-1], shift[::-1]])
        return nd.affine_transform(a, nd.array(reversed_axes), order=order)

    def in_itk(itk: Any, a: Any) -> Any:
        matrix, shift = turn_of(a.GetSize())
        transform = itk.AffineTransform(matrix.ravel(), shift)
        return itk.Resample(a, transform, itk.sitkLinear if order == 1 else itk.sitkBSpline)

    # ndimage's image ends half a voxel sooner, and CuPy's positions are float32.
    recipes = {
        "ndimage": Recipe(in_ndimage, 5e-4, outliers=0.01),
        "itk": Recipe(in_itk, cpu_only=order > 1),
    }
    if order == 1:
        # Its image fades to 0 over the voxel beyond the last, and its positions are float32.
        recipes["torch"] = Recipe(turned_in_torch, 5e-4, outliers=0.01)
    name = f"affine resampling, {interpolation}"
    return Workload(name, lambda shape: turn_steps(interpolation, shape), recipes)


def shrunk_in_itk(itk: Any, a: Any) -> Any:
    smooth = itk.DiscreteGaussian(a, 1.0, maximumError=0.1)
    size = [side // 2 for side in a.GetSize()]
    return itk.Resample(smooth, size, outputOrigin=[0.5] * 3, outputSpacing=[2] * 3)


def swapped_in_fast(fast: Any, a: Any) -> Any:
    return fast.ImageTransposer.create([2, 1, 0]).connect(a).runAndGetOutputData()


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
            "torch": Recipe(lambda torch, a: a.transpose(0, 2).contiguous(), 0),
            "fast": Recipe(swapped_in_fast, 0),
            "itk": Recipe(lambda itk, a: itk.DICOMOrient(a, "SPL"), 0),
        },
    ),
]
