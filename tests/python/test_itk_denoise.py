"""Smoothing and sharpening against ITK's filters, which are run in float64."""

import numpy as np
import pytest
import SimpleITK as sitk
from itk_parity import (
    SLICE,
    VOLUME,
    assert_close,
    assert_equal,
    in_double,
    noise,
    oblique,
    on_grid_of,
    voxels_of,
)
from scipy import ndimage, special

DIFFUSIONS = {
    "gradient_anisotropic_diffusion": sitk.GradientAnisotropicDiffusion,
    "curvature_anisotropic_diffusion": sitk.CurvatureAnisotropicDiffusion,
}


@pytest.mark.parametrize(
    ("size", "dtype", "radius"),
    [
        (VOLUME, "float32", [1, 1, 1]),
        (VOLUME, "int16", [2, 2, 2]),
        ((9, 7, 3), "uint8", [3, 0, 5]),
        (SLICE, "uint16", [7, 6]),
    ],
)
def test_median(run, size, dtype, radius):
    image = noise(size, dtype)
    result = run(image, f"median radius={','.join(map(str, radius))}")
    assert_equal(result, sitk.Median(image, radius))


@pytest.mark.parametrize(
    ("size", "dtype", "keys", "sigma", "range_sigma"),
    [
        (VOLUME, "int16", "sigma=1.2 range_sigma=30", 1.2, 30),
        (SLICE, "uint8", "", 4, 50),
        (SLICE, "float64", "sigma=1.4 range_sigma=11", 1.4, 11),
    ],
)
def test_bilateral(run, size, dtype, keys, sigma, range_sigma):
    image = noise(size, dtype)
    expected = sitk.Bilateral(in_double(image), sigma, range_sigma, 100)
    result_type = "float64" if dtype == "float64" else "float32"
    assert_close(run(image, f"bilateral {keys}"), expected, result_type)


@pytest.mark.parametrize(
    ("size", "keys", "variance", "width", "error"),
    [
        (VOLUME, "", [1] * 3, 32, 0.01),
        (VOLUME, "variance=4,0,30 maximum_error=0.001", [4, 0, 30], 32, 0.001),
        (VOLUME, "sigma=3 maximum_kernel_width=4", [9] * 3, 4, 0.01),
        (SLICE, "sigma=14", [196] * 2, 32, 0.01),
        (SLICE, "sigma=17 maximum_kernel_width=200", [289] * 2, 200, 0.01),
    ],
)
def test_discrete_gaussian(run, size, keys, variance, width, error):
    image = noise(size, "uint8")
    expected = sitk.DiscreteGaussian(in_double(image), variance, width, [error] * 3, True)
    assert_close(run(image, f"discrete_gaussian {keys}"), expected)


def test_discrete_gaussian_has_the_exact_taps_where_itk_gives_nan(run):
    image = noise(SLICE, "uint8")
    variance = (27 * image.GetSpacing()[0]) ** 2
    assert np.isnan(voxels_of(sitk.DiscreteGaussian(in_double(image), [variance, 0]))).all()
    taps = special.ive(np.arange(-32, 33), 27**2)
    expected = ndimage.correlate1d(voxels_of(in_double(image)), taps / taps.sum(), mode="nearest")
    result = run(image, f"discrete_gaussian variance={variance},0")
    assert_close(result, on_grid_of(image, expected))


@pytest.mark.parametrize(
    ("size", "dtype", "keys", "settings"),
    [
        (VOLUME, "float32", "sigma=1,2,3 amount=1.5 threshold=20", ([1, 2, 3], 1.5, 20)),
        (SLICE, "uint8", "", ([1, 1], 0.5, 0)),
    ],
)
def test_unsharp(run, size, dtype, keys, settings):
    image = noise(size, dtype)
    assert_close(run(image, f"unsharp {keys}"), sitk.UnsharpMask(in_double(image), *settings))


@pytest.mark.parametrize("name", DIFFUSIONS)
def test_diffusion_of_a_volume_in_tiles(run, name):
    """In float64, since steps by curvature magnify the rounding of those before, in ITK too."""
    image = noise((37, 23, 61), "float64")
    expected = DIFFUSIONS[name](image, 0.04, 1.5, 1, 4)
    steps = f"{name} iterations=4 conductance=1.5 time_step=0.04"
    assert_close(run(image, steps, memory="512K"), expected, "float64")


@pytest.mark.parametrize("name", DIFFUSIONS)
@pytest.mark.parametrize("size", [VOLUME, SLICE])
def test_diffusion_with_the_defaults(run, name, size):
    image = noise(size, "int16")
    step = min(image.GetSpacing()) / 2 ** (len(size) + 1)
    assert_close(run(image, name), DIFFUSIONS[name](in_double(image), step, 1, 1, 1))


def test_diffusion_leaves_a_constant_image_alone(run):
    image = oblique(np.full((5, 7, 9), 3, "float32"))
    assert_equal(run(image, " ".join(DIFFUSIONS)), image)


def test_diffusion_refuses_a_step_at_which_itk_blows_up(run):
    image = noise(VOLUME)
    image.SetSpacing([0.1] * 3)
    sitk.ProcessObject.SetGlobalWarningDisplay(False)
    blown_up = sitk.GradientAnisotropicDiffusion(image, 0.0625, 3, 1, 20)
    sitk.ProcessObject.SetGlobalWarningDisplay(True)
    assert np.abs(voxels_of(blown_up)).max() > 1e6
    assert "unstable" in run.refusal(image, "gradient_anisotropic_diffusion time_step=0.0625")
