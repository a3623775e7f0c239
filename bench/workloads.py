"""The rows of the benchmark: what voxlane runs, and the same work in each peer."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

# Takes the peer's module and an image of the peer's own kind.
Call = Callable[[Any, Any], Any]


@dataclass(frozen=True)
class Recipe:
    call: Call
    # The largest difference from voxlane that is allowed, as a share of the result's range.
    tolerance: float = 1e-5
    # The share of voxels that may exceed it, for a mask whose threshold is found another way.
    outliers: float = 0


@dataclass(frozen=True)
class Workload:
    name: str
    steps: str
    # By the interface that they are written for: "ndimage" serves both SciPy and CuPy.
    recipes: Mapping[str, Recipe]
    dtype: str = "float32"
    # The side of the volume on a GPU; the CPU always takes 256.
    gpu_side: int = 512
    # Where input and result lie: "device", or for a GPU "pinned" or "ordinary" host memory.
    place: str = "device"


# ITK's fast Gaussian is a recursive approximation, which is coarse for a sigma near one voxel.
RECURSIVE = 0.05


def gaussian(name: str, sigma: float, gpu_side: int = 512) -> Workload:
    recipes = {
        "ndimage": Recipe(lambda nd, a: nd.gaussian_filter(a, sigma, mode="nearest")),
        "cucim": Recipe(lambda filters, a: filters.gaussian(a, sigma=sigma, mode="nearest")),
        "cle": Recipe(lambda cle, a: cle.gaussian_blur(a, None, sigma, sigma, sigma)),
        "itk": Recipe(lambda itk, a: itk.SmoothingRecursiveGaussian(a, sigma), RECURSIVE),
    }
    return Workload(name, f"gaussian sigma={sigma}", recipes, gpu_side=gpu_side)


def slope_length(nd: Any, a: Any) -> Any:
    def central(source: Any, axis: int, output: Any, mode: str, cval: float) -> Any:
        return nd.correlate1d(source, nd.array([-0.5, 0, 0.5]), axis, output, mode, cval)

    return nd.generic_gradient_magnitude(a, central, mode="nearest")


WORKLOADS = [
    gaussian("Gaussian, radius 2", 0.5),
    gaussian("Gaussian, sigma 2", 2),
    gaussian("Gaussian, sigma 2, 256³", 2, gpu_side=256),
    gaussian("Gaussian, sigma 8", 8),
    Workload(
        "Gaussian, radius 2, uint8 to uint8",
        "gaussian sigma=0.5 cast type=uint8",
        # ndimage truncates after each of its three passes.
        {"ndimage": Recipe(lambda nd, a: nd.gaussian_filter(a, 0.5, mode="nearest"), 3.5 / 255)},
        dtype="uint8",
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
    replace(gaussian("Gaussian, sigma 2, pinned host to host", 2), place="pinned"),
    replace(gaussian("Gaussian, sigma 2, ordinary host to host", 2), place="ordinary"),
    Workload(
        "recursive Gaussian, sigma 8",
        "recursive_gaussian sigma=8",
        {"itk": Recipe(lambda itk, a: itk.SmoothingRecursiveGaussian(a, 8.0))},
    ),
    Workload(
        "Otsu",
        "otsu",
        {
            "cucim": Recipe(lambda filters, a: a > filters.threshold_otsu(a), 0, outliers=0.01),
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
