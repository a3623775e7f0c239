"""An installed voxlane, moved elsewhere and used by a project of its own."""

import os
import subprocess

import nibabel as nib
import numpy as np
import pytest


def run(*command, **variables):
    env = os.environ | variables
    result = subprocess.run(command, capture_output=True, text=True, check=False, env=env)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout + result.stderr


@pytest.fixture(scope="module")
def prefix(root, tmp_path_factory):
    folder = tmp_path_factory.mktemp("package")
    run("cmake", "--install", root / "build", "--prefix", folder / "first place")
    return (folder / "first place").rename(folder / "moved")


def test_an_outside_project_finds_and_uses_the_package(root, prefix, tmp_path):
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


def test_an_itk_program_gets_voxlane_by_the_plugin_or_by_one_line(root, prefix, tmp_path):
    scan = tmp_path / "scan.nii"
    noise = np.random.default_rng(0).random((40, 33, 21), np.float32)
    nib.save(nib.Nifti1Image(noise, np.eye(4)), scan)
    build = tmp_path / "build"

    def compile_with(*settings):
        run("cmake", "-S", root / "examples/itk_program", "-B", build, *settings)
        run("cmake", "--build", build)

    def outline(**variables):
        log = run(build / "outline", scan, tmp_path / "out.nii", VOXLANE_LOG="1", **variables)
        return log.count(" ran on "), nib.load(tmp_path / "out.nii").get_fdata()

    compile_with("-DCMAKE_DISABLE_FIND_PACKAGE_voxlane=ON")
    runs, expected = outline()
    assert runs == 0
    plugged_in = outline(ITK_AUTOLOAD_PATH=str(next(prefix.glob("lib*/voxlane/itk-plugin"))))
    compile_with("-DCMAKE_DISABLE_FIND_PACKAGE_voxlane=OFF", f"-DCMAKE_PREFIX_PATH={prefix}")
    assert "++14" in (build / "CMakeFiles/outline.dir/flags.make").read_text()
    for runs, result in [plugged_in, outline()]:
        assert runs == 2
        np.testing.assert_allclose(result, expected, atol=1e-6)
