"""Makes a case from the Colin27 head: its T1, and a warped, shaded and noisy T2 made from that."""

import json
from pathlib import Path

import numpy as np
import SimpleITK as sitk
from scipy.spatial.transform import Rotation

from bench.inputs import Array

TEMPLATES = Path("/usr/share/mricron/templates")
# The T2 of a T1: air, bone, fluid, grey matter, white matter and fat.
T2_OF = {0: 0, 15: 15, 35: 230, 85: 125, 112: 75, 160: 140, 255: 180}


def waves(
    random: np.random.Generator, axes: list[Array], lengths: tuple[float, float], count: int
) -> Array:
    """Plane waves of these lengths in mm, the long ones higher, with a mean square near 1.

    No tool's model holds them exactly, and they are the same at any spacing.
    """
    length = np.geomspace(*lengths, count)
    headings = random.normal(size=(3, count))
    rates = 2 * np.pi * headings / np.linalg.norm(headings, axis=0) / length
    heights = (
        np.sqrt(2) * length / np.linalg.norm(length) * np.exp(2j * np.pi * random.random(count))
    )
    x, y, z = (np.exp(1j * np.outer(axis, rate)) for axis, rate in zip(axes, rates, strict=True))
    return np.stack([((y * each * heights) @ x.T).real for each in z])


def true_shifts(random: np.random.Generator, axes: list[Array], kind: str) -> Array:
    reach = 2 if kind == "deformable" else 10  # in degrees and in mm
    matrix = Rotation.from_rotvec(random.uniform(-reach, reach, 3), degrees=True).as_matrix()
    if kind != "rigid":
        matrix = matrix @ (np.eye(3) + random.uniform(-reach, reach, (3, 3)) / 200)
    points = np.stack(np.meshgrid(*axes[::-1], indexing="ij")[::-1], axis=-1)
    shifts: Array = points @ (matrix - np.eye(3)).T + random.uniform(-reach, reach, 3)
    if kind == "deformable":
        shifts += 2.5 * np.stack([waves(random, axes, (30, 240), 48) for _ in range(3)], axis=-1)
    return shifts


def make_case(
    folder: Path, kind: str, spacing: float, seed: int, templates: Path = TEMPLATES
) -> Path:
    """Writes what `case_in` reads. `spacing` is in mm, and at least 1."""
    head = sitk.ReadImage(templates / "ch2.nii.gz", sitk.sitkFloat32)
    grid = sitk.Image([int((n - 1) / spacing) + 1 for n in head.GetSize()], sitk.sitkFloat32)
    grid.SetSpacing([spacing] * 3)
    grid.SetOrigin(head.GetOrigin())
    grid.SetDirection(head.GetDirection())
    # The template's axes are the patient's, some of them flipped.
    signs = head.GetDirection()[::4]
    axes = [
        sign * (spacing * np.arange(n) - (whole - 1) / 2)
        for sign, n, whole in zip(signs, grid.GetSize(), head.GetSize(), strict=True)
    ]

    def placed(values: Array, like: sitk.Image = grid) -> sitk.Image:
        image = sitk.GetImageFromArray(values)
        image.CopyInformation(like)
        return image

    def scanned(image: sitk.Image, transform: sitk.Transform) -> Array:
        if spacing > 1:
            image = sitk.SmoothingRecursiveGaussian(image, 0.42 * np.sqrt(spacing**2 - 1))
        image = sitk.Resample(image, grid, transform, useNearestNeighborExtrapolator=True)
        return np.asarray(sitk.GetArrayFromImage(image))

    random = np.random.default_rng(seed)
    truth = true_shifts(random, axes, kind)
    warp = sitk.DisplacementFieldTransform(placed(truth))
    t2 = np.interp(sitk.GetArrayViewFromImage(head), list(T2_OF), list(T2_OF.values()))
    signal = scanned(placed(t2.astype(np.float32), head), warp)
    signal *= np.exp(0.1 * waves(random, axes, (300, 600), 6))
    real, imaginary = random.normal(0, 5, (2, *signal.shape))
    brain = sitk.Resample(sitk.ReadImage(templates / "ch2bet.nii.gz"), grid, warp) > 0

    folder.mkdir(parents=True, exist_ok=True)
    for name, image in {
        "fixed": placed(np.hypot(signal + real, imaginary).astype(np.float32)),
        "moving": placed(scanned(head, sitk.Transform())),
        "mask": brain,
        "truth": placed(truth.astype(np.float32)),
    }.items():
        sitk.WriteImage(image, folder / f"{name}.nii.gz")
    (folder / "case.json").write_text(json.dumps({"kind": kind}))
    return folder
