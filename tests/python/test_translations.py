"""The rows of docs/from-itk-and-scipy.md agree."""

from pathlib import Path

import numpy as np
import pytest
import SimpleITK as sitk
from scipy import ndimage

import voxlane as vx

PAGE = (Path(__file__).parents[2] / "docs/from-itk-and-scipy.md").read_text(encoding="utf-8")
ROWS = [
    [cell.strip(" `") for cell in line.split("|")[1:-1]]
    for line in PAGE.splitlines()
    if line.endswith(")` |") and line.count("|") == 4
]

random = np.random.default_rng(0)
GREY = ndimage.gaussian_filter(random.normal(100, 100, (19, 23, 37)), 1.5).astype(np.float32)
ARRAYS = {"a": GREY, "m": (GREY > 98).astype(np.uint8), "k": random.random((3, 3, 5), np.float32)}
MATRIX, SHIFT = np.eye(3) + random.normal(0, 0.05, (3, 3)), (0.3, -1.2, 0.7)


def test_the_table_was_found():
    assert len(ROWS) > 30


@pytest.mark.parametrize(("in_itk", "in_scipy", "ours"), ROWS, ids=[row[2] for row in ROWS])
def test_a_row_agrees(in_itk, in_scipy, ours):
    with vx.Context("cpu"):
        result = np.asarray(
            eval(ours, vars(vx) | ARRAYS | {"t": vx.Transform.affine(MATRIX, SHIFT)})
        )
    theirs = []
    if in_itk:
        images = {name: sitk.GetImageFromArray(array) for name, array in ARRAYS.items()}
        images["t"] = sitk.AffineTransform(MATRIX.ravel(), SHIFT)
        theirs.append(sitk.GetArrayFromImage(eval(in_itk, vars(sitk) | images)))
    if in_scipy:
        theirs.append(eval(in_scipy, vars(ndimage) | ARRAYS))
    assert theirs and np.ptp(result) > 0
    for expected in theirs:
        np.testing.assert_allclose(result, expected, rtol=0, atol=1e-5 * np.abs(result).max())
