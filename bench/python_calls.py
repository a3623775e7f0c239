"""Times what a call from Python costs: on a tiny image, and from array to array."""

import argparse
import importlib.util
import statistics
import timeit
from collections.abc import Callable
from typing import Any

import numpy as np

import voxlane

vx: Any = voxlane  # its operations are written by the build


def median_seconds(call: Callable[[], object], calls: int) -> float:
    call()
    return statistics.median(timeit.repeat(call, number=calls, repeat=15)) / calls


def small_calls(context: voxlane.Context) -> dict[str, Callable[[], object]]:
    array = np.zeros((8, 8), np.float32)
    image = voxlane.Image(array)
    calls: dict[str, Callable[[], object]] = {
        "resident image, lazy": lambda: vx.gaussian(image, sigma=1.0),
        "resident image, evaluated": lambda: vx.gaussian(image, sigma=1.0).evaluate(),
        "NumPy in and out": lambda: np.asarray(vx.gaussian(array, sigma=1.0)),
    }
    if context.device.name.startswith("cuda") and importlib.util.find_spec("cupy"):
        import cupy
        from cupyx.scipy import ndimage

        on_gpu = cupy.asarray(array)
        calls["CuPy in and out"] = lambda: cupy.from_dlpack(vx.gaussian(on_gpu, sigma=1.0))
        calls["CuPy's own filter"] = lambda: (
            ndimage.gaussian_filter(on_gpu, 1.0),
            cupy.cuda.runtime.deviceSynchronize(),
        )
    return calls


def large_calls(context: voxlane.Context, side: int) -> dict[str, Callable[[], object]]:
    array = np.random.default_rng(0).random((side,) * 3, np.float32)
    image, out = voxlane.Image(array), np.empty_like(array)
    pinned, pinned_out = (context.empty_pinned(array.shape, array.dtype) for _ in range(2))
    pinned[...] = array
    calls: dict[str, Callable[[], object]] = {
        "resident image, evaluated": lambda: vx.gaussian(image, sigma=2).evaluate(),
        "NumPy in and out": lambda: np.asarray(vx.gaussian(array, sigma=2)),
        "run with out=": lambda: voxlane.run(array, "gaussian sigma=2", out=out),
        "the same, pinned": lambda: voxlane.run(pinned, "gaussian sigma=2", out=pinned_out),
    }
    if context.device.name.startswith("cuda") and importlib.util.find_spec("cupy"):
        import cupy

        on_gpu = cupy.asarray(array)
        calls["CuPy in and out"] = lambda: cupy.from_dlpack(vx.gaussian(on_gpu, sigma=2))
    return calls


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.python_calls", description=__doc__)
    parser.add_argument("--device", nargs="+", default=["auto"])
    for device in parser.parse_args().device:
        with voxlane.Context(device) as context:
            print(context)
            for name, call in small_calls(context).items():
                print(f"  8x8, {name}: {median_seconds(call, 500) * 1e6:.1f} µs")
            side = 512 if context.device.is_gpu else 256
            for name, call in large_calls(context, side).items():
                print(f"  {side}³, {name}: {median_seconds(call, 1) * 1e3:.2f} ms")


if __name__ == "__main__":
    main()
