"""Gradient vector flow. bench/multigrid.py compares its two methods."""

from typing import Any

import numpy as np

from bench.workload import Recipe, Workload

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


WORKLOADS = [
    Workload(
        "gradient vector flow, 100 steps",
        f"gvf mu={MU} iterations=100",
        {"ndimage": Recipe(explicit_flow, gpu_only=True)},
    ),
]
