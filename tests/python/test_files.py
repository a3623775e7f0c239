"""Files, against independent readers and writers."""

import gzip

import nibabel as nib
import nrrd
import numpy as np
import pytest
import SimpleITK as sitk
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

TYPES = ["uint8", "int8", "uint16", "int16", "uint32", "int32", "float32", "float64"]
OBLIQUE = np.array([[2, 3, 6], [3, -6, 2], [6, 2, -3]]) / 7
RAS = np.diag([-1, -1, 1, 1])
FLOAT32 = {"rtol": 3e-7, "atol": 3e-7}  # NIfTI and TIFF keep their geometry in float32.

# Shape as z, y, x; direction.
GRIDS = {
    "oblique": ((5, 7, 9), OBLIQUE),
    "flipped": ((5, 7, 9), OBLIQUE * [-1, 1, 1]),
    "2d": ((7, 9), np.array([[0.6, -0.8], [0.8, 0.6]])),
}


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


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def load(voxlane):
    """What voxlane reads from a file, as a SimpleITK image."""

    def load(name):
        assert voxlane("run", name, "loaded.nrrd").stderr == ""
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

    def refusal(name):
        result = voxlane("run", name, "loaded.nrrd", check=False)
        assert result.returncode > 0
        (line,) = result.stderr.splitlines()
        assert name in line
        return line

    return refusal


@pytest.mark.parametrize("name", ["a.nii", "a.nii.gz", "a.nrrd", "a.mha"])
@pytest.mark.parametrize("grid", GRIDS)
@pytest.mark.parametrize("components", [(), (3,)])
def test_simpleitk_and_voxlane_read_each_others_files(load, save, name, grid, components):
    shape, direction = GRIDS[grid]
    image = placed(noise(shape + components), direction, is_vector=bool(components))
    assert_same(sitk.ReadImage(save(image, name)), image)
    sitk.WriteImage(image, name, useCompression=True)
    assert_same(load(name), image)


@pytest.mark.parametrize("name", ["a.nii", "a.nrrd", "a.mha"])
def test_a_single_slice_keeps_its_place(save, name):
    image = placed(noise((1, 7, 9)), OBLIQUE)
    assert_same(sitk.ReadImage(save(image, name)), image)


@pytest.mark.parametrize("name", ["a.mhd", "a.nhdr", "a.hdr", "a.img.gz"])
def test_two_file_formats_are_read(load, name):
    image = placed(noise((5, 7, 9)), OBLIQUE)
    sitk.WriteImage(image, name, useCompression=name != "a.hdr")
    assert_same(load(name), image)


@pytest.mark.parametrize("dtype", TYPES)
def test_every_pixel_type_reads_the_same_elsewhere(save, dtype):
    voxels = noise((5, 7, 9), dtype)
    image = sitk.GetImageFromArray(voxels)
    assert_array_equal(np.asarray(nib.load(save(image, "a.nii.gz")).dataobj).T, voxels, strict=True)
    assert_array_equal(nrrd.read(save(image, "a.nrrd"), index_order="C")[0], voxels, strict=True)
    assert_array_equal(tifffile.imread(save(image, "a.tif")), voxels, strict=True)
    assert_voxels(sitk.ReadImage(save(image, "a.mha")), voxels)


@pytest.mark.parametrize("grid", GRIDS)
def test_nibabel_finds_the_same_sform_and_qform(save, grid):
    shape, direction = GRIDS[grid]
    image = placed(noise(shape), direction)
    written = nib.load(save(image, "a.nii"))
    assert written.shape == shape[::-1]
    assert_allclose(written.get_sform(), affine_of(image), **FLOAT32)
    assert_allclose(written.get_qform(), affine_of(image), **FLOAT32)


def test_nibabel_finds_components_on_the_fifth_axis(save):
    voxels = noise((5, 7, 9, 3))
    written = nib.load(save(placed(voxels, OBLIQUE, is_vector=True), "a.nii"))
    assert_array_equal(written.dataobj[:, :, :, 0].transpose(2, 1, 0, 3), voxels)


def test_a_large_gzip_file_holds_the_plain_one(save, tmp_path):
    image = sitk.GetImageFromArray(noise((67, 127, 131)) // 1000)
    packed, plain = ((tmp_path / save(image, name)).read_bytes() for name in ["a.nii.gz", "a.nii"])
    assert gzip.decompress(packed) == plain


def test_a_64_bit_label_map_loads_exactly(load):
    labels = noise((5, 7, 9), "int32")
    nib.save(nib.Nifti1Image(labels.T.astype("int64"), np.eye(4), dtype="int64"), "a.nii.gz")
    assert_voxels(load("a.nii.gz"), labels)


def test_big_endian_scaled_nifti_with_an_extension_and_microns(load):
    affine = affine_of(placed(noise((1, 1, 1)), OBLIQUE))
    header = nib.Nifti1Header(endianness=">")
    image = nib.Nifti1Image(noise((9, 7, 5), "float32"), affine, header, dtype=">i2")
    image.header.set_xyzt_units("micron")
    image.header.extensions.append(nib.nifti1.Nifti1Extension("comment", b"x" * 5000))
    nib.save(image, "a.nii.gz")
    loaded = load("a.nii.gz")
    assert_voxels(loaded, nib.load("a.nii.gz").get_fdata().T.astype("float32"))
    assert_allclose(affine_of(loaded)[:3] * 1000, affine[:3], **FLOAT32)


def test_nifti_colours_and_displacements(load):
    rgb = noise((5, 7, 9, 3), "uint8")
    packed = rgb.view([(channel, "u1") for channel in "RGB"])[..., 0]
    nib.save(nib.Nifti1Image(packed.T, np.eye(4)), "rgb.nii")
    assert_voxels(load("rgb.nii"), rgb)

    field = nib.Nifti1Image(noise((9, 7, 5, 1, 3), "float32"), np.eye(4))
    field.header.set_intent(1006)
    nib.save(field, "field.nii")
    assert_same(load("field.nii"), sitk.ReadImage("field.nii"))


@pytest.mark.parametrize(
    "options",
    [
        {"rowsperstrip": 4},
        {"tile": (16, 32)},
        {"byteorder": ">"},
        {"bigtiff": True},
        {"compression": "zlib", "predictor": True},
    ],
    ids=str,
)
@pytest.mark.parametrize("colours", ["grey", "contig", "separate"])
def test_tiff_storage_does_not_change_the_voxels(load, options, colours):
    voxels = noise((5, 21, 37) if colours == "grey" else (5, 21, 37, 3), "uint16")
    if colours != "grey":
        options = options | {"photometric": "rgb", "planarconfig": colours}
    stored = np.moveaxis(voxels, 3, 1) if colours == "separate" else voxels
    tifffile.imwrite("a.tif", stored, **options)
    assert_voxels(load("a.tif"), voxels)


def test_microscopy_spacing_becomes_millimetres(load):
    voxels = noise((5, 7, 9), "uint16")
    imagej = {"axes": "ZYX", "spacing": 3, "unit": "um", "Labels": list("abcde")}
    tifffile.imwrite("imagej.tif", voxels, imagej=True, resolution=(4, 2), metadata=imagej)
    ome = {"axes": "ZYX", "PhysicalSizeX": 0.25, "PhysicalSizeY": 0.5}
    ome |= {"PhysicalSizeZ": 3000, "PhysicalSizeZUnit": "nm"}
    tifffile.imwrite("ome.tif", voxels, ome=True, metadata=ome)
    for name in ["imagej.tif", "ome.tif"]:
        image = load(name)
        assert_voxels(image, voxels)
        assert_allclose(image.GetSpacing(), (0.00025, 0.0005, 0.003), rtol=1e-15)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"imagej": True, "metadata": {"axes": "ZCYX"}}, "5 channels"),
        ({"imagej": True, "metadata": {"axes": "TZYX"}}, "2 volumes"),
        ({"ome": True, "metadata": {"axes": "CZYX"}}, "2 channels"),
        ({"ome": True, "metadata": {"axes": "TZYX"}}, "2 volumes"),
        ({}, "shape (2, 5, 7, 9)"),
    ],
)
def test_a_tiff_hyperstack_is_not_flattened(refusal, options, cause):
    tifffile.imwrite("a.tif", noise((2, 5, 7, 9), "uint16"), **options)
    assert cause in refusal("a.tif")


@pytest.mark.parametrize("axes", ["CYX", "YXC", "XYZ"])
def test_tiff_pages_that_are_not_slices_are_refused(refusal, axes):
    tifffile.imwrite("a.tif", noise((2, 7, 9)), metadata={"axes": axes})
    assert axes in refusal("a.tif")


@pytest.mark.parametrize(
    ("axes", "shape"),
    [("ZYX", (5, 7, 9)), ("TYX", (5, 7, 9)), ("CZYX", (1, 5, 7, 9)), ("ZYXC", (5, 7, 9, 3))],
)
def test_tiff_axes_that_name_one_stack_are_read(load, axes, shape):
    voxels = noise(shape, "uint8")
    tifffile.imwrite("a.tif", voxels, metadata={"axes": axes})
    assert_voxels(load("a.tif"), voxels.squeeze())


def test_imagej_calibration_is_applied_or_refused(load, refusal):
    stored = noise((5, 7, 9), "uint16")

    def calibrated(voxels=stored, **function):
        tifffile.imwrite("a.tif", voxels, imagej=True, metadata={"axes": "ZYX"} | function)
        return "a.tif"

    signed = {"cf": 0, "c0": -32768.0, "c1": 1.0}
    assert_voxels(load(calibrated(**signed)), (stored - 32768.0).astype("int16"))
    assert_voxels(load(calibrated(cf=0, c0=3, c1=0.5)), (3 + stored / 2).astype("float32"))
    assert "calibration" in refusal(calibrated(cf=1, c0=0, c1=1, c2=1))
    assert "calibration" in refusal(calibrated(**signed, zeroclip="true"))
    assert "calibration" in refusal(calibrated(stored.astype("int16"), **signed))


def test_a_tifffile_stack_with_tags_for_its_first_page_only_is_refused(refusal):
    tifffile.imwrite("a.tif", noise((5, 7, 9), "uint16"), truncate=True)
    assert "5 pages" in refusal("a.tif")


@pytest.mark.parametrize("components", [(), (2,), (3,), (6,)])
def test_tifffile_finds_a_stacks_shape_and_spacing(save, components):
    voxels = noise((5, 7, 9, *components), "uint8")
    with tifffile.TiffFile(save(placed(voxels, OBLIQUE, bool(components)), "a.tif")) as file:
        assert_array_equal(file.asarray(), voxels, strict=True)
        pixels = tifffile.xml2dict(file.ome_metadata)["OME"]["Image"]["Pixels"]
    assert [pixels[f"PhysicalSize{axis}"] for axis in "XYZ"] == [0.7, 1.1, 2.5]


@pytest.mark.parametrize("name", ["a.tif", "a.png"])
def test_simpleitk_and_voxlane_agree_on_a_pictures_spacing(load, save, name):
    image = sitk.GetImageFromArray(noise((7, 9), "uint16"))
    image.SetSpacing((0.25, 2))
    assert_same(sitk.ReadImage(save(image, name)), image)
    sitk.WriteImage(image, name)
    assert_same(load(name), image)


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
@pytest.mark.parametrize("components", [(), (2,), (3,), (4,)])
def test_pillow_and_voxlane_exchange_pictures(load, save, name, components):
    pixels = noise((7, 9, *components), "uint8")
    Image.fromarray(pixels).save(name, compression="tiff_lzw")
    image = load(name)
    assert_voxels(image, pixels)
    assert_array_equal(np.asarray(Image.open(save(image, name))), pixels)


def test_a_png_palette_becomes_rgb(load):
    picture = Image.fromarray(noise((7, 9, 3), "uint8")).quantize(4)
    picture.save("a.png")
    assert_voxels(load("a.png"), np.asarray(picture.convert("RGB")))


@pytest.mark.parametrize("components", [(), (3,)])
def test_jpeg_equals_pillows_at_quality_95(load, save, components):
    pixels = noise((171, 193, *components), "uint8")
    Image.fromarray(pixels).save("pillow.jpg", quality=95)
    decoded = np.asarray(Image.open("pillow.jpg"))
    assert_voxels(load("pillow.jpg"), decoded)
    image = sitk.GetImageFromArray(pixels, isVector=bool(components))
    assert_array_equal(np.asarray(Image.open(save(image, "a.jpg"))), decoded)
