"""Dilation by boxes and balls, and filling holes."""

from typing import Any

import numpy as np

from bench.inputs import Array, mask
from bench.workload import Recipe, Workload


def ball(radius: int, axes: int = 3) -> Array:
    """ITK's."""
    offsets = np.indices((2 * radius + 1,) * axes) - radius
    inside: Array = (offsets**2).sum(axis=0) < (radius + 0.5) ** 2
    return inside


def box_dilation(radius: int) -> Workload:
    width = 2 * radius + 1

    def in_torch(torch: Any, a: Any) -> Any:
        a = a[None]
        for window in (width, 1, 1), (1, width, 1), (1, 1, width):
            a = torch.nn.functional.max_pool3d(a, window, 1, [side // 2 for side in window])
        return a

    recipes = {
        "ndimage": Recipe(lambda nd, a: nd.maximum_filter(a, width, mode="nearest"), 0),
        "cle": Recipe(lambda cle, a: cle.maximum_filter(a, None, *[radius] * 3, "box"), 0),
        "torch": Recipe(in_torch, 0),
        # ITK's method for a box takes nearly equal floats as equal, and can miss the largest.
        "itk": Recipe(
            lambda itk, a: itk.GrayscaleDilate(a, [radius] * 3, itk.sitkBox), 0, 0.01, cpu_only=True
        ),
    }
    steps = f"dilate shape=box radius={radius}"
    return Workload(f"grey dilation, box of {width}", steps, recipes)


WORKLOADS = [
    box_dilation(5),
    box_dilation(15),
    box_dilation(50),
    Workload(
        "grey dilation, ball of radius 3",
        "dilate radius=3",
        {
            "ndimage": Recipe(
                lambda nd, a: nd.maximum_filter(a, footprint=nd.array(ball(3)), mode="nearest"), 0
            ),
            "itk": Recipe(lambda itk, a: itk.GrayscaleDilate(a, [3] * 3), 0, cpu_only=True),
        },
    ),
    Workload(
        "binary dilation, ball of radius 5",
        "dilate radius=5",
        {
            "ndimage": Recipe(lambda nd, a: nd.binary_dilation(a, nd.array(ball(5, a.ndim))), 0),
            "cucim": Recipe(lambda cucim, a: cucim.morphology.isotropic_dilation(a, 5.5), 0),
            "itk": Recipe(lambda itk, a: itk.BinaryDilate(a, [5] * 3), 0, cpu_only=True),
        },
        mask,
    ),
    Workload(
        "fill holes",
        "fill_holes",
        {
            "ndimage": Recipe(lambda nd, a: nd.binary_fill_holes(a), 0),
            "itk": Recipe(lambda itk, a: itk.BinaryFillhole(a), 0, cpu_only=True),
        },
        lambda shape: 1 - mask(shape),
    ),
]
