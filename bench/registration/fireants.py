"""FireANTs as PyPI has it, which is without its fused CUDA operations: rigid, affine, greedy."""

import logging
import time
from dataclasses import dataclass
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import SimpleITK as sitk

from bench.registration.cases import Case
from bench.registration.tool import Result, Unavailable


@dataclass(frozen=True)
class Settings:
    """Lengths are in voxels. Smoother, shorter steps than its defaults nearly halve the error."""

    loss: str
    window: int = 5
    gradient_sigma: float = 4
    warp_sigma: float = 0.5
    rate: float = 0.25
    steps: tuple[int, ...] = (200, 100, 50)
    model: str = "greedy.GreedyRegistration"


SETTINGS = {"CC": Settings("cc"), "MI": Settings("mi")}


def normalized(path: Path) -> sitk.Image:
    """From 0 to 1, which its mutual information assumes."""
    scan = sitk.ReadImage(path, sitk.sitkFloat32)
    lower, upper = np.percentile(sitk.GetArrayViewFromImage(scan), [0.1, 99.9])
    return sitk.IntensityWindowing(scan, float(lower), float(upper), 0, 1)


class FireAnts:
    """Timed from scans on the device to a result on the device."""

    def __init__(self) -> None:
        logging.disable(logging.WARNING)
        try:
            self.name = f"FireANTs {version('fireants')}"
            self.torch = import_module("torch")
            self.io = import_module("fireants.io")
        except ImportError as error:
            raise Unavailable(f"it cannot be imported (pip install fireants): {error}") from error
        if not self.torch.cuda.is_available():
            raise Unavailable("PyTorch finds no CUDA device")

    def settings(self, case: Case) -> list[str]:
        return list(SETTINGS)

    def needs_warming(self, setting: str) -> bool:
        return True

    def run(self, case: Case, setting: str, scratch: Path) -> Result:
        grid = normalized(case.fixed)
        scans = [grid, normalized(case.moving)]
        if case.fixed_mask:
            # A mask is a second channel, which both scans must then have.
            masks = [sitk.ReadImage(case.fixed_mask) > 0, scans[1] >= 0]
            scans = [
                sitk.Compose(scan, sitk.Cast(mask, sitk.sitkFloat32))
                for scan, mask in zip(scans, masks, strict=True)
            ]
        fixed, moving = (self.io.BatchedImages([self.io.Image(scan)]) for scan in scans)

        self.torch.cuda.synchronize()
        start = time.perf_counter()
        fit = self.solve(fixed, moving, case, SETTINGS[setting])
        found = fit.get_warped_coordinates(fixed, moving)[0].detach()
        self.torch.cuda.synchronize()
        seconds = time.perf_counter() - start

        # Its coordinates run from -1 to 1 over the moving scan.
        ends = found.cpu().numpy().astype(float)
        to_mm = moving.get_torch2phy()[0].cpu().numpy()
        starts = sitk.PhysicalPointSource(
            sitk.sitkVectorFloat64,
            *(grid.GetSize(), grid.GetOrigin(), grid.GetSpacing(), grid.GetDirection()),
        )
        shifts = ends @ to_mm[:3, :3].T + to_mm[:3, 3] - sitk.GetArrayViewFromImage(starts)
        field = sitk.GetImageFromArray(shifts)
        field.CopyInformation(grid)
        return Result(field, seconds, None)

    def solve(self, fixed: Any, moving: Any, case: Case, settings: Settings) -> Any:
        def stage(model: str, steps: tuple[int, ...], **options: Any) -> Any:
            module, name = model.split(".")
            fit = getattr(import_module(f"fireants.registration.{module}"), name)(
                scales=[4, 2, 1],
                iterations=list(steps),
                fixed_images=fixed,
                moving_images=moving,
                loss_type=("masked_" if case.fixed_mask else "") + settings.loss,
                cc_kernel_size=settings.window,
                progress_bar=False,
                **options,
            )
            fit.optimize()
            return fit

        linear_steps = (200, 100, 25)
        if case.kind == "rigid":
            return stage("rigid.RigidRegistration", linear_steps, init_translation="cof")
        fit = stage("affine.AffineRegistration", linear_steps, init_rigid="cof")
        if case.kind == "affine":
            return fit
        return stage(
            settings.model,
            settings.steps,
            init_affine=fit.get_affine_matrix().detach(),
            optimizer_lr=settings.rate,
            smooth_grad_sigma=settings.gradient_sigma,
            smooth_warp_sigma=settings.warp_sigma,
        )
