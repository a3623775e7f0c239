"""Gradient vector flow. bench/multigrid.py compares its two methods."""

from typing import Any

import numpy as np

from bench.workload import Recipe, Workload
from bench.workloads.filters import laplacian_in_torch, neighbours

MU = 0.2


def edge_slopes(nd: Any, edges: Any) -> Any:
    """The x, y and z components, along the first axis."""
    weights = nd.array([-0.5, 0, 0.5])
    return np.stack([nd.correlate1d(edges, weights, axis, mode="nearest") for axis in (2, 1, 0)])


def flow_residual(nd: Any, field: Any, slopes: Any, squares: Any) -> Any:
    smoothing = np.stack([nd.laplace(part, mode="nearest") for part in field])
    return MU * smoothing - squares * (field - slopes)


def explicit_flow(nd: Any, edges: Any) -> Any:
    field = slopes = edge_slopes(nd, edges)
    squares = (slopes * slopes).sum(0)
    time_step = 1.8 / (12 * MU + squares.max())
    for _ in range(100):
        field = field + time_step * flow_residual(nd, field, slopes, squares)
    return np.moveaxis(field, 0, -1)


def step_in_torch(torch: Any, field: Any, slopes: Any, time_step: Any) -> Any:
    pull = (slopes[0] ** 2 + slopes[1] ** 2 + slopes[2] ** 2) * (field - slopes)
    return field + time_step * (MU * laplacian_in_torch(torch, field) - pull)


def flow_in_torch(torch: Any, edges: Any) -> Any:
    slopes = torch.cat([after - before for before, after in neighbours(torch, edges[None])]) / 2
    time_step = 1.8 / (12 * MU + (slopes * slopes).sum(0).max())
    # Given one tensor twice, the first step would be compiled apart.
    field, step = slopes.clone(), torch.compile(step_in_torch, fullgraph=True)
    for _ in range(100):
        field = step(torch, field, slopes, time_step)
    return field.movedim(0, -1)


def flow_in_fast(fast: Any, edges: Any) -> Any:
    """Its time step is always 1, which blows up. Scaling mu and the edges makes a shorter one."""
    # No squared slope of the noise is over 0.75.
    time_step = 1.8 / (12 * MU + 0.75)
    image = edges
    for stage in (
        fast.ImageCaster.create(fast.TYPE_FLOAT, time_step**0.5),
        fast.ImageGradient.create(),
        fast.EulerGradientVectorFlow.create(MU * time_step, 100, use16bitStorage=False),
        fast.ImageCaster.create(fast.TYPE_FLOAT, time_step**-0.5),
    ):
        image = stage.connect(image).runAndGetOutputData()
    return image


WORKLOADS = [
    Workload(
        "gradient vector flow, 100 steps",
        f"gvf mu={MU} iterations=100",
        {
            "ndimage": Recipe(explicit_flow, gpu_only=True),
            "torch": Recipe(flow_in_torch),
            # Its slopes take 0 beyond the border, and its field is mirrored one voxel inside.
            "fast": Recipe(flow_in_fast, 1e-3, outliers=0.06),
        },
    ),
]
