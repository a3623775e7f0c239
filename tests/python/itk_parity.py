"""Inputs and checks for the tests that compare the command with SimpleITK."""

import json
from pathlib import Path

import numpy as np
import SimpleITK as sitk
from conftest import run_voxlane
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from scipy.spatial.transform import Rotation

VOLUME = (37, 23, 13)
SLICE = (45, 31)

# Of the largest magnitude, as for the cases in C++.
ROUNDING = {"float32": 2e-6, "float64": 1e-13}


class Runner:
    def __init__(self, device):
        self.device = device

    def __call__(self, image, steps, memory=None):
        """`image` may be a file's path. With `memory`, the work must run in several tiles."""
        budget = ["--memory", memory, "--stats", "stats.json"] if memory else []
        self.command("run", image, "out.mha", *steps.split(), *budget)
        if memory:
            assert json.loads(Path("stats.json").read_text())["tiles"] >= 3
        return sitk.ReadImage("out.mha")

    def refusal(self, image, steps):
        result = self.command("run", image, "out.mha", *steps.split(), check=False)
        assert (result.returncode, result.stderr.count("\n")) == (1, 1), result.stderr
        assert not Path("out.mha").exists()
        return result.stderr

    def command(self, name, image, *arguments, **options):
        path = image if isinstance(image, Path) else saved(image, "in.mha")
        return run_voxlane(name, path, *arguments, "--device", self.device, **options)


def saved(image, name):
    sitk.WriteImage(image, name)
    return name


def voxels_of(image):
    return sitk.GetArrayFromImage(image)


def in_double(image):
    is_scalar = image.GetNumberOfComponentsPerPixel() == 1
    return sitk.Cast(image, sitk.sitkFloat64 if is_scalar else sitk.sitkVectorFloat64)


def on_grid_of(image, voxels):
    result = sitk.GetImageFromArray(voxels, isVector=voxels.ndim > image.GetDimension())
    result.CopyInformation(image)
    return result


def oblique(voxels, is_vector=False):
    """On a grid that is turned, moved and anisotropic."""
    image = sitk.GetImageFromArray(voxels, isVector=is_vector)
    dimension = image.GetDimension()
    turn = Rotation.from_rotvec([0.2, -0.3, 0.4] if dimension == 3 else [0, 0, 0.4]).as_matrix()
    image.SetDirection(turn[:dimension, :dimension].ravel())
    image.SetSpacing([0.7, 1.1, 2.3][:dimension])
    image.SetOrigin([-12.3, 40.7, 7.9][:dimension])
    return image


def noise(size, dtype="float32", seed=1):
    """From -100 to 100, or from 0 to 200 in an unsigned type."""
    lowest = 0 if np.dtype(dtype).kind == "u" else -100
    values = np.random.default_rng(seed).uniform(lowest, lowest + 200, size[::-1])
    return oblique(values.astype(dtype))


def clouds(size, seed=1):
    """Smooth noise with a standard deviation of 1."""
    values = np.random.default_rng(seed).normal(size=size[::-1])
    values = ndimage.gaussian_filter(values, 1.3, mode="wrap")
    return oblique((values / values.std()).astype("float32"))


def blobs(size, level=0.0):
    """A mask of 0 and 1 that touches every border."""
    return clouds(size) > level


def speckles(size, share, dtype="uint8"):
    """Many small objects, whose voxels have the values 1 to 3."""
    random = np.random.default_rng(2)
    values = random.integers(1, 4, size[::-1]) * (random.random(size[::-1]) < share)
    return oblique(values.astype(dtype))


def middle_of(image):
    return image.TransformContinuousIndexToPhysicalPoint([(n - 1) / 2 for n in image.GetSize()])


def assert_same_grid(result, expected):
    assert result.GetSize() == expected.GetSize()
    assert_allclose(result.GetSpacing(), expected.GetSpacing(), rtol=1e-12)
    assert_allclose(result.GetOrigin(), expected.GetOrigin(), rtol=0, atol=1e-10)
    assert_allclose(result.GetDirection(), expected.GetDirection(), rtol=0, atol=1e-12)


def assert_equal(result, expected):
    """The same grid, type and values."""
    assert_same_grid(result, expected)
    assert_array_equal(voxels_of(result), voxels_of(expected), strict=True)


def assert_close(result, expected, dtype="float32"):
    assert_same_grid(result, expected)
    got, wanted = voxels_of(result), voxels_of(expected)
    assert got.dtype == dtype
    assert np.ptp(wanted) > 0
    assert_allclose(
        got, wanted, rtol=0, atol=ROUNDING[dtype] * np.abs(wanted).max(), equal_nan=False
    )
