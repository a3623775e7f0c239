"""TIFF as tifffile, ImageJ and OME write it."""

from pathlib import Path

import numpy as np
import pytest
import tifffile
from file_support import OBLIQUE, assert_voxels, noise, ome_stack, ome_xml, placed
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

pytest_plugins = ["file_support"]
pytestmark = pytest.mark.usefixtures("in_a_scratch_folder")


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
        ({}, "2 volumes"),
    ],
)
def test_a_tiff_hyperstack_is_not_flattened(refusal, options, cause):
    tifffile.imwrite("a.tif", noise((2, 5, 7, 9), "uint16"), **options)
    assert cause in refusal("a.tif")


@pytest.mark.parametrize(
    ("kind", "axes"),
    [("imagej", "TZC"), ("ome", "TZC"), ("ome", "CTZ"), ("ome", "ZCT"), ("shaped", "CZT")],
)
def test_a_time_point_and_a_channel_of_a_hyperstack_are_chosen(load, info, kind, axes):
    voxels = noise((3, 4, 2, 7, 9), "uint16")
    stored = voxels.transpose(*["TZC".index(axis) for axis in axes], 3, 4)
    options = {kind: True, "photometric": "minisblack", "metadata": {"axes": axes + "YX"}}
    tifffile.imwrite("a.tif", stored, **options)
    assert_voxels(load("a.tif", "--time", 2, "--channel", 0), voxels[2, :, 0])
    (series,) = info("a.tif", "--time", 0, "--channel", 1)["series"]
    assert (series["size"], series["time_points"], series["channels"]) == ([9, 7, 4], 3, 2)


def test_a_channel_is_chosen_from_imagejs_stack_with_tags_for_its_first_page_only(load):
    voxels = noise((5, 2, 7, 9), "uint16")
    tifffile.imwrite("a.tif", voxels, imagej=True, truncate=True, metadata={"axes": "TCYX"})
    assert_voxels(load("a.tif", "--channel", 1), voxels[:, 1])
    assert_voxels(load("a.tif", "--channel", 1, "--time", 3), voxels[3, 1])


def test_tiff_pages_of_unlike_sizes_are_series(load, refusal):
    voxels = noise((5, 7, 9))
    tifffile.imwrite("a.tif", voxels)
    tifffile.imwrite("a.tif", voxels[0, :2], append=True)
    assert "2 series" in refusal("a.tif")
    assert_voxels(load("a.tif", "--series", 0), voxels)


def write_described(name, voxels, description):
    tifffile.imwrite(name, voxels, description=description, metadata=None, photometric="minisblack")


def test_ome_planes_are_taken_from_the_pages_that_it_names(load):
    voxels, order = noise((5, 7, 9)), [3, 0, 4, 2, 1]
    tiff_data = [f"<TiffData IFD='{page}' FirstZ='{z}'/>" for page, z in enumerate(order)]
    write_described("a.tif", voxels[order], ome_stack(5, tiff_data))
    assert_array_equal(tifffile.imread("a.tif"), voxels)
    image = load("a.tif")
    assert_voxels(image, voxels)
    assert image.GetSpacing()[2] == 0.002


@pytest.mark.parametrize("name", ["DAPI & GFP", "cell\x01 1"])
def test_an_ome_name_need_not_be_escaped(load, name):
    voxels = noise((5, 7, 9))
    write_described("a.tif", voxels, ome_stack(5, []).replace("<Image", f"<Image Name='{name}'"))
    image = load("a.tif")
    assert_voxels(image, voxels)
    assert image.GetSpacing()[2] == 0.002


@pytest.mark.parametrize("has_companion", [False, True])
def test_an_ome_set_is_read_through_any_of_its_files_or_its_folder(load, refusal, has_companion):
    voxels, first_slices = noise((4, 7, 9)), {"a.ome.tif": 2, "b.ome.tif": 0}
    tiff_data = [
        f"<TiffData FirstZ='{z}' PlaneCount='2'><UUID FileName='{name}'>urn:{z}</UUID></TiffData>"
        for name, z in first_slices.items()
    ]
    description = ome_stack(4, tiff_data)
    Path("set").mkdir()
    if has_companion:
        Path("set/all.companion.ome").write_text(description)
        description = ome_xml("<BinaryOnly MetadataFile='all.companion.ome' UUID='urn:all'/>")
    for name, z in first_slices.items():
        write_described(f"set/{name}", voxels[z : z + 2], description)
    assert_voxels(load("set/b.ome.tif"), voxels)
    assert_voxels(load("set"), voxels)
    Path("set/a.ome.tif").unlink()
    assert "a.ome.tif is missing" in refusal("set")


@pytest.mark.parametrize("axes", ["EYX", "YXC", "XYZ"])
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


def test_damaged_jpeg_in_a_tiff_is_refused(load, refusal):
    Image.fromarray(noise((64, 64, 3), "uint8")).save("a.tif", compression="jpeg")
    assert_voxels(load("a.tif"), np.asarray(Image.open("a.tif")))
    with tifffile.TiffFile("a.tif") as file:
        middle = file.pages[0].dataoffsets[0] + file.pages[0].databytecounts[0] // 2
    with Path("a.tif").open("r+b") as file:
        file.seek(middle)
        file.write(b"\xff\xd9")
    assert "JPEG" in refusal("a.tif")
