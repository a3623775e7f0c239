"""Frangi's vesselness over four scales."""

from functools import reduce
from typing import Any

import numpy as np

from bench.workload import Recipe, Workload

SIGMAS = (1, 1.6, 2.5, 4)
GAMMA = 0.05


def hessian(nd: Any, a: Any, sigma: float) -> list[Any]:
    """xx, yy, zz, xy, xz and yz, times sigma squared."""
    smooth = nd.gaussian_filter(a, sigma, mode="reflect") * np.float32(sigma**2)

    def along(values: Any, axis: int, *weights: float) -> Any:
        return nd.correlate1d(values, nd.array(weights), axis, mode="nearest")

    slopes = [along(smooth, axis, -0.5, 0, 0.5) for axis in range(2)]
    mixed = [along(slopes[i], axis, -0.5, 0, 0.5) for i, axis in ((0, 1), (0, 2), (1, 2))]
    return [along(smooth, axis, 1, -2, 1) for axis in range(3)] + mixed


def frangi(entries: list[Any], gamma: Any) -> Any:
    xx, yy, zz, xy, xz, yz = entries
    mean = (xx + yy + zz) / 3
    xx, yy, zz = xx - mean, yy - mean, zz - mean
    squares = xx**2 + yy**2 + zz**2 + 2 * (xy**2 + xz**2 + yz**2)
    spread = np.sqrt(squares / 6)
    determinant = xx * (yy * zz - yz**2) + xy * (yz * xz - xy * zz) + xz * (xy * yz - yy * xz)
    angle = np.arccos(np.clip(determinant / (2 * spread**3), -1, 1)) / 3
    along = mean + 2 * spread * np.cos(angle)
    across = mean + 2 * spread * np.cos(angle + np.float32(2 * np.pi / 3))
    middle = 3 * mean - along - across
    with np.errstate(divide="ignore"):
        flatness, shortness = (middle / across) ** 2, along**2 / np.abs(middle * across)
    measure = (1 - np.exp(-2 * flatness)) * np.exp(-2 * shortness)
    measure *= 1 - np.exp(-(squares + 3 * mean**2) / (2 * gamma**2))
    return np.where(middle < -np.abs(along), measure, np.float32(0))


def from_filters(nd: Any, a: Any, gamma: Any = GAMMA) -> Any:
    return reduce(np.maximum, (frangi(hessian(nd, a, sigma), gamma) for sigma in SIGMAS))


def with_own_gamma(nd: Any, a: Any) -> Any:
    def largest_norm(entries: list[Any]) -> Any:
        return np.sqrt(np.max(sum((1 + i // 3) * entry**2 for i, entry in enumerate(entries))))

    return from_filters(nd, a, max(largest_norm(hessian(nd, a, sigma)) for sigma in SIGMAS) / 2)


def in_itk(itk: Any, a: Any) -> Any:
    scales = (itk.SmoothingRecursiveGaussian(a, sigma) * sigma**2 for sigma in SIGMAS)
    return reduce(
        itk.Maximum, (itk.ObjectnessMeasure(each, 0.5, 0.5, GAMMA, False) for each in scales)
    )


STEP = f"vesselness sigmas={','.join(map(str, SIGMAS))}"
# The cubic's closed form loses half its digits where two eigenvalues meet, and the measure jumps
# where two differ only in sign.
WORKLOADS = [
    Workload(
        "vesselness, 4 scales",
        f"{STEP} gamma={GAMMA}",
        {
            "ndimage": Recipe(from_filters, 1e-3, 1e-4),
            # With its recursive Gaussian, which repeats the edge.
            "itk": Recipe(in_itk, 0.03, 0.05, cpu_only=True),
        },
    ),
    Workload(
        "vesselness, 4 scales, finding gamma",
        STEP,
        {"ndimage": Recipe(with_own_gamma, 1e-3, 1e-4)},
    ),
]
