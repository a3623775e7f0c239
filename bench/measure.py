"""Runs one workload everywhere, and checks that the results agree."""

import os
import pickle
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from bench.inputs import Array
from bench.peers import Peer, bus_copy, pinned_copy, plain_copy
from bench.workload import Recipe, Workload

# Taken before any peer is loaded: pyclesperanto changes which OpenCL drivers a child process sees.
ENVIRONMENT = dict(os.environ)
APART_SECONDS = 60


@dataclass
class Row:
    """Median milliseconds."""

    name: str
    copy: float | None
    voxlane: dict[str, float] = field(default_factory=dict)
    peers: dict[str, float] = field(default_factory=dict)
    disagreements: list[str] = field(default_factory=list)


def median_ms(call: Callable[[], object]) -> float:
    """Of 25 runs, or of as many as start within a second."""
    times: list[float] = []
    while len(times) < 25 and sum(times) < 1:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return 1e3 * statistics.median(times)


def time_voxlane(
    timer: Path, devices: list[str], steps: str, place: str, inputs: dict[str, Array]
) -> Iterator[tuple[str, float, Array]]:
    """Each device's time and result. The first input is the one that the steps start from."""
    with TemporaryDirectory() as folder:
        result = Path(folder, "result")
        arguments = [steps, place, str(result)]
        for name, volume in inputs.items():
            volume.tofile(Path(folder, name))
            arguments += [str(Path(folder, name)), str(volume.dtype), *map(str, volume.shape[::-1])]
        for device in devices:
            command = [str(timer), device, *arguments]
            dtype, *seconds = subprocess.check_output(command, text=True, env=ENVIRONMENT).split()
            yield device, 1e3 * statistics.median(map(float, seconds)), np.fromfile(result, dtype)


def time_peer(peer: Peer, recipe: Recipe, inputs: list[Array]) -> tuple[float, Array]:
    images = [peer.upload(volume) for volume in inputs]
    start = time.perf_counter()
    first = recipe.call(peer.module, *images)
    seconds = time.perf_counter() - start
    result = peer.download(first)
    # Nothing is compiled on the CPU, so a long first run is as good as a warm one.
    if seconds > 1 and not peer.on_gpu:
        return 1e3 * seconds, result
    return median_ms(lambda: (recipe.call(peer.module, *images), peer.finish())), result


def time_apart(peer: Peer, recipe: Recipe, inputs: list[Array]) -> tuple[float, Array]:
    """`time_peer` in a process of its own. Raises SubprocessError if that fails or hangs."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "work")
        with path.open("wb") as file:
            pickle.dump((peer.load_apart, recipe, inputs), file, pickle.HIGHEST_PROTOCOL)
        command = [sys.executable, "-m", "bench.apart", str(path)]
        subprocess.run(command, env=ENVIRONMENT, check=True, timeout=APART_SECONDS)
        with path.open("rb") as file:
            timed: tuple[float, Array] = pickle.load(file)
    return timed


def time_from_the_host(
    peer: Peer, recipe: Recipe, volume: Array, pinned: bool
) -> tuple[float, Array]:
    """With the upload and the download, for a peer that works on CuPy's arrays."""
    source, result = (pinned_copy(volume) if pinned else volume.copy() for _ in range(2))
    return median_ms(lambda: recipe.call(peer.module, peer.upload(source)).get(out=result)), result


def disagreement(result: Array, expected: Array, tolerance: float, outliers: float) -> str | None:
    span = np.ptp(expected)

    def compare(part: Array, expected_part: Array) -> tuple[int, float]:
        gaps = np.abs(np.subtract(part, expected_part, dtype=np.float32)) / span
        return gaps.size - int(np.count_nonzero(gaps <= tolerance)), gaps.max(initial=0)

    parts = (np.array_split(values.ravel(), 256) for values in (result, expected))
    with ThreadPoolExecutor() as pool:
        counts, largest = zip(*pool.map(compare, *parts), strict=True)
    if (share := sum(counts) / expected.size) <= outliers:
        return None
    return f"differs in {share:.2g} of the voxels, by up to {np.max(largest):.2g} of the range"


def measure(workload: Workload, timer: Path, devices: list[str], peers: list[Peer]) -> Row:
    on_gpu = devices != ["cpu"]
    side = workload.gpu_side if on_gpu else 256
    makers = {"volume": workload.input, **workload.named_inputs}
    inputs = {name: make(workload.shape(side)) for name, make in makers.items()}
    volume = inputs["volume"]
    on_device = workload.place == "device"
    copy = plain_copy(volume, on_gpu) if on_device else bus_copy(volume)
    name = f"{workload.name}, {side}³" if on_gpu and side != 512 else workload.name
    row = Row(name, median_ms(copy) if copy else None)

    steps = workload.steps_for(volume.shape)
    ours = time_voxlane(timer, devices, steps, workload.place, inputs)
    _, row.voxlane[devices[0]], expected = next(ours)

    def check(who: str, result: Array, tolerance: float, outliers: float = 0) -> None:
        if fault := disagreement(result, expected, tolerance, outliers):
            row.disagreements.append(f"{name}: {who} {fault}")

    for device, milliseconds, result in ours:
        row.voxlane[device] = milliseconds
        check(device, result, 1e-6)
    for peer in peers:
        recipe = workload.recipes.get(peer.interface)
        if not recipe or (recipe.cpu_only if on_gpu else recipe.gpu_only):
            continue
        if on_device and peer.load_apart:
            try:
                row.peers[peer.name], result = time_apart(peer, recipe, list(inputs.values()))
            except subprocess.SubprocessError as error:
                print(f"{name}: leaving out {peer.name}: {error}")
                continue
        elif on_device:
            row.peers[peer.name], result = time_peer(peer, recipe, list(inputs.values()))
        elif peer.has_cupy_arrays:
            pinned = workload.place == "pinned"
            row.peers[peer.name], result = time_from_the_host(peer, recipe, volume, pinned)
        else:
            continue
        peer.release()
        check(peer.name, result, recipe.tolerance, recipe.outliers)
    return row
