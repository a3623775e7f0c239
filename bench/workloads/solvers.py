"""Tridiagonal systems, the diffusion that rests on them, and convolution."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.fft import next_fast_len

from bench.inputs import Array, Input, Shape, noise
from bench.workload import Recipe, Workload, cube
from bench.workloads.filters import slope_length


def tridiagonal(name: str, axis: str, shape: Callable[[int], Shape] = cube) -> Workload:
    index = "zyx".index(axis)

    def off_diagonal(unused_end: int) -> Input:
        def make(shape: Shape) -> Array:
            values = -np.flip(noise(shape), unused_end)
            np.moveaxis(values, index, 0)[unused_end] = 0
            return values

        return make

    return Workload(
        f"tridiagonal, {name}",
        f"solve_tridiagonal lower=lower diagonal=diagonal upper=upper axis={axis}",
        {"ndimage": Recipe(lambda nd, *system: nd.solve_tridiagonal(*system, index))},
        named_inputs={
            "lower": off_diagonal(0),
            "diagonal": lambda shape: 2.5 + noise(shape),
            "upper": off_diagonal(-1),
        },
        shape=shape,
    )


def diffusion_step(nd: Any, a: Any) -> Any:
    slope = slope_length(nd, nd.gaussian_filter(a, 1, mode="nearest"))
    diffusivity = 1 / (1 + (slope / 0.05) ** 2)
    total = 0 * a
    for axis in range(3):
        lower, upper = np.zeros_like(a), np.zeros_like(a)
        along = diffusivity.swapaxes(0, axis)
        coupling = -1.5 * (along[1:] + along[:-1])
        lower.swapaxes(0, axis)[1:] = upper.swapaxes(0, axis)[:-1] = coupling
        total += nd.solve_tridiagonal(a.copy(), lower, 1 - lower - upper, upper, axis)
    return total / 3


def convolution(width: int, recipes: dict[str, Recipe]) -> Workload:
    def kernel(_: Shape) -> Array:
        return np.random.default_rng(1).random(cube(width), np.float32) - 0.5

    border = "constant" if width > 9 else "nearest"
    steps = f"convolve kernel=kernel border={border}"
    return Workload(f"convolution {width}³", steps, recipes, named_inputs={"kernel": kernel})


def directly_in_torch(torch: Any, a: Any, kernel: Any) -> Any:
    padded = torch.nn.functional.pad(a[None], [len(kernel) // 2] * 6, "replicate")
    return torch.nn.functional.conv3d(padded, kernel.flip(0, 1, 2)[None, None])


def by_fft_in_torch(torch: Any, a: Any, kernel: Any) -> Any:
    radius = len(kernel) // 2
    # One radius of padding is enough: what wraps round lands in the part that is cut off.
    shape = [next_fast_len(side + radius, real=True) for side in a.shape]
    whole = torch.fft.irfftn(torch.fft.rfftn(a, shape).mul_(torch.fft.rfftn(kernel, shape)), shape)
    return whole[tuple(slice(radius, radius + side) for side in a.shape)].contiguous()


def by_fft_in_itk(itk: Any, a: Any, kernel: Any) -> Any:
    return itk.FFTConvolution(a, kernel, False, itk.FFTConvolutionImageFilter.ZERO_PAD)


def field_of(nd: Any, a: Any, convolve: Callable[[Any], Any]) -> Any:
    """`convolve` takes a kernel that reaches across the whole cube."""
    x = nd.array(np.arange(len(a) - 1, -len(a), -1, dtype=np.float32))
    y, z = x[:, None], x[:, None, None]
    squared = np.maximum(x * x + y * y + z * z, 1)
    return np.stack([convolve(offset / squared) for offset in (x, y, z)], -1)


def field_by_fftconvolve(nd: Any, a: Any) -> Any:
    return field_of(nd, a, lambda kernel: nd.fftconvolve(a, kernel, "same"))


def field_by_rfftn(nd: Any, a: Any) -> Any:
    """Pads to twice the side, where `fftconvolve` takes three times."""
    shape, axes, kept = cube(2 * len(a)), (0, 1, 2), slice(len(a) - 1, -1)
    spectrum = np.fft.rfftn(a, shape, axes)

    def convolve(kernel: Any) -> Any:
        product = spectrum * np.fft.rfftn(kernel, shape, axes)
        return np.fft.irfftn(product, shape, axes)[kept, kept, kept].copy()

    return field_of(nd, a, convolve)


WORKLOADS = [
    tridiagonal("lines along x", "x"),
    tridiagonal("lines along z", "z"),
    tridiagonal("16 long lines", "x", lambda side: (1, 16, side**3 // 16)),
    Workload(
        "implicit diffusion, 1 step",
        "diffuse iterations=1 contrast=0.05",
        {"ndimage": Recipe(diffusion_step)},
    ),
    convolution(
        5,
        {
            "ndimage": Recipe(lambda nd, a, kernel: nd.convolve(a, kernel, mode="nearest")),
            "torch": Recipe(directly_in_torch),
            "itk": Recipe(lambda itk, a, kernel: itk.Convolution(a, kernel), cpu_only=True),
        },
    ),
    convolution(
        31,
        {
            "ndimage": Recipe(lambda nd, a, kernel: nd.fftconvolve(a, kernel, "same")),
            "torch": Recipe(by_fft_in_torch),
            "itk": Recipe(by_fft_in_itk, cpu_only=True),
        },
    ),
    Workload(
        "all-pairs field",
        "vector_field_convolution",
        {"ndimage": Recipe(field_by_fftconvolve)},
        gpu_side=256,
    ),
    Workload(
        "all-pairs field",
        "vector_field_convolution",
        {"ndimage": Recipe(field_by_rfftn)},
        gpu_only=True,
    ),
]
