"""Every row of the benchmark, in the order of the table."""

from bench.workloads import (
    denoising,
    filters,
    morphology,
    resampling,
    segmentation,
    solvers,
    vessels,
)

WORKLOADS = [
    workload
    for family in (filters, denoising, solvers, morphology, segmentation, resampling, vessels)
    for workload in family.WORKLOADS
]
