"""Every row of the benchmark, in the order of the table."""

from bench.workloads import denoising, filters, flow, morphology, resampling, segmentation, solvers

WORKLOADS = [
    workload
    for family in (filters, denoising, solvers, flow, morphology, segmentation, resampling)
    for workload in family.WORKLOADS
]
