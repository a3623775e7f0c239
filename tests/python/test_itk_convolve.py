"""`convolve` against ITK's ConvolutionImageFilter and SciPy's `convolve`."""

import pytest
import SimpleITK as sitk
from itk_parity import SLICE, VOLUME, assert_close, in_double, noise, on_grid_of, saved, voxels_of
from scipy import ndimage


@pytest.mark.parametrize("method", ["direct", "fft"])
@pytest.mark.parametrize(
    ("size", "kernel_size", "normalize"),
    [(VOLUME, (5, 3, 7), True), (VOLUME, (4, 6, 2), False), ((11, 9), (14, 5), False)],
)
def test_convolve(run, size, kernel_size, normalize, method):
    image = noise(size, "uint8")
    kernel = sitk.GetImageFromArray(voxels_of(noise(kernel_size, seed=2) + 50))
    keys = f"kernel={saved(kernel, 'kernel.mha')} normalize={str(normalize).lower()}"
    expected = sitk.Convolution(in_double(image), in_double(kernel), normalize)
    assert_close(run(image, f"convolve {keys} method={method}"), expected)


@pytest.mark.parametrize(("border", "method"), [("reflect", "direct"), ("wrap", "fft")])
def test_an_even_kernel_has_scipys_centre(run, border, method):
    image, kernel = noise(SLICE, "uint8"), noise((6, 4), "uint8", seed=2)
    weights = voxels_of(in_double(kernel))
    expected = ndimage.convolve(voxels_of(in_double(image)), weights, mode=border)
    steps = f"convolve kernel={saved(kernel, 'kernel.mha')} border={border} method={method}"
    assert_close(run(image, steps), on_grid_of(image, expected))
