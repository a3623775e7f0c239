"""Connected objects, what is made of them, and their measures, against ITK's filters."""

import csv
from pathlib import Path

import numpy as np
import pytest
import SimpleITK as sitk
from itk_parity import (
    SLICE,
    VOLUME,
    assert_equal,
    clouds,
    noise,
    oblique,
    on_grid_of,
    saved,
    speckles,
    voxels_of,
)

# With these shares of foreground, objects of many sizes lie apart.
MASKS = [(VOLUME, 0.25, "face"), (VOLUME, 0.08, "full"), (SLICE, 0.35, "full")]


def ranked(mask, connectivity="face", min_size=0):
    return sitk.RelabelComponent(sitk.ConnectedComponent(mask, connectivity == "full"), min_size)


@pytest.mark.parametrize(("size", "share", "connectivity"), MASKS)
def test_components(run, size, share, connectivity):
    mask = speckles(size, share, "int16") * -1
    expected = sitk.ConnectedComponent(mask, connectivity == "full")
    assert_equal(run(mask, f"components connectivity={connectivity}"), expected)


@pytest.mark.parametrize("memory", ["256K", "600K"])
def test_a_u_across_tiles_is_one_object(run, memory):
    voxels = voxels_of(speckles((41, 37, 150), 0.1))
    voxels[:, 4:7] = 0
    voxels[:, 5, [3, 30]] = voxels[-1, 5, 3:30] = 1
    mask = oblique(voxels)
    result = run(mask, "components", memory=memory)
    assert result[3, 5, 0] == result[30, 5, 0] != 0
    assert_equal(result, sitk.ConnectedComponent(mask))


@pytest.mark.parametrize("min_size", [0, 3])
def test_relabel_keeps_equal_sizes_in_the_order_of_their_labels(run, min_size):
    objects = voxels_of(sitk.ConnectedComponent(speckles(VOLUME, 0.2)))
    shuffled = np.append(0, 1 + 7 * np.random.default_rng(3).permutation(objects.max()))
    labels = oblique(shuffled[objects].astype("uint32"))
    expected = sitk.RelabelComponent(labels, min_size)
    assert_equal(run(labels, f"relabel min_size={min_size}"), expected)


@pytest.mark.parametrize(
    ("size", "keys", "connectivity"),
    [(VOLUME, f"min_volume={4 * 0.7 * 1.1 * 2.3}", "face"), (SLICE, "min_size=4", "full")],
)
def test_remove_small(run, size, keys, connectivity):
    mask = speckles(size, 0.25)
    expected = sitk.Mask(mask, ranked(mask, connectivity, 4) > 0)
    assert_equal(run(mask, f"remove_small {keys} connectivity={connectivity}"), expected)


@pytest.mark.parametrize(("count", "connectivity"), [(1, "face"), (40, "full")])
def test_keep_largest(run, count, connectivity):
    mask = speckles(VOLUME, 0.07)
    expected = sitk.Mask(mask, ranked(mask, connectivity) <= count)
    assert_equal(run(mask, f"keep_largest count={count} connectivity={connectivity}"), expected)


@pytest.mark.parametrize(
    ("size", "share", "connectivity"), [(VOLUME, 0.7, "face"), (SLICE, 0.65, "full")]
)
def test_fill_holes(run, size, share, connectivity):
    mask = speckles(size, share) > 0
    expected = sitk.BinaryFillhole(mask, connectivity == "full", 1)
    assert_equal(run(mask, f"fill_holes connectivity={connectivity}"), expected)


def test_fill_holes_takes_one_slice_as_2d(run):
    slab = speckles((*SLICE, 1), 0.7) > 0
    filled = voxels_of(sitk.BinaryFillhole(slab[:, :, 0]))
    assert_equal(run(slab, "fill_holes"), on_grid_of(slab, filled[None]))


def test_fill_holes_of_one_label_among_several(run):
    labels = sitk.Maximum(speckles(VOLUME, 0.5), (noise(VOLUME) > -30) * 4)
    assert_equal(run(labels, "fill_holes foreground=4"), sitk.BinaryFillhole(labels, False, 4))


@pytest.mark.parametrize(("size", "connectivity"), [(VOLUME, "face"), (SLICE, "full")])
def test_hysteresis(run, size, connectivity):
    image = noise(size, "int16")
    expected = sitk.DoubleThreshold(image, 45, 95, 32767, 32767, 1, 0, connectivity == "full")
    assert_equal(run(image, f"hysteresis weak=45 strong=95 connectivity={connectivity}"), expected)


@pytest.mark.parametrize(("size", "connectivity"), [(VOLUME, "face"), (SLICE, "full")])
def test_region_grow_from_a_seed_a_point_and_a_seed_out_of_bounds(run, size, connectivity):
    image = sitk.Cast(clouds(size) * 10, sitk.sitkInt16)
    voxels = voxels_of(image).T
    seed, other = np.argwhere(voxels == 12)[[0, -1]].tolist()
    barren = np.argwhere(voxels == 19)[0].tolist()
    point = [*image.TransformContinuousIndexToPhysicalPoint([i - 0.4 for i in other]), 0][:3]
    steps = (
        f"region_grow seeds={','.join(map(str, seed + barren))} points={','.join(map(str, point))}"
        f" lower=8 upper=18 connectivity={connectivity}"
    )
    is_full = int(connectivity == "full")
    expected = sitk.ConnectedThreshold(image, [seed, barren, other], 8, 18, 1, is_full)
    assert_equal(run(image, steps), expected)


def test_region_grow_refuses_a_seed_outside_the_image(run):
    said = run.refusal(noise(VOLUME), "region_grow seeds=37,0,0 lower=0")
    assert "seed 37,0,0 is not in the image" in said


def test_mask(run):
    image, mask = noise(VOLUME, "int16"), speckles(VOLUME, 0.5)
    result = run(image, f"mask with={saved(mask, 'mask.nii.gz')} value=-1000")
    assert_equal(result, sitk.Mask(image, mask, -1000))


def test_mask_refuses_another_grid_and_names_both(run):
    mask = speckles(VOLUME, 0.5)
    mask.SetOrigin([-12.25, 40.7, 7.9])
    said = run.refusal(noise(VOLUME), f"mask with={saved(mask, 'mask.mha')}")
    assert "different grids" in said
    assert said.count("37x23x13") == 2
    assert "-12.3" in said
    assert "-12.25" in said


@pytest.mark.parametrize(("size", "extent"), [(VOLUME, "volume_mm3"), (SLICE, "area_mm2")])
def test_measure(run, size, extent):
    mask, image = speckles(size, 0.25), noise(size, seed=4) + 1000
    run.command("measure", mask, "out.csv", "components", "--intensity", saved(image, "image.mha"))
    with Path("out.csv").open(newline="") as file:
        rows = [{key: float(text) for key, text in row.items()} for row in csv.DictReader(file)]

    labels = sitk.ConnectedComponent(mask)
    shapes, values = sitk.LabelShapeStatisticsImageFilter(), sitk.LabelStatisticsImageFilter()
    shapes.Execute(labels)
    values.Execute(image, labels)
    assert tuple(row["label"] for row in rows) == shapes.GetLabels()
    for row, label in zip(rows, shapes.GetLabels(), strict=True):
        start, box = np.reshape(shapes.GetBoundingBox(label), (2, -1))
        expected = {
            "label": label,
            "voxels": shapes.GetNumberOfPixels(label),
            extent: shapes.GetPhysicalSize(label),
            "min": values.GetMinimum(label),
            "max": values.GetMaximum(label),
            "mean": values.GetMean(label),
            "std": values.GetSigma(label),
        }
        for axis in range(3):
            expected[f"centroid_{'lps'[axis]}"] = [*shapes.GetCentroid(label), 0][axis]
            expected[f"start_{'xyz'[axis]}"] = [*start, 0][axis]
            expected[f"size_{'xyz'[axis]}"] = [*box, 1][axis]
        # ITK's sum of squares cancels, and keeps about nine digits of the deviation.
        assert row == pytest.approx(expected, rel=1e-9, abs=1e-8)


def test_measure_refuses_an_intensity_without_a_name(run):
    result = run.command("measure", speckles(VOLUME, 0.25), "-", "--intensity", "", check=False)
    assert (result.returncode, result.stdout) == (1, "")
