"""What the command shows of long work, and what it leaves when it is stopped."""

import json
import os
import pty
import re
import resource
import signal
import subprocess
from pathlib import Path

import nrrd
import numpy as np
import pytest
from conftest import COMMAND
from scipy import ndimage

# Many seconds of work on any processor.
LONG_STEPS = ["pad", "after=900", "gaussian", "sigma=20", "threshold", "lower=1", "--threads", "1"]


@pytest.fixture(autouse=True)
def volume(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("spill").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "spill"))
    voxels = np.random.default_rng(3).integers(0, 4000, (96, 90, 110), np.uint16)
    nrrd.write("in.nrrd", voxels, index_order="C", compression_level=1)
    Path("out.nii.gz").write_text("an earlier result")
    return voxels


def assert_nothing_changed():
    assert sorted(map(str, Path().rglob("*"))) == ["in.nrrd", "out.nii.gz", "spill"]
    assert Path("out.nii.gz").read_text() == "an earlier result"


def test_the_plan_is_what_then_runs(voxlane, volume):
    steps = ["gaussian", "sigma=1", "multiply", "value=2", "--memory", "1M"]
    options = ["--device", "cpu", "--explain", "--stats", "stats.json"]
    plan = voxlane("run", "in.nrrd", "out.nrrd", *steps, *options).stdout
    stats = json.loads(Path("stats.json").read_text())
    assert "gaussian + multiply (fused)" in plan
    assert f"{stats['tiles']} slabs of 110x90x" in plan
    assert f"peak memory {stats['peak_bytes'] / 1024:.1f} KiB of 1.0 MiB" in plan
    assert stats["kernel_launches"] == stats["tiles"] > 1
    expected = 2 * ndimage.gaussian_filter(volume.astype(float), 1, mode="nearest")
    np.testing.assert_allclose(nrrd.read("out.nrrd", index_order="C")[0], expected, rtol=1e-6)


def test_info_streams_and_keeps_its_json_clean(voxlane, volume):
    options = ["--json", "--histogram", "4", "--explain", "--memory", "600K", "--device", "cpu"]
    result = voxlane("info", "in.nrrd", *options)
    assert "slabs" in result.stderr
    assert json.loads(result.stdout)["histogram"]["counts"] == list(np.histogram(volume, 4)[0])


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("output", ["out.nii.gz", "slices/"])
def test_a_bar_shows_the_time_left_and_a_signal_leaves_nothing(stop, output):
    screen, terminal = pty.openpty()
    process = subprocess.Popen(
        [COMMAND, "run", "in.nrrd", output, *LONG_STEPS, "--device", "cpu", "--memory", "2G"],
        stderr=terminal,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    os.close(terminal)
    try:
        shown = ""
        while not re.search(r"\[#* *\] +\d+% [\d:]+ left", shown):
            shown += os.read(screen, 4096).decode()
        assert any(Path().glob(".*"))
        process.send_signal(stop)
        assert process.wait(60) == -stop
    finally:
        process.kill()
        os.close(screen)
    assert_nothing_changed()


@pytest.mark.parametrize("steps", [["gaussian"], ["recursive_gaussian"]], ids=["output", "spill"])
def test_a_disk_that_fills_leaves_nothing(steps):
    result = subprocess.run(
        [COMMAND, "run", "in.nrrd", "out.nii.gz", *steps, "--device", "cpu", "--memory", "1M"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000)),
        capture_output=True,
        text=True,
    )
    assert result.returncode == 1
    assert "File too large" in result.stderr
    assert ("temporary file" in result.stderr) == (steps == ["recursive_gaussian"])
    assert_nothing_changed()


def test_temporary_space_is_needed_only_when_memory_will_not_do(voxlane):
    line = ["run", "in.nrrd", "out.nrrd", "gaussian", "otsu", "--device", "cpu", "--memory"]
    absent = {"TMPDIR": "absent"}
    assert "TMPDIR" in voxlane(*line, "1M", env=absent, check=False).stderr
    assert_nothing_changed()
    # The smoothed image takes 3.6 MiB, and with the input 5.4.
    assert "slabs" in voxlane(*line, "5.2M", "--explain", env=absent).stdout
