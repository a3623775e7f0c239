"""An installed voxlane, moved elsewhere and used by a project of its own."""

import subprocess

import nibabel as nib
import numpy as np


def run(*command):
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def test_an_outside_project_finds_and_uses_the_package(root, tmp_path):
    run("cmake", "--install", root / "build", "--prefix", tmp_path / "first place")
    prefix = (tmp_path / "first place").rename(tmp_path / "moved")
    build = tmp_path / "build"
    run("cmake", "-S", root / "examples/edges", "-B", build, f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", build)

    step = np.zeros((40, 9, 7), np.uint8)
    step[20:] = 100
    nib.save(nib.Nifti1Image(step, np.eye(4)), tmp_path / "step.nii")
    assert "computed on" in run(build / "edges", tmp_path / "step.nii", tmp_path / "mask.nii")
    mask = nib.load(tmp_path / "mask.nii").get_fdata()
    assert mask[19:21].all()
    assert not mask[:15].any()
    assert not mask[25:].any()
    assert "40 x 9 x 7" in run(prefix / "bin/voxlane", "info", tmp_path / "mask.nii")
