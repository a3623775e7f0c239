"""Times voxlane.dask and dask-image on one cluster, and checks that they agree."""

import argparse
import importlib.util
import resource
import shutil
import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import dask.array as da
import numpy as np
import zarr
from dask_image import ndfilters, ndmeasure
from distributed import Client, LocalCluster, wait

import voxlane
import voxlane.dask
from bench.inputs import Array

BLOCK = 256
PEERS: dict[str, Callable[[Any], Any]] = {
    "gaussian sigma=2": lambda scan: ndfilters.gaussian_filter(
        scan.astype("f4"), 2, mode="nearest"
    ),
    "median": lambda scan: ndfilters.median_filter(scan, 3, mode="nearest"),
    "threshold lower=1000 components": lambda scan: ndmeasure.label(scan >= 1000)[0],
}


def cells(block_id: tuple[int, ...]) -> Array:
    """Balls on a lattice that the blocks cut through, under a camera's noise."""
    z, y, x = (((np.arange(BLOCK) + BLOCK * at) % 50 - 25).astype("f4") ** 2 for at in block_id)
    inside = z[:, None, None] + y[:, None] + x < 15**2
    noise = np.random.default_rng(block_id).integers(100, 164, inside.shape, np.uint16)
    return np.asarray(noise + inside * np.uint16(1500))


def make_store(path: Path, blocks: tuple[int, ...]) -> voxlane.dask.Volume:
    chunks = tuple((BLOCK,) * count for count in blocks)
    scan = da.map_blocks(cells, chunks=chunks, meta=np.empty((0, 0, 0), np.uint16))
    voxlane.dask.write(scan, path, levels=1)
    return voxlane.dask.read(path, chunks=BLOCK)


def timed(work: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work(*arguments)
    return time.perf_counter() - start, result


def in_memory(function: Callable[[da.Array], da.Array], scan: da.Array) -> da.Array:
    result: da.Array = function(scan).persist()
    wait(result)
    return result


def to_store(scan: voxlane.dask.Volume, steps: str, path: Path) -> None:
    voxlane.dask.write(voxlane.dask.run(scan, steps), path, levels=1)


def peer_to_store(function: Callable[[Any], Any], source: Path, like: Path, path: Path) -> None:
    """With the chunks, shards and codec of voxlane's store."""
    result = function(da.from_zarr(source / "0", chunks=BLOCK))
    ours = zarr.open_array(like / "0")
    layout: Any = {"chunks": ours.chunks, "shards": ours.shards, "compressors": ours.compressors}
    target: Any = zarr.create_array(path, shape=result.shape, dtype=result.dtype, **layout)
    da.store(result, target, lock=False)


def through_cupy(function: Callable[[Any], Any]) -> Callable[[Any], Any]:
    import cupy

    return lambda scan: function(scan.map_blocks(cupy.asarray)).map_blocks(cupy.asnumpy)


def agree(ours: da.Array, theirs: da.Array, are_labels: bool) -> bool:
    """dask-image numbers objects in an order of its own."""
    if are_labels:
        return bool((((ours > 0) == (theirs > 0)).all() & (ours.max() == theirs.max())).compute())
    return bool(abs(ours.astype("f4") - theirs.astype("f4")).max().compute() < 0.01)


def compare(folder: Path, scan: voxlane.dask.Volume, steps: str, with_cupy: bool) -> None:
    peers = {"dask-image": PEERS[steps]}
    if with_cupy and "components" not in steps:
        peers["dask-image with CuPy"] = through_cupy(PEERS[steps])

    def ours(array: da.Array) -> da.Array:
        return voxlane.dask.run(array, steps).array

    held = in_memory(lambda array: array, scan.array)
    # Every worker loads its libraries and compiles its kernels first. Dask would not repeat the
    # same tasks, so that is done on a copy.
    for function in (ours, *list(peers.values())[1:]):
        in_memory(function, held.map_blocks(np.copy))
    seconds, result = timed(in_memory, ours, held)
    stored, _ = timed(to_store, scan, steps, folder / "ours")
    print(
        f"{steps}\n  voxlane: {seconds:.2f} s in memory, {stored:.2f} s between stores", flush=True
    )
    for name, function in peers.items():
        seconds, theirs = timed(in_memory, function, held)
        if not agree(result, theirs, "components" in steps):
            sys.exit(f"{name} disagrees")
        del theirs
        stored, _ = timed(
            peer_to_store, function, folder / "in", folder / "ours", folder / "theirs"
        )
        print(f"  {name}: {seconds:.2f} s in memory, {stored:.2f} s between stores", flush=True)
        shutil.rmtree(folder / "theirs")
    shutil.rmtree(folder / "ours")


def grow(folder: Path, blocks: tuple[int, ...], client: Client) -> None:
    for times in (1, 10):
        scan = make_store(folder / f"in{times}", (blocks[0] * times, *blocks[1:]))
        for steps in PEERS:
            seconds, _ = timed(to_store, scan, steps, folder / "out")
            peaks = client.run(lambda: resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
            held = f"a worker has held {max(peaks.values()) >> 10} MiB"
            print(f"{scan.shape} {steps}: {seconds:.2f} s; {held}", flush=True)
            shutil.rmtree(folder / "out")
        shutil.rmtree(folder / f"in{times}")


def one_block(folder: Path) -> None:
    """Where a task's time goes, on one thread, for a block of 512³ that has a halo on all sides."""
    make_store(folder / "block", (3, 3, 3))
    source = zarr.open_array(folder / "block/0")
    voxlane.dask.write(da.zeros((512,) * 3, chunks=512, dtype="f4"), folder / "block/out", levels=1)
    target = zarr.open_array(folder / "block/out/0", mode="r+")
    shutil.rmtree(folder / "block/out/0/c")
    out = np.ones((528,) * 3, np.float32)
    with zarr.config.set({"async.concurrency": 1}), voxlane.Context(threads=1):
        reading, voxels = timed(source.__getitem__, (slice(120, 648),) * 3)
        for _ in range(2):
            computing, _ = timed(lambda: voxlane.run(voxels, "gaussian sigma=2", out=out))
        writing, _ = timed(target.__setitem__, ..., out[8:-8, 8:-8, 8:-8].copy())
    sizes = source.nbytes / source.nbytes_stored(), target.nbytes / target.nbytes_stored()
    print(f"a block: read {reading:.2f} s, compute {computing:.2f} s, write {writing:.2f} s")
    print(f"  compressed {sizes[0]:.1f} times in, and {sizes[1]:.1f} times out")
    shutil.rmtree(folder / "block")


def scheduling(folder: Path) -> None:
    """As many tasks as 10 TB of uint16 has blocks of 512³, with almost nothing in them."""
    voxlane.dask.write(da.zeros((34 * 2,) * 3, dtype="u2"), folder / "tiny", levels=1)
    scan = voxlane.dask.read(folder / "tiny", chunks=2)
    building, array = timed(lambda: voxlane.dask.run(scan, "add value=1").array)
    running, _ = timed(in_memory, lambda each: each, array)
    print(f"{array.npartitions} tasks: {building:.1f} s to make, {running:.1f} s to run")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.cluster", description=__doc__)
    parser.add_argument("--blocks", type=int, nargs=3, default=[2, 2, 2], metavar=("Z", "Y", "X"))
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--parts", nargs="+", default=["grow", "peers", "block", "scheduling"])
    options = parser.parse_args()
    device = voxlane.current_context().device
    with_cupy = device.name.startswith("cuda") and bool(importlib.util.find_spec("cupy"))
    print(f"{options.workers} workers of one thread, on {device.description}")

    settings: Any = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "threads_per_worker": 1,
    }
    with (
        TemporaryDirectory() as name,
        LocalCluster(n_workers=options.workers, **settings) as cluster,
        Client(cluster) as client,
    ):
        folder = Path(name)
        scan = make_store(folder / "in", options.blocks)
        if "grow" in options.parts:
            for steps in PEERS:
                in_memory(lambda each: each, voxlane.dask.run(scan, steps).array.max())
            grow(folder, options.blocks, client)
        for steps in PEERS if "peers" in options.parts else ():
            compare(folder, scan, steps, with_cupy)
        if "block" in options.parts:
            one_block(folder)
        if "scheduling" in options.parts:
            scheduling(folder)


if __name__ == "__main__":
    main()
