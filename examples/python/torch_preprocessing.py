"""Prepares a CT for a network without leaving the GPU: python torch_preprocessing.py"""

import torch

import voxlane


def prepare(ct: torch.Tensor, spacing: tuple[float, float, float]) -> torch.Tensor:
    """From Hounsfield units [z, y, x] to 0..1 in cubes of 1.5 mm. Neither end is copied."""

    def steps(image: voxlane.Image) -> voxlane.Image:
        cubes = voxlane.resample(voxlane.median(image), spacing=1.5)
        return voxlane.rescale(cubes, from_lower=-160, from_upper=240)

    return torch.from_dlpack(voxlane.run(voxlane.Image(ct, spacing=spacing, copy=False), steps))


device = "cuda" if torch.cuda.is_available() else "cpu"
scan = torch.full((40, 120, 120), 40, dtype=torch.int16, device=device)
volume = prepare(scan, spacing=(0.75, 0.75, 3))
features = torch.nn.Conv3d(1, 4, 3, device=device)(volume[None, None])
print(f"{tuple(volume.shape)} with mean {volume.mean():.2f} gives {tuple(features.shape)}")
