"""Uses an installed package, its command and its batch command. It needs NumPy alone.

With --cuda-wheels, NVRTC and cuFFT must come from NVIDIA's wheels.
"""

import os
import subprocess
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

import numpy as np

import voxlane


def command(*words):
    return subprocess.run(["voxlane", *words], check=True, capture_output=True, text=True).stdout


package = Path(voxlane.__file__).parent
assert (
    command("--version").split()
    == ["voxlane", version("voxlane")]
    == ["voxlane", voxlane.__version__]
)
assert (package / "py.typed").exists() and (package / "_core.pyi").exists()
assert "no CUDA support" not in command("devices")

array = np.random.default_rng(0).random((19, 37, 71), np.float32)
windows = np.lib.stride_tricks.sliding_window_view(np.pad(array, 1, "edge"), (3, 3, 3))
expected = np.median(windows, (3, 4, 5))
assert np.array_equal(voxlane.median(array), expected)
summed = voxlane.convolve(array, np.ones((3, 3, 3)), method="fft")
assert np.allclose(summed, windows.sum((3, 4, 5)), rtol=1e-5)

with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    for suffix in ("nii.gz", "nrrd", "mha", "tif"):
        voxlane.write(array, f"in_{suffix[:3]}.{suffix}")
    command("batch", "run", ".", "out", "median")
    results = list(Path("out").glob("*.nii.gz"))
    assert len(results) == 4 and all(
        np.array_equal(voxlane.read(each), expected) for each in results
    )

device = voxlane.current_context().device
if "--cuda-wheels" in sys.argv:
    folders = os.environ["VOXLANE_CUDA_LIBRARIES"].split(os.pathsep)
    for name in ("libnvrtc.so", "libcufft.so"):
        assert any(list(Path(each).glob(f"{name}.*")) for each in folders), name
        if device.name.startswith("cuda"):
            loaded = {
                line.split()[-1]
                for line in Path("/proc/self/maps").read_text().splitlines()
                if name in line
            }
            assert loaded and all(str(Path(each).parent) in folders for each in loaded), loaded
print(f"voxlane {voxlane.__version__} in {package} ran on {device.name}, {device.description}")
