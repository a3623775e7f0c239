"""Real scans through the command, on every device, against SciPy and NumPy."""

import json

import nibabel as nib
import numpy as np
import pytest
from PIL import Image
from scipy import ndimage


def edges_of(scan, sigma):
    spacing = np.array(scan.header.get_zooms(), dtype=float)
    smooth = ndimage.gaussian_filter(scan.get_fdata(), sigma / spacing, mode="nearest")
    slopes = [
        ndimage.correlate1d(smooth, [-0.5 / h, 0, 0.5 / h], axis, mode="nearest")
        for axis, h in enumerate(spacing)
    ]
    return np.sqrt(sum(slope**2 for slope in slopes))


def assert_agrees(path, scan, expected):
    result = nib.load(path)
    assert result.get_data_dtype() == np.float32
    np.testing.assert_allclose(result.affine, scan.affine, atol=1e-5)
    error = np.abs(result.get_fdata() - expected).max() / np.ptp(expected)
    print(f"largest error: {error:.1e} of the range")
    assert error <= 1e-5


def test_edges_of_the_colin27_head(voxlane, colin27, device, tmp_path):
    out, stats = tmp_path / "edges.nii.gz", tmp_path / "stats.json"
    steps = ["gaussian", "sigma=1.5", "gradient_magnitude"]
    voxlane("run", colin27, out, *steps, "--device", device, "--stats", stats)
    scan = nib.load(colin27)
    assert_agrees(out, scan, edges_of(scan, 1.5))

    report = json.loads(stats.read_text())
    moved = 0 if device == "cpu" else 181 * 217 * 181
    assert report["device"] == device
    assert (report["uploaded_bytes"], report["downloaded_bytes"]) == (moved, 4 * moved)
    assert (report["kernel_launches"], report["tiles"]) == (2, 1)
    assert report["peak_bytes"] == 8 * 181 * 217 * 181
    assert report["compute_seconds"] > 0


def test_edges_of_a_chest_ct(voxlane, scans, device, tmp_path):
    source, out = scans / "chest_cta/cta.nii.gz", tmp_path / "edges.nii"
    voxlane("run", source, out, "gaussian", "sigma=2", "gradient_magnitude", "--device", device)
    scan = nib.load(source)
    assert_agrees(out, scan, edges_of(scan, 2))


@pytest.mark.parametrize("border", ["nearest", "reflect", "mirror", "wrap", "constant"])
def test_borders_and_derivatives_are_scipys(voxlane, border, tmp_path):
    spacing, sigma, order = np.array([0.5, 1.25, 2]), np.array([1, 2, 9]), np.array([1, 2, 0])
    voxels = np.random.default_rng(1).normal(size=(37, 21, 11)).astype(np.float32)
    scan = nib.Nifti1Image(voxels, np.diag([*spacing, 1]))
    nib.save(scan, tmp_path / "in.nii")
    steps = ["gaussian", "sigma=1,2,9", "order=1,2,0", f"border={border}"]
    voxlane("run", tmp_path / "in.nii", tmp_path / "out.nii", *steps)
    per_voxel = ndimage.gaussian_filter(voxels.astype(float), sigma / spacing, order, mode=border)
    assert_agrees(tmp_path / "out.nii", scan, per_voxel / np.prod(spacing**order))


def test_info_agrees_with_numpy(info, colin27, device):
    voxels = nib.load(colin27).get_fdata()
    report = info(colin27, "--histogram", 100, "--device", device)
    assert report["size"] == [181, 217, 181]
    assert report["origin"] == [90, 125, -71]
    assert report["direction"] == [-1, 0, 0, 0, -1, 0, 0, 0, 1]
    assert (report["min"], report["max"]) == (voxels.min(), voxels.max())
    assert report["mean"] == pytest.approx(voxels.mean(), rel=1e-12)
    assert report["variance"] == pytest.approx(voxels.var(ddof=1), rel=1e-12)
    counts, edges = np.histogram(voxels, 100)
    assert report["histogram"] == {"counts": counts.tolist(), "edges": edges.tolist()}


def test_a_slice_and_a_projection_as_png(voxlane, colin27, tmp_path):
    voxels = np.asarray(nib.load(colin27).dataobj)
    out = tmp_path / "view.png"
    voxlane("run", colin27, out, "slice", "axis=z", "index=90")
    np.testing.assert_array_equal(Image.open(out), voxels[:, :, 90].T)

    # The file runs towards the right and the top; a picture has the left on its right.
    voxlane("run", colin27, out, "max_projection", "axis=y", "picture", "lower=0", "upper=255")
    np.testing.assert_array_equal(Image.open(out), voxels.max(axis=1).T[::-1, ::-1])


def test_the_demo_draws_a_picture(voxlane, colin27, tmp_path):
    said = voxlane("demo", "--device", "cpu", cwd=tmp_path).stdout
    assert "device   cpu" in said
    assert "voxlane-demo/edges.png" in said
    sheet = np.asarray(Image.open(tmp_path / "voxlane-demo/edges.png"))
    assert sheet.shape == (2 * 217, 3 * 217)
    assert (sheet.reshape(2, 217, 3, 217).max(axis=(1, 3)) == 255).all()
    assert "voxlane-demo/vessels/report.html" in said
    # Of the 319 branches drawn, the shortest lie within their parents.
    branches = np.loadtxt(tmp_path / "voxlane-demo/vessels/branches.csv", delimiter=",", skiprows=1)
    assert 200 < len(branches) <= 319
    assert branches[0, 3] == pytest.approx(0.5 * 0.9 * 160 ** (1 / 3), rel=0.1)
    scan = nib.load(colin27)
    assert_agrees(tmp_path / "voxlane-demo/edges.nii.gz", scan, edges_of(scan, 1.5))
