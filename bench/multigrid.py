"""How much sooner `gvf` reaches a residual by multigrid than by explicit steps, at 256³."""

import argparse
from pathlib import Path

import numpy as np
from scipy import ndimage

from bench import peers
from bench.inputs import Array, clouds
from bench.machine import BUILD
from bench.measure import time_voxlane
from bench.workload import cube
from bench.workloads.flow import MU, edge_slopes, flow_residual


def edge_map(side: int) -> Array:
    """From 0 to 1: the edges of a ball of winding tissue with air around it, as in a head scan."""
    z, y, x = (axis / side - 0.5 for axis in np.ogrid[:side, :side, :side])
    body = (x * x + y * y + z * z < 0.4**2) * (1 + (clouds(cube(side)) > 0.505))
    edges: Array = ndimage.gaussian_gradient_magnitude(body.astype(np.float32), 1)
    edges /= edges.max()
    return edges


def relative_residual(peer: peers.Peer, edges: Array, voxels: Array) -> float:
    """As `tolerance` defines it, in float64."""
    slopes = edge_slopes(peer.module, peer.upload(edges).astype(np.float64))
    squares = (slopes * slopes).sum(0)
    field = np.moveaxis(peer.upload(voxels).reshape(*edges.shape, 3), -1, 0).astype(np.float64)
    diagonal = squares + 6 * MU
    residual = flow_residual(peer.module, field, slopes, squares)
    return float(np.linalg.norm(residual / diagonal) / np.linalg.norm(squares * slopes / diagonal))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.multigrid", description=__doc__)
    parser.add_argument("device")
    parser.add_argument("--steps", type=int, nargs="+", default=[100, 1000, 10000])
    parser.add_argument("--programs", type=Path, default=BUILD / "bin")
    options = parser.parse_args()
    peer = peers.cupy() if options.device.startswith("cuda") else peers.scipy()
    edges = edge_map(256)

    def measure(keys: str) -> tuple[float, float]:
        timer, steps = options.programs / "voxlane_timer", f"gvf mu={MU} {keys}"
        ((_, ms, voxels),) = time_voxlane(timer, [options.device], steps, "device", {"f": edges})
        return ms, relative_residual(peer, edges, voxels)

    print("| Steps | Residual | ms | Multigrid's residual | ms | Sooner |\n" + "|---" * 6 + "|")
    for count in options.steps:
        slow, goal = measure(f"iterations={count}")
        quick, reached = measure(f"tolerance={goal}")
        ratio = f"{slow / quick:.1f}x" if reached <= goal else "not reached"
        print(f"| {count} | {goal:.1e} | {slow:.0f} | {reached:.1e} | {quick:.1f} | {ratio} |")
    quick, reached = measure("")
    print(f"At the default tolerance, multigrid reaches {reached:.1e} in {quick:.1f} ms.")


if __name__ == "__main__":
    main()
