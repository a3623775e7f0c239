"""Times whole commands from file to file: the first after installing, and any later one."""

import argparse
import importlib.util
import os
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import nibabel
import numpy as np
from scipy import ndimage

from bench.machine import BUILD
from bench.page import figure, markdown_table

HEAD = Path("/usr/share/mricron/templates/ch2.nii.gz")


@dataclass(frozen=True)
class Job:
    name: str
    source: str
    result: str
    steps: str
    # The same in SimpleITK, as an expression of `a`.
    in_itk: str


OBJECTS = "median threshold lower=100 components"
OBJECTS_IN_ITK = "itk.ConnectedComponent(itk.Median(a) >= 100)"
SMOOTH_IN_ITK = "itk.SmoothingRecursiveGaussian(a, 2.0)"
JOBS = (
    Job("Gaussian of a head", "head.nii.gz", "out.nii.gz", "gaussian sigma=2", SMOOTH_IN_ITK),
    Job("objects of a head", "head.nii.gz", "out.nii.gz", OBJECTS, OBJECTS_IN_ITK),
    Job("Gaussian of a CT", "ct.nii", "out.nii", "gaussian sigma=2", SMOOTH_IN_ITK),
    Job("objects of a CT", "ct.nii", "out.nii.gz", OBJECTS, OBJECTS_IN_ITK),
)


def write_inputs(folder: Path, head: Path) -> None:
    """The CT is the head, enlarged to 512x512x300 int16, with noise."""
    (folder / "head.nii.gz").write_bytes(head.read_bytes())
    small = np.asarray(nibabel.Nifti1Image.from_filename(head).dataobj, np.int16)
    large = ndimage.zoom(small, np.divide((512, 512, 300), small.shape), order=0)
    large += np.random.default_rng(0).integers(-10, 10, large.shape, np.int16)
    nibabel.save(nibabel.Nifti1Image(large, np.diag([0.7, 0.7, 1.25, 1])), folder / "ct.nii")


def seconds_of(command: list[str], folder: Path, cache: str) -> float:
    # NVIDIA's driver has a cache of its own.
    caches = {name: f"{cache}/{name}" for name in ("VOXLANE_CACHE_DIR", "CUDA_CACHE_PATH")}
    start = time.perf_counter()
    subprocess.run(command, cwd=folder, env=os.environ | caches, check=True)
    return time.perf_counter() - start


def first_and_later(command: list[str], folder: Path) -> tuple[float, float]:
    with TemporaryDirectory() as cache:
        first, *later = (seconds_of(command, folder, cache) for _ in range(4))
    return first, statistics.median(later)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.commands", description=__doc__)
    parser.add_argument("--device", nargs="+", default=["cpu"])
    parser.add_argument("--program", type=Path, default=BUILD / "bin/voxlane")
    parser.add_argument("--head", type=Path, default=HEAD)
    options = parser.parse_args()
    with_itk = bool(importlib.util.find_spec("SimpleITK"))

    rows = []
    with TemporaryDirectory() as name:
        folder = Path(name)
        write_inputs(folder, options.head)
        for job in JOBS:
            cells = [job.name]
            words = [str(options.program.resolve()), "run", job.source, job.result]
            for device in options.device:
                command = [*words, *job.steps.split(), "--device", device]
                cells += map(figure, first_and_later(command, folder))
            if with_itk:
                script = (
                    f"import SimpleITK as itk; a = itk.ReadImage({job.source!r}); "
                    f"itk.WriteImage({job.in_itk}, {job.result!r})"
                )
                cells.append(figure(seconds_of([sys.executable, "-c", script], folder, name)))
            rows.append(cells)
    ours = [f"{device}, {when}" for device in options.device for when in ("first", "later")]
    print(markdown_table(["Seconds", *ours, *["SimpleITK"] * with_itk], rows))


if __name__ == "__main__":
    main()
