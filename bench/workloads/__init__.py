"""Every row of the benchmark, in the order of the table."""

from bench.workloads import (
    bias,
    denoising,
    filters,
    flow,
    morphology,
    resampling,
    segmentation,
    solvers,
    speckle,
    vessels,
)

FAMILIES = (
    filters,
    denoising,
    bias,
    solvers,
    morphology,
    segmentation,
    resampling,
    vessels,
    flow,
    speckle,
)
WORKLOADS = [workload for family in FAMILIES for workload in family.WORKLOADS]
