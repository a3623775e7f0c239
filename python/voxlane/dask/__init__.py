"""Pipelines over volumes of any size, on any Dask cluster, with the bits of the whole run.

scan = voxlane.dask.read("brain.ome.zarr")
mask = voxlane.dask.run(scan, "median gaussian sigma=0.004 otsu")
voxlane.dask.write(mask, "mask.ome.zarr")
"""

from ._ome_read import read
from ._ome_write import write
from ._run import run
from ._volume import Volume

__all__ = ["Volume", "read", "run", "write"]
