"""Images, checks and fixtures for the tests of files."""

import numpy as np
import pytest
import SimpleITK as sitk
from numpy.testing import assert_allclose, assert_array_equal

OBLIQUE = np.array([[2, 3, 6], [3, -6, 2], [6, 2, -3]]) / 7
RAS = np.diag([-1, -1, 1, 1])
FLOAT32 = {"rtol": 3e-7, "atol": 3e-7}  # NIfTI and TIFF keep their geometry in float32.


def noise(shape, dtype="int16"):
    random = np.random.default_rng(3)
    if np.issubdtype(dtype, np.floating):
        return random.normal(size=shape).astype(dtype)
    limits = np.iinfo(dtype)
    return random.integers(limits.min, limits.max, shape, dtype, endpoint=True)


def placed(voxels, direction, is_vector=False):
    image = sitk.GetImageFromArray(voxels, isVector=is_vector)
    image.SetSpacing((0.7, 1.1, 2.5)[: len(direction)])
    image.SetOrigin((-12.5, 30.25, 7)[: len(direction)])
    image.SetDirection(direction.ravel())
    return image


def affine_of(image):
    """Voxel index to RAS, as nibabel has it."""
    n = image.GetDimension()
    affine = np.eye(4)
    affine[:n, :n] = np.reshape(image.GetDirection(), (n, n)) * image.GetSpacing()
    affine[:n, 3] = image.GetOrigin()
    return RAS @ affine


def assert_voxels(image, expected):
    assert_array_equal(sitk.GetArrayFromImage(image), expected, strict=True)


def assert_same(image, expected):
    assert_voxels(image, sitk.GetArrayFromImage(expected))
    assert_allclose(affine_of(image), affine_of(expected), **FLOAT32)


@pytest.fixture
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # Files are read and written on the host, and looking for a GPU takes longer than they do.
    monkeypatch.setenv("VOXLANE_DEVICE", "cpu")


@pytest.fixture
def load(voxlane):
    """What voxlane reads from a file, as a SimpleITK image."""

    def load(name, *options):
        assert voxlane("run", name, "loaded.nrrd", *options).stderr == ""
        return sitk.ReadImage("loaded.nrrd")

    return load


@pytest.fixture
def save(voxlane):
    """Has voxlane write a SimpleITK image."""

    def save(image, name):
        sitk.WriteImage(image, "source.mha")
        voxlane("run", "source.mha", name)
        return name

    return save


@pytest.fixture
def refusal(voxlane):
    """The one line with which voxlane refuses a file."""

    def refusal(name, *options):
        result = voxlane("run", name, "loaded.nrrd", *options, check=False)
        assert result.returncode > 0
        (line,) = result.stderr.splitlines()
        assert name in line
        return line

    return refusal


def ome_xml(body):
    return f"<OME xmlns='http://www.openmicroscopy.org/Schemas/OME/2016-06'>{body}</OME>"


def ome_stack(depth, tiff_data):
    return ome_xml(
        "<Image ID='Image:0'><Pixels ID='Pixels:0' DimensionOrder='XYZCT' Type='int16'\n"
        f"SizeX='9' SizeY='7' SizeZ='{depth}' SizeC='1' SizeT='1'\n"
        f"PhysicalSizeZ='2' PhysicalSizeZUnit='&#xB5;m'>{''.join(tiff_data)}</Pixels></Image>"
    )
