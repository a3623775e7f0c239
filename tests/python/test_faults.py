"""Full disks, kills, forks, values that are not finite, and input beyond the limits."""

import os
import resource
import subprocess
import sys
import time
from pathlib import Path

import nibabel
import nrrd
import numpy as np
import pytest
from conftest import COMMAND

CPU = ["--device", "cpu", "--threads", "1"]
RIGID = ["--transform", "rigid", "--initial", "headers", "--max-steps", "10"]
FOLDER_COMMANDS = {
    "vessels": ["vessels", "in.nrrd", "results/new"],
    "register": ["register", "in.nrrd", "in.nrrd", "results/new", *RIGID],
    "speckle": ["speckle", "in.nrrd", "results/new"],
}


@pytest.fixture(autouse=True)
def tube(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    z, y, _ = np.mgrid[:24, :28, :32]
    noise = np.random.default_rng(1).normal(20, 2, z.shape)
    voxels = np.float32(noise + 100 * (np.hypot(z - 12, y - 14) < 3))
    nrrd.write("in.nrrd", voxels, index_order="C")
    return voxels


def capped(kind, most):
    return lambda: resource.setrlimit(kind, (most, most))


def everything_here():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@pytest.mark.parametrize("name", FOLDER_COMMANDS)
def test_a_full_disk_leaves_the_folder_as_it_was(voxlane, name):
    line = [*FOLDER_COMMANDS[name], *CPU]

    def fail_beyond(size):
        before = everything_here()
        result = voxlane(*line, check=False, preexec_fn=capped(resource.RLIMIT_FSIZE, size))
        assert result.returncode == 1
        assert "File too large" in result.stderr
        assert everything_here() == before

    fail_beyond(100)
    voxlane(*line)
    sizes = sorted(path.stat().st_size for path in Path("results/new").iterdir())
    for size in (sizes[0], sizes[len(sizes) // 2], sizes[-1]):
        fail_beyond(size * 9 // 10)


def test_a_table_on_a_full_disk_names_the_cause(voxlane):
    before = everything_here()
    line = ["measure", "in.nrrd", "table.csv", "threshold", "lower=60", *CPU]
    result = voxlane(*line, check=False, preexec_fn=capped(resource.RLIMIT_FSIZE, 20))
    assert "table.csv: File too large" in result.stderr
    assert everything_here() == before


def test_a_bad_setting_leaves_no_folder(voxlane):
    Path("results").mkdir()
    result = voxlane(*FOLDER_COMMANDS["speckle"], "--window", "4", *CPU, check=False)
    assert "window" in result.stderr
    assert list(Path("results").iterdir()) == []


def test_a_kill_during_writing_loses_nothing(voxlane, tube):
    Path("out.nrrd").write_text("an earlier result")
    steps = ["pad", "after=600", "median", "radius=2", "--memory", "16M"]
    with subprocess.Popen([COMMAND, "run", "in.nrrd", "out.nrrd", *steps, *CPU]) as process:
        while not any(path.stat().st_size > 9999 for path in Path().glob(".voxlane-*.partial")):
            assert process.poll() is None
            time.sleep(0.01)
        process.kill()
    assert Path("out.nrrd").read_text() == "an earlier result"
    voxlane("run", "in.nrrd", "out.nrrd", *CPU)
    assert np.array_equal(nrrd.read("out.nrrd", index_order="C")[0], tube)


@pytest.mark.parametrize(
    ("steps", "cause"),
    [
        ("pad after=16777216", "1 to 16777216 voxels"),
        ("pad after=1000000", "voxels are too many"),
        ("mean radius=1048577", "at most 1048576"),
        ("gaussian sigma=262145", "the most is 262144"),
        ("median radius=203", "the most is 67108864"),
        ("bilateral sigma=52", "over 16777216"),
        ("dilate radius=1025", "at most 1024"),
        ("diffuse iterations=10001", "0 to 10000"),
        ("correct_bias iterations=1001", "1000"),
        ("otsu bins=65537", "65536"),
        ("diffuse iterations=10000 " * 5000, "at most 100000 steps"),
        ("expression formula=" + "(" * 10**6, "nests over 64"),
        ("a" * 2**24, "unknown operation"),
        ("a " * 2**23 + "a", "at most 16777216 bytes"),
    ],
    ids=lambda text: text[:25],
)
def test_what_is_past_a_limit_is_refused_at_once(voxlane, steps, cause):
    def cap():
        capped(resource.RLIMIT_DATA, 1 << 29)()
        capped(resource.RLIMIT_CPU, 3)()

    Path("steps.txt").write_text(steps)
    result = voxlane("run", "in.nrrd", "out.nrrd", "@steps.txt", *CPU, check=False, preexec_fn=cap)
    assert result.returncode == 1
    assert cause in result.stderr


def test_vessels_fills_in_what_is_not_finite(voxlane, tube):
    def mask_of(scan):
        nrrd.write("in.nrrd", scan, index_order="C")
        voxlane(*FOLDER_COMMANDS["vessels"], *CPU)
        return nibabel.load("results/new/mask.nii.gz").get_fdata()

    sound = mask_of(tube)
    tube[3, 3, 3:6] = np.nan, np.inf, -np.inf
    assert sound.sum() > 500
    assert np.sum(mask_of(tube) != sound) < 10


def test_a_scan_with_no_finite_value_ends_every_command(voxlane, tube):
    nrrd.write("in.nrrd", np.resize(np.float32([np.nan, np.inf, -np.inf]), tube.shape))

    def said(*line):
        result = voxlane(*line, *CPU, check=False, timeout=20)
        return result.returncode, result.stdout + result.stderr

    for line, status, words in [
        (FOLDER_COMMANDS["vessels"], 1, "no finite value"),
        (FOLDER_COMMANDS["register"], 1, "no finite voxel"),
        (FOLDER_COMMANDS["speckle"], 0, "nothing was measured"),
        (["render", "in.nrrd", "out.png", "--size", "16"], 0, ""),
    ]:
        found, text = said(*line)
        assert (found, words in text) == (status, True), text


FORKING_HOST = """
import ctypes, os, sys
library = ctypes.CDLL(sys.argv[1])
if os.fork():
    sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
voxel, error = (ctypes.c_float * 1)(2), ctypes.create_string_buffer(256)
library.voxlane_process(0, voxel, 1, 7, 0, 1, 1, 1, b"add value=1", voxel, 1, 7, 0,
                        None, None, None, None, error, 256)
print(voxel[0], error.value.decode())
"""


def test_a_host_may_load_the_library_and_then_fork(quick_device):
    library = Path(COMMAND).parents[1] / "lib/libvoxlane_c.so"
    said = subprocess.check_output(
        [sys.executable, "-c", FORKING_HOST, library],
        env=os.environ | {"VOXLANE_DEVICE": quick_device},
        timeout=60,
    )
    assert said.split() == [b"3.0"]
