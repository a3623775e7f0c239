"""The Gaussian and its kin, thresholds and projections."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from bench.inputs import byte_noise
from bench.workload import Recipe, Workload

# ITK's fast Gaussian is a recursive approximation, which is coarse for a sigma near one voxel.
RECURSIVE = 0.05


def gaussian_in_torch(torch: Any, a: Any, sigma: float) -> Any:
    """Planes are channels: cuDNN's convolutions are made for many, and waste their tiles on one."""
    nn, radius = torch.nn.functional, round(4 * sigma)
    bell = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2)
    taps = a.new_tensor(bell / bell.sum())

    def convolve(planes: Any, kernel: Any) -> Any:
        return nn.conv2d(planes, kernel.expand(len(planes), 1, -1, -1), groups=len(planes))

    a = convolve(nn.pad(a.transpose(0, 1), (0, 0, radius, radius), "replicate"), taps[:, None])
    a = convolve(nn.pad(a.transpose(0, 1), [radius] * 4, "replicate"), taps[:, None])
    return convolve(a, taps[None])


def gaussian_in_fast(fast: Any, a: Any, sigma: float) -> Any:
    """In FAST 4.18, the separable kernel for equal sigmas fails to compile. A call for each axis
    is slower than this, as its results would go through the host."""
    sigmas, widths = [sigma, sigma, sigma * (1 + 1e-6)], [2 * round(4 * sigma) + 1] * 3
    return fast.GaussianSmoothing.create(sigmas, widths).connect(a).runAndGetOutputData()


def gaussian(name: str, sigma: float) -> Workload:
    recipes = {
        "ndimage": Recipe(lambda nd, a: nd.gaussian_filter(a, sigma, mode="nearest")),
        "cucim": Recipe(lambda cucim, a: cucim.filters.gaussian(a, sigma=sigma, mode="nearest")),
        "cle": Recipe(lambda cle, a: cle.gaussian_blur(a, None, sigma, sigma, sigma)),
        # A wide kernel leaves the noise a narrow range, against which float32's rounding shows.
        "torch": Recipe(partial(gaussian_in_torch, sigma=sigma), 3e-5 if sigma > 2 else 1e-5),
        "itk": Recipe(lambda itk, a: itk.SmoothingRecursiveGaussian(a, sigma), RECURSIVE),
    }
    # FAST cuts off a kernel of more than 19 taps, and sums up to 17³ terms in float32.
    if sigma <= 2:
        recipes["fast"] = Recipe(partial(gaussian_in_fast, sigma=sigma), 1e-4)
    return Workload(name, f"gaussian sigma={sigma}", recipes)


def slope_length(nd: Any, a: Any) -> Any:
    def central(source: Any, axis: int, output: Any, mode: str, cval: float) -> Any:
        return nd.correlate1d(source, nd.array([-0.5, 0, 0.5]), axis, output, mode, cval)

    return nd.generic_gradient_magnitude(a, central, mode="nearest")


def neighbours(torch: Any, a: Any) -> list[tuple[Any, Any]]:
    """The voxels before and after along x, y and z, of a tensor whose first axis is channels."""
    padded = torch.nn.functional.pad(a, [1] * 6, "replicate")
    return [
        (padded[:, 1:-1, 1:-1, :-2], padded[:, 1:-1, 1:-1, 2:]),
        (padded[:, 1:-1, :-2, 1:-1], padded[:, 1:-1, 2:, 1:-1]),
        (padded[:, :-2, 1:-1, 1:-1], padded[:, 2:, 1:-1, 1:-1]),
    ]


def slope_length_in_torch(torch: Any, a: Any) -> Any:
    x, y, z = (after - before for before, after in neighbours(torch, a[None]))
    return x.hypot_(y).hypot_(z).mul_(0.5)


def laplacian_in_torch(torch: Any, a: Any) -> Any:
    total = -6 * a
    for before, after in neighbours(torch, a):
        total.add_(before).add_(after)
    return total


def mean_in_torch(torch: Any, a: Any) -> Any:
    a = torch.nn.functional.pad(a[None], [2] * 6, "replicate")
    for window in (5, 1, 1), (1, 5, 1), (1, 1, 5):
        a = torch.nn.functional.avg_pool3d(a, window, 1)
    return a


def threshold_in_fast(fast: Any, a: Any) -> Any:
    return fast.BinaryThresholding.create(0.5).connect(a).runAndGetOutputData()


WORKLOADS = [
    gaussian("Gaussian, radius 2", 0.5),
    gaussian("Gaussian, sigma 2", 2),
    replace(gaussian("Gaussian, sigma 2", 2), gpu_side=256, gpu_only=True),
    gaussian("Gaussian, sigma 8", 8),
    Workload(
        "Gaussian, radius 2, uint8 to uint8",
        "gaussian sigma=0.5 cast type=uint8",
        {
            # ndimage truncates after each of its three passes, and FAST once.
            "ndimage": Recipe(lambda nd, a: nd.gaussian_filter(a, 0.5, mode="nearest"), 3.5 / 255),
            "fast": Recipe(partial(gaussian_in_fast, sigma=0.5), 1.5 / 255),
            # A value within rounding of a half may go the other way.
            "torch": Recipe(
                lambda torch, a: gaussian_in_torch(torch, a.float(), 0.5).round_().byte(), 0, 1e-3
            ),
        },
        byte_noise,
    ),
    Workload(
        "Gaussian, sigma 1, gradient magnitude",
        "gaussian sigma=1 gradient_magnitude",
        {
            "ndimage": Recipe(
                lambda nd, a: slope_length(nd, nd.gaussian_filter(a, 1, mode="nearest"))
            ),
            "torch": Recipe(
                lambda torch, a: slope_length_in_torch(torch, gaussian_in_torch(torch, a, 1))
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
            "torch": Recipe(mean_in_torch),
            "itk": Recipe(lambda itk, a: itk.Mean(a, [2, 2, 2])),
        },
    ),
    Workload(
        "Laplacian",
        "laplacian",
        {
            "ndimage": Recipe(lambda nd, a: nd.laplace(a, mode="nearest")),
            "torch": Recipe(lambda torch, a: laplacian_in_torch(torch, a[None])),
            "itk": Recipe(lambda itk, a: itk.Laplacian(a)),
        },
    ),
    Workload(
        "threshold",
        "threshold lower=0.5",
        {
            "ndimage": Recipe(lambda nd, a: a >= 0.5, 0),
            "cle": Recipe(lambda cle, a: cle.greater_or_equal_constant(a, None, 0.5), 0),
            "torch": Recipe(lambda torch, a: a >= 0.5, 0),
            "fast": Recipe(threshold_in_fast, 0),
            "itk": Recipe(lambda itk, a: itk.BinaryThreshold(a, 0.5, 1e30), 0),
        },
    ),
    Workload(
        "maximum projection",
        "max_projection",
        {
            "ndimage": Recipe(lambda nd, a: a.max(axis=0), 0),
            "cle": Recipe(lambda cle, a: cle.maximum_z_projection(a), 0),
            "torch": Recipe(lambda torch, a: a.amax(0), 0),
            "itk": Recipe(lambda itk, a: itk.MaximumProjection(a, 2), 0),
        },
    ),
]
