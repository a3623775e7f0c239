"""What the workloads run on. Each takes the shape of the volume, slowest axis first."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

Array = NDArray[Any]
Shape = tuple[int, ...]
Input = Callable[[Shape], Array]


@lru_cache(maxsize=2)
def noise(shape: Shape) -> Array:
    return np.random.default_rng(0).random(shape, np.float32)


def byte_noise(shape: Shape) -> Array:
    return (256 * noise(shape)).astype(np.uint8)


@lru_cache(maxsize=1)
def clouds(shape: Shape) -> Array:
    smooth: Array = ndimage.gaussian_filter(noise(shape), 3)
    return smooth


def mask(shape: Shape) -> Array:
    """A quarter of the volume: one large object that winds through it, and thousands of small."""
    return (clouds(shape) > 0.505).astype(np.uint8)


@lru_cache(maxsize=1)
def labels(shape: Shape) -> Array:
    numbered: Array = ndimage.label(mask(shape), output=np.uint32)[0]
    return numbered
