"""Measures, transforms, registration, vessels, speckle and rendering from Python."""

import csv
import json
import pickle

import numpy as np
import PIL.Image
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

import voxlane as vx

pytestmark = pytest.mark.usefixtures("context")
NOISE = np.random.default_rng(0).random((31, 41, 47), np.float32)
BLOBS = ndimage.gaussian_filter(NOISE, 2.5)


def test_measures_are_numpys():
    summary = vx.summarize(NOISE)
    assert (summary.min, summary.max, summary.count) == (NOISE.min(), NOISE.max(), NOISE.size)
    assert summary.variance == pytest.approx(NOISE.var(ddof=1, dtype=float))
    histogram = vx.histogram(NOISE, 10, lower=0, upper=0.5)
    counts, edges = np.histogram(NOISE.astype(float), 10, (0, 0.5))
    assert_array_equal(histogram.counts, counts)
    assert_allclose(histogram.edges, edges)

    labels = np.zeros(NOISE.shape, np.int64)
    labels[2:4, 5:8, 10:14] = 9
    (row,) = vx.measure_labels(vx.Image(labels, spacing=(1, 2, 3)), NOISE)
    assert (row.label, row.volume, row.centroid) == (9, 24 * 6, (11.5, 12, 7.5))
    assert (row.start, row.size, row.max) == ((10, 5, 2), (4, 3, 2), NOISE[labels > 0].max())


def test_transforms_are_simpleitks(tmp_path):
    sitk = pytest.importorskip("SimpleITK")
    field = vx.Image(np.stack([BLOBS, BLOBS[::-1], -BLOBS], -1) * 3, spacing=2, vector=True)
    linear = vx.Transform.affine([[1, 0.1, 0], [0, 1.1, 0], [0, 0, 0.9]], (1, 2, 3), centre=20)
    chain = pickle.loads(pickle.dumps(vx.Transform.displacement(field).then(linear)))
    assert repr(chain) == "<voxlane.Transform: field, then affine>"
    vx.write_transform(chain, tmp_path / "chain.h5")
    points = np.random.default_rng(1).uniform(15, 45, (5, 3))
    moved = vx.transform_points(vx.read_transform(tmp_path / "chain.h5"), points)
    theirs = sitk.ReadTransform(tmp_path / "chain.h5")
    assert_allclose(moved, [theirs.TransformPoint(point) for point in points], atol=1e-5)
    assert_allclose(vx.transform_points_back(chain, moved), points, atol=1e-3)
    assert not vx.folds(chain)

    assert_allclose(
        vx.invert(linear, field).transform.matrix, np.linalg.inv(linear.matrix), atol=1e-12
    )
    assert_allclose(
        np.asarray(vx.displacement_field(linear, field))[10, 10, 10], (1, 2, 3), atol=1e-5
    )
    with pytest.raises(ValueError, match="no matrix"):
        assert chain.matrix


def test_registration_finds_a_shift_and_writes_the_commands_files(voxlane, quick_device, tmp_path):
    fixed = vx.Image(BLOBS[1:, :-2, 3:], spacing=(1, 1, 1.5))
    moving = vx.Image(BLOBS[:-1, 2:, :-3], spacing=(1, 1, 1.5))
    fit = vx.register_images(fixed, moving, transform="rigid", metric="mse", initial=vx.Transform())
    assert_allclose(vx.transform_points(fit.transform, (23, 20, 22)), (26, 18, 23.5), atol=0.1)
    assert fit.improved and fit.stages[-1].model == "rigid" and fit.stages[0].curve[0][0] == 0

    vx.write(fixed, tmp_path / "fixed.nrrd")
    vx.write(moving, tmp_path / "moving.nrrd")
    voxlane(
        "register", "fixed.nrrd", "moving.nrrd", "theirs", "--device", quick_device, cwd=tmp_path
    )
    fit = pickle.loads(pickle.dumps(vx.register_images(fixed, moving)))
    warnings = vx.write_registration(fit, tmp_path / "ours", "fixed.nrrd", "moving.nrrd")
    files = sorted(path.name for path in (tmp_path / "theirs").iterdir())
    assert sorted(path.name for path in (tmp_path / "ours").iterdir()) == files
    for name in (name for name in files if name.endswith(".nii.gz")):
        assert_array_equal(vx.read(tmp_path / "ours" / name), vx.read(tmp_path / "theirs" / name))
    report = next(name for name in files if name.endswith(".json"))
    ours, theirs = (
        json.loads((tmp_path / each / report).read_text()) for each in ("ours", "theirs")
    )
    assert warnings == ours["warnings"] == theirs["warnings"]
    assert ours["settings"] == theirs["settings"]


def test_vessels_measures_a_tube(tmp_path):
    z, y, _ = np.indices((31, 41, 60))
    tube = ndimage.gaussian_filter(((z - 15) ** 2 + (y - 12) ** 2 <= 16) * 100.0, 0.7)
    found = vx.vessels(vx.Image(tube + NOISE[..., :1], spacing=0.5), polarity="bright")
    (branch,) = pickle.loads(pickle.dumps(found)).branches
    assert branch.radius == pytest.approx(2, abs=0.25)
    assert_allclose(np.median(branch.points, axis=0)[1:], (6, 7.5), atol=0.2)
    assert found.surface.shape[1:] == (3, 3) and np.asarray(found.mask)[15, 12, 30] == 1
    vx.write_vessels(found, tmp_path)
    (row,) = csv.DictReader((tmp_path / "branches.csv").open())
    assert float(row["length_mm"]) == pytest.approx(branch.length, abs=1e-3)
    assert_array_equal(vx.read(tmp_path / "mask.nii.gz"), found.mask)


def test_a_stream_gives_the_bits_of_the_whole_recording():
    camera = vx.SpeckleCamera(139, 104, np.uint16)
    contrast = vx.speckle_contrast(camera.recording(4), 5, average=2)
    flow = np.asarray(vx.speckle_flow_index(contrast, 0.005))
    stream = vx.SpeckleStream(
        139, 104, np.uint16, window=5, average=2, exposure=0.005, backlog=3, when_behind="wait"
    )
    tissue = camera.patches()[0]
    stream.set_regions([tissue.region, ((0, 0), (5, 5))])
    assert stream.pull(0) is None
    for number in range(4):
        assert stream.push(np.asfortranarray(camera.grab(number)).astype(">u2"))
    assert not stream.push(camera.grab(4), timeout=0.01)
    for number in range(2):
        result = stream.pull()
        assert result.frame == number + 1
        assert_array_equal(result.contrast, np.asarray(contrast)[number])
        assert_array_equal(result.flow, flow[number])
        assert result.region_flow[0] == pytest.approx(1 / (0.01 * tissue.contrast**2), rel=0.15)
    stream.set_colour_range(1e8, 1e9)
    slowest = stream.pull(parts=["colours"])
    assert slowest.flow is None and slowest.colours.shape == (104, 139, 3)
    assert slowest.colours[50, 50].argmax() == 2
    assert stream.counts() == vx.SpeckleCounts(frames=4, pulled=3, dropped=0, waiting=0)
    with pytest.raises(ValueError, match=r"uint16 of shape \(104, 139\)"):
        stream.push(camera.grab(0).T)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({}, ""),
        ({"transfer": "mr", "camera": "left"}, "--preset mr --view left"),
        (
            {"mode": "mip", "window": (0.45, 0.55), "camera": vx.Camera(30, 15, zoom=2)},
            "--mode mip --window 0.45,0.55 --view 30,15 --zoom 2",
        ),
        (
            {
                "mode": "iso",
                "level": 0.5,
                "clip": ((0, 0, 3), (20, 30, 9)),
                "background": (1, 1, 1),
            },
            "--mode iso --level 0.5 --clip 0,0,3,20,30,9 --background white",
        ),
    ],
)
def test_a_picture_is_the_commands(voxlane, quick_device, tmp_path, options, words):
    vx.write(BLOBS, tmp_path / "in.nrrd")
    voxlane(
        "render",
        "in.nrrd",
        "out.png",
        "--size",
        "96x64",
        *words.split(),
        "--device",
        quick_device,
        cwd=tmp_path,
    )
    picture = np.asarray(vx.render(BLOBS, width=96, height=64, **options))
    assert picture.std() > 0
    assert_array_equal(picture, np.asarray(PIL.Image.open(tmp_path / "out.png")))


def test_a_transfer_function_gives_its_colour():
    red = vx.TransferFunction(opacity=[(0, 1), (1, 1)], colours=[(0, (1, 0, 0))])
    renderer = vx.Renderer(BLOBS)
    assert np.asarray(renderer.render(width=33, height=33, transfer=red, shading=False))[
        16, 16
    ].tolist() == [255, 0, 0]
    with pytest.raises(TypeError, match="'widht'"):
        renderer.render(widht=3)
