"""Pairs of scans with a known answer, and the score of a result."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from bench.inputs import Array


@dataclass(frozen=True)
class Score:
    """Errors are in mm."""

    mean: float
    p95: float
    least_jacobian: float


@dataclass(frozen=True)
class Case:
    name: str
    kind: str  # rigid, affine or deformable
    fixed: Path
    moving: Path
    region: Path  # where the Jacobian counts
    misses: Callable[[sitk.Image], Array]  # the error vectors of a field on the fixed grid
    fixed_mask: Path | None = None  # unlike `region`, the tools are given this

    @property
    def family(self) -> str:
        """The name without its seed."""
        return re.sub(r"_\d+$", "", self.name)

    def score(self, field: sitk.Image) -> Score:
        errors = np.linalg.norm(self.misses(field), axis=-1)
        least = jacobians(field, voxels(self.region) > 0).min()
        return Score(float(errors.mean()), float(np.percentile(errors, 95)), float(least))


def voxels(path: Path) -> Array:
    return np.asarray(sitk.GetArrayFromImage(sitk.ReadImage(path)))


def jacobians(field: sitk.Image, inside: Array) -> Array:
    """ITK's own filter ignores the grid's direction."""
    shifts = sitk.GetArrayViewFromImage(field)
    per_voxel = np.stack([np.gradient(shifts, axis=axis)[inside] for axis in (2, 1, 0)], axis=-1)
    steps = np.reshape(field.GetDirection(), (3, 3)) * field.GetSpacing()
    return np.asarray(np.linalg.det(steps + per_voxel) / np.linalg.det(steps))


def case_in(folder: Path) -> Case:
    """Of fixed, moving, mask and truth, each .nii.gz. A case.json may give the `kind`."""
    about = folder / "case.json"
    kind = json.loads(about.read_text())["kind"] if about.exists() else "deformable"
    fixed, moving, mask, truth = (
        (folder / f"{name}.nii.gz").resolve(strict=True)
        for name in ("fixed", "moving", "mask", "truth")
    )

    def misses(field: sitk.Image) -> Array:
        inside = voxels(mask) > 0
        return np.asarray(sitk.GetArrayViewFromImage(field)[inside] - voxels(truth)[inside])

    return Case(folder.resolve().name, kind, fixed, moving, mask, misses)


def lung_case(folder: Path) -> Case:
    """A baseline and a follow-up CT, with landmarks in both."""
    starts, ends = (
        np.loadtxt(folder / f"{scan}_landmarks.txt", skiprows=2)
        for scan in ("baseline", "followup")
    )

    def misses(field: sitk.Image) -> Array:
        transform = sitk.DisplacementFieldTransform(sitk.Cast(field, sitk.sitkVectorFloat64))
        return np.asarray([transform.TransformPoint(start) for start in starts] - ends)

    fixed, moving, mask = (
        folder / f"{name}.mha" for name in ("baseline", "followup", "baseline_mask")
    )
    return Case("lung", "deformable", fixed, moving, mask, misses, fixed_mask=mask)
