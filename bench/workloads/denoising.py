"""The median, ITK's other smoothing filters, and its diffusion."""

from typing import Any

import numpy as np
from scipy import special

from bench.workload import Recipe, Workload


def median(radius: int) -> Workload:
    width = 2 * radius + 1
    recipes = {
        "ndimage": Recipe(lambda nd, a: nd.median_filter(a, width, mode="nearest"), 0),
        "cle": Recipe(lambda cle, a: cle.median(a, None, radius, radius, radius, "box"), 0),
        "itk": Recipe(lambda itk, a: itk.Median(a, [radius] * 3), 0, cpu_only=radius > 1),
    }
    return Workload(f"median {width}³", f"median radius={radius}", recipes)


def discrete_gaussian(nd: Any, a: Any) -> Any:
    """For a variance of 4, where ITK's taps reach 5 voxels."""
    taps = special.ive(np.arange(-5, 6), 4)
    for axis in range(3):
        a = nd.correlate1d(a, nd.array(taps / taps.sum()), axis, mode="nearest")
    return a


def diffusion(kind: str) -> Workload:
    def in_itk(itk: Any, a: Any) -> Any:
        return getattr(itk, f"{kind.title()}AnisotropicDiffusion")(a, 1 / 16, 1, 1, 5)

    steps = f"{kind}_anisotropic_diffusion iterations=5"
    # Curvature diffusion magnifies rounding where a slope is nearly 0, in ITK as here.
    recipe = Recipe(in_itk, outliers=1e-5 if kind == "curvature" else 0)
    return Workload(f"{kind} diffusion, 5 steps", steps, {"itk": recipe}, gpu_side=256)


WORKLOADS = [
    median(1),
    median(2),
    Workload(
        "bilateral 7³",
        "bilateral sigma=1 range_sigma=0.25",
        # A difference within rounding of a stair's edge may get the next stair's weight.
        {"itk": Recipe(lambda itk, a: itk.Bilateral(a, 1.0, 0.25), outliers=0.01)},
        gpu_side=256,
    ),
    Workload(
        "discrete Gaussian, sigma 2",
        "discrete_gaussian sigma=2",
        {
            "ndimage": Recipe(discrete_gaussian),
            "itk": Recipe(lambda itk, a: itk.DiscreteGaussian(a, 4.0)),
        },
    ),
    Workload(
        "unsharp, sigma 2",
        "unsharp sigma=2",
        {
            # With a true Gaussian, and not ITK's recursive one.
            "ndimage": Recipe(
                lambda nd, a: a + 0.5 * (a - nd.gaussian_filter(a, 2, mode="nearest")), 1e-3
            ),
            "itk": Recipe(lambda itk, a: itk.UnsharpMask(a, [2.0] * 3)),
        },
    ),
    diffusion("gradient"),
    diffusion("curvature"),
]
