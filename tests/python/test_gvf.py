"""`gvf` against SciPy's direct sparse solver."""

import numpy as np
import pytest
import SimpleITK as sitk
from itk_parity import SLICE, VOLUME, assert_close, assert_equal, blobs, on_grid_of, voxels_of
from scipy import sparse
from scipy.sparse.linalg import spsolve


def negative_laplacian(image):
    """With no flow through the border."""
    total = sparse.csr_array((1, 1))
    for count, spacing in zip(image.GetSize(), image.GetSpacing(), strict=True):
        differences = sparse.csr_array(np.diff(np.eye(count), axis=0) / spacing)
        total = sparse.kronsum(total, differences.T @ differences)
    return total


def solved_directly(image, mu):
    slopes = voxels_of(sitk.Gradient(image, useImageSpacing=True, useImageDirection=False))
    g = slopes.reshape(-1, image.GetDimension()).astype(np.float64)
    squares = (g * g).sum(axis=1)
    system = mu * negative_laplacian(image) + sparse.diags(squares)
    return on_grid_of(image, spsolve(system.tocsc(), squares[:, None] * g).reshape(slopes.shape))


def sparse_edges(size, height):
    return sitk.Cast(blobs(size, level=2.0), sitk.sitkFloat32) * height


@pytest.mark.parametrize(("size", "height"), [(VOLUME, 1), (VOLUME, 3000), (SLICE, 1)])
def test_multigrid(run, size, height):
    image = sparse_edges(size, height)
    result = run(image, "gvf mu=0.1 tolerance=1e-8 use_direction=false")
    assert_close(result, solved_directly(image, 0.1))


def test_explicit_steps_end_at_the_same_field(run):
    # Dense edges: between sparse ones, 10000 steps are not enough.
    image = sitk.Cast(blobs(SLICE), sitk.sitkFloat32)
    result = run(sitk.Cast(image, sitk.sitkFloat64), "gvf iterations=4000 use_direction=false")
    assert_close(sitk.Cast(result, sitk.sitkVectorFloat32), solved_directly(image, 0.2))


def test_multigrid_gives_the_same_bits_in_tiles(run):
    image = sparse_edges(VOLUME, 1)
    assert_equal(run(image, "gvf", memory="300K"), run(image, "gvf"))
