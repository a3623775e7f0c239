"""Distance maps against ITK's Maurer filter and SciPy's exact transform."""

import numpy as np
import pytest
import SimpleITK as sitk
from itk_parity import (
    ROUNDING,
    SLICE,
    VOLUME,
    assert_close,
    assert_same_grid,
    blobs,
    oblique,
    on_grid_of,
    speckles,
    voxels_of,
)
from numpy.testing import assert_allclose
from scipy import ndimage


def maurer(mask, inside_positive=False):
    return sitk.SignedMaurerDistanceMap(
        mask, inside_positive, squaredDistance=False, useImageSpacing=True
    )


@pytest.mark.parametrize(("size", "memory"), [((41, 37, 150), "512K"), (SLICE, None)])
def test_distance(run, size, memory):
    mask = speckles(size, 0.002)
    expected = ndimage.distance_transform_edt(voxels_of(mask) == 0, mask.GetSpacing()[::-1])
    result = run(mask, "distance", memory=memory)
    assert_same_grid(result, mask)
    assert_allclose(voxels_of(result), expected, rtol=ROUNDING["float32"])


@pytest.mark.parametrize(
    ("size", "level", "inside_positive"),
    [(VOLUME, -1, False), (VOLUME, 2, True), (SLICE, 0, False)],
)
def test_signed_distance(run, size, level, inside_positive):
    mask = blobs(size, level)
    labels = on_grid_of(mask, voxels_of(mask) * voxels_of(speckles(size, 1, "int16")))
    result = run(labels, f"signed_distance inside_positive={str(inside_positive).lower()}")
    assert_close(result, maurer(labels, inside_positive))


@pytest.mark.parametrize("value", [0, 1])
def test_signed_distance_without_a_contour(run, value):
    mask = oblique(np.full((3, 5, 7), value, "uint8"))
    assert_allclose(
        voxels_of(run(mask, "signed_distance")), voxels_of(maurer(mask)), rtol=ROUNDING["float32"]
    )
