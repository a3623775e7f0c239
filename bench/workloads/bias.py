"""N4, which ITK's users run on a shrunken copy as voxlane does."""

from typing import Any

import numpy as np

from bench.inputs import Array, Shape, clouds, noise
from bench.workload import Recipe, Workload

SIDE = 256
# voxlane samples every sixth voxel at this size.
STEP = 6
FIRST = (SIDE - 1) % STEP // 2


def shaded_tissues(shape: Shape) -> Array:
    z, y, x = np.meshgrid(*(np.linspace(-1, 1, n) for n in shape), indexing="ij", sparse=True)
    tissues = np.where(clouds(shape) > 0.5, 160, 100) + 8 * noise(shape)
    gain = np.exp(0.15 * x - 0.12 * y * y + 0.1 * np.sin(2 * z))
    head: Array = (tissues * gain * (x * x + y * y + z * z < 1)).astype(np.float32)
    return head


def in_itk(itk: Any, a: Any) -> Any:
    samples = a[FIRST::STEP, FIRST::STEP, FIRST::STEP]
    n4 = itk.N4BiasFieldCorrectionImageFilter()
    # With ITK's own early stop, which spares it most of these.
    n4.SetMaximumNumberOfIterations([50] * 3)
    n4.Execute(samples, samples > 0)
    field = n4.GetLogBiasFieldAsImage(a)
    at_samples = itk.GetArrayViewFromImage(field)[FIRST::STEP, FIRST::STEP, FIRST::STEP]
    mean = at_samples[itk.GetArrayViewFromImage(samples) > 0].mean()
    return a * itk.Exp(float(mean) - field)


WORKLOADS = [
    Workload(
        "N4 bias correction, 3 levels",
        f"correct_bias grid_spacing={(SIDE - 1) / 4}",
        {"itk": Recipe(in_itk, 0.02)},
        input=shaded_tissues,
        gpu_side=SIDE,
    ),
]
