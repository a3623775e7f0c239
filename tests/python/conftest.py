import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
COMMAND = os.environ.get("VOXLANE_COMMAND", str(ROOT / "build/bin/voxlane"))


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


def pytest_generate_tests(metafunc):
    if "device" in metafunc.fixturenames:
        lines = run_voxlane("devices").stdout.splitlines()
        metafunc.parametrize(
            "device", [row.split()[0] for row in lines if "unavailable" not in row]
        )


@pytest.fixture(scope="session", autouse=True)
def _private_kernel_cache(tmp_path_factory):
    os.environ["VOXLANE_CACHE_DIR"] = str(tmp_path_factory.mktemp("kernels"))


@pytest.fixture(scope="session")
def voxlane():
    return run_voxlane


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
