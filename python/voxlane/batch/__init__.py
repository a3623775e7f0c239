"""`voxlane batch`: one command over a cohort, on this machine or on a Dask cluster."""

from ._command import main

__all__ = ["main"]
