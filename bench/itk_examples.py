"""Runs ITK's example programs with and without the plugin. `make itk-examples` builds them."""

import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray

SLICE = "BrainProtonDensitySlice.png"


@dataclass(frozen=True)
class Example:
    program: str
    filters: list[str]
    arguments: str = "a.mhd"
    """What follows the input. Each .mhd is an output."""
    input: str = SLICE
    dtype: str = "uint8"


def of_one(name: str, arguments: str = "a.mhd", suffix: str = "") -> Example:
    return Example(f"{name}ImageFilter{suffix}", [name], arguments)


EXAMPLES = [
    of_one("DiscreteGaussian", "a.mhd 4 32"),
    of_one("SmoothingRecursiveGaussian", "a.mhd 3", "2"),
    of_one("Median"),
    of_one("Mean"),
    of_one("Bilateral", "a.mhd 3 12"),
    of_one("GradientAnisotropicDiffusion", "a.mhd 5 0.125 3"),
    of_one("CurvatureAnisotropicDiffusion", "a.mhd 5 0.125 3"),
    of_one("GradientMagnitude"),
    of_one("GradientMagnitudeRecursiveGaussian", "a.mhd 3"),
    of_one("BinaryThreshold", "a.mhd 150 180 0 255"),
    of_one("Resample", "a.mhd 15 1.2", "5"),
    Example(
        "MathematicalMorphologyBinaryFilters",
        ["BinaryErode", "BinaryDilate"],
        "a.mhd b.mhd 150 180",
    ),
    Example(
        "MathematicalMorphologyGrayscaleFilters",
        ["GrayscaleErode", "GrayscaleDilate"],
        "a.mhd b.mhd",
    ),
    Example(
        "DanielssonDistanceMapImageFilter",
        ["ConnectedComponent"],
        "a.mhd b.mhd offsets.mha",
        "FivePoints.png",
    ),
    Example(
        "VesselnessMeasureImageFilter",
        ["HessianRecursiveGaussian"],
        "a.mhd 2",
        "KmeansTest_T1UCharRaw.nii.gz",
        "float32",
    ),
]


@dataclass
class Outcome:
    ran_in_voxlane: set[str]
    largest_difference: float
    largest_value: float


def outputs(
    example: Example, folder: Path, variables: dict[str, str]
) -> tuple[NDArray[np.float64], str]:
    """All their voxels in a row, and the log."""
    with TemporaryDirectory() as work:
        command = [
            str(folder / example.program),
            str(folder / example.input),
            *example.arguments.split(),
        ]
        log = subprocess.run(
            command,
            cwd=work,
            env=os.environ | variables,
            capture_output=True,
            text=True,
            check=True,
        ).stderr
        parts = [np.fromfile(path, example.dtype) for path in sorted(Path(work).glob("*.raw"))]
    return np.concatenate(parts).astype(np.float64), log


def compare(example: Example, build: Path, device: str) -> Outcome:
    plugin = {
        "ITK_AUTOLOAD_PATH": str(build / "itk-plugin"),
        "VOXLANE_DEVICE": device,
        "VOXLANE_LOG": "1",
    }
    expected, _ = outputs(example, build / "itk-examples", {"ITK_AUTOLOAD_PATH": ""})
    actual, log = outputs(example, build / "itk-examples", plugin)
    return Outcome(
        set(re.findall(rf"(\w+)ImageFilter ran on {device} ", log)),
        float(np.abs(actual - expected).max()),
        float(np.abs(expected).max()),
    )
