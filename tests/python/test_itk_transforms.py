"""Transform files as SimpleITK writes them, applied by `resample` and by ITK."""

from pathlib import Path

import numpy as np
import pytest
import SimpleITK as sitk
from itk_parity import (
    SLICE,
    VOLUME,
    assert_close,
    clouds,
    in_double,
    middle_of,
    noise,
    saved,
)
from scipy.io import savemat


def affine(image):
    dimension = image.GetDimension()
    matrix = np.eye(dimension) + np.random.default_rng(1).uniform(-0.2, 0.2, (dimension,) * 2)
    return sitk.AffineTransform(matrix.ravel(), [1.3, -2.1, 0.7][:dimension], middle_of(image))


def euler(image):
    if image.GetDimension() == 2:
        return sitk.Euler2DTransform(middle_of(image), 0.5, [1.3, -2.1])
    return sitk.Euler3DTransform(middle_of(image), 0.3, -0.2, 0.5, [1.3, -2.1, 0.7])


def euler_zyx(image):
    transform = euler(image)
    transform.SetComputeZYX(True)
    return transform


def similarity(image):
    return sitk.Similarity3DTransform(1.2, [1, 2, 3], 0.4, [1.3, -2.1, 0.7], middle_of(image))


def versor(image):
    return sitk.VersorTransform([1, 2, 3], 0.4, middle_of(image))


def bspline(image, order=3):
    transform = sitk.BSplineTransformInitializer(image, [3, 2, 4][: image.GetDimension()], order)
    count = transform.GetNumberOfParameters()
    transform.SetParameters(np.random.default_rng(2).uniform(-4, 4, count))
    return transform


def displacements(image):
    """Coarser than the image, and over a part of it."""
    size = (11, 9, 6)[: image.GetDimension()]
    field = in_double(sitk.Compose([clouds(size, seed) for seed in range(len(size))]))
    field.SetSpacing([2.1, 2.3, 3.7][: len(size)])
    return field


def field(image):
    return sitk.DisplacementFieldTransform(displacements(image))


def linear_chain(image):
    shift = sitk.TranslationTransform(3, [0.9, 2.2, -1.4])
    scale = sitk.ScaleTransform(3, [1.1, 0.8, 1.3])
    scale.SetCenter(middle_of(image))
    return sitk.CompositeTransform([euler(image), shift, scale])


def bspline_chain(image):
    return sitk.CompositeTransform([affine(image), bspline(image), euler(image)])


def warp_chain(image):
    return sitk.CompositeTransform([affine(image), field(image), euler(image), bspline(image)])


def written(transform, name):
    sitk.WriteTransform(transform, name)
    return Path(name)


def assert_applies(run, image, path, transform):
    expected = sitk.Resample(in_double(image), transform, sitk.sitkLinear, -150)
    assert_close(run(image, f"resample transform={path} value=-150"), expected)


@pytest.mark.parametrize(
    ("make", "size", "extension"),
    [
        (affine, VOLUME, "mat"),
        (euler, VOLUME, "txt"),
        (euler, SLICE, "mat"),
        (euler_zyx, VOLUME, "tfm"),
        (similarity, VOLUME, "tfm"),
        (versor, VOLUME, "tfm"),
        (linear_chain, VOLUME, "tfm"),
        (bspline, VOLUME, "mat"),
        (bspline, SLICE, "tfm"),
        (bspline_chain, VOLUME, "tfm"),
        (field, VOLUME, "tfm"),
        (euler, SLICE, "h5"),
        (warp_chain, VOLUME, "hdf5"),
    ],
)
def test_a_transform_file(run, make, size, extension):
    image = noise(size, "int16")
    transform = make(image)
    assert_applies(run, image, written(transform, f"saved.{extension}"), transform)


@pytest.mark.parametrize(("size", "name"), [(VOLUME, "field.nii.gz"), (SLICE, "field.mha")])
def test_an_image_of_displacements(run, size, name):
    image = noise(size)
    saved(displacements(image), name)
    assert_applies(run, image, name, sitk.DisplacementFieldTransform(sitk.ReadImage(name)))


def test_a_bspline_moves_the_voxels_on_the_faces_of_its_domain(run):
    image = noise(VOLUME)

    def reaching(margin):
        transform = bspline(image)
        lengths = (np.array(VOLUME) - 1 + 2 * margin) * image.GetSpacing()
        transform.SetTransformDomainDirection(image.GetDirection())
        transform.SetTransformDomainOrigin(
            image.TransformContinuousIndexToPhysicalPoint([-margin] * 3)
        )
        transform.SetTransformDomainPhysicalDimensions(lengths)
        transform.SetParameters(bspline(image).GetParameters())
        return transform

    # Without a margin, ITK's rounding leaves some of them out.
    assert_applies(run, image, written(reaching(0), "saved.tfm"), reaching(1e-9))


def test_a_matlab_file_of_floats(run):
    image = noise(VOLUME)
    transform = affine(image)
    lists = {
        "AffineTransform_float_3_3": np.float32(transform.GetParameters()),
        "fixed": np.float32(transform.GetFixedParameters()),
    }
    savemat("saved.mat", lists, format="4", oned_as="column")
    assert_applies(run, image, "saved.mat", sitk.ReadTransform("saved.mat"))


def test_text_with_a_byte_order_mark_crlf_and_no_comments(run):
    image = noise(VOLUME)
    path = written(linear_chain(image), "saved.tfm")
    lines = [line for line in path.read_text().splitlines() if not line.startswith("#")]
    path.write_text("\n".join([*lines, "", ""]), encoding="utf-8-sig", newline="\r\n")
    assert_applies(run, image, path, linear_chain(image))


@pytest.mark.parametrize(
    ("make", "extension", "end", "cause"),
    [
        (affine, "tfm", lambda text: -9, "cut short"),
        (affine, "tfm", lambda text: text.index(b"FixedParameters"), "fixed parameters"),
        (linear_chain, "tfm", lambda text: text.index(b"Transform: Scale"), "cut short"),
        (linear_chain, "tfm", lambda text: text.index(b"#Transform 1"), "no transforms"),
        (affine, "mat", lambda text: -4, "cut short"),
        (bspline, "mat", lambda text: text.index(b"fixed") - 20, "cut short"),
        (warp_chain, "h5", lambda text: -4, "truncated"),
    ],
    ids=[
        "in a number",
        "at a line",
        "in a chain",
        "before a chain",
        "in doubles",
        "at a list",
        "HDF5",
    ],
)
def test_a_truncated_file_is_refused(run, make, extension, end, cause):
    image = noise(VOLUME)
    path = written(make(image), f"saved.{extension}")
    whole = path.read_bytes()
    path.write_bytes(whole[: end(whole)])
    said = run.refusal(image, f"resample transform={path}")
    assert path.name in said
    assert cause in said


def test_a_chain_in_a_matlab_file_is_refused_since_itk_leaves_its_parts_out(run):
    image = noise(VOLUME)
    path = written(linear_chain(image), "saved.mat")
    assert b"Euler" not in path.read_bytes()
    assert "no transforms" in run.refusal(image, f"resample transform={path}")


def test_a_quadratic_bspline_is_not_taken_for_a_cubic_one(run):
    image = noise(SLICE)
    path = written(bspline(image, order=2), "saved.tfm")
    assert "not cubic" in run.refusal(image, f"resample transform={path}")


def test_a_2d_bspline_is_refused_for_a_volume(run):
    path = written(bspline(noise(SLICE)), "saved.tfm")
    assert "is 2D" in run.refusal(noise(VOLUME), f"resample transform={path}")
