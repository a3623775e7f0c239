"""The examples and the manual's snippets run, and the package's types serve a type checker."""

import re

import numpy as np
import pytest

import voxlane as vx


def output_of(process):
    output, errors = process.communicate()
    assert process.returncode == 0, output + errors
    return output


def test_the_numpy_example_finds_its_cells(python, root):
    output = output_of(python(root / "examples/python/numpy_pipeline.py"))
    count, volume, background = map(int, re.findall(r"\d+", output))
    assert (count, background) == (12, 20)
    assert volume == pytest.approx(4 / 3 * np.pi * 3**3, rel=0.1)


def test_the_pytorch_example_prepares_a_scan(python, root):
    pytest.importorskip("torch")
    output = output_of(python(root / "examples/python/torch_preprocessing.py"))
    assert output == "(80, 60, 60) with mean 0.50 gives (1, 4, 78, 58, 58)\n"


def test_the_cohort_example_measures_what_it_can(python, root, tmp_path):
    ball = np.linalg.norm(np.indices((41, 41, 41)) - 20, axis=0) < 14
    vx.write(vx.Image(ball * 100.0, spacing=2), tmp_path / "ball.nii")
    (tmp_path / "empty.nii").touch()
    output = output_of(python(root / "examples/python/cohort.py", tmp_path, tmp_path / "out"))
    assert f"ball holds {ball.sum() * 8 / 1000:.0f} ml\nempty is left out: " in output


@pytest.mark.parametrize("page", ["python.md", "dask.md"])
def test_the_manuals_snippets_run_in_order(python, root, colin27, tmp_path, page):
    scan = vx.shrink(vx.read(colin27), 4)
    vx.write(scan, tmp_path / "head.nii.gz")
    snippets = re.findall(r"^```python\n(.*?)^```", (root / "docs" / page).read_text(), re.M | re.S)
    script = "\n".join(each for each in snippets if "torch" not in each and "Client(" not in each)
    assert script
    output_of(python("-W", "error", "-c", script, cwd=tmp_path))


def test_a_type_checker_knows_the_operations(python, root, tmp_path):
    pytest.importorskip("mypy")
    (tmp_path / "wrong.py").write_text(
        "import numpy, voxlane\n"
        "smooth: voxlane.Image = voxlane.gaussian(numpy.ones((3, 3)), (1, 2.5)) > 1\n"
        "voxlane.median(smooth, border='edge')\n"
        "voxlane.render(smooth, widht=3)\n"
    )
    examples = [root / "examples/python" / name for name in ("numpy_pipeline.py", "cohort.py")]
    options = ["--strict", "--config-file=", "--cache-dir", root / "build/mypy-users"]
    output, _ = python("-m", "mypy", *options, "wrong.py", *examples, cwd=tmp_path).communicate()
    assert re.findall(r"(\w+.py:\d+): error", output) == ["wrong.py:3", "wrong.py:4"], output
