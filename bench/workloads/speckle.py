"""Spatial speckle contrast of a camera's frames."""

from typing import Any

import numpy as np

from bench.inputs import byte_noise
from bench.workload import Recipe, Workload


def from_filters(nd: Any, frames: Any) -> Any:
    a = frames.astype(np.float32)
    mean, squares = (nd.uniform_filter(each, (1, 7, 7), mode="nearest") for each in (a, a * a))
    return np.sqrt((squares - mean * mean) * np.float32(49 / 48)) / mean


def in_torch(torch: Any, frames: Any) -> Any:
    pool = torch.nn.functional.avg_pool2d
    a = torch.nn.functional.pad(frames.float(), [3] * 4, "replicate")
    mean, squares = (pool(pool(each, (7, 1), 1), (1, 7), 1) for each in (a, a * a))
    return squares.addcmul_(mean, mean, value=-1).mul_(49 / 48).sqrt_().div_(mean)


WORKLOADS = [
    Workload(
        "speckle contrast 7x7, frames of 1392x1040",
        "speckle_contrast window=7",
        {"ndimage": Recipe(from_filters), "torch": Recipe(in_torch)},
        input=byte_noise,
        # 256 frames on a GPU, and 32 on the CPU.
        shape=lambda side: (side**3 >> 19, 1040, 1392),
    ),
]
