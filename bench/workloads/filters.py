"""The Gaussian and its kin, thresholds and projections."""

from dataclasses import replace
from typing import Any

from bench.inputs import byte_noise
from bench.workload import Recipe, Workload

# ITK's fast Gaussian is a recursive approximation, which is coarse for a sigma near one voxel.
RECURSIVE = 0.05


def gaussian(name: str, sigma: float) -> Workload:
    recipes = {
        "ndimage": Recipe(lambda nd, a: nd.gaussian_filter(a, sigma, mode="nearest")),
        "cucim": Recipe(lambda cucim, a: cucim.filters.gaussian(a, sigma=sigma, mode="nearest")),
        "cle": Recipe(lambda cle, a: cle.gaussian_blur(a, None, sigma, sigma, sigma)),
        "itk": Recipe(lambda itk, a: itk.SmoothingRecursiveGaussian(a, sigma), RECURSIVE),
    }
    return Workload(name, f"gaussian sigma={sigma}", recipes)


def slope_length(nd: Any, a: Any) -> Any:
    def central(source: Any, axis: int, output: Any, mode: str, cval: float) -> Any:
        return nd.correlate1d(source, nd.array([-0.5, 0, 0.5]), axis, output, mode, cval)

    return nd.generic_gradient_magnitude(a, central, mode="nearest")


WORKLOADS = [
    gaussian("Gaussian, radius 2", 0.5),
    gaussian("Gaussian, sigma 2", 2),
    replace(gaussian("Gaussian, sigma 2", 2), gpu_side=256, gpu_only=True),
    gaussian("Gaussian, sigma 8", 8),
    Workload(
        "Gaussian, radius 2, uint8 to uint8",
        "gaussian sigma=0.5 cast type=uint8",
        # ndimage truncates after each of its three passes.
        {"ndimage": Recipe(lambda nd, a: nd.gaussian_filter(a, 0.5, mode="nearest"), 3.5 / 255)},
        byte_noise,
    ),
    Workload(
        "Gaussian, sigma 1, gradient magnitude",
        "gaussian sigma=1 gradient_magnitude",
        {
            "ndimage": Recipe(
                lambda nd, a: slope_length(nd, nd.gaussian_filter(a, 1, mode="nearest"))
            ),
            "itk": Recipe(
                lambda itk, a: itk.GradientMagnitude(itk.SmoothingRecursiveGaussian(a, 1.0)),
                RECURSIVE,
            ),
        },
    ),
    replace(gaussian("Gaussian, sigma 2, pinned host to host", 2), place="pinned", gpu_only=True),
    replace(
        gaussian("Gaussian, sigma 2, ordinary host to host", 2), place="ordinary", gpu_only=True
    ),
    Workload(
        "recursive Gaussian, sigma 8",
        "recursive_gaussian sigma=8",
        {"itk": Recipe(lambda itk, a: itk.SmoothingRecursiveGaussian(a, 8.0))},
    ),
    Workload(
        "Otsu",
        "otsu",
        {
            "cucim": Recipe(lambda cucim, a: a > cucim.filters.threshold_otsu(a), 0, outliers=0.01),
            "cle": Recipe(lambda cle, a: cle.threshold_otsu(a), 0, outliers=0.01),
            "itk": Recipe(lambda itk, a: itk.OtsuThreshold(a, 0, 1, 256), 0),
        },
    ),
    Workload(
        "mean, radius 2",
        "mean radius=2",
        {
            "ndimage": Recipe(lambda nd, a: nd.uniform_filter(a, 5, mode="nearest")),
            "cle": Recipe(lambda cle, a: cle.mean_filter(a, None, 2, 2, 2)),
            "itk": Recipe(lambda itk, a: itk.Mean(a, [2, 2, 2])),
        },
    ),
    Workload(
        "Laplacian",
        "laplacian",
        {
            "ndimage": Recipe(lambda nd, a: nd.laplace(a, mode="nearest")),
            "itk": Recipe(lambda itk, a: itk.Laplacian(a)),
        },
    ),
    Workload(
        "threshold",
        "threshold lower=0.5",
        {
            "ndimage": Recipe(lambda nd, a: a >= 0.5, 0),
            "cle": Recipe(lambda cle, a: cle.greater_or_equal_constant(a, None, 0.5), 0),
            "itk": Recipe(lambda itk, a: itk.BinaryThreshold(a, 0.5, 1e30), 0),
        },
    ),
    Workload(
        "maximum projection",
        "max_projection",
        {
            "ndimage": Recipe(lambda nd, a: a.max(axis=0), 0),
            "cle": Recipe(lambda cle, a: cle.maximum_z_projection(a), 0),
            "itk": Recipe(lambda itk, a: itk.MaximumProjection(a, 2), 0),
        },
    ),
]
