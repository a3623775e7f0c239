"""Runs one workload everywhere, and checks that the results agree."""

import os
import statistics
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from bench.peers import Array, Peer, bus_copy, pinned_copy, plain_copy
from bench.workloads import Recipe, Workload

# Taken before any peer is loaded: pyclesperanto changes which OpenCL drivers a child process sees.
ENVIRONMENT = dict(os.environ)


@dataclass
class Row:
    """Median milliseconds."""

    name: str
    copy: float | None
    voxlane: dict[str, float] = field(default_factory=dict)
    peers: dict[str, float] = field(default_factory=dict)
    disagreements: list[str] = field(default_factory=list)


def median_ms(call: Callable[[], object]) -> float:
    """Of 25 runs, or of as many as start within three seconds."""
    times: list[float] = []
    while len(times) < 25 and sum(times) < 3:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return 1e3 * statistics.median(times)


def time_voxlane(
    timer: Path, device: str, workload: Workload, volume: Array
) -> tuple[float, Array]:
    with TemporaryDirectory() as folder:
        source, result = Path(folder, "in.raw"), Path(folder, "out.raw")
        volume.tofile(source)
        size = [str(side) for side in reversed(volume.shape)]
        command = [str(timer), device, str(volume.dtype), *size, str(source), str(result)]
        command += [workload.steps, workload.place]
        dtype, *seconds = subprocess.check_output(command, text=True, env=ENVIRONMENT).split()
        return 1e3 * statistics.median(map(float, seconds)), np.fromfile(result, dtype)


def time_peer(peer: Peer, recipe: Recipe, volume: Array) -> tuple[float, Array]:
    image = peer.upload(volume)
    result = peer.download(recipe.call(peer.module, image))
    return median_ms(lambda: (recipe.call(peer.module, image), peer.finish())), result


def time_from_the_host(
    peer: Peer, recipe: Recipe, volume: Array, pinned: bool
) -> tuple[float, Array]:
    """With the upload and the download, for a peer that works on CuPy's arrays."""
    source, result = (pinned_copy(volume) if pinned else volume.copy() for _ in range(2))
    return median_ms(lambda: recipe.call(peer.module, peer.upload(source)).get(out=result)), result


def difference(result: Array, expected: Array, outliers: float) -> float:
    """The largest but for the outliers, as a share of the expected range."""
    gaps = np.abs(np.subtract(result.ravel(), expected, dtype=np.float32))
    return float((np.quantile(gaps, 1 - outliers) if outliers else gaps.max()) / np.ptp(expected))


def measure(workload: Workload, timer: Path, devices: list[str], peers: list[Peer]) -> Row:
    on_gpu = devices != ["cpu"]
    shape = (workload.gpu_side if on_gpu else 256,) * 3
    volume: Array = np.random.default_rng(0).random(shape, np.float32)
    if workload.dtype == "uint8":
        volume = (256 * volume).astype(np.uint8)
    on_device = workload.place == "device"
    copy = plain_copy(volume, on_gpu) if on_device else bus_copy(volume)
    row = Row(workload.name, median_ms(copy) if copy else None)

    row.voxlane[devices[0]], expected = time_voxlane(timer, devices[0], workload, volume)

    def check(who: str, result: Array, tolerance: float, outliers: float = 0) -> None:
        if not (gap := difference(result, expected, outliers)) <= tolerance:
            row.disagreements.append(f"{workload.name}: {who} differs by {gap:.2g} of the range")

    for device in devices[1:]:
        row.voxlane[device], result = time_voxlane(timer, device, workload, volume)
        check(device, result, 1e-6)
    for peer in peers:
        recipe = workload.recipes.get(peer.interface)
        if recipe and on_device:
            row.peers[peer.name], result = time_peer(peer, recipe, volume)
        elif recipe and peer.has_cupy_arrays:
            pinned = workload.place == "pinned"
            row.peers[peer.name], result = time_from_the_host(peer, recipe, volume, pinned)
        else:
            continue
        check(peer.name, result, recipe.tolerance, recipe.outliers)
    return row
