"""resample, shrink and reorient against ITK's filters."""

import numpy as np
import pytest
import SimpleITK as sitk
from itk_parity import (
    ROUNDING,
    SLICE,
    VOLUME,
    assert_close,
    assert_equal,
    assert_same_grid,
    in_double,
    middle_of,
    noise,
    oblique,
    on_grid_of,
    saved,
    voxels_of,
)
from numpy.testing import assert_allclose
from scipy import ndimage
from scipy.spatial.transform import Rotation

INTERPOLATORS = {"linear": sitk.sitkLinear, "cubic": sitk.sitkBSpline}


def centred_grid(image, size, spacing):
    grid = sitk.Image(size, sitk.sitkUInt8)
    grid.SetSpacing(spacing)
    grid.SetDirection(image.GetDirection())
    grid.SetOrigin(np.subtract(middle_of(image), middle_of(grid)))
    return grid


def assert_resampled(result, image, grid, interpolation, transform=None, value=0):
    transform = transform or sitk.Transform(image.GetDimension(), sitk.sitkIdentity)
    if interpolation == "nearest":
        assert_equal(result, sitk.Resample(image, grid, transform, sitk.sitkNearestNeighbor, value))
    else:
        interpolator = INTERPOLATORS[interpolation]
        assert_close(result, sitk.Resample(in_double(image), grid, transform, interpolator, value))


def turn_of(image, degrees):
    """A rotation about the middle, and the key that gives it."""
    matrix = Rotation.from_euler("x", degrees, degrees=True).as_matrix()
    offset = middle_of(image) - matrix @ middle_of(image)
    numbers = ",".join(map(str, np.column_stack([matrix, offset]).ravel()))
    return sitk.AffineTransform(matrix.ravel(), offset), f"matrix={numbers}"


@pytest.mark.parametrize(
    ("old_size", "dtype", "keys", "size", "spacing", "interpolation"),
    [
        (VOLUME, "int16", "spacing=1", (26, 25, 30), (1, 1, 1), "linear"),
        (VOLUME, "uint8", "size=74,11,13", (74, 11, 13), (0.35, 2.3, 2.3), "cubic"),
        (VOLUME, "uint16", "size=40 spacing=0.93", (40, 40, 40), (0.93,) * 3, "nearest"),
        (SLICE, "float32", "spacing=0.3,0.5", (105, 68), (0.3, 0.5), "cubic"),
    ],
)
def test_to_a_spacing_or_a_size(run, old_size, dtype, keys, size, spacing, interpolation):
    image = noise(old_size, dtype)
    result = run(image, f"resample {keys} interpolation={interpolation}")
    assert_resampled(result, image, centred_grid(image, size, spacing), interpolation)


def test_cubic_mirrors_an_axis_of_two_voxels_as_scipy_does(run):
    image = noise((3, 2, 2))
    result = run(image, "resample size=12,8,8 interpolation=cubic")
    expected = ndimage.map_coordinates(
        voxels_of(in_double(image)), (np.indices((8, 8, 12)) + 0.5) / 4 - 0.5, mode="mirror"
    )
    assert_close(result, on_grid_of(result, expected))


def test_cubic_keeps_nan_near_its_voxel(run):
    image = noise((81, 9))
    expected = voxels_of(image)
    image[0, 4] = np.nan
    result = voxels_of(run(image, "resample interpolation=cubic"))
    assert np.isnan(result[4, 0])
    assert_allclose(result[:, 20:], expected[:, 20:], rtol=0, atol=100 * ROUNDING["float32"])


def test_nearest_takes_either_voxel_of_a_tie_on_an_oblique_grid(run):
    image = noise((38, 23, 13), "int32")
    result = voxels_of(run(image, "resample size=19,23,13 interpolation=nearest"))
    assert (voxels_of(image).reshape(13, 23, 19, 2) == result[..., None]).any(axis=3).all()


def test_nearest_settles_ties_as_itk_does(run):
    image = noise((38, 24, 14), "int32")
    image.SetDirection(np.diag([-1.0, -1, 1]).ravel())
    result = run(image, "resample size=19,12,7 interpolation=nearest")
    assert_same_grid(result, centred_grid(image, (19, 12, 7), (1.4, 2.2, 4.6)))
    assert_resampled(result, image, result, "nearest")


@pytest.mark.parametrize(("size", "interpolation"), [(VOLUME, "linear"), (SLICE, "nearest")])
def test_onto_the_grid_of_another_image(run, size, interpolation):
    image = noise(size, "int16")
    grid = sitk.Image([41, 39, 33][: len(size)], sitk.sitkUInt8)
    grid.SetDirection(np.diag([-1.0, 1, 1][: len(size)]).ravel())
    grid.SetOrigin(np.subtract(middle_of(image), middle_of(grid)))
    steps = f"resample like={saved(grid, 'grid.mha')} interpolation={interpolation} value=-1024"
    assert_resampled(run(image, steps), image, grid, interpolation, value=-1024)


def test_each_component_of_a_vector_image(run):
    image = sitk.Compose([noise(SLICE, "uint8", seed) for seed in range(3)])
    grid = centred_grid(image, (63, 68), (0.5, 0.5))
    assert_resampled(run(image, "resample spacing=0.5"), image, grid, "linear")


@pytest.mark.parametrize("interpolation", ["nearest", "linear", "cubic"])
def test_an_oblique_ramp_rotated(run, interpolation):
    ramp = oblique(np.arange(17 * 13 * 9, dtype="float32").reshape(9, 13, 17))
    turn, key = turn_of(ramp, 20)
    result = run(ramp, f"resample {key} interpolation={interpolation} value=-1")
    assert_resampled(result, ramp, ramp, interpolation, turn, -1)


def test_a_cubic_rotation_in_tiles(run):
    image = noise((45, 41, 161))
    turn, key = turn_of(image, 30)
    steps = f"resample {key} interpolation=cubic"
    tiled = run(image, steps, memory="1M")
    assert_resampled(tiled, image, image, "cubic", turn)
    assert_equal(tiled, run(image, steps))


def test_shrink_by_picking(run):
    image = noise(VOLUME, "int16")
    assert_equal(run(image, "shrink factor=4,3,2 anti_alias=false"), sitk.Shrink(image, [4, 3, 2]))


def test_shrink_picks_the_later_voxel_of_a_tie(run):
    image = noise((13, 6), "int16")
    expected = on_grid_of(sitk.Shrink(image, [4, 4]), voxels_of(image)[3::4, 2::4])
    assert_equal(run(image, "shrink factor=4 anti_alias=false"), expected)


@pytest.mark.parametrize(("size", "factors"), [(VOLUME, [4, 3, 1]), (SLICE, [2, 2])])
def test_shrink_is_a_level_of_itks_pyramid(run, size, factors):
    """SimpleITK lacks the pyramid, so these are its two steps and its grid."""
    image = noise(size, "uint8")
    variance = [(factor / 2) ** 2 if factor > 1 else 0 for factor in factors]
    smooth = sitk.DiscreteGaussian(in_double(image), variance, 32, [0.1] * 3, False)
    grid = centred_grid(
        image, np.floor_divide(size, factors).tolist(), np.multiply(image.GetSpacing(), factors)
    )
    grid.SetOrigin(image.TransformContinuousIndexToPhysicalPoint([(f - 1) / 2 for f in factors]))
    result = run(image, f"shrink factor={','.join(map(str, factors))}")
    assert_resampled(result, smooth, grid, "linear")


@pytest.mark.parametrize(
    ("to", "rotation"), [("RAS", [0.2, -0.3, 0.4]), ("PIR", [2, 0.3, -1]), ("LPS", [0.6, 0.7, 0.8])]
)
def test_reorient(run, to, rotation):
    image = noise(VOLUME, "int16")
    image.SetDirection((Rotation.from_rotvec(rotation).as_matrix() * [1, -1, 1]).ravel())
    assert_equal(run(image, f"reorient to={to}"), sitk.DICOMOrient(image, to))


def test_reorient_keeps_a_slice_a_slice(run):
    image = noise(SLICE, "uint8")
    result = run(image, "reorient to=SAL")
    assert result.GetSize() == SLICE[::-1]
    assert_allclose(np.round(result.GetDirection()), [0, 1, -1, 0])
    back = sitk.Resample(result, image, interpolator=sitk.sitkNearestNeighbor)
    assert (voxels_of(back) == voxels_of(image)).all()
