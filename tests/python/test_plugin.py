"""The plugin, in programs that others wrote."""

import os
import subprocess
import sys

import pytest

from bench.itk_examples import EXAMPLES, compare


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.program)
def test_an_example_writes_what_it_writes_without_the_plugin(example, quick_device, root):
    if not (root / "build/itk-examples" / example.program).exists():
        pytest.skip("`make test-itk-examples` builds ITK's examples")
    outcome = compare(example, root / "build", quick_device)
    assert outcome.ran_in_voxlane >= set(example.filters)
    assert outcome.largest_value > 0
    # Most of them truncate their result to bytes.
    is_exact = example.filters[0].startswith(("Median", "Mean", "Binary", "Grayscale", "Connected"))
    allowed = 1e-4 * outcome.largest_value if example.dtype == "float32" else 0 if is_exact else 1
    assert outcome.largest_difference <= allowed


@pytest.mark.parametrize("beside_ours", [False, True])
def test_a_program_with_another_itk_is_left_alone(root, beside_ours):
    program = (
        "import SimpleITK as s; print(s.Median(s.Image([64] * 3, s.sitkFloat32) + 7)[1, 1, 1])"
    )
    if beside_ours:
        program = f"import ctypes; ctypes.CDLL('build/lib/libvoxlane_io.so'); {program}"
    env = os.environ | {"ITK_AUTOLOAD_PATH": "build/itk-plugin"}
    result = subprocess.run(
        [sys.executable, "-c", program],
        cwd=root,
        env=env,
        capture_output=True,
        text=True,
        check=True,
    )
    assert result.stdout == "7.0\n"
    assert "the plugin stays off" in result.stderr
