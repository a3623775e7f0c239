"""Each operation of the table as a function, against the command and against NumPy."""

import inspect
import operator
import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import voxlane as vx

GRID = {"spacing": (0.5, 1, 2), "origin": (1, 2, 3)}
SCAN = (np.random.default_rng(0).random((9, 21, 35)) * 200).astype(np.float32)
FILES = {"other.nrrd": SCAN[::-1] + 500, "kernel.nrrd": SCAN[:3, :4, :5]}

# What an operation needs besides its defaults, and the steps that make its input.
ARITHMETIC = "add subtract multiply divide equal not_equal less less_equal greater greater_equal"
SETTINGS = dict.fromkeys(ARITHMETIC.split(), {"value": 90.5}) | {  # noqa: RUF024
    "cast": {"type": "int16", "truncate": True},
    "clamp": {"lower": 20},
    "convolve": {"kernel": "kernel.nrrd", "normalize": True},
    "convolve_separable": {"x": (1, 0, -1), "z": (0.25, 0.5, 0.25)},
    "expression": {"formula": "a-sqrt(b)", "with_": "other.nrrd"},
    "hysteresis": {"weak": 150, "strong": 195},
    "mask": {"with_": "other.nrrd"},
    "pad": {"before": (1, 2, 3), "border": "mirror"},
    "region_grow": {"seeds": (3, 2, 1), "lower": 0.5},
    "remove_small": {"min_size": 3},
    "resample": {"spacing": (1, 2, 3), "interpolation": "cubic"},
    "solve_tridiagonal": dict.fromkeys(["lower", "diagonal", "upper"], "other.nrrd"),
    "threshold": {"upper": 60},
}
INPUTS = {
    "component": "gradient",
    "eigenvalues": "hessian",
    "gvf": "rescale",
    "jacobian_determinant": "gradient",
    "objectness": "hessian",
    "picture": "slice",
    "relabel": "threshold lower=170 components",
}


def operation_names():
    from conftest import run_voxlane

    return re.findall(r"^(\w+)  ", run_voxlane("ops").stdout, re.M)


@pytest.mark.parametrize("name", operation_names())
def test_an_operation_gives_the_commands_bits(name, voxlane, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for file, array in (FILES | {"in.nrrd": SCAN}).items():
        vx.write(vx.Image(array, **GRID), file)
    settings, before = SETTINGS.get(name, {}), INPUTS.get(name, "")
    words = [
        f"{key.rstrip('_')}={','.join(map(str, np.atleast_1d(value))).lower()}"
        for key, value in settings.items()
    ]
    voxlane("run", "in.nrrd", "out.nrrd", *before.split(), name, *words, "--device", "cpu")

    function = getattr(vx, name)
    with vx.Context("cpu"):
        result = function(vx.run(vx.Image(SCAN, **GRID), before), **settings)
    expected = vx.read("out.nrrd")
    assert_array_equal(np.asarray(result), np.asarray(expected), strict=True)
    assert_allclose(result.origin, expected.origin)
    for key in inspect.signature(function).parameters:
        assert f"{key}: " in function.__doc__


def test_everything_public_has_a_docstring():
    for name in set(vx.__all__) - {"ImageLike"}:
        assert inspect.getdoc(getattr(vx, name)), name


BINARY = ["add", "sub", "mul", "truediv", "eq", "ne", "lt", "le", "gt", "ge"]


@pytest.mark.parametrize("name", BINARY)
def test_operators_are_numpys(context, name):
    function, first = getattr(operator, name), SCAN.round() + 1
    image = vx.Image(first, **GRID)
    for other in (90, np.float32(2.5), np.array(3, np.uint8), first[::-1], np.inf):
        results = [function(image, other), function(other, image)]
        for result, expected in zip(
            results, (function(first, other), function(other, first)), strict=True
        ):
            assert result.geometry == image.geometry
            assert_array_equal(result, expected)


def test_masks_combine_logically(context):
    image = vx.Image(SCAN)
    low, high = SCAN > 50, SCAN > 150
    assert_array_equal(
        np.asarray((image > 50) & ~(image > 150)), (low & ~high).view("u1"), strict=True
    )
    assert_array_equal((image > 50) * 2 | high, low | high)
    assert_array_equal(high ^ (image > 50), low ^ high)
    assert_allclose(abs(-image) ** 0.5, np.sqrt(SCAN), rtol=1e-6)
    with pytest.raises(ValueError, match="neither true nor false"):
        assert 50 < image < 150


def test_settings_take_numpys_values():
    expected = np.asarray(vx.cast(vx.gaussian(SCAN, (1, 2, 0.5), order=1), "int16"))
    smooth = vx.gaussian(SCAN, np.array([1, 2, 0.5], np.float32), order=np.int64(1))
    assert_array_equal(
        np.asarray(vx.cast(smooth, np.int16, truncate=np.False_)), expected, strict=True
    )


def test_rows_of_numbers_keep_their_meaning():
    plane = np.eye(7, dtype=np.uint8)
    grown = vx.region_grow(plane, [(1, 1), (0, 0), (0, 0)], lower=1)
    assert np.argwhere(grown).tolist() == [[0, 0], [1, 1]]
    with pytest.raises(ValueError, match=r"seeds cannot have shape \(3, 2\)"):
        vx.region_grow(SCAN, [(1, 1), (2, 2), (3, 3)], lower=1)

    shift = vx.Transform.affine(np.eye(3), (2, 1, 0))
    for how in ({"transform": shift}, {"matrix": shift.matrix}, {"matrix": shift.matrix[:3]}):
        assert_array_equal(np.asarray(vx.resample(SCAN, **how))[:, :-1, :-2], SCAN[:, 1:, 2:])
    part = vx.Geometry((5, 4, 3), origin=(2, 1, 0))
    assert_array_equal(vx.resample(SCAN, like=part), SCAN[:3, 1:5, 2:7])


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: vx.gaussian(SCAN, sigma=-1), ValueError, "gaussian: sigma cannot be negative"),
        (lambda: vx.gaussian(SCAN, sigma=(1, 2)), ValueError, "two values"),
        (lambda: vx.gaussian(SCAN, sigma={}), TypeError, "sigma takes numbers"),
        (lambda: vx.gaussian(SCAN, sigmaa=1), TypeError, "sigmaa"),
        (lambda: vx.gaussian(SCAN, border="wrap median"), ValueError, "'wrap median' is not"),
        (lambda: vx.median(SCAN, 1.5), ValueError, "not a whole number"),
        (lambda: vx.slice(SCAN, 0), ValueError, r"not x\|y\|z"),
        (lambda: vx.add(SCAN, SCAN[1:]), ValueError, "grid"),
        (lambda: vx.run(SCAN, "gausian"), ValueError, "did you mean 'gaussian'"),
        (lambda: vx.run(SCAN, lambda image: 3), TypeError, "must return"),
        (lambda: vx.Image(SCAN, spacing=(1, 2)), ValueError, "spacing takes"),
        (lambda: vx.Image(SCAN, spacing=0), ValueError, "spacing must be positive"),
        (lambda: vx.histogram(SCAN, bins="many"), TypeError, "bins cannot be 'many'"),
        (lambda: vx.vessels(SCAN, polarity="grey"), ValueError, r"auto\|bright\|dark"),
        (lambda: vx.Context("cuda:99"), RuntimeError, "cuda"),
        (lambda: vx.read("no such file.nii"), FileNotFoundError, "no such file"),
        (lambda: vx.read(__file__), OSError, "cannot read"),
        (lambda: vx.write(SCAN, "no such folder/a.nii"), FileNotFoundError, "no such folder"),
    ],
)
def test_errors_are_pythons_own(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_a_callers_kernel_runs_on_a_gpu():
    found = [each.name for each in vx.devices() if each.available and each.name != "cpu"]
    if not found:
        pytest.skip("there is neither CUDA nor OpenCL")
    source = "FUNCTION Real compute(Voxel v) { return a_at(v, 1, 0, 0) * parameter(v, 0); }"
    with vx.Context(found[0]):
        result = vx.run_kernel(SCAN, source, parameters=[2], radius=(1, 0, 0))
    assert_array_equal(np.asarray(result)[..., :-1], SCAN[..., 1:] * 2)
