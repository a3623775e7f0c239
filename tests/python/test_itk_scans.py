"""Pipelines on real scans against the same chains of ITK's filters."""

import numpy as np
import SimpleITK as sitk
from itk_parity import assert_close, in_double, middle_of, saved


def test_the_bone_of_a_chest_ct(run, scans):
    ct = sitk.ReadImage(scans / "chest_cta/cta.nii.gz")
    dense = sitk.BinaryMorphologicalClosing(sitk.Median(ct, [1] * 3) >= 250, [2] * 3)
    largest = sitk.RelabelComponent(sitk.ConnectedComponent(dense)) == 1
    expected = sitk.SignedMaurerDistanceMap(sitk.BinaryFillhole(largest), False, False, True)
    steps = "median threshold lower=250 close radius=2 keep_largest fill_holes signed_distance"
    assert_close(run(ct, steps, memory="8M"), expected)


def test_a_lung_on_the_grid_of_an_earlier_scan(run, scans):
    paths = {name: scans / f"lung_ct/{name}.mha" for name in ["followup", "baseline_mask"]}
    later, mask = map(sitk.ReadImage, paths.values())
    motion = sitk.Euler3DTransform(middle_of(mask), 0.02, -0.03, 0.05)
    motion.SetTranslation(np.subtract(middle_of(later), middle_of(mask)))
    sitk.WriteTransform(motion, "motion.tfm")
    moved = sitk.Resample(in_double(later), mask, motion, sitk.sitkBSpline, -1000)
    expected = sitk.Mask(sitk.DiscreteGaussian(moved, 4.0), mask != 0, -1000)
    steps = (
        f"resample like={saved(mask, 'mask.mha')} transform=motion.tfm interpolation=cubic"
        " value=-1000 discrete_gaussian sigma=2 mask with=mask.mha value=-1000"
    )
    assert_close(run(paths["followup"], steps), expected)
