"""What the viewer's server computes."""

import io
import json
import shlex
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import SimpleITK as sitk
from conftest import COMMAND
from PIL import Image
from scipy import ndimage
from view_client import BALL_VALUE, CENTRE, bright_centre, phantom, saved, turned, viewing

IMAGE = phantom(turned(20) @ np.diag([-1, 1, 1]))
VOXELS = sitk.GetArrayFromImage(IMAGE)
RAMP = {"opacity": [[500, 0], [600, 1]], "colours": [[0, 0, 1, 0]]}


@pytest.fixture(scope="module")
def scan(tmp_path_factory):
    return saved(IMAGE, tmp_path_factory.mktemp("view") / "scan.nrrd")


@pytest.fixture(scope="module")
def viewer(scan):
    with viewing(scan) as running:
        yield running


def slice_of(viewer, size, image="input", **plane):
    body = viewer.post("slice", image=image, size=size, **plane).body
    return np.frombuffer(body, np.float32).reshape(size[1], size[0], -1).squeeze()


def own_slice(viewer, z, image="input", like=IMAGE):
    origin, x, y = (
        np.array(like.TransformIndexToPhysicalPoint(index))
        for index in [(0, 0, z), (1, 0, z), (0, 1, z)]
    )
    plane = {"origin": origin.tolist(), "right": list(x - origin), "down": list(y - origin)}
    return slice_of(viewer, like.GetSize()[:2], image, **plane)


def picture_of(viewer, **fields):
    reply = viewer.post("render", **{"image": "input", "size": [120, 96]} | fields)
    assert reply.headers["Content-Type"] == "image/jpeg"
    return np.array(Image.open(io.BytesIO(reply.body))).astype(int)


def test_the_description_has_the_grid_and_the_histogram(viewer):
    image = viewer.ask("describe")["input"]
    assert image["size"] == list(IMAGE.GetSize())
    np.testing.assert_allclose(image["spacing"], IMAGE.GetSpacing())
    np.testing.assert_allclose(image["origin"], IMAGE.GetOrigin())
    np.testing.assert_allclose(image["direction"], IMAGE.GetDirection(), atol=1e-12)
    assert (image["type"], image["min"], image["max"]) == ("int16", 0, BALL_VALUE)
    bins = image["histogram"]
    counts, _ = np.histogram(VOXELS, len(bins["counts"]), (bins["lower"], bins["upper"]))
    assert bins["counts"] == counts.tolist()


def test_slices_voxels_and_pictures_on_each_device(scan, quick_device):
    with viewing(scan, device=quick_device) as viewer:
        np.testing.assert_array_equal(own_slice(viewer, 21), VOXELS[21])
        assert viewer.ask("voxel", image="input", index=[3, 40, 7]) == [VOXELS[7, 40, 3]]
        x, y = bright_centre(picture_of(viewer, transfer=RAMP)[..., 1], 60)
        assert x > 0.05 and y < -0.05


def test_an_oblique_slice_is_simpleitks(viewer):
    right, down = np.array([2, 1, 2]) / 3, np.array([1, 2, -2]) / 3
    # No pixel lies just on the volume's face, where rounding would decide.
    origin = CENTRE - 40.317 * right - 25.1 * down
    direction = np.column_stack([right, down, np.cross(right, down)]).ravel()
    expected = sitk.Resample(
        sitk.Cast(IMAGE, sitk.sitkFloat64),
        size=[110, 70, 1],
        outputOrigin=origin.tolist(),
        outputSpacing=[0.7, 0.9, 1],
        outputDirection=direction.tolist(),
        defaultPixelValue=np.nan,
    )
    plane = {"origin": list(origin), "right": list(0.7 * right), "down": list(0.9 * down)}
    values = slice_of(viewer, [110, 70], interpolation="linear", **plane)
    assert 0 < np.isnan(values).mean() < 0.5
    np.testing.assert_allclose(values, sitk.GetArrayFromImage(expected)[0], atol=1e-5 * BALL_VALUE)


@pytest.mark.parametrize("draft", [False, True])
@pytest.mark.parametrize(
    "look",
    [{"transfer": RAMP}, {"mode": "mip", "window": [200, 900]}, {"mode": "iso", "level": 500}],
    ids=["composite", "mip", "iso"],
)
def test_the_patients_left_is_on_the_right_from_the_front(viewer, look, draft):
    for azimuth, side in [(0, 1), (180, -1)]:
        x, y = bright_centre(picture_of(viewer, azimuth=azimuth, draft=draft, **look)[..., 1], 60)
        assert side * x > 0.05 and y < -0.05


def test_a_picture_is_that_of_voxlane_render(viewer, scan, voxlane, tmp_path):
    file = tmp_path / "ramp.json"
    file.write_text(json.dumps(RAMP))
    options = ["--size", "120x96", "--view", "40,20", "--zoom", 2, "--parallel", "--transfer", file]
    voxlane("render", scan, tmp_path / "a.png", "--device", "cpu", *options)
    expected = Image.open(tmp_path / "a.png")
    # With the same loss.
    expected.save(tmp_path / "a.jpg", quality=93, subsampling="4:4:4")
    picture = picture_of(viewer, azimuth=40, elevation=20, zoom=2, parallel=True, transfer=RAMP)
    assert picture.max() > 100
    np.testing.assert_array_equal(picture, Image.open(tmp_path / "a.jpg"))


def test_clipping_takes_the_ball_away(viewer):
    lower_half = {"start": [0, 0, 0], "size": [61, 49, 16]}
    assert picture_of(viewer, transfer=RAMP, clip=lower_half).max() == 0


def test_pictures_that_are_asked_for_together_do_not_mix(viewer):
    def picture(azimuth):
        return picture_of(viewer, azimuth=azimuth, transfer=RAMP).tobytes()

    azimuths = range(0, 360, 30)
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(picture, azimuths)) == list(map(picture, azimuths))


def test_each_edit_of_the_steps_gives_its_own_result(viewer):
    # Later steps change, then earlier ones, and then some go: each reuses what it may.
    for radius, lower in [(1, 50), (1, 60), (2, 60), (2, 45), (2, None), (1, None), (1, 50)]:
        text = f"median radius={radius}" + (f" threshold lower={lower}" if lower else "")
        reply = viewer.ask("steps", text=text)
        median = ndimage.median_filter(VOXELS[19:24], 2 * radius + 1, mode="nearest")[2]
        expected = median >= lower if lower else median
        np.testing.assert_array_equal(own_slice(viewer, 21, reply["result"]["id"]), expected)


def test_a_slider_learns_the_range_that_enters_its_step(viewer):
    reply = viewer.ask("steps", text="multiply value=2 median threshold lower=1")
    assert reply["ranges"][0] == [0, BALL_VALUE]
    assert reply["ranges"][2][1] == 2 * BALL_VALUE


def test_no_steps_give_no_result_and_replace_the_last(viewer):
    old = viewer.ask("steps", text="gaussian")["result"]["id"]
    assert viewer.ask("steps", text=" # nothing")["result"] is None
    assert viewer.send("voxel", json.dumps({"image": old, "index": [0, 0, 0]})).status == 409


def test_newer_steps_stop_those_under_way(viewer):
    endless = json.dumps({"text": "diffuse iterations=200 " * 32})
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(viewer.send, "steps", endless)
        while not slow.done():
            viewer.send("steps", json.dumps({"text": ""}))
        assert slow.result().status == 409


@pytest.mark.parametrize("name", ["plain.nrrd", "it's $(touch x) `a` <b>;.nrrd", "-o.nrrd"])
def test_the_command_gives_the_same_result_in_a_shell(tmp_path, name):
    saved(IMAGE, tmp_path / name)
    with viewing("--", name, cwd=tmp_path) as viewer:
        reply = viewer.ask("steps", text='gaussian sigma="1,2,3" # $(touch y)\nrescale upper=5')
        shown = own_slice(viewer, 9, reply["result"]["id"])
    alias = f'voxlane() {{ {shlex.quote(COMMAND)} "$@" --device cpu; }}; '
    subprocess.run(["sh", "-c", alias + reply["command"]], cwd=tmp_path, check=True)
    (result,) = set(tmp_path.iterdir()) - {tmp_path / name}
    np.testing.assert_array_equal(sitk.GetArrayFromImage(sitk.ReadImage(result))[9], shown)


def test_labels_may_lie_on_another_grid(scan, tmp_path):
    labels = sitk.Shrink(sitk.Cast(IMAGE == BALL_VALUE, sitk.sitkUInt8) * 3, [2, 2, 1])
    with viewing(scan, "--labels", saved(labels, tmp_path / "labels.nrrd")) as viewer:
        expected = sitk.GetArrayFromImage(labels)[21]
        np.testing.assert_array_equal(own_slice(viewer, 21, "labels", labels), expected)
        unseen = {"opacity": [[0, 0]], "colours": [[0, 0, 0, 0]]}
        x, y = bright_centre(picture_of(viewer, transfer=unseen, label_opacity=1).max(axis=2), 60)
        assert x > 0.05 and y < -0.05
        assert picture_of(viewer, transfer=unseen, label_opacity=0).max() == 0


def test_the_first_look_comes_from_the_options(scan, tmp_path):
    with viewing(scan, "--preset", "lung") as viewer:
        assert viewer.ask("describe")["preset"] == "lung"
    (tmp_path / "ramp.json").write_text(json.dumps(RAMP))
    with viewing(scan, "--transfer", tmp_path / "ramp.json") as viewer:
        assert viewer.ask("describe")["transfer"] == RAMP | {"version": 1, "thickness": 1}


def test_a_photograph_keeps_its_colours_and_has_no_3d_view(tmp_path):
    pixels = np.random.default_rng(0).integers(0, 256, (5, 7, 3), np.uint8)
    Image.fromarray(pixels).save(tmp_path / "photo.png")
    with viewing(tmp_path / "photo.png") as viewer:
        values = slice_of(viewer, [7, 5], origin=[0, 0, 0], right=[1, 0, 0], down=[0, 1, 0])
        np.testing.assert_array_equal(values, pixels)
        assert "2D" in viewer.refusal("render", image="input", size=[8, 8])


@pytest.mark.parametrize("value", [np.nan, np.inf, 7])
def test_a_volume_of_one_value_can_be_shown(tmp_path, value):
    image = sitk.GetImageFromArray(np.full((4, 5, 6), value, np.float32))
    with viewing(saved(image, tmp_path / "flat.nrrd")) as viewer:
        bins = viewer.ask("describe")["input"]["histogram"]
        assert bins["lower"] < bins["upper"]
        np.testing.assert_equal(float(*viewer.ask("voxel", image="input", index=[1, 2, 3])), value)
        transfer = viewer.ask("preset", image="input", name="auto")["transfer"]
        assert picture_of(viewer, transfer=transfer).shape == (96, 120, 3)


def next_map(viewer, **fields):
    while "Voxlane-Notes" not in (reply := viewer.post("map", **fields)).headers:
        pass
    return json.loads(reply.headers["Voxlane-Notes"]), Image.open(io.BytesIO(reply.body))


def test_the_simulated_stream_goes_on_and_ranks_its_vessels():
    with viewing("--speckle") as viewer:
        boxes = {region["name"]: region["box"] for region in viewer.ask("describe")["regions"]}
        regions = [boxes["tissue"], boxes["vein"], boxes["artery"]]
        first, picture = next_map(viewer, regions=regions)
        later, _ = next_map(viewer, regions=regions, window=5, average=1, range=first["range"])
        assert picture.size == (696, 520)
        assert later["frame"] > first["frame"]
        assert 0 < first["flow"][0] < first["flow"][1] < first["flow"][2]
        assert "odd" in viewer.refusal("map", window=4)
        assert "region" in viewer.refusal("map", regions=[[690, 0, 10, 10]])
        assert next_map(viewer)[0]["flow"] == []


def test_a_recording_plays_over_and_over_with_the_flow_of_its_frames(tmp_path):
    frame = np.random.default_rng(0).integers(50, 200, (20, 30), np.uint8)
    recording = saved(sitk.GetImageFromArray(np.stack([frame] * 2)), tmp_path / "frames.nrrd")
    window = frame[4:11, 9:16].astype(float)
    with viewing("--speckle", recording) as viewer:
        notes, _ = next_map(viewer, regions=[[12, 7, 1, 1]])
    assert notes["frame"] >= 4
    assert notes["flow"] == pytest.approx([window.mean() ** 2 / (2 * window.var(ddof=1))], 1e-5)


def test_a_camera_is_shown_with_its_corrections_until_it_ends():
    frame = np.random.default_rng(0).integers(50, 200, (20, 30), np.uint8)
    window = frame[4:11, 9:16] - 10.0
    options = ["--size", "30x20", "--type", "uint8", "--dark-level", 10, "--exposure", 0.5]
    with viewing("--speckle", "-", *options, "--average", 1, stdin=subprocess.PIPE) as viewer:
        with viewer.process.stdin as camera:
            camera.buffer.write(frame.tobytes())
        notes, _ = next_map(viewer, regions=[[12, 7, 1, 1]])
        assert "ended" in viewer.refusal("map")
    assert notes["flow"] == pytest.approx([window.mean() ** 2 / window.var(ddof=1)], 1e-5)


@pytest.mark.parametrize("dtype", [np.float32, np.int32])
def test_stray_values_do_not_squeeze_the_histogram(tmp_path, dtype):
    voxels = np.random.default_rng(0).integers(0, 1000, (30, 30, 30)).astype(dtype)
    voxels[0, 0, :2] = -1e9, 1e9
    with viewing(saved(sitk.GetImageFromArray(voxels), tmp_path / "in.nrrd")) as viewer:
        histogram = viewer.ask("describe")["input"]["histogram"]
    assert -8000 < histogram["lower"] <= 0
    assert 999 <= histogram["upper"] < 9000


def test_fractional_labels_are_rounded(tmp_path):
    shares = saved(sitk.GetImageFromArray(np.tile([0.01, 0.9], (2, 2, 1))), tmp_path / "in.nrrd")
    with viewing(shares, "--labels", shares) as viewer:
        assert [viewer.ask("voxel", image="labels", index=[x, 0, 0]) for x in (0, 1)] == [[0], [1]]


def test_a_signal_ends_it_and_leaves_the_statistics(scan, tmp_path):
    with viewing(scan, "--stats", tmp_path / "stats.json") as viewer:
        viewer.ask("steps", text="gaussian")
        viewer.process.terminate()
        assert viewer.process.wait() == -signal.SIGTERM
    assert json.loads((tmp_path / "stats.json").read_text())["kernel_launches"] > 0


@pytest.mark.parametrize(
    ("arguments", "status", "complaint"),
    [
        ([], 2, "IN or --speckle"),
        (["absent.nrrd"], 1, "absent.nrrd"),
        (["scan.nrrd", "--port", "65536"], 2, "--port"),
        (["scan.nrrd", "--preset", "bones"], 2, "ct-bone"),
        (["scan.nrrd", "--preset", "mr", "--transfer", "a.json"], 2, "excludes"),
        (["scan.nrrd", "--transfer", "scan.nrrd"], 1, "scan.nrrd"),
        (["scan.nrrd", "--labels", "absent.nrrd"], 1, "absent.nrrd"),
        (["--speckle", "--labels", "scan.nrrd"], 2, "excludes"),
        (["scan.nrrd", "--gain", "1"], 2, "--speckle"),
    ],
)
def test_wrong_arguments_print_no_address(voxlane, scan, arguments, status, complaint):
    result = voxlane(
        "view", "--device", "cpu", *arguments, check=False, cwd=scan.parent, timeout=60
    )
    assert (result.returncode, result.stdout) == (status, "")
    assert complaint in result.stderr


def test_a_port_that_is_taken_is_refused(voxlane, viewer, scan):
    result = voxlane("view", scan, "--port", viewer.port, check=False, timeout=60)
    assert f"cannot listen on port {viewer.port}" in result.stderr


def test_the_benchmark_needs_only_the_standard_library(root, scan):
    command = [sys.executable, "-I", "-S", root / "bench/viewer.py", scan, "--command", COMMAND]
    options = ["--size", "32", "--frames", "2", "--modes", "mip", "--device", "cpu"]
    table = subprocess.run(command + options, capture_output=True, text=True, check=True).stdout
    assert "32x32 frames of 61x49x33 int16 on cpu" in table
    assert table.count("| mip |") == 2
