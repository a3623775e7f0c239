"""A row of the benchmark: what voxlane runs, and the same work in each peer."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from bench.inputs import Input, Shape, noise


@dataclass(frozen=True)
class Recipe:
    # Takes the peer's module, and then each input as an image of the peer's own kind.
    call: Callable[..., Any]
    # The largest difference from voxlane that is allowed, as a share of the result's range.
    tolerance: float = 1e-5
    # The share of voxels that may exceed it, where a threshold or a border is defined another way.
    outliers: float = 0
    # Too slow to wait for at a GPU's size, where another peer is far quicker.
    cpu_only: bool = False
    # Too slow to wait for on a CPU.
    gpu_only: bool = False


def cube(side: int) -> Shape:
    return side, side, side


@dataclass(frozen=True)
class Workload:
    name: str
    # Step text, or a function that makes it for the shape of the volume.
    steps: str | Callable[[Shape], str]
    # By the interface that they are written for: "ndimage" serves both SciPy and CuPy.
    recipes: Mapping[str, Recipe]
    input: Input = noise
    # The float32 images that the steps name.
    named_inputs: Mapping[str, Input] = field(default_factory=dict)
    # The side of the volume on a GPU; the CPU always takes 256.
    gpu_side: int = 512
    # A shape with as many voxels as a cube of that side.
    shape: Callable[[int], Shape] = cube
    # Where input and result lie: "device", or for a GPU "pinned" or "ordinary" host memory.
    place: str = "device"
    gpu_only: bool = False

    def steps_for(self, shape: Shape) -> str:
        return self.steps if isinstance(self.steps, str) else self.steps(shape)
