"""`voxlane vessels`: its files as VTK and ITK read them, and real scans."""

import base64
import csv
import io
import re

import numpy as np
import pytest
import SimpleITK as sitk
from PIL import Image
from scipy import ndimage
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkFiltersCore import vtkFeatureEdges
from vtkmodules.vtkIOGeometry import vtkSTLReader
from vtkmodules.vtkIOXML import vtkXMLPolyDataReader

FILES = [
    "branches.csv",
    "centerlines.nii.gz",
    "centerlines.vtp",
    "mask.nii.gz",
    "report.html",
    "surface.stl",
    "vesselness.nii.gz",
]
RADIUS, ENDS = 2.5, np.array([[-2.0, 41, 18], [-16, 52, 33]])


def voxels(path):
    return sitk.GetArrayFromImage(sitk.ReadImage(path))


def branches_in(folder):
    with (folder / "branches.csv").open() as file:
        return [{key: float(value) for key, value in row.items()} for row in csv.DictReader(file)]


def read_with(reader, path):
    reader.SetFileName(str(path))
    reader.Update()
    assert reader.GetErrorCode() == 0
    return reader.GetOutput()


def from_the_axis(points):
    axis = ENDS[1] - ENDS[0]
    along = np.clip((points - ENDS[0]) @ axis / (axis @ axis), 0, 1)
    return np.linalg.norm(points - ENDS[0] - along[..., None] * axis, axis=-1)


@pytest.fixture
def tube(tmp_path):
    """Drawn in LPS, on a grid that is turned, mirrored and anisotropic."""
    direction = np.array([[-0.8, 0.6, 0], [0.6, 0.8, 0], [0, 0, 1]])
    spacing, origin = np.array([0.7, 0.6, 1]), np.array([-3, 26, 10])
    indices = np.stack(np.indices((33, 45, 53))[::-1], axis=-1)
    inside = np.clip(0.5 + (RADIUS - from_the_axis(indices * spacing @ direction.T + origin)), 0, 1)
    noise = np.random.default_rng(1).normal(0, 10, inside.shape)
    scan = sitk.GetImageFromArray((50 + 200 * inside + noise).astype(np.int16))
    scan.SetSpacing(spacing)
    scan.SetOrigin(origin.astype(float))
    scan.SetDirection(direction.ravel())
    path = tmp_path / "a <b> & c.nii.gz"
    sitk.WriteImage(scan, path)
    return path


def test_the_files_lie_over_the_scan(voxlane, tube, quick_device, tmp_path):
    folder = tmp_path / "new" / "out"
    voxlane("vessels", tube, folder, "--device", quick_device)
    assert sorted(path.name for path in folder.iterdir()) == FILES
    for name in ("vesselness", "mask", "centerlines"):
        assert sitk.ReadImage(folder / f"{name}.nii.gz").IsSameImageGeometryAs(
            sitk.ReadImage(tube), 1e-4, 1e-4
        )

    length = np.linalg.norm(ENDS[1] - ENDS[0])
    expected = {
        "branch": 0,
        "parent": -1,
        "length_mm": length,
        "radius_mm": RADIUS,
        "tortuosity": 1,
    }
    assert branches_in(folder) == [pytest.approx(expected, rel=0.05)]

    lines = read_with(vtkXMLPolyDataReader(), folder / "centerlines.vtp")
    assert lines.GetNumberOfLines() == 1
    assert lines.GetCell(0).GetNumberOfPoints() == lines.GetNumberOfPoints()
    assert lines.GetFieldData().GetAbstractArray("SPACE").GetValue(0) == "LPS"
    assert from_the_axis(vtk_to_numpy(lines.GetPoints().GetData())).max() < 0.5
    np.testing.assert_allclose(vtk_to_numpy(lines.GetPointData().GetScalars()), RADIUS, rtol=0.1)

    surface = read_with(vtkSTLReader(), folder / "surface.stl")
    faults = vtkFeatureEdges(boundary_edges=True, non_manifold_edges=True, feature_edges=False)
    assert faults(surface).GetNumberOfCells() == 0
    points = vtk_to_numpy(surface.GetPoints().GetData()).astype(float)
    np.testing.assert_allclose(from_the_axis(points), RADIUS, atol=0.6)
    corners = points[vtk_to_numpy(surface.GetPolys().GetConnectivityArray()).reshape(-1, 3)]
    volume = np.pi * RADIUS**2 * (length + 4 * RADIUS / 3)
    assert np.linalg.det(corners).sum() / 6 == pytest.approx(volume, rel=0.1)

    page = (folder / "report.html").read_text()
    assert "<h1>Vessels in a &#60;b&#62; &#38; c.nii.gz</h1>" in page
    pictures = re.findall(r'src="data:image/png;base64,([^"]*)"', page)
    assert len(pictures) == page.count("src=") == 12
    assert "href" not in page
    for picture in pictures:
        assert np.ptp(np.asarray(Image.open(io.BytesIO(base64.b64decode(picture))))) > 0


def test_an_image_without_vessels_gives_empty_files(voxlane, tmp_path):
    sitk.WriteImage(sitk.Image(20, 20, 9, sitk.sitkUInt8), tmp_path / "black.nii")
    assert "0 branches" in voxlane("vessels", tmp_path / "black.nii", tmp_path / "out").stdout
    assert branches_in(tmp_path / "out") == []
    lines = read_with(vtkXMLPolyDataReader(), tmp_path / "out/centerlines.vtp")
    assert lines.GetNumberOfPoints() == 0
    assert (tmp_path / "out/surface.stl").stat().st_size == 84


def test_a_failure_leaves_earlier_results_as_they_were(voxlane, tube, tmp_path):
    folder = tmp_path / "out"
    voxlane("vessels", tube, folder, "--device", "cpu")
    (folder / "surface.stl").unlink()
    (folder / "surface.stl").mkdir()
    before = {path.name: path.is_file() and path.read_bytes() for path in folder.iterdir()}
    for arguments, cause in [
        ([tube, folder, "--polarity", "dark"], "surface.stl is not a regular file"),
        ([tube, folder, "--mask", folder / "mask.nii.gz"], "would replace"),
        ([folder / "vesselness.nii.gz", folder], "would replace"),
        ([tube, folder, "--stats", folder / "branches.csv"], "would replace"),
        ([tube, folder, "--min-radius", "3", "--max-radius", "2"], "is over max_radius"),
        ([tube, folder, "--polarity", "white"], "--polarity"),
        ([tube, tube], "cannot make the folder"),
    ]:
        result = voxlane("vessels", *arguments, "--device", "cpu", check=False)
        assert result.returncode != 0
        assert cause in result.stderr
    assert {path.name: path.is_file() and path.read_bytes() for path in folder.iterdir()} == before


@pytest.mark.parametrize(("name", "least"), [("vascusynth_1", 0.88), ("vascusynth_2", 0.78)])
def test_dice_on_synthetic_trees(voxlane, scans, quick_device, name, least, tmp_path):
    voxlane("vessels", scans / name / "noisy.mha", tmp_path, "--device", quick_device)
    found, truth = voxels(tmp_path / "mask.nii.gz") > 0, voxels(scans / name / "mask.mha") > 0
    dice = 2 * (found & truth).sum() / (found.sum() + truth.sum())
    print(f"Dice {dice:.3f}")
    assert dice >= least

    curves = voxels(tmp_path / "centerlines.nii.gz") > 0
    assert found[curves].all()
    assert (
        ndimage.label(curves, np.ones((3, 3, 3)))[1] == ndimage.label(found, np.ones((3,) * 3))[1]
    )
    away = ndimage.distance_transform_edt(voxels(scans / name / "centerline.mha") == 0)
    assert away[curves].mean() < 1
    assert all(row["parent"] < row["branch"] for row in branches_in(tmp_path))


def test_a_chest_ct_keeps_the_aorta_and_leaves_the_spine(voxlane, scans, quick_device, tmp_path):
    said = voxlane("vessels", scans / "chest_cta/cta.nii.gz", tmp_path, "--device", quick_device)
    assert "joins the heart" in said.stdout
    found = voxels(tmp_path / "mask.nii.gz") > 0
    aorta = voxels(scans / "chest_cta/aorta_model_output.nii.gz") > 0
    # The model's aorta includes a false lumen, which has little contrast.
    assert found[aorta & (voxels(scans / "chest_cta/cta.nii.gz") > 300)].mean() > 0.9
    assert not found[105:115, 93:122, 36:51].any()


def test_a_fundus_photograph_in_colour_or_in_grey(voxlane, scans, quick_device, tmp_path):
    source = scans / "retina/fundus.jpg"
    said = voxlane("vessels", source, tmp_path / "colour", "--device", quick_device).stdout
    assert "dark vessels" in said
    found = voxels(tmp_path / "colour/mask.nii.gz").squeeze() > 0
    green = np.asarray(Image.open(source))[..., 1]
    assert 0.05 < found.sum() / (green > 20).sum() < 0.2
    assert not found[ndimage.maximum_filter(green < 10, 9)].any()

    Image.fromarray(green.astype(np.uint16) * 200).save(tmp_path / "grey.png")
    voxlane("vessels", tmp_path / "grey.png", tmp_path / "grey", "--device", quick_device)
    assert (found != (voxels(tmp_path / "grey/mask.nii.gz").squeeze() > 0)).mean() < 1e-3
