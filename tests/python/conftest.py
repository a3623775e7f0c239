import functools
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

pytest.register_assert_rewrite("file_support")

ROOT = Path(__file__).resolve().parents[2]
COMMAND = os.environ.get("VOXLANE_COMMAND", str(ROOT / "build/bin/voxlane"))
POCL = "Portable Computing Language|^(pthread|cpu)-"


def run_voxlane(*arguments, check=True, env=None, **options):
    result = subprocess.run(
        [COMMAND, *map(str, arguments)],
        capture_output=True,
        text=True,
        env=os.environ | {name: str(value) for name, value in (env or {}).items()},
        check=False,
        **options,
    )
    assert result.returncode == 0 or not check, result.stderr
    return result


@functools.cache
def devices():
    """The description of each device that can be used, by its name."""
    lines = run_voxlane("devices").stdout.splitlines()
    return dict(row.split(maxsplit=1) for row in lines if "unavailable" not in row)


def pytest_generate_tests(metafunc):
    if "device" in metafunc.fixturenames:
        metafunc.parametrize("device", list(devices()))
    if "quick_device" in metafunc.fixturenames:
        # PoCL takes seconds to compile each kernel.
        quick = [name for name, about in devices().items() if not re.search(POCL, about)]
        metafunc.parametrize("quick_device", quick)


@pytest.fixture(scope="session", autouse=True)
def _private_kernel_cache(tmp_path_factory):
    os.environ["VOXLANE_CACHE_DIR"] = str(tmp_path_factory.mktemp("kernels"))


@pytest.fixture(scope="session")
def voxlane():
    return run_voxlane


@pytest.fixture
def run(quick_device, tmp_path, monkeypatch):
    """Applies steps to a SimpleITK image, in a folder of the test's own."""
    from itk_parity import Runner

    monkeypatch.chdir(tmp_path)
    return Runner(quick_device)


@pytest.fixture(scope="session")
def info():
    return lambda *arguments: json.loads(run_voxlane("info", *arguments, "--json").stdout)


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def colin27():
    path = Path("/usr/share/mricron/templates/ch2.nii.gz")
    if not path.exists():
        pytest.skip("the package mricron-data is not installed")
    return path


@pytest.fixture(scope="session")
def scans():
    if "VOXLANE_TEST_DATA" not in os.environ:
        pytest.skip("VOXLANE_TEST_DATA is not set")
    return Path(os.environ["VOXLANE_TEST_DATA"]) / "volumes"


@pytest.fixture
def context(quick_device):
    """Runs the test's calls of the Python package on each quick device."""
    import voxlane

    with voxlane.Context(quick_device) as entered:
        yield entered


@pytest.fixture(scope="session")
def python():
    """Starts Python with the package that the tests themselves import."""
    import voxlane

    os.environ["PYTHONPATH"] = os.pathsep.join(
        filter(None, [str(Path(voxlane.__file__).parents[1]), os.environ.get("PYTHONPATH")])
    )

    def start(*arguments, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen([sys.executable, *map(str, arguments)], **pipes | options)

    return start
