"""The C library as a host sees it: its header, its symbols, and loading it again."""

import ctypes
import os
import re
import subprocess
import sys

import pytest

NUMBERS = {
    "int": "Signed 32-bit Integer",
    "unsigned int": "Unsigned 32-bit Integer",
    "float": "4-byte Single",
    "double": "8-byte Double",
}


def output_of(*command, **variables):
    env = os.environ | variables
    result = subprocess.run(command, capture_output=True, text=True, check=False, env=env)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def header_code(root):
    return re.sub(r"/\*.*?\*/", "", (root / "include/voxlane/voxlane.h").read_text(), flags=re.S)


def prototypes(root):
    """The C type of each parameter, by its name, for each call."""
    return {
        name: dict(reversed(each.strip().rsplit(" ", 1)) for each in parameters.split(","))
        for name, parameters in re.findall(r"int (\w+)\((.*?)\);", header_code(root), flags=re.S)
    }


def node_settings(name, parameters):
    """LabVIEW's type, data type, and way of passing for one parameter."""
    c_type = parameters[name]
    element = c_type.removeprefix("const ").removesuffix("*")
    if element == "char":
        least = f", with Minimum size `{name}_size`" if f"{name}_size" in parameters else ""
        return "String", "", "C String Pointer" + least
    if f"{name}_length" in parameters:
        own_type = f"{name}_type" if f"{name}_type" in parameters else "type"
        return "Array", NUMBERS.get(element, f"as `{own_type}` says"), "Array Data Pointer"
    number = "Unsigned Pointer-sized Integer" if element == "void" else NUMBERS[element]
    return "Numeric", number, "Pointer to Value" if c_type.endswith("*") else "Value"


def node_table(parameters):
    """Neighbours with the same settings share a row."""
    rows = []
    for name, c_type in list(parameters.items())[:-2]:
        is_out = c_type.endswith("*") and not c_type.startswith("const")
        settings = ("out" if is_out else "in", *node_settings(name, parameters))
        if not rows or rows[-1][1] != settings:
            rows.append(([], settings))
        rows[-1][0].append(f"`{name}`")
    if not rows:
        return "It has no parameters of its own.\n"
    head = "| Parameters | | Type | Data type | Pass |\n|---|---|---|---|---|\n"
    return head + "".join(f"| {', '.join(names)} | {' | '.join(each)} |\n" for names, each in rows)


@pytest.fixture(scope="module")
def library(root):
    return root / "build/lib/libvoxlane_c.so"


def test_the_header_is_flat_enough_for_the_import_wizard(root):
    code = re.sub(r"^#define VOXLANE_\w+ -?\d+ *$", "", header_code(root), flags=re.M)
    assert not re.sub(r"int voxlane_\w+\([\w\s,*]+\);", "", code).strip()
    assert (root / "include/voxlane/voxlane.h").read_bytes().isascii()
    calls = prototypes(root)
    assert calls.pop("voxlane_abort") == {"instance_data": "void*"}
    plain = r"int|double|(const )?(char|void|int|unsigned int|float|double)\*"
    for name, parameters in calls.items():
        assert all(re.fullmatch(plain, each) for each in parameters.values()), name
        assert list(parameters.items())[-2:] == [("error", "char*"), ("error_size", "int")]


def test_it_exports_the_header_and_nothing_else(root, library):
    symbols = output_of("nm", "--dynamic", "--defined-only", "--just-symbols", library).split()
    assert sorted(symbols) == sorted(prototypes(root))


def test_it_needs_no_itk_no_driver_and_no_other_voxlane(library):
    needed = output_of("ldd", library)
    assert "libtbb" in needed
    assert not re.search("itk|gdcm|voxlane|cuda|nvrtc|opencl", needed, flags=re.I)


def test_its_version_is_the_projects(root, library):
    parts = [ctypes.c_int(-1) for _ in range(3)]
    assert ctypes.CDLL(library).voxlane_version(*map(ctypes.byref, parts), None, 0) == 0
    version = ".".join(str(part.value) for part in parts)
    assert f"project(voxlane VERSION {version} " in (root / "CMakeLists.txt").read_text()


def test_the_labview_page_has_the_settings_of_every_call(root):
    sections = (root / "docs/labview.md").read_text().split("\n### ")[1:]
    calls = prototypes(root)
    del calls["voxlane_abort"]
    assert sections == [f"{name}\n\n{node_table(each)}" for name, each in calls.items()]


def test_the_manual_has_every_status(root):
    statuses = re.findall(r"#define (\w+) (-8\d{3})", header_code(root))
    assert re.findall(r"\| `(\w+)` \| (-\d+) \|", (root / "docs/c.md").read_text()) == statuses


# A process of its own, so that nothing else holds the library, and a crash at exit is seen.
RELOADING_HOST = """
import _ctypes, ctypes, sys, threading
from ctypes import byref, c_double, c_int

FLOAT32, STALE_HANDLE, side = 7, -8004, 600
error = ctypes.create_string_buffer(1024)
handles = []

def call(function, *arguments):
    assert function(*arguments, error, len(error)) == 0, error.value

def use(lib):
    for old in handles:
        assert lib.voxlane_cancel(old, None, 0) == STALE_HANDLE
    uploaded, image, result = c_double(-1), c_int(), c_int()
    call(lib.voxlane_context_info, 0, ctypes.create_string_buffer(32), 32, byref(uploaded), None)
    assert uploaded.value == 0
    array = (ctypes.c_float * side**2)(*range(side**2))
    call(lib.voxlane_image_create, 0, array, len(array), FLOAT32, 0, side, side, 1, 1, None, 0,
         byref(image))
    call(lib.voxlane_run, image, b"add value=2", byref(result))
    call(lib.voxlane_image_read, result, array, len(array), FLOAT32, 0)
    assert list(array) == list(range(2, side**2 + 2))
    handles.extend([image.value, result.value])

for _ in range(5):
    lib = ctypes.CDLL(sys.argv[1])
    worker = threading.Thread(target=use, args=[lib])
    worker.start()
    worker.join()
    call(lib.voxlane_close_all)
    _ctypes.dlclose(lib._handle)

# What is left open must do no harm at exit.
use(ctypes.CDLL(sys.argv[1]))
print(len(set(handles)))
"""


def test_it_is_as_new_after_closing_all_and_loading_again(library, device):
    assert output_of(sys.executable, "-c", RELOADING_HOST, library, VOXLANE_DEVICE=device) == "12\n"


def test_the_example_is_c99_and_finds_the_flows(root, tmp_path):
    prefix, build = tmp_path / "prefix", tmp_path / "build"
    output_of("cmake", "--install", root / "build", "--prefix", prefix)
    flags = "-DCMAKE_C_FLAGS=-std=c99 -pedantic -Wall -Wextra -Werror"
    example = root / "examples/c_speckle"
    output_of("cmake", "-S", example, "-B", build, f"-DCMAKE_PREFIX_PATH={prefix}", flags)
    output_of("cmake", "--build", build)
    rows = [line.split() for line in output_of(build / "speckle").splitlines()[1:]]
    assert [row[0] for row in rows] == ["tissue", "vein", "artery", "pulsing"]
    for _, measured, true in rows:
        assert float(measured) == pytest.approx(float(true), rel=0.03)
