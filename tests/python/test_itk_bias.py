"""`correct_bias` against ITK's N4, and against fields that are known."""

import numpy as np
import pytest
import SimpleITK as sitk
from itk_parity import assert_equal, clouds, on_grid_of, saved, voxels_of


def places(image):
    """x, y and perhaps z at each voxel, from -1 to 1."""
    axes = [np.linspace(-1, 1, count) for count in image.GetSize()[::-1]]
    return np.meshgrid(*axes, indexing="ij")[::-1]


def log_gain(image):
    x, y, *z = places(image)
    return 0.15 * x - 0.12 * y * y + 0.1 * np.sin(2 * sum(z) + x * y)


def phantom(size):
    """Two noisy tissues in a ball under `log_gain`, and the ball. All sides are 120 mm."""
    pattern = clouds(size)
    pattern.SetSpacing([120 / (count - 1) for count in size])
    inside = np.linalg.norm(places(pattern), axis=0) < 1.05
    tissues = np.where(voxels_of(pattern) > 0.3, 160, 100) * np.exp(log_gain(pattern))
    voxels = np.where(inside, tissues, 5) + np.random.default_rng(1).normal(0, 2, inside.shape)
    return on_grid_of(pattern, voxels.astype("float32")), inside


def log_field(run, image, settings=""):
    return np.log(voxels_of(run(image, f"bias_field {settings}")))


@pytest.mark.parametrize("size", [(19, 15, 11), (61, 45)])
def test_equals_itk(run, size):
    image, inside = phantom(size)
    mask = on_grid_of(image, inside.astype("uint8"))
    n4 = sitk.N4BiasFieldCorrectionImageFilter()
    n4.SetMaximumNumberOfIterations([8] * 3)
    n4.SetConvergenceThreshold(0)
    n4.Execute(image, mask)
    expected = voxels_of(n4.GetLogBiasFieldAsImage(image))[inside]
    found = log_field(run, image, f"mask={saved(mask, 'mask.mha')} grid_spacing=30 iterations=8")
    assert np.ptp(expected) > 0.3
    # The bins of the two histograms differ.
    assert np.abs(found[inside] - (expected - expected.mean())).max() < 0.002


@pytest.mark.parametrize("size", [(91, 75, 53), (601, 301)])
def test_finds_a_known_field_and_keeps_the_level(run, size):
    image, inside = phantom(size)
    found = log_field(run, image)[inside]
    assert (found - log_gain(image)[inside]).std() < 0.1 * found.std()
    assert abs(found.mean()) < 0.002


def test_stray_voxels_and_the_unit_do_not_matter(run):
    image, inside = phantom((45, 37, 29))
    voxels = voxels_of(image)
    voxels[14, 18, 20:26] = [1e5, np.nan, np.inf, -np.inf, 0, -1e5]
    voxels[0, 0, 0] = 1e5
    expected = log_field(run, image)
    assert np.abs(log_field(run, on_grid_of(image, voxels)) - expected).max() < 1e-4
    # Another unit moves the values within their bins.
    for unit in (1e-9, 37.0):
        assert np.abs(log_field(run, image * unit) - expected)[inside].max() < 0.001


def test_a_head_in_tiles(run, colin27):
    assert_equal(run(colin27, "correct_bias", memory="6M"), run(colin27, "correct_bias"))


def test_a_head_is_corrected_and_little_harmed(run, colin27):
    head = sitk.ReadImage(colin27, sitk.sitkFloat32)[::2, ::2, ::2]
    brain = voxels_of(sitk.ReadImage(colin27.with_name("ch2bet.nii.gz"))[::2, ::2, ::2]) > 0
    assert log_field(run, head)[brain].std() < 0.03
    gain = 1.5 * log_gain(head)
    shaded = on_grid_of(head, (voxels_of(head) * np.exp(gain)).astype("float32"))
    assert (log_field(run, shaded) - gain)[brain].std() < 0.3 * gain[brain].std()
