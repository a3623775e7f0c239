"""The table and the chart of docs/performance.md."""

from pathlib import Path

from matplotlib.figure import Figure

from bench.measure import Row
from bench.page import figure, markdown_table

PEER_COLOURS = {
    "CuPy": "#e69f00",
    "cuCIM": "#d55e00",
    "pyclesperanto": "#cc79a7",
    "PyTorch": "#7b3294",
    "FAST": "#8c510a",
    "ITK": "#009e73",
    "SciPy": "#8a8a8a",
}
VOXLANE_COLOURS = ["#003f88", "#56b4e9"]


def table(rows: list[Row]) -> str:
    devices = list(rows[0].voxlane)
    peers = [name for name in PEER_COLOURS if any(name in row.peers for row in rows)]
    ours = [f"voxlane {device}" for device in devices]
    head = ["Workload", *ours, "copy", *peers, "× copy", "× faster than the best peer"]
    lines = []
    for row in rows:
        time = row.voxlane[devices[0]]
        lines.append(
            [
                row.name,
                *(f"**{figure(row.voxlane[device])}**" for device in devices),
                figure(row.copy),
                *(figure(row.peers.get(name)) for name in peers),
                f"{time / row.copy:.1f}" if row.copy else "",
                f"{min(row.peers.values()) / time:.1f}" if row.peers else "",
            ]
        )
    return markdown_table(head, lines)


def draw_chart(rows: list[Row], title: str, path: Path) -> None:
    """Dots on a logarithmic axis, where the length of a bar would mean nothing."""
    chart = Figure(figsize=(9, 1.6 + 0.36 * len(rows)), layout="constrained")
    axes = chart.subplots()

    def plot(label: str, times: list[float | None], colour: str, marker: str, size: int) -> None:
        points = [(time, place) for place, time in enumerate(times) if time]
        if points:
            x, y = zip(*points, strict=True)
            axes.scatter(x, y, size, colour, marker=marker, label=label, zorder=2)

    for rank, device in enumerate(rows[0].voxlane):
        times: list[float | None] = [row.voxlane[device] for row in rows]
        plot(f"voxlane {device}", times, VOXLANE_COLOURS[rank % 2], "o", 90 // (1 + 2 * rank))
    plot("plain copy", [row.copy for row in rows], "black", "|", 160)
    for (name, colour), marker in zip(PEER_COLOURS.items(), "sD^X*vP", strict=True):
        plot(name, [row.peers.get(name) for row in rows], colour, marker, 40)

    axes.set(xscale="log", xlabel="milliseconds (further left is faster)", title=title)
    axes.xaxis.set_major_formatter("{x:,g}")
    axes.set_yticks(range(len(rows)), [row.name for row in rows])
    axes.invert_yaxis()
    axes.grid(color="#e6e6e6")
    chart.legend(loc="outside lower center", ncols=4, frameon=False)
    chart.savefig(path, dpi=100)
