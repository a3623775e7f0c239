"""Times voxlane, a plain copy and the installed peers, and updates docs/performance.md."""

import argparse
import re
import sys
from pathlib import Path

from bench.machine import BUILD, describe, usable_devices
from bench.measure import measure
from bench.page import DOCS, replace_section
from bench.peers import PEER_NAMES, installed_peers
from bench.report import draw_chart, table
from bench.workloads import WORKLOADS


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("--cpu", action="store_true", help="time the CPU even if there is a GPU")
    parser.add_argument("--only", default="", help="print only the rows whose name matches this")
    parser.add_argument(
        "--peers",
        nargs="+",
        type=str.lower,
        choices=PEER_NAMES,
        default=PEER_NAMES,
        metavar="NAME",
        help="time only these, of %(choices)s; by default all that are installed",
    )
    parser.add_argument("--programs", type=Path, default=BUILD / "bin")
    options = parser.parse_args()

    models = usable_devices(options.programs)
    model = models["cpu"] if options.cpu else next(iter(models.values()))
    # The preferred GPU under each back end that has it.
    by_back_end = {name.split(":")[0]: name for name in reversed(models) if models[name] == model}
    devices = sorted(by_back_end.values())
    kind = "cpu" if devices == ["cpu"] else "gpu"
    peers = installed_peers(with_gpu=kind == "gpu", names=options.peers)

    rows = []
    for workload in WORKLOADS:
        if re.search(options.only, workload.name) and (kind == "gpu" or not workload.gpu_only):
            rows.append(measure(workload, options.programs / "voxlane_timer", devices, peers))
            print(rows[-1], flush=True)
    if not rows:
        sys.exit(f"no row's name matches '{options.only}'")
    print(table(rows))
    if disagreements := [line for row in rows for line in row.disagreements]:
        sys.exit("\n".join(disagreements))
    if options.only:
        return

    machine = describe(model, kind == "gpu")
    versions = ", ".join(f"{peer.name} {peer.version}" for peer in peers)
    chart = f"performance-{kind}.png"
    draw_chart(rows, f"{model}, {256 if kind == 'cpu' else 512}³ voxels", DOCS / chart)
    text = f"{machine}. {versions}.\n\n{table(rows)}\n\n![The table as a chart]({chart})"
    replace_section(DOCS / "performance.md", kind, text)


if __name__ == "__main__":
    main()
