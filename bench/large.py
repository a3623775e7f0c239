"""Streams a large volume from file to file under a budget, and checks both of its ends."""

import argparse
import json
import math
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy import ndimage

from bench.inputs import Array

SIGMA = 2
RADIUS = 4 * SIGMA


class Noise:
    """uint16 slices that all differ, and are quick to make."""

    def __init__(self, width: int, height: int, depth: int) -> None:
        self.shape = depth, height, width
        count = width * height + 7919 * depth
        self.values = np.random.default_rng(0).integers(0, 1 << 16, count, np.uint16)

    def slice(self, z: int) -> Array:
        _, height, width = self.shape
        return self.values[7919 * z :][: width * height].reshape(height, width)

    def write(self, path: Path) -> None:
        size = " ".join(map(str, reversed(self.shape)))
        header = f"NDims = 3\nDimSize = {size}\nElementType = MET_USHORT\nElementDataFile = LOCAL\n"
        with path.open("wb") as file:
            file.write(header.encode())
            for z in range(self.shape[0]):
                file.write(self.slice(z).tobytes())

    def smoothed(self, z: int) -> Array:
        around = np.clip(np.arange(z - RADIUS, z + RADIUS + 1), 0, self.shape[0] - 1)
        slab = np.stack([self.slice(each) for each in around]).astype(np.float64)
        along_z = ndimage.gaussian_filter1d(slab, SIGMA, axis=0)[RADIUS]
        return np.asarray(ndimage.gaussian_filter(along_z, SIGMA, mode="nearest"))


def run(command: list[str]) -> tuple[float, int]:
    """Gives the seconds, and the most bytes that were resident."""
    start = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(command).pid, 0)
    if status != 0:
        sys.exit("the command failed")
    return time.perf_counter() - start, usage.ru_maxrss << 10


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.large", description=__doc__)
    parser.add_argument("--size", type=int, nargs=3, default=[1024] * 3, metavar=("X", "Y", "Z"))
    parser.add_argument("--device", nargs="+", default=["cpu"])
    parser.add_argument("--memory", default="256M")
    parser.add_argument("--program", default=Path(__file__).parent.parent / "build/bin/voxlane")
    options = parser.parse_args()

    noise = Noise(*options.size)
    depth = noise.shape[0]
    with TemporaryDirectory() as folder:
        source, result, stats = (Path(folder, name) for name in ["in.mha", "out.mha", "stats.json"])
        noise.write(source)
        runs = {}
        for device in options.device:
            command = [options.program, "run", source, result, "gaussian", f"sigma={SIGMA}"]
            command += ["--device", device, "--memory", options.memory, "--stats", stats]
            seconds, resident = run([*map(str, command), "--explain"])
            header = result.stat().st_size - 4 * math.prod(noise.shape)
            voxels = np.memmap(result, np.float32, "r", header, noise.shape)
            ends = {z: np.array(voxels[z]) for z in [0, depth // 2, depth - 1]}
            runs[device] = seconds, resident, json.loads(stats.read_text()), ends
            del voxels
            result.unlink()

    # Only now, since a child starts with its parent's high-water mark.
    for device, (seconds, resident, counts, ends) in runs.items():
        error = max(np.abs(ends[z] - noise.smoothed(z)).max() for z in ends) / 65535
        print(f"{device}: {seconds:.1f} s, {resident / 1e6:.0f} MB resident, error {error:.1e}")
        print(counts)
        if not error < 1e-6:
            sys.exit("the result is wrong")


if __name__ == "__main__":
    main()
