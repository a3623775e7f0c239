"""Grey and binary morphology against ITK's filters, to the image's borders."""

import numpy as np
import pytest
import SimpleITK as sitk
from itk_parity import SLICE, VOLUME, assert_equal, clouds, noise, oblique, on_grid_of, voxels_of

SHAPES = {"ball": sitk.sitkBall, "box": sitk.sitkBox}
GREY = {
    "dilate": sitk.GrayscaleDilate,
    "erode": sitk.GrayscaleErode,
    "open": sitk.GrayscaleMorphologicalOpening,
    "close": sitk.GrayscaleMorphologicalClosing,
    "top_hat": sitk.WhiteTopHat,
    "top_hat dark=true": sitk.BlackTopHat,
}
BINARY = {
    "dilate": sitk.BinaryDilate,
    "erode": sitk.BinaryErode,
    "open": sitk.BinaryMorphologicalOpening,
    "close": sitk.BinaryMorphologicalClosing,
}


def keys_for(radius, shape):
    return f"radius={','.join(map(str, radius))} shape={shape}"


def three_labels(size, dtype):
    """Large objects of 2 among those of 0, 1 and 3."""
    field = clouds(size)
    return on_grid_of(field, np.digitize(voxels_of(field), [-1, -0.4, 2]).astype(dtype))


@pytest.mark.parametrize(
    ("name", "size", "dtype", "radius", "shape"),
    [
        ("dilate", VOLUME, "float32", [3, 3, 3], "ball"),
        ("dilate", SLICE, "int16", [19, 2], "box"),
        ("dilate", (9, 7, 3), "uint8", [1, 8, 4], "ball"),
        ("erode", VOLUME, "int16", [5, 2, 0], "ball"),
        ("erode", SLICE, "uint8", [1, 1], "ball"),
        ("open", VOLUME, "int16", [2, 3, 1], "ball"),
        ("open", SLICE, "float32", [4, 9], "box"),
        ("close", VOLUME, "uint16", [1, 2, 15], "box"),
        ("close", SLICE, "float32", [6, 6], "ball"),
        ("top_hat", VOLUME, "uint8", [2, 2, 2], "ball"),
        ("top_hat dark=true", SLICE, "float32", [3, 2], "ball"),
    ],
)
def test_grey(run, name, size, dtype, radius, shape):
    image = noise(size, dtype)
    result = run(image, f"{name} {keys_for(radius, shape)}")
    assert_equal(result, GREY[name](image, radius, SHAPES[shape]))


@pytest.mark.parametrize(
    ("name", "size", "dtype", "radius", "shape"),
    [
        ("dilate", VOLUME, "uint8", [2, 1, 1], "ball"),
        ("erode", VOLUME, "int16", [1, 1, 1], "ball"),
        ("open", VOLUME, "uint8", [2, 2, 1], "ball"),
        ("open", SLICE, "uint16", [1, 2], "box"),
        ("close", VOLUME, "uint8", [1, 2, 1], "box"),
        ("close", SLICE, "int16", [3, 3], "ball"),
    ],
)
def test_binary_changes_one_label_among_several(run, name, size, dtype, radius, shape):
    image = three_labels(size, dtype)
    expected = BINARY[name](image, radius, SHAPES[shape], foregroundValue=2)
    assert (voxels_of(expected) != voxels_of(image)).any()
    assert_equal(run(image, f"{name} {keys_for(radius, shape)} foreground=2"), expected)


@pytest.mark.parametrize(("dark", "name"), [("false", "open"), ("true", "close")])
def test_a_binary_top_hat_marks_the_voxels_that_change(run, dark, name):
    image = three_labels(SLICE, "uint8")
    changed = BINARY[name](image, [2, 2], sitk.sitkBall, foregroundValue=2) != image
    assert_equal(run(image, f"top_hat radius=2 foreground=2 dark={dark}"), changed * 2)


def test_a_top_hat_saturates_where_itks_wraps(run):
    voxels = np.full((5, 7), -30000, "int16")
    voxels[2, 3] = 30000
    image = oblique(voxels)
    assert sitk.WhiteTopHat(image)[3, 2] == 60000 - 2**16
    assert_equal(run(image, "top_hat"), oblique(np.where(voxels > 0, 32767, 0).astype("int16")))


@pytest.mark.parametrize("name", ["erode", "top_hat dark=true"])
def test_a_foreground_of_zero_is_refused_where_nothing_would_show(run, name):
    said = run.refusal(three_labels(SLICE, "uint8"), f"{name} foreground=0")
    assert "foreground cannot be 0" in said
