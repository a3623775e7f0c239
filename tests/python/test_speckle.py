"""`voxlane speckle`, against NumPy and SciPy and the simulated camera's known flow."""

import json
import signal
import subprocess
import sys
import time
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import tifffile
from conftest import COMMAND
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image
from scipy import ndimage

FILES = ["contrast.tif", "flow.png", "flow.tif", "traces.csv", "traces.svg"]
RAW = ["--size", "53x37", "--type", "uint16"]


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("VOXLANE_DEVICE", "cpu")


@pytest.fixture
def frames():
    """Eleven of them, which are also in.tif."""
    shape = np.linspace(8, 60, 53)
    values = np.random.default_rng(1).gamma(shape, 2000 / shape, (11, 37, 53)).astype(np.uint16)
    save("in.tif", values)
    return values


def save(path, values):
    tifffile.imwrite(path, values, photometric="minisblack")


def blocks_of(values, window, frames=1):
    padded = np.pad(values.astype(float), [(0, 0), *[(window // 2, window // 2)] * 2], "edge")
    blocks = sliding_window_view(padded, (frames, window, window))
    return blocks.reshape(*blocks.shape[:3], -1)


def squared_contrast(values, window, frames=1):
    blocks = blocks_of(values, window, frames)
    return blocks.var(-1, ddof=1) / blocks.mean(-1) ** 2


def traces_in(folder):
    return np.genfromtxt(f"{folder}/traces.csv", delimiter=",", names=True, ndmin=1)


def contents_of(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def plotted_in(folder):
    """The heights, from the top, along each trace."""
    paths = ElementTree.parse(f"{folder}/traces.svg").findall(".//*[@class='trace']")
    steps = [path.attrib["d"].replace("M", "L").split("L")[1:] for path in paths]
    return [np.array([float(step.split("V")[1]) for step in each]) for each in steps]


def test_maps_and_traces_are_numpys(voxlane, frames, device):
    regions = ["--region", "slow=2,3,10,20", "--region", "40,30,13,7"]
    voxlane("speckle", *regions, "in.tif", "out", "--exposure", 0.005, "--device", device)
    assert sorted(contents_of(Path("out"))) == FILES
    squares = squared_contrast(frames, 7)
    np.testing.assert_allclose(tifffile.imread("out/contrast.tif") ** 2, squares.mean(0), 1e-6)
    np.testing.assert_allclose(tifffile.imread("out/flow.tif"), 100 / squares.mean(0), 1e-6)
    traces = traces_in("out")
    assert traces.dtype.names == ("frame", "slow", "region_2")
    assert list(traces["frame"]) == list(range(11))
    np.testing.assert_allclose(traces["slow"], 100 / squares[:, 3:23, 2:12].mean((1, 2)), 2e-6)
    np.testing.assert_allclose(traces["region_2"], 100 / squares[:, 30:, 40:].mean((1, 2)), 2e-6)
    for heights, name in zip(plotted_in("out"), ["slow", "region_2"], strict=True):
        assert np.corrcoef(heights, traces[name])[0, 1] < -0.99


def test_every_gives_pages_and_keeps_the_rest(voxlane, frames):
    voxlane("speckle", "in.tif", "out", "--window", 3, "--frames", 3, "--average", 2, "--every", 3)
    squares = squared_contrast(frames, 3, 3)
    maps = (squares[1:] + squares[:-1]) / 2
    pages = np.stack([maps[first : first + 3].mean(0) for first in (0, 3, 6)])
    np.testing.assert_allclose(tifffile.imread("out/contrast.tif") ** 2, pages, 1e-6)
    np.testing.assert_allclose(tifffile.imread("out/flow.tif"), 0.5 / pages, 1e-6)
    traces = traces_in("out")
    assert list(traces["frame"]) == list(range(3, 11))
    np.testing.assert_allclose(traces["whole"], 0.5 / maps.mean((1, 2)), 2e-6)


@pytest.mark.parametrize("dark", [["--dark-level", 100], ["--dark", "dark.tif"]])
def test_noise_is_taken_out(voxlane, frames, dark):
    save("dark.tif", np.full((37, 53), 100, np.uint16))
    voxlane("speckle", "in.tif", "out", *dark, "--dark-variance", 400, "--gain", 2)
    blocks = blocks_of(frames, 7) - 100
    mean = blocks.mean(-1)
    squares = (blocks.var(-1, ddof=1) - 400 - 2 * mean) / mean**2
    np.testing.assert_allclose(tifffile.imread("out/contrast.tif") ** 2, squares.mean(0), 2e-6)


def test_shot_noise_that_outweighs_the_speckle_leaves_no_bias(voxlane):
    random = np.random.default_rng(2)
    save("in.tif", random.poisson(random.gamma(200, 30 / 200, (60, 128, 128))).astype(np.uint8))
    assert not voxlane("speckle", "in.tif", "out", "--gain", 1, "--region", "3,3,122,122").stderr
    assert np.median(tifffile.imread("out/flow.tif")) == pytest.approx(100, rel=0.04)
    assert np.median(traces_in("out")["region_1"]) == pytest.approx(100, rel=0.04)


def test_a_glint_is_warned_of(voxlane, frames):
    frames[:, 5:8, 5:8] = 65535
    save("in.tif", frames)
    assert "--saturation 65535" in voxlane("speckle", "in.tif", "out").stderr
    assert not voxlane("speckle", "in.tif", "out", "--saturation", 65535).stderr


def test_only_measured_values_count(voxlane, frames):
    frames[:, 5, 5] = frames[:4, 20, 30] = 65535
    save("in.tif", frames)
    voxlane("speckle", "in.tif", "out", "--saturation", 65535, "--region", "glint=30,20,1,1")
    unmeasured = ndimage.maximum_filter(frames, (1, 7, 7)) == 65535
    squares = np.ma.array(squared_contrast(frames, 7), mask=unmeasured).mean(0)
    np.testing.assert_allclose(tifffile.imread("out/contrast.tif") ** 2, squares.filled(0), 1e-6)
    np.testing.assert_allclose(tifffile.imread("out/flow.tif"), (0.5 / squares).filled(0), 1e-6)
    assert list(np.isnan(traces_in("out")["glint"])) == [True] * 4 + [False] * 7
    assert len(plotted_in("out")[0]) == 7
    zoom = 640 // 53
    assert Image.open("out/flow.png").getpixel((5 * zoom, 5 * zoom)) == (0, 0, 0)


def test_a_dark_recording_is_warned_of(voxlane):
    save("in.tif", np.zeros((2, 9, 9), np.uint8))
    assert "nothing was measured" in voxlane("speckle", "in.tif", "out").stderr
    assert not tifffile.imread("out/flow.tif").any()


def test_every_source_gives_the_same_files(voxlane, frames, tmp_path):
    voxlane("speckle", "in.tif", "stack")
    expected = contents_of(tmp_path / "stack")

    Path("frames").mkdir()
    for number, frame in enumerate(frames):
        save(f"frames/shot{number + 1}.tif", frame)
    (tmp_path / "frames/notes.txt").write_text("not a frame")
    voxlane("speckle", "frames", "folder")
    assert contents_of(tmp_path / "folder") == expected

    save("tall.tif", frames.reshape(-1, 53))
    voxlane("speckle", "tall.tif", "tall", "--size", "53x37")
    assert contents_of(tmp_path / "tall") == expected

    (tmp_path / "in.raw").write_bytes(frames.tobytes() + bytes(100))
    with Path("in.raw").open() as raw:
        result = voxlane("speckle", "-", "raw", *RAW, stdin=raw)
    assert "the last frame has 100 of its 3922 bytes" in result.stderr
    assert contents_of(tmp_path / "raw") == expected

    assert "among the frames" in voxlane("speckle", "frames", "frames", check=False).stderr
    save("frames/shot12.tif", frames[0, 1:])
    assert "shot12.tif is 53x36" in voxlane("speckle", "frames", "out", check=False).stderr


def test_the_simulated_flows_are_recovered(voxlane, quick_device):
    voxlane("speckle", "--simulate", "out", "--device", quick_device, "--stats", "stats.json")
    traces = traces_in("out")
    tissue, vein, artery, pulsing = (traces[name] for name in traces.dtype.names[1:])
    assert vein.mean() / tissue.mean() == pytest.approx(2, rel=0.02)
    assert artery.mean() / tissue.mean() == pytest.approx(4, rel=0.02)
    assert np.abs(np.fft.rfft(pulsing - pulsing.mean())).argmax() == 200 // 50
    assert json.loads(Path("stats.json").read_text())["kernel_launches"] >= 200


def test_the_picture_can_be_read_by_its_scale(voxlane, frames):
    voxlane("speckle", "in.tif", "out", "--region", "20,10,8,8")
    picture = np.asarray(Image.open("out/flow.png")).astype(int)
    flow, zoom = tifffile.imread("out/flow.tif"), 640 // 53
    bar = picture[37 * zoom + 36, 48:-48]
    # Below the region and its number.
    colours = picture[20 * zoom : 37 * zoom : zoom, ::zoom]
    shares = np.abs(colours[:, :, None] - bar).sum(-1).argmin(-1) / len(bar)
    expected = np.interp(np.log(flow[20:]), np.log(np.percentile(flow, [1, 99])), [0, 1])
    np.testing.assert_allclose(shares, expected, atol=0.01)
    assert (picture[18 * zoom, 20 * zoom : 28 * zoom] == 255).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["in.tif", "out", "--window", 4], "odd"),
        (["in.tif", "out", "--exposure", 0], "exposure"),
        (["in.tif", "out", "--frames", 12], "has 11 frames, and a map takes 12"),
        (["in.tif", "out", "--size", "53x10"], "not frames of 53x10"),
        (["in.tif", "out", "--size", "53"], "such as 640x480"),
        (["in.tif", "out", "--type", "uint8"], "a file has its own"),
        (["in.tif", "out", "--region", "50,0,4,4"], "leaves the frame, which is 53x37"),
        (["in.tif", "out", "--region", "1,1,0,4"], "is empty"),
        (["in.tif", "out", "--region", "<b>=1,1,2,2"], "is not [NAME=]"),
        (["in.tif", "out", "--region", "a=1,1,2,2", "--region", "a=0,0,1,1"], "two columns"),
        (["in.tif", "out", "--simulate"], "not both"),
        (["in.tif"], "OUTDIR"),
        (["colour.png", "out"], "3 components"),
        (["out/flow.tif", "out"], "would replace"),
        (["-", "out"], "need --size and --type"),
        (["-", "out", *RAW], "has 0 frames"),
    ],
)
def test_a_mistake_is_named_and_loses_nothing(voxlane, frames, tmp_path, arguments, message):
    Image.new("RGB", (9, 9)).save("colour.png")
    Path("out").mkdir()
    save("out/flow.tif", frames)
    before = contents_of(tmp_path / "out")
    result = voxlane("speckle", *arguments, check=False, stdin=subprocess.DEVNULL)
    assert result.returncode in (1, 2)
    assert message in result.stderr
    assert contents_of(tmp_path / "out") == before


def test_a_signal_ends_the_wait_for_a_silent_camera(tmp_path):
    with subprocess.Popen([COMMAND, "speckle", "-", "out", *RAW], stdin=subprocess.PIPE) as process:
        while process.poll() is None and not list(tmp_path.glob("out/.voxlane*")):
            time.sleep(0.01)
        process.terminate()
        assert process.wait(10) == -signal.SIGTERM
    assert contents_of(tmp_path / "out") == {}


def test_a_long_trace_keeps_its_spike_in_a_plot_of_bounded_size(voxlane):
    values = np.tile(np.arange(64, dtype=np.uint8).reshape(8, 8) * 2 + 100, (9000, 1))
    values[8 * 3001 : 8 * 3002] = values[:8] // 2 + 100
    save("in.tif", values)
    voxlane("speckle", "in.tif", "out", "--size", "8x8")
    assert traces_in("out")["whole"].argmax() == 3001
    (heights,) = plotted_in("out")
    assert len(heights) == 9000 // 8
    assert heights.argmin() == 3001 // 8


@pytest.mark.parametrize("source", ["in.tif", "-"])
def test_memory_does_not_grow_with_the_recording(source):
    frame = np.random.default_rng(1).integers(0, 65535, (256, 256), np.uint16)
    # A child's peak starts at its parent's, so the parent is a small one.
    measure = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    raw = ["--size", "256x256", "--type", "uint16"] if source == "-" else []

    def peak_mib(count):
        values = np.broadcast_to(frame, (count, 256, 256))
        if not raw:
            save("in.tif", values)
        command = [sys.executable, "-c", measure, COMMAND, "speckle", source, "out", *raw]
        result = subprocess.run(
            [*command, "--every", "3"],
            input=values.tobytes() if raw else b"",
            capture_output=True,
            check=True,
        )
        return int(result.stdout.split()[-1]) / 1024

    # The frames that are added take 100 MiB, and their pages 67 MiB in each file.
    assert peak_mib(1200) - peak_mib(400) < 25


def test_real_recordings(voxlane, scans):
    voxlane("speckle", scans / "speckle/spatial.tif", "spatial")
    frame = tifffile.imread(scans / "speckle/spatial.tif").astype(float)
    mean, mean_square = (ndimage.uniform_filter(x, 7, mode="nearest") for x in (frame, frame**2))
    expected = np.sqrt((mean_square - mean**2) * 49 / 48) / mean
    np.testing.assert_allclose(tifffile.imread("spatial/contrast.tif"), expected, 1e-6)

    strip = scans / "speckle/temporal.png"
    voxlane("speckle", strip, "temporal", "--size", "64x64", "--frames", 1000)
    values = np.asarray(Image.open(strip)).reshape(1000, 64, 64).astype(float)
    expected = values.std(0, ddof=1) / values.mean(0)
    np.testing.assert_allclose(tifffile.imread("temporal/contrast.tif"), expected, 1e-6)
