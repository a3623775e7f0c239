"""`voxlane apply`, against SimpleITK."""

from pathlib import Path

import numpy as np
import pytest
import SimpleITK as sitk
from itk_parity import SLICE, VOLUME, assert_close, in_double, noise, saved
from test_itk_transforms import affine, bspline, displacements, euler, warp_chain, written


@pytest.fixture
def apply(voxlane, quick_device, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *words, **more: voxlane("apply", *words, "--device", quick_device, **more)


def gentle_chain(image):
    """Its B-spline reaches far beyond the image, so that it has an inverse everywhere there."""
    spline = bspline(image)
    dimension = image.GetDimension()
    spline.SetTransformDomainOrigin(np.array(image.GetOrigin()) - 150)
    spline.SetTransformDomainDirection(np.eye(dimension).ravel())
    spline.SetTransformDomainPhysicalDimensions([300] * dimension)
    spline.SetParameters(bspline(image).GetParameters())
    return sitk.CompositeTransform([affine(image), spline])


def points_in(image):
    indices = np.random.default_rng(3).uniform(0, 1, (40, image.GetDimension())) * image.GetSize()
    return np.array([image.TransformContinuousIndexToPhysicalPoint(i) for i in indices])


def test_an_image_and_its_labels_go_onto_the_reference(apply):
    image = noise(VOLUME, "int16")
    reference = image[2:, 1::2, :]
    transform = warp_chain(image)
    files = written(transform, "t.h5"), saved(image, "in.mha"), "out.mha"
    apply(*files, "--like", saved(reference, "like.mha"), "--value", "-9")
    expected = sitk.Resample(in_double(image), reference, transform, sitk.sitkLinear, -9)
    assert_close(sitk.ReadImage("out.mha"), expected)
    apply(*files, "--like", "like.mha", "--labels")
    expected = sitk.Resample(image, reference, transform, sitk.sitkNearestNeighbor)
    assert sitk.Hash(sitk.ReadImage("out.mha")) == sitk.Hash(expected)


@pytest.mark.parametrize("size", [VOLUME, SLICE])
def test_the_inverse_fetches_each_voxel_from_where_itk_sends_it_back(apply, size):
    image = noise(size)
    transform = gentle_chain(image)
    places = sitk.PhysicalPointSource(
        sitk.sitkVectorFloat64, size, image.GetOrigin(), image.GetSpacing(), image.GetDirection()
    )
    files = written(transform, "t.h5"), saved(places, "in.mha"), "out.mha"
    assert apply(*files, "--inverse", "--value", "nan").stderr == ""
    inner = (slice(3, -3),) * len(size)
    found = sitk.GetArrayFromImage(sitk.ReadImage("out.mha"))[inner].reshape(-1, len(size))
    wanted = sitk.GetArrayFromImage(places)[inner].reshape(-1, len(size))
    # In the outer half voxel, the places are not interpolated.
    indices = [image.TransformPhysicalPointToContinuousIndex(p) for p in np.nan_to_num(found)]
    inside = np.all((np.array(indices) > 1e-6) & (np.array(indices) < np.array(size) - 1.001), 1)
    inside &= np.isfinite(found[:, 0])
    assert inside.mean() > 0.5
    back = [transform.TransformPoint(p) for p in found[inside]]
    np.testing.assert_allclose(back, wanted[inside], atol=1e-3)


def test_the_inverse_of_a_fold_comes_with_a_warning(apply):
    image = noise(VOLUME)
    rough = sitk.GetImageFromArray(sitk.GetArrayFromImage(displacements(image)) * 50, isVector=True)
    said = apply(saved(rough, "field.mha"), saved(image, "in.mha"), "out.mha", "--inverse").stderr
    assert "folds" in said


@pytest.mark.parametrize("size", [VOLUME, SLICE])
def test_points_go_where_itk_takes_them(apply, size):
    image = noise(size)
    points = points_in(image)
    np.savetxt("in.txt", points)
    apply(written(warp_chain(image), "t.tfm"), "in.txt", "out.txt")
    transform = warp_chain(image)
    expected = [transform.TransformPoint(p) for p in points]
    np.testing.assert_allclose(np.loadtxt("out.txt"), expected, rtol=0, atol=1e-11)

    transform = gentle_chain(image)
    np.savetxt("in.txt", [transform.TransformPoint(p) for p in points])
    apply(written(transform, "t.h5"), "in.txt", "in.txt", "--inverse")
    np.testing.assert_allclose(np.loadtxt("in.txt"), points, rtol=0, atol=1e-8)


def shift():
    return written(sitk.TranslationTransform(3, [10, 20, 30.25]), "shift.tfm")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("1,2,3", "11,22,33.25"),
        ("\ufeffx,y,z\r\n\r\n1.5, 2, 3\r\n,,\r\n", "\ufeffx,y,z\r\n\r\n11.5, 22, 33.25\r\n,,\r\n"),
        ('id,Z (mm),x,y\n"a,7",3,1,2\n', 'id,Z (mm),x,y\n"a,7",33.25,11,22\n'),
        ("# tip\n1\t2\t3\t007 é\n", "# tip\n11\t22\t33.25\t007 é\n"),
        ("x;y;z;note\n1,5;2;3;1.0\n", "x;y;z;note\n11,5;22;33,25;1.0\n"),
        ("point\n1\n 1e0  2 +3 left, upper\n", "point\n1\n 11  22 33.25 left, upper\n"),
        ("# id,x,y,z\n7,1,2,3\n", "# id,x,y,z\n7,11,22,33.25\n"),
        ("#,x,y,z\n7,1,2,3\n", "#,x,y,z\n7,11,22,33.25\n"),
        ("# z y x\n3 2 1\n#3 2 1\n", "# z y x\n33.25 22 11\n#3 2 1\n"),
        ("x (mm) y (mm) z (mm) a b\n1 2 3 4 5", "x (mm) y (mm) z (mm) a b\n11 22 33.25 4 5"),
        ("Δx,Δy,Δz,x,y,z\n4,5,6,1,2,3", "Δx,Δy,Δz,x,y,z\n4,5,6,11,22,33.25"),
        ("sep=;\nx;y;z;note\n1;2;3", "sep=;\nx;y;z;note\n11;22;33.25"),
        (
            "label,centroid_l,centroid_p,centroid_s\n1,1,2,3",
            "label,centroid_l,centroid_p,centroid_s\n1,11,22,33.25",
        ),
        (
            "# CoordinateSystem = LPS\n# columns = id,x,y,z,label\n1,1,2,3,F-1,2,0\n",
            "# CoordinateSystem = LPS\n# columns = id,x,y,z,label\n1,11,22,33.25,F-1,2,0\n",
        ),
    ],
)
def test_points_keep_their_layout(apply, before, after):
    Path("in.csv").write_bytes(before.encode())
    apply(shift(), "in.csv", "out.csv")
    assert Path("out.csv").read_bytes() == after.encode()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1,5,2,5,3,5\n", "decimal"),
        ("x,y,z\n1,5,2,3\n", "decimal"),
        ("1,5 2,5 3,5\n", "decimal"),
        ("1,500\t2\t3\n", "decimal"),
        ("1 2 3\n1 2\n", "line 2"),
        ("1 nan 3\n", "'nan'"),
        ("point\n2\n1 2 3\n", "announces"),
        ("index\n1\n1 2 3\n", "indices"),
        ("label,r,a,s\nF,1,2,3\n", "RAS"),
        ("id,u,v,w\n0,1,2,3\n", "x, y and z"),
        ("x,y,z\n", "no points"),
        ("# r,a,s\n1,2,3\n", "RAS"),
        ("# CoordinateSystem = 0\n# columns = id,x,y,z\n1,1,2,3\n", "not LPS"),
        ("# columns = label,x,y,z\nF,1,2,3\n", "not LPS"),
        ('"x" "y" "z"\n"1" 4 5 6\n', "name every column"),
        ("x\ty\tz\n1\t4\t5\t6\n", "name every column"),
        ("x,y,z,X\n1,2,3,4\n", "several columns"),
        ("-x,-y,z\n1,2,3\n", "x, y and z"),
        ("0 4 5 6\n1 7 8 9\n", "may number"),
        ("name,x,y,z\n#1,4,5,6\nB,7,8,9\n", "line 2"),
    ],
)
def test_doubtful_points_are_refused_and_left_as_they_are(apply, text, cause):
    Path("in.csv").write_text(text)
    result = apply(shift(), "in.csv", "in.csv", check=False)
    assert result.returncode == 1
    assert cause in result.stderr
    assert Path("in.csv").read_text() == text


@pytest.mark.parametrize(
    ("text", "warns"),
    [
        ("1,5,2,3,5\n", True),
        ("1.0e+00 4 5 6\n2.0e+00 7 8 9\n", True),
        ("1 2 3\n7 4 5 6\n", True),
        ("1 2 3 tip\n", False),
        ("x y z radius\n1 2 3 4\n", False),
    ],
)
def test_numbers_that_no_header_explains_get_a_warning(apply, text, warns):
    Path("in.csv").write_text(text)
    assert ("id or decimal commas" in apply(shift(), "in.csv", "-").stderr) == warns


def test_the_result_never_replaces_the_transform(apply):
    Path("in.csv").write_text("1,2,3")
    path = written(euler(noise(VOLUME)), "t.txt")
    assert "would replace" in apply(path, "in.csv", path, check=False).stderr
    field = saved(displacements(noise(VOLUME)), "field.mha")
    assert "would replace" in apply(field, field, field, check=False).stderr


def test_what_a_transform_does_not_reach_gets_a_warning(apply):
    image = noise(VOLUME)
    np.savetxt("in.txt", [*points_in(image), [900, 0, 0]])
    spline = sitk.CompositeTransform([affine(image), gentle_chain(image).GetNthTransform(1)])
    assert "1 of 41 points lie beyond" in apply(written(spline, "t.h5"), "in.txt", "-").stderr
    files = saved(image, "in.mha"), "out.mha"
    far = written(sitk.TranslationTransform(3, [900, 0, 0]), "far.tfm")
    for way in ([], ["--inverse"]):
        assert "lies beyond IN" in apply(far, *files, *way).stderr
        assert apply(written(euler(image), "near.tfm"), *files, *way).stderr == ""


def test_labels_are_not_written_as_jpeg(apply):
    files = shift(), saved(noise(SLICE, "uint8"), "in.mha"), "out.jpg"
    assert "mix the labels" in apply(*files, "--labels", check=False).stderr


def test_the_affine_map_of_ants_and_itk_snap(apply):
    path = Path(written(affine(noise(VOLUME)), "t.txt"))
    path.write_text(path.read_text().replace("AffineTransform", "MatrixOffsetTransformBase"))
    Path("in.txt").write_text("1 2 3")
    found = [float(word) for word in apply(path, "in.txt", "-").stdout.split()]
    np.testing.assert_allclose(found, sitk.ReadTransform(path).TransformPoint([1, 2, 3]))
