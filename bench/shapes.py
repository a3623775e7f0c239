"""Times common work on the sizes, types and spacings that scans really have."""

import argparse
import re
import sys
from dataclasses import dataclass

import numpy as np

import voxlane
from bench.inputs import Array, Shape
from bench.measure import disagreement, median_ms, time_peer
from bench.page import figure, markdown_table
from bench.peers import Peer, installed_peers
from bench.workload import Workload
from bench.workloads import WORKLOADS

COMMON = (
    "Gaussian, sigma 2",
    "Gaussian, sigma 1, gradient magnitude",
    "recursive Gaussian, sigma 8",
    "Otsu",
    "mean, radius 2",
    "median 3³",
    "grey dilation, box of 11",
    "binary dilation, ball of radius 5",
    "components",
    "distance",
    "affine resampling, linear",
    "affine resampling, cubic",
    "vesselness, 4 scales",
)
# Their recipes are written for three axes.
NO_PEER_IN_2D = ("vesselness, 4 scales",)
PEERS = ("cupy", "cucim", "scipy")


@dataclass(frozen=True)
class Scan:
    name: str
    size: Shape
    # The round, float32, isotropic scan that its time for a voxel is held against.
    neighbour: str | None = None
    is_ct: bool = False
    spacing: tuple[float, ...] | None = None

    def voxels(self, workload: Workload) -> Array:
        values = workload.input(self.size[::-1])
        is_grey = values.dtype == np.float32
        return (values * (4000 if is_grey else 1)).astype(np.int16) if self.is_ct else values

    def steps(self, workload: Workload) -> str:
        millimetres = np.multiply(self.size, self.spacing or 1).round().astype(int)
        return workload.steps_for(tuple(millimetres[::-1]))


SCANS = (
    Scan("64³", (64, 64, 64)),
    Scan("192³", (192, 192, 192)),
    Scan("181x217x181", (181, 217, 181), "192³"),
    Scan("512x512x300", (512, 512, 300)),
    Scan("int16", (512, 512, 300), "512x512x300", is_ct=True),
    Scan("1x1x3 mm", (512, 512, 300), "512x512x300", spacing=(1, 1, 3)),
    Scan("511x513x300", (511, 513, 300), "512x512x300"),
    Scan("4096²", (4096, 4096)),
    Scan("4095x4097", (4095, 4097), "4096²"),
)

# Milliseconds, by the names of a workload and of a scan.
Times = dict[tuple[str, str], float]


def time_here(voxels: Array, scan: Scan, steps: str) -> tuple[float, voxlane.Image]:
    image = voxlane.Image(voxels, spacing=scan.spacing or 1)
    result = voxlane.run(image, steps).evaluate()
    return median_ms(lambda: voxlane.run(image, steps).evaluate()), result


def best_peer(
    workload: Workload, scan: Scan, voxels: Array, ours: voxlane.Image, peers: list[Peer]
) -> tuple[float | None, list[str]]:
    """The least time, and how the results disagree."""
    if scan.is_ct or scan.spacing or (len(scan.size) == 2 and workload.name in NO_PEER_IN_2D):
        return None, []
    times, faults = [], []
    for peer in peers:
        if recipe := workload.recipes.get(peer.interface):
            milliseconds, result = time_peer(peer, recipe, [voxels])
            times.append(milliseconds)
            # A small image has a larger share of its voxels at the border.
            outliers = recipe.outliers * 512 / min(512, *scan.size)
            if fault := disagreement(result, np.asarray(ours), recipe.tolerance, outliers):
                faults.append(f"{workload.name}, {scan.name}: {peer.name} {fault}")
    return min(times, default=None), faults


def table(times: Times, peers: Times, workloads: list[Workload], scans: list[Scan]) -> str:
    counts = {scan.name: np.prod(scan.size) for scan in scans}

    def cell(work: str, scan: Scan) -> str:
        time = times[work, scan.name]
        text = figure(time)
        if scan.neighbour and scan.neighbour in counts:
            usual = times[work, scan.neighbour] / counts[scan.neighbour]
            text += f" ({time / counts[scan.name] / usual:.2f})"
        peer = peers.get((work, scan.name))
        return f"{text}, {peer / time:.1f}x" if peer else text

    rows = [[each.name, *(cell(each.name, scan) for scan in scans)] for each in workloads]
    return markdown_table(["Workload", *(scan.name for scan in scans)], rows)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.shapes", description=__doc__)
    parser.add_argument("--device", nargs="+", default=["auto"])
    parser.add_argument("--only", default="", help="the workloads whose name matches this")
    parser.add_argument("--scans", default="", help="the scans whose name matches this")
    parser.add_argument("--peers", action="store_true", help="time CuPy and cuCIM, or SciPy, too")
    options = parser.parse_args()

    contexts = [voxlane.Context(device) for device in options.device]
    peers = installed_peers(contexts[0].device.is_gpu, PEERS) if options.peers else []
    by_name = {workload.name: workload for workload in reversed(WORKLOADS)}
    workloads = [by_name[name] for name in COMMON if re.search(options.only, name)]
    scans = [scan for scan in SCANS if re.search(options.scans, scan.name)]

    times: list[Times] = [{} for _ in contexts]
    peer_times: Times = {}
    disagreements = []
    for scan in scans:
        for workload in workloads:
            key, voxels = (workload.name, scan.name), scan.voxels(workload)
            for context, own in zip(contexts, times, strict=True):
                with context:
                    own[key], result = time_here(voxels, scan, scan.steps(workload))
            peer_time, faults = best_peer(workload, scan, voxels, result, peers)
            disagreements += faults
            if peer_time:
                peer_times[key] = peer_time
    for context, own in zip(contexts, times, strict=True):
        print(f"\n{context.device.name}, {context.device.description}\n")
        print(table(own, peer_times, workloads, scans))
    if disagreements:
        sys.exit("\n".join(disagreements))


if __name__ == "__main__":
    main()
