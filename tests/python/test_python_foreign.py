"""Images of SimpleITK, itk and nibabel keep their place, on the way in and on the way back."""

import gc
import warnings

import nibabel as nib
import numpy as np
import pytest
import SimpleITK as sitk
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.transform import Rotation

import voxlane as vx

TURN = Rotation.from_euler("xyz", (10, 20, 30), degrees=True).as_matrix() * (1, -1, 1)
SHAPES = {"3D": (7, 9, 11), "2D": (9, 11), "3D vectors": (7, 9, 11, 3), "2D vectors": (9, 11, 2)}


def sitk_image(kind):
    array = np.random.default_rng(0).random(SHAPES[kind], np.float32)
    image = sitk.GetImageFromArray(array, isVector="vectors" in kind)
    axes = image.GetDimension()
    image.SetSpacing((0.5, 1.25, 2)[:axes])
    image.SetOrigin((10, -20, 30)[:axes])
    image.SetDirection(TURN.ravel() if axes == 3 else (0.6, -0.8, 0.8, 0.6))
    return image


def assert_same(image, expected):
    assert_array_equal(sitk.GetArrayFromImage(image), sitk.GetArrayFromImage(expected), strict=True)
    for getter in ("GetSpacing", "GetOrigin", "GetDirection"):
        assert_allclose(getattr(image, getter)(), getattr(expected, getter)(), atol=1e-5)


@pytest.fixture(scope="module")
def itk():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        module = pytest.importorskip("itk")
        assert module.Image
        yield module


def test_a_filter_of_a_simpleitk_image_is_simpleitks(context):
    image = sitk_image("3D")
    assert_same(vx.median(image, (2, 1, 0)).to_sitk(), sitk.Median(image, (2, 1, 0)))
    slopes = sitk.Gradient(image, useImageDirection=True)
    assert_allclose(vx.gradient(image), sitk.GetArrayFromImage(slopes), atol=1e-6)


@pytest.mark.parametrize("kind", SHAPES)
def test_simpleitk_images_come_back(kind):
    assert_same(vx.Image(sitk_image(kind)).to_sitk(), sitk_image(kind))


def test_a_view_keeps_a_simpleitk_image_alive():
    view = vx.Image(sitk_image("3D"), copy=False)
    gc.collect()
    others = [sitk_image("3D") * 0 for _ in range(9)]
    assert_same(view.to_sitk(), sitk_image("3D") + others[0])


def test_a_slice_off_the_axial_plane_keeps_its_place():
    volume = sitk_image("3D")
    plane = vx.slice(volume, "y", index=4).to_sitk()
    assert_allclose(
        plane.TransformIndexToPhysicalPoint((3, 2, 0)),
        volume.TransformIndexToPhysicalPoint((3, 4, 2)),
    )


@pytest.mark.parametrize("kind", SHAPES)
def test_itk_images_come_back(itk, kind):
    expected = sitk_image(kind)
    image = vx.Image(expected).to_itk()
    index = (3, 2, 1)[: expected.GetDimension()]
    assert_allclose(
        image.TransformIndexToPhysicalPoint(index), expected.TransformIndexToPhysicalPoint(index)
    )
    assert_array_equal(np.array(image.GetPixel(index)), expected[index])
    assert_same(vx.Image(image).to_sitk(), expected)


def test_an_itk_image_may_start_at_any_index(itk):
    image = vx.Image(sitk_image("3D")).to_itk()
    region = itk.ImageRegion[3]((5, 6, 7), image.GetBufferedRegion().GetSize())
    image.SetRegions(region)
    assert_allclose(vx.Image(image).origin, image.TransformIndexToPhysicalPoint((5, 6, 7)))


@pytest.mark.parametrize("kind", ["3D", "2D", "3D vectors"])
def test_nibabel_sees_what_simpleitk_does(kind, tmp_path):
    expected = sitk_image(kind)
    sitk.WriteImage(expected, tmp_path / "in.nii.gz")
    image = vx.Image(nib.load(tmp_path / "in.nii.gz"))
    assert_same(image.to_sitk(), expected)
    nib.save(image.to_nibabel(), tmp_path / "out.nii.gz")
    assert_same(sitk.ReadImage(tmp_path / "out.nii.gz"), expected)


@pytest.mark.parametrize(
    "case", ["microns", "scaled", "big_endian", "one_time_point", "displacements", "colours"]
)
def test_nibabel_and_the_reader_agree(case, tmp_path):
    affine = np.eye(4)
    affine[:3] = np.column_stack([TURN * (0.5, 1.25, 2), (10, -20, 30)])
    data = np.random.default_rng(0).integers(0, 200, (11, 9, 7, 1, 3))
    image = {
        "one_time_point": lambda: nib.Nifti1Image(data[..., 0].astype("i2"), affine),
        "displacements": lambda: nib.Nifti1Image(data.astype("f4"), affine),
        "colours": lambda: nib.Nifti1Image(
            data.astype("u1").view([(c, "u1") for c in "RGB"])[..., 0, 0], affine
        ),
        "big_endian": lambda: nib.Nifti1Image(
            data[..., 0, 0].astype("f4"), affine, nib.Nifti1Header(endianness=">")
        ),
    }.get(case, lambda: nib.Nifti1Image(data[..., 0, 0].astype("i2"), affine))()
    image.header.set_xyzt_units("micron" if case == "microns" else "mm")
    if case == "scaled":
        image.header.set_slope_inter(0.5, -7)
    if case == "displacements":
        image.header.set_intent(1006)
    nib.save(image, tmp_path / "in.nii")
    theirs, ours = vx.Image(nib.load(tmp_path / "in.nii")), vx.read(tmp_path / "in.nii")
    assert_array_equal(theirs, ours)
    for name in ("spacing", "origin", "direction"):
        assert_allclose(getattr(theirs, name), getattr(ours, name), rtol=1e-5)


def test_a_time_point_is_chosen_by_a_keyword(tmp_path):
    data = np.random.default_rng(0).random((11, 9, 7, 3), np.float32)
    nib.save(nib.Nifti1Image(data, np.eye(4)), tmp_path / "a.nii")
    (series,) = vx.list_series(tmp_path / "a.nii")
    assert (series.size, series.time_points) == ((11, 9, 7), 3)
    with pytest.raises(OSError, match="`time`"):
        vx.read(tmp_path / "a.nii")
    assert_array_equal(vx.read(tmp_path / "a.nii", time=2, streamed=True), data[..., 2].T)


def test_bare_voxels_take_their_byte_order_from_the_type(tmp_path):
    data = np.arange(60, dtype=">i2").reshape(3, 4, 5)
    data.tofile(tmp_path / "a.raw")
    image = vx.read(tmp_path / "a.raw", raw_size=(5, 4, 3), raw_type=">i2", raw_spacing=0.5)
    assert image.spacing == (0.5, 0.5, 0.5)
    assert_array_equal(image, data)


def test_an_array_beside_a_nibabel_image_is_ambiguous():
    cube = nib.Nifti1Image(np.ones((4, 4, 4)), np.eye(4))
    for call in (vx.mask, vx.render, vx.measure_labels):
        with pytest.raises(TypeError, match="beside a nibabel image"):
            call(cube, cube.get_fdata())


def test_what_has_no_grid_is_refused():
    sheared = np.eye(4) + np.eye(4, k=1) * 0.2
    for image, message in [
        (nib.Nifti1Image(np.zeros((3, 3, 3)), sheared), "sheared"),
        (nib.Nifti1Image(np.zeros((3, 3, 3, 2)), np.eye(4)), "series"),
        (sitk.Image([2, 2, 2, 2], sitk.sitkUInt8), "4D"),
    ]:
        with pytest.raises(ValueError, match=message):
            vx.Image(image)
