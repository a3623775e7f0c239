"""`voxlane render`, against closed forms and NumPy."""

import json
import signal
import subprocess
import time
from pathlib import Path

import nibabel as nib
import numpy as np
import pytest
from conftest import COMMAND
from PIL import Image
from scipy import ndimage
from scipy.spatial.transform import Rotation

SIDE = 32
# With this, the picture of a cube of SIDE voxels has a pixel for each voxel.
FLAT = ["--parallel", "--size", SIDE, "--zoom", 3**0.5]
MIP = ["--mode", "mip", "--window", "0,255"]
LPS_TO_RAS = np.diag([-1, -1, 1, 1])


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("VOXLANE_DEVICE", "cpu")


@pytest.fixture
def blobs():
    """Smooth values from 0 to 255, indexed by L, P and S, which are also in.nii."""
    values = ndimage.gaussian_filter(np.random.default_rng(1).normal(size=(SIDE,) * 3), 3)
    values = (255 * (values - values.min()) / np.ptp(values)).astype(np.float32)
    save("in.nii", values)
    return values


@pytest.fixture
def render(voxlane):
    def picture(*arguments):
        voxlane("render", "in.nii", "out.png", *arguments)
        return pixels_of("out.png")

    return picture


def save(path, values, index_to_lps=None):
    affine = LPS_TO_RAS if index_to_lps is None else LPS_TO_RAS @ index_to_lps
    nib.save(nib.Nifti1Image(values, affine.astype(float)), path)


def pixels_of(path):
    with Image.open(path) as picture:
        assert picture.mode == "RGB"
        return np.asarray(picture).astype(int)


def from_the_front(values):
    return values.max(axis=1).T[::-1]


def distances_from(centre):
    return np.linalg.norm(np.moveaxis(np.indices((SIDE,) * 3), 0, -1) - centre, axis=-1)


def names_here():
    return sorted(path.name for path in Path().iterdir())


def test_a_projection_is_numpys(render, blobs, quick_device):
    picture = render(*FLAT, "--mode", "mip", "--window", "-45,300", "--device", quick_device)
    expected = 255 * (from_the_front(blobs) + 45) / 345
    np.testing.assert_allclose(picture, np.dstack([expected] * 3), atol=2)


def test_each_side_and_its_angles(render, blobs):
    for side, angles, expected in [
        ("posterior", "180,0", from_the_front(blobs)[:, ::-1]),
        ("left", "90,0", blobs.max(axis=0).T[::-1]),
        ("right", "-90,0", blobs.max(axis=0).T[::-1, ::-1]),
        ("superior", "180,90", blobs.max(axis=2).T[:, ::-1]),
        ("inferior", "0,-90", blobs.max(axis=2).T),
    ]:
        for view in (side, angles):
            np.testing.assert_allclose(
                render(*FLAT, *MIP, "--view", view)[..., 0], expected, atol=2
            )


@pytest.mark.parametrize(
    "axes",
    [
        np.diag([-1, 1, 1]),
        np.diag([-1, -1, 1.5]),
        np.eye(3)[[2, 0, 1]] * [1, -1.25, 1],
        Rotation.from_rotvec([0.5, -0.9, 2]).as_matrix() * [1, 1.5, -1.25],
    ],
    ids=["mirrored", "ras", "sagittal", "oblique"],
)
def test_the_patients_left_is_on_the_right_however_the_file_lies(render, axes):
    """A spot lies 7 mm to the left of the middle and 4 mm above it."""
    offsets = (np.moveaxis(np.indices((SIDE,) * 3), 0, -1) - (SIDE - 1) / 2) @ axes.T
    spot = 255 * np.exp(-np.sum((offsets - [7, 0, 4]) ** 2, axis=-1) / 8)
    affine = np.eye(4)
    affine[:3] = np.column_stack([axes, [40, -70, 15]])
    save("in.nii", spot.astype(np.float32), affine)
    picture = render(*MIP, "--parallel", "--size", "128x96")[..., 0]
    assert picture.shape == (96, 128)
    mm = SIDE * np.linalg.norm(axes) / 96
    row, column = ndimage.center_of_mass(picture)
    assert [(column - 63.5) * mm, (47.5 - row) * mm] == pytest.approx([7, 4], abs=0.1)


def test_steps_and_a_clip_come_before_the_picture(render, blobs):
    Path("my.steps").write_text("gaussian sigma=2")
    picture = render("@my.steps", *FLAT, *MIP, "--clip", "4,0,8,20,32,16")
    expected = np.zeros((SIDE, SIDE, 3))
    smooth = ndimage.gaussian_filter(blobs, 2, mode="nearest")
    expected[8:24, 4:24] = from_the_front(smooth[4:24, :, 8:24])[..., None]
    np.testing.assert_allclose(picture, expected, atol=2)


def test_a_transfer_file_absorbs_as_beers_law_says(render):
    save("in.nii", np.full((SIDE,) * 3, 50, np.int16))
    own = {"thickness": 16, "opacity": [[0, 0], [100, 0.8]], "colours": [[0, 0, 0, 0]]}
    Path("own.json").write_text(json.dumps(own))
    Path("slicer.vp").write_text("1\n1\n1\n0\n0\n1\n4 0 0 100 0.04\n4 0 1 255 1\n4 0 0 0 0\n")
    for name, passes in [("own.json", 0.6**2), ("slicer.vp", 0.98**SIDE)]:
        picture = render(*FLAT, "--transfer", name, "--background", "white")
        np.testing.assert_allclose(picture, 255 * passes, atol=2)


@pytest.mark.parametrize("level", [-6, -12])
def test_a_level_gives_a_ball_of_its_radius(render, level):
    save("in.nii", -distances_from((SIDE - 1) / 2).astype(np.float32))
    ball = ["--mode", "iso", "--level", level]
    picture = render(*ball, "--parallel", "--size", 128, "--background", "#0080Ff")
    mm = SIDE * 3**0.5 / 128
    assert (picture != [0, 128, 255]).any(axis=-1).sum() * mm**2 == pytest.approx(
        np.pi * level**2, rel=0.03
    )


def test_the_bone_preset_shows_bone_alone_and_labels_lie_over_it(render):
    bone, organ = distances_from([8, 16, 16]) < 5, distances_from([24, 16, 16]) < 5
    save("in.nii", np.where(bone, 1000, 40).astype(np.int16))
    save("organ.nii", organ.astype(np.uint8))
    for more, expected in [([], bone), (["--labels", "organ.nii"], bone | organ)]:
        seen = render(*FLAT, "--preset", "ct-bone", *more).any(axis=-1)
        outline = from_the_front(expected)
        assert seen[ndimage.binary_erosion(outline)].all()
        assert not seen[~ndimage.binary_dilation(outline)].any()


def test_a_small_budget_gives_the_same_picture(render, blobs):
    save("in.nii", ndimage.zoom(blobs, 3, order=1))
    look = ["--size", 48, "--view", "30,20", "--preset", "mr"]
    whole = render(*look)
    assert whole.max() > 100
    np.testing.assert_allclose(render(*look, "--memory", "2M", "--stats", "s.json"), whole, atol=2)
    assert 0 < json.loads(Path("s.json").read_text())["peak_bytes"] <= 2 << 20


def test_a_turntable_goes_once_around_from_the_view(voxlane, blobs):
    turn = ["render", "in.nii", "spin.png", *FLAT, *MIP, "--view", "right", "--turntable"]
    assert voxlane(*turn, 4).stderr == ""
    assert names_here() == ["in.nii", *(f"spin_00{index}.png" for index in range(4))]
    front, left = from_the_front(blobs), blobs.max(axis=0).T[::-1]
    for index, expected in enumerate([left[:, ::-1], front, left, front[:, ::-1]]):
        np.testing.assert_allclose(pixels_of(f"spin_00{index}.png")[..., 0], expected, atol=2)
    assert "spin_002.png was already there" in voxlane(*turn, 2).stderr


@pytest.mark.usefixtures("blobs")
def test_ctrl_c_leaves_an_earlier_turntable_as_it_was():
    Path("spin_0000.png").write_text("earlier")
    command = [COMMAND, "render", "in.nii", "spin.png", "--size", "64", "--turntable", "10000"]
    with subprocess.Popen(command) as process:
        while process.poll() is None and not list(Path().glob(".*/spin_0001.png")):
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
    assert process.returncode == -signal.SIGINT
    assert names_here() == ["in.nii", "spin_0000.png"]
    assert Path("spin_0000.png").read_text() == "earlier"


@pytest.mark.usefixtures("blobs")
@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ("in.nii out.png --mode xray", 2, "'xray' is not composite, mip or iso"),
        ("in.nii out.png --size 64x0", 2, "'64x0' is not a size"),
        ("in.nii out.png --view front", 2, "'front' is not anterior, posterior"),
        ("in.nii out.png --view 30,nan", 2, "two angles"),
        ("in.nii out.png --zoom 1,5", 2, "'1,5' is not a number over 0"),
        ("in.nii out.png --mode mip --window 400,40", 2, "a lower and a higher value"),
        ("in.nii out.png --clip 0,0,8,8", 2, "a first voxel and a size"),
        ("in.nii out.png --background 12345g", 2, "RRGGBB"),
        ("in.nii out.png --turntable 0", 2, "--turntable"),
        ("in.nii out.png --preset bone", 2, "ct-bone"),
        ("in.nii out.png --preset mr --transfer bad.json", 2, "excludes"),
        ("in.nii out.png --level 300", 2, "--level is for --mode iso"),
        ("in.nii out.png --window 0,1", 2, "--window is for --mode mip"),
        ("in.nii out.png --mode mip --preset mr", 2, "--preset is for --mode composite"),
        ("in.nii out.png --transfer bad.json", 1, "cannot read bad.json: opacity is missing"),
        ("in.nii out.png --clip 40,0,0,8,8,8", 1, "clip"),
        ("in.nii out.png crop size=8 --labels in.nii", 1, "grid"),
        ("in.nii out.png gausian", 1, "gaussian"),
        ("in.nii out.png --stats out.png", 1, "--stats would replace out.png"),
        ("in.nii out.nii", 1, "a picture is a .png, .jpg or .tif file"),
        ("in.nii none/out.png --turntable 2", 1, "cannot write none/out_000.png"),
        ("out.png ./out.png", 1, "the picture would replace out.png"),
    ],
)
def test_a_mistake_is_named_and_loses_nothing(voxlane, arguments, status, cause):
    Path("out.png").write_text("earlier")
    Path("bad.json").write_text("{}")
    result = voxlane("render", *arguments.split(), check=False)
    assert (result.returncode, result.stderr.count("\n")) == (status, 1)
    assert cause in result.stderr
    assert names_here() == ["bad.json", "in.nii", "out.png"]
    assert Path("out.png").read_text() == "earlier"
