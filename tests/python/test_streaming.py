"""Folders of slices, and files read a part at a time, against independent readers and writers."""

import gzip
from pathlib import Path

import nibabel as nib
import nrrd
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image


def noise(shape, dtype="uint16"):
    return np.random.default_rng(5).integers(0, np.iinfo(dtype).max, shape, dtype)


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("slices").mkdir()


@pytest.fixture
def load(voxlane):
    """The voxels and header that voxlane makes of a file, in small tiles."""

    def load(name, *steps, memory="256K"):
        voxlane("run", name, "loaded.nrrd", *steps, "--device", "cpu", "--memory", memory)
        return nrrd.read("loaded.nrrd", index_order="C")

    return load


@pytest.mark.parametrize("extension", ["tif", "PNG", "jpg"])
def test_slices_are_sorted_by_number_among_sidecars(load, extension):
    names = [f"slices/scan7_z{z + 1}_ch0.{extension}" for z in range(12)]
    for name, pixels in zip(names, noise((12, 21, 37), "uint8"), strict=True):
        Image.fromarray(pixels).save(name)
    for stray in ["scan.log", "notes.txt", "Thumbs.db", f"._scan7_z1_ch0.{extension}"]:
        Path("slices", stray).write_text("not an image")
    expected = np.stack([np.asarray(Image.open(name)) for name in names])
    assert_array_equal(load("slices")[0], expected, strict=True)


def test_the_slices_of_a_folder_share_one_type_after_calibration(load):
    stored = noise((2, 7, 9)) // 4
    for z, offset in enumerate([-5, 40000]):
        line = {"cf": 0, "c0": offset, "c1": 1}
        tifffile.imwrite(f"slices/{z}.tif", stored[z], imagej=True, metadata=line)
    expected = (stored + np.reshape([-5, 40000], (2, 1, 1))).astype("int32")
    assert_array_equal(load("slices")[0], expected, strict=True)


def test_an_ome_description_of_the_whole_folder_gives_spacing_and_length(load, voxlane):
    voxels = noise((3, 7, 9))
    ome = '<OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06">{}</OME>'
    first = '<Image><Pixels SizeZ="3" PhysicalSizeZ="4"/></Image>'
    for z, body in enumerate([first, "<BinaryOnly/>", "<BinaryOnly/>"]):
        name = f"slices/z{z}.ome.tif"
        tifffile.imwrite(name, voxels[z], description=ome.format(body), metadata=None)
    loaded, header = load("slices")
    assert_array_equal(loaded, voxels)
    assert_allclose(header["space directions"][2], [0, 0, 0.004])
    Path(name).unlink()
    assert "promises 3 slices" in voxlane("info", "slices", check=False).stderr


def test_tifffile_reads_a_folder_of_slices(voxlane):
    voxels = noise((11, 21, 37))
    nrrd.write("a.nrrd", voxels, index_order="C")
    voxlane("run", "a.nrrd", "slices")
    written = [tifffile.imread(path) for path in sorted(Path("slices").iterdir())]
    assert_array_equal(np.stack(written), voxels, strict=True)


@pytest.mark.parametrize(
    "options",
    [
        {"rowsperstrip": 7, "compression": "zlib", "planarconfig": "separate"},
        {"tile": (32, 48), "byteorder": ">", "planarconfig": "contig"},
    ],
    ids=["strips", "tiles"],
)
def test_a_crop_may_begin_and_end_inside_a_tiffs_strips_and_tiles(load, options):
    voxels = noise((9, 101, 203, 3))
    stored = np.moveaxis(voxels, 3, 1) if options["planarconfig"] == "separate" else voxels
    tifffile.imwrite("a.tif", stored, photometric="rgb", **options)
    cropped = load("a.tif", "crop", "start=50,9,2", "size=111,85,6")[0]
    assert_array_equal(cropped, voxels[2:8, 9:94, 50:161], strict=True)


@pytest.mark.parametrize("byteorder", ["<", ">"])
def test_an_imagej_stack_with_tags_for_its_first_page_only(load, voxlane, byteorder):
    voxels = noise((5, 71, 93))
    options = {"imagej": True, "truncate": True, "metadata": {"axes": "ZYX"}}
    tifffile.imwrite("a.tif", voxels, byteorder=byteorder, **options)
    assert_array_equal(load("a.tif")[0], voxels, strict=True)
    Path("a.tif").write_bytes(Path("a.tif").read_bytes()[:-1])
    assert "5 pages" in voxlane("info", "a.tif", check=False).stderr


def test_compressed_64_bit_planes_too_large_to_hold(load):
    """Over 64 MiB, the type comes from a scan, and each plane has a pass of its own."""
    planes = (np.arange(2 * 65 * 256 * 256) // 1000).reshape(2, 1, 65, 256, 256)
    planes[-1, 0, -1, -1, -1] = 2**31
    image = nib.Nifti1Image(planes.T, np.eye(4), dtype="int64")
    Path("a.nii.gz").write_bytes(gzip.compress(image.to_bytes(), compresslevel=1))
    cropped = load("a.nii.gz", "crop", "start=0,3,5", "size=256,200,50", memory="4M")[0]
    expected = np.moveaxis(planes[:, 0, 5:55, 3:203], 0, 3).astype("uint32")
    assert_array_equal(cropped, expected, strict=True)
