"""`voxlane register`: its files as ITK reads them, its reports, and known answers."""

import base64
import io
import json
import os
import re

import numpy as np
import pytest
import SimpleITK as sitk
from PIL import Image
from scipy import ndimage
from scipy.spatial.transform import Rotation

from bench.registration.cases import case_in, lung_case, voxels
from bench.registration.synthetic import make_case

VOLUMES = ["field.nii.gz", "inverse_field.nii.gz", "transform.h5", "warped.nii.gz"]
FILES = sorted([*VOLUMES, "report.html", "report.json"])
MODELS = ["rigid", "affine", "bspline", "diffeomorphic"]


def centred_grid(size, spacing, direction, centre):
    grid = sitk.Image(size, sitk.sitkFloat32)
    grid.SetSpacing(spacing)
    grid.SetDirection(np.ravel(direction).astype(float))
    grid.SetOrigin(centre - np.asarray(direction) @ ((np.array(size) - 1) / 2 * spacing))
    return grid


def points_of(grid):
    placement = grid.GetSize(), grid.GetOrigin(), grid.GetSpacing(), grid.GetDirection()
    return sitk.GetArrayFromImage(sitk.PhysicalPointSource(sitk.sitkVectorFloat64, *placement))


def shifts_of(transform, grid):
    placement = grid.GetSize(), grid.GetOrigin(), grid.GetSpacing(), grid.GetDirection()
    field = sitk.TransformToDisplacementField(transform, sitk.sitkVectorFloat64, *placement)
    return sitk.GetArrayFromImage(field)


def field_in(path):
    return sitk.DisplacementFieldTransform(sitk.ReadImage(path, sitk.sitkVectorFloat64))


def report_in(folder):
    return json.loads((folder / "report.json").read_text(), parse_constant=pytest.fail)


def pictures_in(page):
    found = re.findall(r'src="data:image/png;base64,([^"]*)"', page)
    assert len(found) == page.count("src=")
    return [np.asarray(Image.open(io.BytesIO(base64.b64decode(each)))) for each in found]


class Pair:
    """A marbled egg in two contrasts, on grids that are turned, mirrored and anisotropic."""

    def __init__(self, folder, dimension):
        self.centre = np.array([20.0, -30, 50])[:dimension]
        if dimension == 3:
            turns = Rotation.from_rotvec([[12, -20, 8], [-9, 5, 100]], degrees=True).as_matrix()
            self.grid = centred_grid([45, 52, 31], [2, 1.7, 2.6], turns[0], self.centre)
            other = centred_grid([56, 47, 41], [1.8, 2.2, 2.1], turns[1] * [1, -1, 1], self.centre)
        else:
            self.grid = centred_grid([131, 150], [0.8, 0.7], [[0.8, -0.6], [0.6, 0.8]], self.centre)
            other = centred_grid([140, 123], [0.75, 0.9], [[0, 1], [1, 0]], self.centre)
        noise = np.random.default_rng(3).normal(size=[64] * dimension)
        self.marble = ndimage.gaussian_filter(noise, 2)
        self.marble /= self.marble.std()

        points = points_of(self.grid)
        self.truth = [3, -2, 2.5][:dimension] + 1.5 * np.sin(np.roll(points, 1, axis=-1) / 20)
        body, veins = self.tissue_at(points + self.truth)
        self.inside = body > 0.99
        self.fixed = self.save(body * (200 - 60 * veins), self.grid, folder / "a <b> & c.nii.gz")
        body, veins = self.tissue_at(points_of(other))
        scan = (body * (900 + 500 * veins)).astype(np.int16)
        self.moving = self.save(scan, other, folder / 'the "other".mha')

    def tissue_at(self, points):
        mm = points - self.centre
        radius = np.linalg.norm(mm / [38, 34, 30][: len(self.centre)], axis=-1)
        veins = ndimage.map_coordinates(self.marble, np.moveaxis(mm / 2 + 32, -1, 0))
        return np.clip(12 * (1 - radius), 0, 1), np.tanh(veins)

    @staticmethod
    def save(values, grid, path):
        image = sitk.GetImageFromArray(values.astype(np.float32) if values.itemsize > 4 else values)
        image.CopyInformation(grid)
        sitk.WriteImage(image, path)
        return path

    def error_in(self, folder):
        misses = voxels(folder / "field.nii.gz") - self.truth
        return np.linalg.norm(misses[self.inside], axis=-1).mean()


@pytest.fixture(scope="module")
def pairs(tmp_path_factory):
    return {each: Pair(tmp_path_factory.mktemp("pair"), each) for each in (2, 3)}


@pytest.fixture
def register(voxlane, quick_device):
    def run(fixed, moving, folder, *flags, **options):
        return voxlane(
            "register", fixed, moving, folder, "--device", quick_device, *flags, **options
        )

    return run


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("dimension", [2, 3])
def test_itk_reads_the_files_as_one_transform(register, pairs, dimension, model, tmp_path):
    pair, folder = pairs[dimension], tmp_path / "new" / "out"
    said = register(pair.fixed, pair.moving, folder, "--transform", model)
    assert said.stderr == ""
    assert sorted(path.name for path in folder.iterdir()) == FILES
    assert pair.error_in(folder) < (2 if model in MODELS[:2] else 0.4)

    fixed, moving = sitk.ReadImage(pair.fixed), sitk.ReadImage(pair.moving)
    for name, grid in [("field", fixed), ("warped", fixed), ("inverse_field", moving)]:
        assert sitk.ReadImage(folder / f"{name}.nii.gz").IsSameImageGeometryAs(grid, 1e-4, 1e-4)
    transform = sitk.ReadTransform(folder / "transform.h5")
    field = voxels(folder / "field.nii.gz")
    np.testing.assert_allclose(field, shifts_of(transform, fixed), atol=1e-3)
    warped = voxels(folder / "warped.nii.gz")
    for each in (transform, field_in(folder / "field.nii.gz")):
        expected = sitk.Resample(moving, fixed, each, outputPixelType=sitk.sitkFloat32)
        np.testing.assert_allclose(warped, sitk.GetArrayFromImage(expected), atol=0.2)

    back = field_in(folder / "inverse_field.nii.gz")
    there_and_back = shifts_of(sitk.CompositeTransform([back, transform]), fixed)
    assert np.linalg.norm(there_and_back[pair.inside], axis=-1).max() < 0.1
    back_and_there = shifts_of(sitk.CompositeTransform([transform, back]), moving)
    assert np.linalg.norm(back_and_there[voxels(pair.moving) > 0], axis=-1).max() < 0.01


@pytest.mark.parametrize("dimension", [2, 3])
def test_the_reports(register, pairs, dimension, tmp_path):
    pair = pairs[dimension]
    said = register(pair.fixed, pair.moving, tmp_path, "--stats", tmp_path / "stats.json").stdout
    assert str(tmp_path / "report.html") in said
    report = report_in(tmp_path)
    assert report["version"] == 1
    assert (report["fixed"], report["moving"]) == (pair.fixed.name, pair.moving.name)
    assert report["device"] == json.loads((tmp_path / "stats.json").read_text())["device"]
    assert report["improved"] and report["warnings"] == []
    assert report["metric_after"] > report["metric_before"] > 0
    assert 0.5 < report["overlap"] <= 1
    assert 0 < report["least_jacobian"] < 1
    assert report["inverse_residual"]["mean"] <= report["inverse_residual"]["max"] < 0.01
    stages = report["stages"]
    assert (stages[0]["transform"], stages[-1]["transform"]) == ("rigid", "bspline")
    assert 0 < sum(stage["seconds"] for stage in stages) <= report["seconds"]
    for stage in stages:
        assert stage["stopped"] in ("converged", "max_steps")
        assert len(stage["curve"]["step"]) == len(stage["curve"]["metric"])
        assert stage["curve"]["step"][-1] == stage["steps"]

    page = (tmp_path / "report.html").read_text()
    assert '<h1>the "other".mha aligned to a &#60;b&#62; &#38; c.nii.gz</h1>' in page
    assert 'class="verdict"' in page and "href" not in page
    assert page.count("<polyline") == len(stages)
    pictures = pictures_in(page)
    planes = 1 if dimension == 2 else 3
    assert len(pictures) == 5 * planes
    assert all(np.ptp(picture) > 100 for picture in pictures)

    def slope_under_the_edges(picture):
        """Blue shows the fixed scan alone, where the orange is filled in from around it."""
        is_edge = picture[..., 0] > picture[..., 2]
        nearest = ndimage.distance_transform_edt(is_edge, None, False, True)
        grey = picture[..., 2][tuple(nearest)].astype(float)
        return ndimage.gaussian_gradient_magnitude(grey, 2)[is_edge].mean()

    before, after = np.reshape([slope_under_the_edges(p) for p in pictures[: 2 * planes]], (2, -1))
    assert all(after > before) and after.mean() > 1.3 * before.mean()


def test_the_pictures_hang_as_their_letters_say(register, tmp_path):
    """A bright ball lies to the patient's left, back and top, on a grid with its axes permuted."""
    grid = centred_grid([20, 60, 50], [4, 2, 2], [[0, -1, 0], [0, 0, 1], [-1, 0, 0]], np.zeros(3))
    away = np.linalg.norm(points_of(grid) - [20, 15, 12], axis=-1)
    scan = Pair.save(np.exp(-((away / 25) ** 2)), grid, tmp_path / "ball.nrrd")
    register(scan, scan, tmp_path, "--transform", "rigid", "--initial", "headers")
    page = (tmp_path / "report.html").read_text()
    letters = re.findall(r'"west">(\w).*?"east">(\w).*?"north">(\w).*?"south">(\w)', page)
    assert ["".join(each) for each in letters[:3]] == ["RLAP", "RLSI", "APSI"]
    sides, places = [(100, 120), (80, 120), (80, 100)], [(15, 20), (-12, 20), (-12, 15)]
    for picture, side, place in zip(pictures_in(page), sides, places, strict=False):
        pixel = np.array(side) / picture.shape[:2]
        assert pixel[0] == pytest.approx(pixel[1], rel=0.01)
        blue = picture[..., 2]
        brightest = np.array(ndimage.center_of_mass(blue > 0.9 * blue.max()))
        np.testing.assert_allclose(brightest * pixel - np.array(side) / 2, place, atol=2)


def test_every_flag_reaches_the_solver(register, pairs, tmp_path):
    pair = pairs[2]
    mask = Pair.save(pair.inside.astype(np.uint8), pair.grid, tmp_path / "mask.nii")
    sitk.WriteTransform(sitk.TranslationTransform(2, [3, -2]), tmp_path / "start.tfm")
    flags = "--metric lcc --resolution 1.5 --grid-spacing 18 --stiffness 2 --window 9 --bins 24"
    flags += f" --max-steps 7 --no-bias-correction --initial {tmp_path / 'start.tfm'}"
    masks = ["--fixed-mask", mask, "--moving-mask", pair.moving]
    register(pair.fixed, pair.moving, tmp_path, *flags.split(), *masks)
    report = report_in(tmp_path)
    assert report["settings"] == {
        "transform": "bspline",
        "metric": "lcc",
        "fixed_mask": True,
        "moving_mask": True,
        "initial": True,
        "resolution": 1.5,
        "grid_spacing": 18,
        "stiffness": 2,
        "window": 9,
        "bins": 24,
        "max_steps": 7,
        "correct_bias": False,
    }
    assert max(stage["steps"] for stage in report["stages"]) <= 7


def test_reruns_and_thread_counts_give_the_same_bytes(register, pairs, tmp_path):
    def outputs(threads):
        register(pairs[3].fixed, pairs[3].moving, tmp_path, "--threads", threads)
        numbers = re.sub(r'seconds": [^,\n]+', "", (tmp_path / "report.json").read_text())
        page = re.sub(r"\d+\.\d{3} s\b", "", (tmp_path / "report.html").read_text())
        return [
            hash(each) for each in (numbers, page, *((tmp_path / n).read_bytes() for n in VOLUMES))
        ]

    assert outputs(1) == outputs(2) == outputs(7) == outputs(2)


def test_a_memory_budget_changes_no_byte_or_names_what_it_lacks(register, pairs, tmp_path):
    files = pairs[3].fixed, pairs[3].moving, tmp_path
    register(*files)
    whole = [(tmp_path / name).read_bytes() for name in VOLUMES]
    assert re.search(r"needs \d+ bytes", register(*files, "--memory", "200K", check=False).stderr)
    register(*files, "--memory", "12M")
    assert whole == [(tmp_path / name).read_bytes() for name in VOLUMES]


def test_scans_that_do_not_meet_and_a_name_that_is_not_text(register, pairs, tmp_path):
    pair = pairs[2]
    moving = sitk.ReadImage(pair.moving)
    moving.SetOrigin(np.add(moving.GetOrigin(), 200))
    sitk.WriteImage(moving, tmp_path / "far.mha")
    far = (tmp_path / "far.mha").rename(tmp_path / os.fsdecode(b"far\xff\\\t.mha"))
    assert "no overlap" in register(pair.fixed, far, tmp_path, "--transform", "rigid").stdout
    report = report_in(tmp_path)
    assert report["moving"] == "far\ufffd\\\t.mha"
    assert report["metric_before"] is None and report["improved"]
    misses = voxels(tmp_path / "field.nii.gz") - pair.truth - 200
    assert np.linalg.norm(misses[pair.inside], axis=-1).mean() < 2


def test_colour_pictures_and_masks_count_as_their_grey(register, pairs, tmp_path):
    def coloured(path, name):
        sitk.WriteImage(sitk.Compose([sitk.ReadImage(path)] * 3), tmp_path / name)
        return tmp_path / name

    pair = pairs[2]
    mask = Pair.save(pair.inside.astype(np.uint8), pair.grid, tmp_path / "mask.mha")
    register(pair.fixed, pair.moving, tmp_path / "grey", "--fixed-mask", mask)
    scans = coloured(pair.fixed, "f.mha"), coloured(pair.moving, "m.mha")
    register(*scans, tmp_path / "colour", "--fixed-mask", coloured(mask, "k.mha"))
    assert pair.error_in(tmp_path / "colour") < 0.4
    assert voxels(tmp_path / "colour/warped.nii.gz").shape == (*pair.inside.shape, 3)
    pages = [(tmp_path / each / "report.html").read_text() for each in ("grey", "colour")]
    for grey, colour in zip(*map(pictures_in, pages), strict=True):
        assert np.abs(grey.astype(int) - colour).mean() < 2


@pytest.mark.parametrize("degrees", [0, 20, 90])
def test_slices_in_different_planes(register, pairs, degrees, tmp_path):
    pair = pairs[2]
    moving = sitk.JoinSeries([sitk.ReadImage(pair.moving)], 12, 1)
    tilt = Rotation.from_rotvec([degrees, 0, 0], degrees=True).as_matrix()
    moving.SetDirection((tilt @ np.reshape(moving.GetDirection(), (3, 3))).ravel())
    sitk.WriteImage(moving, tmp_path / "m.mha")
    register(pair.fixed, pair.moving, tmp_path / "flat")
    register(pair.fixed, tmp_path / "m.mha", tmp_path)
    if degrees == 90:
        # The headers say nothing of a mirror then.
        assert report_in(tmp_path)["overlap"] > 0.5
        return
    assert report_in(tmp_path)["warnings"] == []
    misses = voxels(tmp_path / "warped.nii.gz") - voxels(tmp_path / "flat/warped.nii.gz")
    assert np.abs(misses[pair.inside]).mean() < 20


def test_a_doubtful_fit_warns_and_is_written(register, pairs, tmp_path):
    pair = pairs[2]
    noise = Pair.save(
        np.random.default_rng(0).random(pair.inside.shape), pair.grid, tmp_path / "n.nii"
    )
    said = register(pair.fixed, noise, tmp_path / "out", "--transform", "rigid")
    warnings = report_in(tmp_path / "out")["warnings"]
    assert warnings and said.stderr.splitlines() == [f"voxlane: warning: {w}" for w in warnings]
    page = (tmp_path / "out/report.html").read_text()
    assert page.index('class="verdict doubtful"') < page.index(warnings[0]) < page.index("<img")


def test_a_failure_leaves_earlier_results_as_they_were(register, pairs, tmp_path):
    fixed, moving, folder = pairs[2].fixed, pairs[2].moving, tmp_path / "out"
    register(fixed, moving, folder, "--transform", "rigid")
    (folder / "report.json").unlink()
    (folder / "report.json").mkdir()
    black = Pair.save(np.zeros_like(pairs[2].inside, np.uint8), pairs[2].grid, tmp_path / "0.nii")
    warped, transform = folder / "warped.nii.gz", folder / "transform.h5"

    def contents():
        return {path.name: path.is_file() and path.read_bytes() for path in folder.iterdir()}

    before = contents()
    for arguments, status, cause in [
        ([fixed, moving, folder], 1, "report.json is not a regular file"),
        ([warped, moving, folder], 1, "would replace"),
        ([fixed, warped, folder / "new" / ".."], 1, "would replace"),
        ([fixed, moving, folder, "--fixed-mask", warped], 1, "would replace"),
        ([fixed, moving, folder, "--moving-mask", warped], 1, "would replace"),
        ([fixed, moving, folder, "--initial", transform], 1, "would replace"),
        ([fixed, moving, folder, "--stats", transform], 1, "would replace"),
        ([fixed, moving, folder, "--stats", moving], 1, "would replace"),
        ([fixed, moving, folder, "--initial", tmp_path / "none.tfm"], 1, "none.tfm"),
        ([fixed, moving, folder, "--fixed-mask", black], 1, "mask"),
        ([fixed, moving, folder, "--grid-spacing", "-1"], 1, "grid_spacing"),
        ([fixed, black, folder], 1, "moving"),
        ([fixed, pairs[3].moving, folder], 1, "2D"),
        ([fixed, moving, fixed], 1, "cannot make the folder"),
        ([fixed, moving, folder, "--transform", "elastic"], 2, "--transform"),
        ([fixed, moving, folder, "--metric", "cc"], 2, "--metric"),
    ]:
        result = register(*arguments, check=False)
        assert (result.returncode, result.stderr.count("\n")) == (status, 1), arguments
        assert cause in result.stderr
    assert contents() == before


def test_a_known_warp_between_two_contrasts_of_a_head(register, colin27, tmp_path):
    case = case_in(make_case(tmp_path / "case", "deformable", 2, 1, colin27.parent))
    assert register(case.fixed, case.moving, tmp_path).stderr == ""
    score = case.score(sitk.ReadImage(tmp_path / "field.nii.gz"))
    print(score)
    assert score.mean <= 0.79 and score.least_jacobian > 0


def test_the_landmarks_of_a_lung(register, scans, tmp_path):
    case = lung_case(scans / "lung_ct")
    register(case.fixed, case.moving, tmp_path, "--fixed-mask", case.fixed_mask)
    score = case.score(sitk.ReadImage(tmp_path / "field.nii.gz"))
    print(score)
    assert score.mean <= 1.6 and score.least_jacobian > 0


def test_a_known_motion_between_a_real_t1_and_t2(register, scans, tmp_path):
    t1, t2 = scans / "brain_mr/T1.nii.gz", scans / "brain_mr/T2.nii.gz"
    scan = sitk.ReadImage(t2, sitk.sitkFloat32)
    centre = scan.TransformIndexToPhysicalPoint([n // 2 for n in scan.GetSize()])
    motion = sitk.Euler3DTransform(centre, *np.radians([12, -9, 15]), (14, -11, 8))
    roomy = sitk.ConstantPad(scan, [20] * 3, [20] * 3)
    sitk.WriteImage(sitk.Resample(scan, roomy, motion.GetInverse()), tmp_path / "moved.nii")

    def found(moving):
        register(t1, moving, tmp_path, "--transform", "rigid")
        return sitk.ReadTransform(tmp_path / "transform.h5")

    def apart(a, b):
        misses = shifts_of(a, scan) - shifts_of(b, scan)
        return np.linalg.norm(misses[voxels(t1) > 0], axis=-1).mean()

    # The two were aligned by other software, and so only nearly.
    still, moved = found(t2), found(tmp_path / "moved.nii")
    assert apart(moved, motion) < 1
    assert apart(moved, sitk.CompositeTransform([motion, still])) < 0.2
