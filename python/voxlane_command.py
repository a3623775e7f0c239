"""Starts the `voxlane` command of a pip installation.

It stands outside the package, so that the command does not wait for NumPy to load.
"""

import importlib.util
import os
import signal
import sys
from pathlib import Path


def native_command() -> Path:
    """The compiled command, which lies inside the package."""
    return Path(__file__).parent / "voxlane/bin/voxlane"


def announce_cuda_wheels() -> None:
    """Tells the library's loader where NVIDIA's wheels keep NVRTC and cuFFT."""
    nvidia = importlib.util.find_spec("nvidia")
    roots = (nvidia.submodule_search_locations or []) if nvidia else []
    folders = [
        str(folder)
        for root in roots
        for pattern in ("cu[0-9]*/lib", "cuda_nvrtc/lib", "cufft/lib")
        for folder in Path(root).glob(pattern)
    ]
    if folders:
        os.environ.setdefault("VOXLANE_CUDA_LIBRARIES", os.pathsep.join(folders))


def main() -> None:
    if sys.argv[1:2] == ["batch"]:
        from voxlane.batch import main as batch

        sys.exit(batch(sys.argv[2:]))
    announce_cuda_wheels()
    # Python ignores this, and the command would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(native_command(), sys.argv)


if __name__ == "__main__":
    main()
