"""What `devices` and `auto` make of drivers that are old or half broken. The drivers are mocks."""

import json
import re
import subprocess

import nrrd
import numpy as np
import pytest

CUDA = """
#include <cuda.h>
#include <stdlib.h>
#include <string.h>
CUresult cuDriverGetVersion(int* version) { *version = atoi(getenv("MOCK_CUDA")); return 0; }
CUresult cuDeviceGetCount(int* count) { *count = 3; return 0; }
CUresult cuDeviceGet(CUdevice* device, int ordinal) { *device = ordinal; return 0; }
CUresult cuDeviceGetName(char* name, int size, CUdevice device) {
  strcpy(name, "Mock");
  return device == 0 ? CUDA_ERROR_UNKNOWN : 0;
}
CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice device) {
  const int is_mode = which == CU_DEVICE_ATTRIBUTE_COMPUTE_MODE;
  *value = is_mode && device == 1 ? CU_COMPUTEMODE_PROHIBITED : !is_mode;
  return 0;
}
"""

OPENCL = """
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <string.h>
cl_int clGetPlatformIDs(cl_uint size, cl_platform_id* all, cl_uint* count) {
  if (count) *count = 1;
  return 0;
}
cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint size,
                      cl_device_id* all, cl_uint* count) {
  if (count) *count = 3;
  for (size_t i = 0; i < size; ++i) all[i] = (cl_device_id)i;
  return 0;
}
cl_int clGetDeviceInfo(cl_device_id id, cl_device_info which, size_t size, void* value,
                       size_t* needed) {
  const size_t device = (size_t)id;
  if (device == 2) return CL_OUT_OF_RESOURCES;
  const char* text = which == CL_DEVICE_NAME ? "Mock" : which == CL_DEVICE_VERSION
      ? (device == 0 ? "OpenCL 1.1 Mesa" : "OpenCL 3.0 Other") : NULL;
  if (needed) *needed = 32;
  if (!value) return 0;
  memset(value, which == CL_DEVICE_AVAILABLE && device == 1 ? 0 : 0x7F, size);
  if (text) strcpy(value, text);
  return 0;
}
"""


@pytest.fixture(scope="module")
def mocks(root, tmp_path_factory):
    """The environment in which they stand in. Any other call succeeds, and does nothing."""
    folder = tmp_path_factory.mktemp("drivers")
    cache = (root / "build/CMakeCache.txt").read_text()
    if "VOXLANE_CUDA:BOOL=ON" not in cache or "VOXLANE_OPENCL:BOOL=ON" not in cache:
        pytest.skip("this build lacks CUDA or OpenCL")
    headers = re.findall(r"VOXLANE_CUDA_INCLUDE_DIR:PATH=(.*)", cache)[0]
    for library, source, header in [
        ("libcuda.so.1", CUDA, "cuda/driver.hpp"),
        ("libOpenCL.so.1", OPENCL, "opencl/loader.hpp"),
    ]:
        calls = re.findall(r"VOXLANE_IMPORT\((\w+)\)", (root / "src/device" / header).read_text())
        (folder / "own.c").write_text(source)
        (folder / "rest.c").write_text(
            "".join(
                f"__attribute__((weak)) int {call}{version}() {{ return 0; }}\n"
                for call in calls
                for version in ("", "_v2")
            )
        )
        compiler = ["cc", "-shared", "-fPIC", "-I", headers, "-o", library, "own.c", "rest.c"]
        subprocess.run(compiler, cwd=folder, check=True)
    return {"LD_LIBRARY_PATH": folder, "VOXLANE_DEVICE": "", "MOCK_CUDA": 13000}


def listed(voxlane, environment):
    lines = voxlane("devices", env=environment).stdout.splitlines()
    return dict(line.split(maxsplit=1) for line in lines)


def test_an_old_nvidia_driver_is_named(voxlane, mocks):
    found = listed(voxlane, mocks | {"MOCK_CUDA": 10020})
    assert "too old: it has CUDA 10.2" in found["cuda"]


def test_each_nvidia_gpu_has_its_own_reason(voxlane, mocks):
    found = listed(voxlane, mocks)
    if "no NVRTC" in found.get("cuda", ""):
        pytest.skip("NVRTC is not installed")
    assert "failed to describe a device" in found["cuda:0"]
    assert "compute mode is prohibited" in found["cuda:1"]
    assert "cannot compile for compute capability 1.1" in found["cuda:2"]


def test_each_opencl_device_has_its_own_reason(voxlane, mocks):
    found = listed(voxlane, mocks)
    assert "it has OpenCL 1.1, and 1.2 is needed" in found["opencl:0"]
    assert "it is not available" in found["opencl:1"]
    assert "out of resources" in found["opencl:2"]


def test_auto_passes_over_them_all(voxlane, mocks, tmp_path):
    nrrd.write(str(tmp_path / "in.nrrd"), np.ones((3, 3, 3), np.uint8))
    voxlane("run", "in.nrrd", "out.nrrd", "mean", "--stats", "s.json", env=mocks, cwd=tmp_path)
    assert json.loads((tmp_path / "s.json").read_text())["device"] == "cpu"
