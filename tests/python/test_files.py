"""Files, against independent readers and writers."""

import gzip
import json
import re
import resource
import struct
import zlib
from pathlib import Path

import nibabel as nib
import nrrd
import numpy as np
import pytest
import SimpleITK as sitk
import tifffile
from file_support import (
    FLOAT32,
    OBLIQUE,
    RAS,
    affine_of,
    assert_same,
    assert_voxels,
    noise,
    ome_stack,
    placed,
)
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

pytest_plugins = ["file_support"]
pytestmark = pytest.mark.usefixtures("in_a_scratch_folder")

TYPES = ["uint8", "int8", "uint16", "int16", "uint32", "int32", "float32", "float64"]

# Shape as z, y, x; direction.
GRIDS = {
    "oblique": ((5, 7, 9), OBLIQUE),
    "flipped": ((5, 7, 9), OBLIQUE * [-1, 1, 1]),
    "2d": ((7, 9), np.array([[0.6, -0.8], [0.8, 0.6]])),
}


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


@pytest.mark.parametrize(("name", "order"), [("a.nii", "<"), ("a.nii.gz", ">"), ("a.img", ">")])
@pytest.mark.parametrize("form", ["sform", "qform"])
def test_nifti_2_is_read(load, name, order, form):
    expected = placed(noise((5, 7, 9), "float32"), OBLIQUE * [-1, 1, 1])
    kind = nib.Nifti2Pair if name == "a.img" else nib.Nifti2Image
    header = kind.header_class(endianness=order)
    image = kind(sitk.GetArrayFromImage(expected).T, None, header, dtype=order + "i2")
    getattr(image, f"set_{form}")(affine_of(expected), code=1)
    nib.save(image, name)
    loaded = load(name)
    assert_voxels(loaded, nib.load(name).get_fdata().T.astype("float32"))
    assert_allclose(affine_of(loaded), affine_of(expected), **FLOAT32)


@pytest.mark.parametrize("name", ["a.nii", "a.nii.gz"])
def test_a_nifti_time_point_is_chosen_with_all_its_components(load, refusal, name):
    voxels = noise((9, 7, 5, 4, 3))
    nib.save(nib.Nifti1Image(voxels, np.eye(4)), name)
    assert "4 volumes; choose one with `--time`" in refusal(name)
    assert_voxels(load(name, "--time", 2), voxels[:, :, :, 2].transpose(2, 1, 0, 3))
    assert_voxels(load(name, "--time", 3, "--channel", 1), voxels[:, :, :, 3, 1].T)


@pytest.mark.parametrize("depth", [1, 40])
def test_a_regridded_sheared_nifti_has_its_values_in_their_places(load, refusal, depth):
    affine = affine_of(placed(noise((1, 1, 1)), OBLIQUE))
    affine[:3, :3] = affine[:3, :3] @ [[1, 0.2, -0.3], [0, 1, 0.25], [0, 0, -1]]
    shape = (70, 60, depth)

    def places(affine, shape):
        return nib.affines.apply_affine(affine, np.moveaxis(np.indices(shape), 0, -1))

    ramp = np.array([3, 5, 7])
    nib.save(nib.Nifti2Image(places(affine, shape) @ ramp + 5000, affine), "a.nii")
    assert "`--regrid`" in refusal("a.nii")
    image = load("a.nii", "--regrid", "--memory", "1M")
    values = sitk.GetArrayFromImage(image).T
    new_places = places(affine_of(image), values.shape)
    indices = nib.affines.apply_affine(np.linalg.inv(affine), new_places)
    inside = np.all((indices > -1e-6) & (indices < np.array(shape) - 1 + 1e-6), axis=-1)
    assert inside.sum() > 0.95 * np.prod(shape)
    assert_allclose(values[inside], new_places[inside] @ ramp + 5000, rtol=1e-9)


@pytest.mark.parametrize(
    ("space", "signs"),
    [("right-anterior-superior", [1, 1, 1, 1]), ("left-anterior-superior", [-1, 1, 1, 1])],
)
def test_a_time_point_of_pynrrds_keeps_its_place(load, space, signs):
    expected = placed(noise((5, 7, 9)), OBLIQUE)
    affine = np.diag(signs) @ affine_of(expected)
    directions = np.vstack([affine[:3, :3].T, np.full(3, np.nan)])
    header = {"space": space, "space directions": directions, "space origin": affine[:3, 3]}
    voxels = sitk.GetArrayFromImage(expected)
    nrrd.write("a.nrrd", np.stack([~voxels, voxels, ~voxels]), header, index_order="C")
    assert_same(load("a.nrrd", "--time", 1), expected)


@pytest.mark.parametrize("kind", ["time", "domain"])
def test_nrrd_frames_with_a_place_in_the_patient_are_slices(load, kind):
    voxels = noise((5, 7, 9))
    header = {"space": "LPS", "kinds": ["domain", "domain", kind]}
    header["space directions"] = [[0, 2, 0], [0, 0, 3], [np.nan] * 3]
    nrrd.write("a.nrrd", voxels, header, index_order="C")
    image = load("a.nrrd")
    assert_voxels(image, voxels)
    assert image.GetSpacing() == (2, 3, 1)
    assert image.GetDirection() == (0, 0, 1, 1, 0, 0, 0, 1, 0)


def test_bare_voxels_are_read_as_the_options_say(load, refusal):
    voxels = noise((5, 7, 9))
    Path("a.raw").write_bytes(b"header" + voxels.astype(">i2").tobytes())
    assert "`--raw-size` and `--raw-type`" in refusal("a.raw")
    options = ["--raw-size", "9x7x5", "--raw-type", "int16", "--raw-spacing", "0.7,1.1,2.5"]
    assert "`--raw-offset`" in refusal("a.raw", *options)
    image = load("a.raw", *options, "--raw-offset", 6, "--raw-big-endian")
    assert_voxels(image, voxels)
    assert image.GetSpacing() == (0.7, 1.1, 2.5)


def test_nifti_colours_and_displacements(load):
    rgb = noise((5, 7, 9, 3), "uint8")
    packed = rgb.view([(channel, "u1") for channel in "RGB"])[..., 0]
    nib.save(nib.Nifti1Image(packed.T, np.eye(4)), "rgb.nii")
    assert_voxels(load("rgb.nii"), rgb)

    field = nib.Nifti1Image(noise((9, 7, 5, 1, 3), "float32"), np.eye(4))
    field.header.set_intent(1006)
    nib.save(field, "field.nii")
    assert_same(load("field.nii"), sitk.ReadImage("field.nii"))


def test_info_lists_the_series_that_it_needs_a_choice_of(voxlane, load):
    small, large = noise((2, 5, 7, 9), "uint8"), noise((6, 11, 13), "float32")
    with tifffile.TiffWriter("a.tif", ome=True) as file:
        channels = {"Name": ["DAPI", "GFP"]}
        file.write(small, metadata={"axes": "CZYX", "Name": "A1", "Channel": channels})
        file.write(large, metadata={"axes": "ZYX", "Name": "B2", "PhysicalSizeZ": 2})
    result = voxlane("info", "a.tif", "--json", check=False)
    assert result.returncode == 1
    assert "`--series`" in result.stderr
    assert [list(series.values()) for series in json.loads(result.stdout)["series"]] == [
        [0, [9, 7, 5], 1, 2, "A1; channels: DAPI, GFP"],
        [1, [13, 11, 6], 1, 1, "B2"],
    ]
    assert re.search(r"1 +13 x 11 x 6 +1 +1 +B2", voxlane("info", "a.tif", check=False).stdout)
    assert_voxels(load("a.tif", "--series", 0, "--channel", 1), small[1])
    image = load("a.tif", "--series", 1)
    assert_voxels(image, large)
    assert image.GetSpacing()[2] == 0.002


def test_other_scans_than_in_take_the_options_under_their_own_names(voxlane):
    voxels = noise((9, 7, 5, 2))
    nib.save(nib.Nifti1Image(voxels, np.eye(4)), "a.nii")
    measure = ["measure", "a.nii", "-", "threshold", "lower=0", "--time", 0, "--intensity", "a.nii"]
    assert "`--intensity-time`" in voxlane(*measure, check=False).stderr
    row = voxlane(*measure, "--intensity-time", 1).stdout.splitlines()[1].split(",")
    assert float(row[-2]) == pytest.approx(voxels[..., 1][voxels[..., 0] >= 0].mean())
    register = ["register", "a.nii", "a.nii", "out", "--fixed-time", 0]
    assert "`--moving-time`" in voxlane(*register, check=False).stderr
    subtract = ["run", "a.nii", "b.nii", "subtract", "with=a.nii", "--time", 0]
    assert "`voxlane run --time`" in voxlane(*subtract, check=False).stderr


@pytest.mark.parametrize("command", ["info", "vessels out", "render a.png", "speckle out", "view"])
def test_every_command_passes_the_choice_on(voxlane, command):
    nib.save(nib.Nifti1Image(noise((9, 7, 5, 2)), np.eye(4)), "a.nii")
    name, *rest = command.split()
    assert "no time point 2" in voxlane(name, "a.nii", *rest, "--time", 2, check=False).stderr


def claiming_tiff(tags, **options):
    tifffile.imwrite("a.tif", noise((7, 9)), metadata=None, **options)
    with tifffile.TiffFile("a.tif", mode="r+") as file:
        for name, value in tags.items():
            file.pages[0].tags[name].overwrite(value, dtype="I")
    return "a.tif"


def claiming_nifti(kind, offset, claim):
    whole = bytearray(kind(noise((9, 7, 5)), np.eye(4)).to_bytes())
    whole[offset : offset + len(claim)] = claim
    Path("a.nii.gz").write_bytes(gzip.compress(whole))
    return "a.nii.gz"


def claiming_picture(name, marker, offset, claim):
    Image.fromarray(noise((7, 9), "uint8")).save(name)
    whole = bytearray(Path(name).read_bytes())
    start = whole.index(marker)
    whole[start + offset : start + offset + len(claim)] = claim
    if marker == b"IHDR":
        whole[start + 17 : start + 21] = struct.pack(">I", zlib.crc32(whole[start : start + 17]))
    Path(name).write_bytes(whole)
    return name


VAST_PAGE = {"ImageWidth": 1 << 20, "ImageLength": 1 << 20, "RowsPerStrip": 1 << 20}
CLAIMS = {
    "nifti": lambda: claiming_nifti(nib.Nifti1Image, 42, struct.pack("<3h", *[30000] * 3)),
    "nifti 2": lambda: claiming_nifti(nib.Nifti2Image, 16, struct.pack("<5q", 4, 9, 7, 5, 1 << 40)),
    "png": lambda: claiming_picture("a.png", b"IHDR", 4, struct.pack(">2I", 1 << 30, 1 << 30)),
    "jpeg": lambda: claiming_picture("a.jpg", b"\xff\xc0", 5, struct.pack(">2H", 65000, 65000)),
    "strips": lambda: claiming_tiff(VAST_PAGE, compression="zlib"),
    "tiles": lambda: claiming_tiff({"TileWidth": 1 << 16, "TileLength": 1 << 16}, tile=(16, 16)),
    "imagej": lambda: claiming_tiff({}, description="ImageJ=1\nchannels=2\nslices=2000000000\n"),
    "ome": lambda: claiming_tiff({}, description=ome_stack(1 << 40, ["<TiffData/>"])),
}


@pytest.mark.parametrize("claim", CLAIMS)
def test_a_vast_claim_is_refused_under_a_cap_on_memory_and_time(voxlane, claim):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (256 << 20, 256 << 20))
        resource.setrlimit(resource.RLIMIT_CPU, (2, 2))

    options = ["--threads", 1]
    assert (
        "promises" in voxlane("info", CLAIMS[claim](), *options, check=False, preexec_fn=cap).stderr
    )


@pytest.mark.parametrize(
    ("name", "lost"),
    [
        ("a.tif", "origin or orientation"),
        ("a.png", "origin or orientation"),
        ("a.jpg", "spacing or origin or orientation"),
    ],
)
def test_a_format_that_cannot_hold_the_geometry_says_so(voxlane, name, lost):
    shape, direction = GRIDS["2d"]
    sitk.WriteImage(placed(noise(shape, "uint8"), direction), "placed.mha")
    assert f"cannot hold the image's {lost};" in voxlane("run", "placed.mha", name).stderr
    assert voxlane("run", name, "again" + name).stderr == ""


@pytest.mark.parametrize("components", [(), (3,)])
def test_pynrrd_finds_the_same_place(save, components):
    voxels = noise((5, 7, 9, *components), "uint32")
    image = placed(voxels, OBLIQUE, bool(components))
    values, header = nrrd.read(save(image, "a.nrrd"), index_order="C")
    assert_array_equal(values, voxels, strict=True)
    assert header["space"] == "left-posterior-superior"
    found = np.vstack([header["space directions"][-3:], header["space origin"]]).T
    assert_allclose(found, (RAS @ affine_of(image))[:3], rtol=1e-15)


def dicom_of(elements):
    """In implicit VR, with no preamble."""
    return b"".join(
        struct.pack("<HHI", tag >> 16, tag & 0xFFFF, len(value)) + value
        for tag, value in sorted(elements.items())
    )


EXPLICIT = b"1.2.840.10008.1.2.1\0"
OPEN = b"\xff" * 4
ITEM, ITEM_END, SEQUENCE_END = b"\xfe\xff\0\xe0", b"\xfe\xff\x0d\xe0\0\0\0\0", b"\xfe\xff\xdd\xe0"
REFERENCE = b"\x08\0\x50\x11UI\4\0" + b"1.23"
# Each as the VR, length and value of a Referenced Image Sequence.
LAX_SEQUENCES = {
    "no item end": b"SQ\0\0" + OPEN + ITEM + OPEN + REFERENCE + SEQUENCE_END + bytes(4),
    "long end": b"SQ\0\0" + OPEN + ITEM + OPEN + REFERENCE + ITEM_END + SEQUENCE_END + OPEN,
    "VRs in UN": b"UN\0\0\x14\0\0\0" + ITEM + b"\x0c\0\0\0" + REFERENCE,
    "open UN": b"UN\0\0" + OPEN + ITEM + OPEN + REFERENCE + ITEM_END + SEQUENCE_END + bytes(4),
    "short item": b"UN\0\0\x10\0\0\0" + ITEM + b"\4\0\0\0" + b"\x08\0\x50\x11\0\0\0\0",
}


def write_explicit_dicom(voxels, sequence=b"", meta=b"\2\0\x10\0UI\x14\0" + EXPLICIT):
    start = meta + (sequence and b"\x08\0\x40\x11" + sequence)
    rows, columns = voxels.shape
    tags = b"\x28\0\4\0CS\x0c\0MONOCHROME2 "
    for element, value in {0x10: rows, 0x11: columns, 0x100: 16, 0x101: 16, 0x102: 15}.items():
        tags += struct.pack("<HH2sHH", 0x28, element, b"US", 2, value)
    pixels = struct.pack("<HH4sI", 0x7FE0, 0x10, b"OW", voxels.nbytes) + voxels.tobytes()
    Path("a.dcm").write_bytes(bytes(128) + b"DICM" + start + tags + pixels)
    return "a.dcm"


@pytest.mark.parametrize("fault", LAX_SEQUENCES)
def test_a_lax_writers_dicom_sequence_is_passed_over(load, fault):
    voxels = noise((7, 9), "uint16")
    assert_voxels(load(write_explicit_dicom(voxels, LAX_SEQUENCES[fault])), voxels)


def test_a_dicom_meta_group_may_lack_its_vrs(load):
    voxels = noise((7, 9), "uint16")
    meta = dicom_of({0x0002_0000: struct.pack("<I", 28), 0x0002_0010: EXPLICIT})
    assert_voxels(load(write_explicit_dicom(voxels, meta=meta)), voxels)


def test_lax_sequences_that_would_stop_gdcm_are_refused(refusal):
    inner = b"\x08\0\x40\x11" + LAX_SEQUENCES["no item end"]
    item = ITEM + struct.pack("<I", len(inner)) + inner
    for sequence in b"SQ\0\0" + struct.pack("<I", len(item)) + item, LAX_SEQUENCES["open UN"]:
        refusal(write_explicit_dicom(np.zeros((512, 512), "uint16"), sequence))


@pytest.mark.parametrize(
    ("name", "folder"), [(b"Doe^Jane", "Doe_Jane"), ("Петрова^Анна".encode("iso8859_5"), "Петрова")]
)
def test_no_report_names_the_patient(voxlane, name, folder):
    tube = np.where(np.hypot(*np.ogrid[-12:12, -12:12]) < 3, 300, 0).astype("<u2")
    shorts = {0x0028_0010: 24, 0x0028_0011: 24, 0x0028_0100: 16, 0x0028_0101: 16, 0x0028_0102: 15}
    elements = {tag: struct.pack("<H", value) for tag, value in shorts.items()}
    elements |= {0x0008_0060: b"CT", 0x0008_103E: name[-4:] + b"'s CT ", 0x0010_0010: name}
    elements |= {0x0020_0011: b"4 ", 0x0028_0004: b"MONOCHROME2 ", 0x7FE0_0010: tube.tobytes()}
    Path(folder).mkdir()
    for z in range(12):
        Path(f"{folder}/{z}").write_bytes(dicom_of(elements | {0x0020_0032: b"0\\0\\%2d" % z}))
    shown = voxlane("info", folder, "--json").stdout
    shown += voxlane("vessels", folder, "out").stdout
    report = Path("out/report.html").read_text("utf-8")
    assert "Vessels in series 4" in report
    assert not re.search("Doe|Jane|Петрова", shown + re.sub('base64,[^"]*', "", report))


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
