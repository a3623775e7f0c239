"""The command line as its users meet it."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nibabel as nib
import numpy as np
import pytest
from PIL import Image

VOXELS = np.random.default_rng(1).integers(-1000, 1000, (19, 17, 5)).astype(np.int16)


@pytest.fixture(autouse=True)
def _in_a_folder_with_a_scan(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    nib.save(nib.Nifti1Image(VOXELS, np.eye(4)), "in.nii")


def voxels_of(path):
    return np.asarray(nib.load(path).dataobj)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("run in.nii out.nii gausian", "did you mean 'gaussian'?"),
        ("run in.nii out.nii gaussian sigm=1", "did you mean 'sigma'?"),
        ("run in.nii out.nii gaussian sigma=-1", "sigma cannot be negative"),
        ("run in.nii out.nii crop size=99", "19x17x5"),
        ("run in.nii out.nii @absent.steps", "absent.steps"),
        ("run in.nii out.nii add with=absent.nii", "absent.nii"),
        ("run absent.nii out.nii", "absent.nii"),
        ("run in.nii out.xyz", "out.xyz"),
        ("run in.nii out.png", "slice"),
        ("run in.nii absent/out.nii", "does not exist"),
        ("run in.nii out.nii --device gpu", "unknown device 'gpu'"),
        ("run in.nii out.nii --device cuda:99", "cuda"),
        ("run in.nii out.nii --memory lots", "512M"),
        ("run in.nii out.nii --memory 1,5G", "512M"),
        ("run in.nii out.nii --memory 1 mean", "bytes"),
        ("run in.nii out.nii --threads 0", "--threads"),
        ("run in.nii out.nii --stats absent/stats.json", "absent/stats.json"),
        ("run in.nii out.nii --stats ./in.nii", "would replace in.nii"),
        ("run in.nii new.nii add with=out.nii --stats out.nii", "would replace out.nii"),
        ("run in.nii new.nii @out.nii --stats out.nii", "would replace out.nii"),
        ("run in.nii out.nii @/dev/null", "has no steps"),
        ("run in.nii out.nii gaussian --sigma 2", "--sigma"),
        ("run in.nii", "OUT"),
        ("ops treshold", "did you mean 'threshold'?"),
        ("convert in.nii out.nii", "unknown command 'convert'"),
    ],
)
def test_a_mistake_gets_one_line_and_changes_nothing(voxlane, arguments, cause):
    Path("out.nii").write_text("earlier result")
    result = voxlane(*arguments.split(), check=False)
    assert result.returncode in (1, 2)
    assert cause in result.stderr
    assert result.stderr.startswith("voxlane: ")
    assert result.stderr.count("\n") == 1
    assert sorted(path.name for path in Path().iterdir()) == ["in.nii", "out.nii"]
    assert Path("out.nii").read_text() == "earlier result"
    np.testing.assert_array_equal(voxels_of("in.nii"), VOXELS)


def test_a_failed_run_leaves_no_statistics(voxlane):
    assert voxlane("run", "absent.nii", "o.nii", "--stats", "s.json", check=False).returncode == 1
    assert [path.name for path in Path().iterdir()] == ["in.nii"]


def test_options_may_stand_anywhere_after_the_command(voxlane):
    line = "run --threads 1 in.nii out.nii threshold --memory 1.5M lower=-3 --stats s.json"
    voxlane(*line.split())
    np.testing.assert_array_equal(voxels_of("out.nii"), VOXELS >= -3)
    assert json.loads(Path("s.json").read_text())["threads"] == 1


def test_a_step_file_saved_on_windows_may_name_a_second_image(voxlane):
    nib.save(nib.Nifti1Image(VOXELS[::-1], np.eye(4)), "mörk bild.nii")
    text = '# flat field\r\nversion=1\r\n\r\nsubtract with="mörk bild.nii"\r\n'
    Path("my.steps").write_text(text, encoding="utf-8-sig")
    voxlane("run", "in.nii", "out.nii", "@my.steps", "multiply", "value=2")
    np.testing.assert_array_equal(voxels_of("out.nii"), 2 * (VOXELS - VOXELS[::-1]))


def test_png_shows_a_type_that_it_lacks_and_says_so(voxlane):
    result = voxlane("run", "in.nii", "out.png", "max_projection")
    top = VOXELS.max(axis=2).T.astype(float)
    assert f"{top.min():g} to {top.max():g} is shown as 0 to 255" in result.stderr
    np.testing.assert_allclose(
        Image.open("out.png"), 255 * (top - top.min()) / np.ptp(top), atol=0.501
    )


def test_a_filtered_picture_keeps_its_type_and_brightness(voxlane):
    Image.new("RGBA", (9, 7), (100, 110, 120, 200)).save("photo.png")
    assert "cast back to uint8" in voxlane("run", "photo.png", "out.png", "gaussian").stderr
    np.testing.assert_array_equal(Image.open("out.png"), Image.open("photo.png"))


def test_the_variable_sets_the_default_device_and_the_option_wins(voxlane):
    wrong = {"VOXLANE_DEVICE": "abacus"}
    assert "VOXLANE_DEVICE" in voxlane("info", "in.nii", env=wrong, check=False).stderr
    assert "19 x 17 x 5" in voxlane("info", "in.nii", "--device", "cpu", env=wrong).stdout


def test_it_runs_on_the_cpu_with_no_driver_and_says_why(voxlane, tmp_path):
    for library in ("libcuda.so.1", "libOpenCL.so.1"):
        Path(library).write_text("not a library")
    bare = {"LD_LIBRARY_PATH": tmp_path, "VOXLANE_DEVICE": ""}
    cpu, cuda, opencl = voxlane("devices", env=bare).stdout.splitlines()
    assert cpu.startswith("cpu")
    assert cpu.endswith("(auto)")
    assert "NVIDIA driver" in cuda or "no CUDA support" in cuda
    assert "OpenCL loader" in opencl or "no OpenCL support" in opencl
    voxlane("run", "in.nii", "out.nii", "mean", "--stats", "s.json", env=bare)
    assert json.loads(Path("s.json").read_text())["device"] == "cpu"


def test_the_kernel_cache_may_be_shared_damaged_or_unwritable(voxlane, device):
    def add_one(name, cache="cache"):
        steps = ["add", "value=1", "--device", device]
        voxlane("run", "in.nii", name, *steps, env={"VOXLANE_CACHE_DIR": cache})
        np.testing.assert_array_equal(voxels_of(name), VOXELS + 1)

    with ThreadPoolExecutor() as pool:
        list(pool.map(add_one, ["a.nii", "b.nii"]))
    entries = list(Path().glob("cache/*"))
    assert len(entries) == (0 if device == "cpu" else 1)
    for entry in entries:
        stored = entry.stat().st_mtime_ns
        add_one("warm.nii")
        assert entry.stat().st_mtime_ns == stored
        entry.write_bytes(entry.read_bytes()[:-100] + b"\xff" * 100)
    add_one("damaged.nii")
    add_one("unwritable.nii", cache="in.nii/cache")


@pytest.mark.parametrize("command", ["run", "info", "demo"])
def test_help_lists_the_common_options(voxlane, command):
    assert command in voxlane().stdout
    text = voxlane(command, "--help").stdout
    assert all(
        option in text for option in ("--device", "--memory", "--threads", "--stats", "--explain")
    )


def test_ops_gives_units_and_defaults(voxlane):
    assert "gradient_magnitude" in voxlane("ops").stdout
    assert "sigma=number or x,y,z, in mm (default 1)" in voxlane("ops", "gaussian").stdout


def test_the_reference_page_is_the_table_of_operations(voxlane, root):
    _, reference = (root / "docs/operations.md").read_text().split("## Reference\n")
    assert reference == voxlane("ops", "--markdown").stdout, "run `make docs`"
