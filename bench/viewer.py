"""Counts the encoded 3D frames that `voxlane view` delivers in a second.

It needs only Python's standard library and the command:

    python3 bench/viewer.py ct.nii.gz --size 1024 --preset ct-bone --device cuda

As the page does, it asks on one connection, each frame once the last has come, and sends the
transfer function every time. Options that it does not know go to `voxlane view`.
"""

import argparse
import contextlib
import json
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from http.client import HTTPConnection
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

DEGREES_A_FRAME = 7


class Viewer:
    def __init__(self, address: str) -> None:
        parts = urlsplit(address)
        self.connection = HTTPConnection(parts.netloc)
        self.prefix = parts.path

    def post(self, route: str, **fields: Any) -> bytes:
        body = json.dumps(fields).encode()
        headers = {"Content-Type": "application/json"}
        self.connection.request("POST", self.prefix + route, body, headers)
        response = self.connection.getresponse()
        reply = response.read()
        if response.status != 200:
            sys.exit(f"{route}: {reply.decode()}")
        return reply


@contextlib.contextmanager
def started(command: list[str]) -> Iterator[Viewer]:
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        assert process.stdout and process.stderr
        try:
            address = process.stdout.readline().strip()
            if not address:
                sys.exit(process.stderr.read().strip())
            yield Viewer(address)
        finally:
            process.terminate()


def orbit(viewer: Viewer, frames: int, fields: dict[str, Any]) -> str:
    """A row of the table, for a camera that circles the volume."""
    viewer.post("render", **fields)
    seconds, lengths = [], []
    for frame in range(frames):
        start = time.perf_counter()
        picture = viewer.post("render", azimuth=frame * DEGREES_A_FRAME % 360, **fields)
        seconds.append(time.perf_counter() - start)
        lengths.append(len(picture))
    return (
        f"{frames / sum(seconds):.1f} | {1e3 * statistics.median(seconds):.1f} | "
        f"{1e3 * max(seconds):.1f} | {statistics.mean(lengths) / 1e3:.0f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("input")
    parser.add_argument("--command", default=str(Path(__file__).parents[1] / "build/bin/voxlane"))
    parser.add_argument("--size", type=int, default=1024, help="of a frame's sides, in pixels")
    parser.add_argument("--frames", type=int, default=52, help="for each row; 52 make one turn")
    parser.add_argument("--zoom", type=float, default=1.3, help="by default the page's first")
    parser.add_argument("--modes", nargs="+", default=["composite", "mip", "iso"])
    arguments, passed_on = parser.parse_known_args()

    with started([arguments.command, "view", arguments.input, *passed_on]) as viewer:
        study = json.loads(viewer.post("describe"))
        preset = json.loads(viewer.post("preset", image="input", name=study["preset"]))
        voxels = "x".join(map(str, study["input"]["size"]))
        print(
            f"{arguments.size}x{arguments.size} frames of {voxels} {study['input']['type']} "
            f"on {study['device']} ({study['device_description']})\n\n"
            "| Mode | Quality | Frames a second | Median, ms | Slowest, ms | kB a frame |\n"
            "|---|---|---|---|---|---|"
        )
        for mode in arguments.modes:
            for quality in ("dragging", "at rest"):
                fields = {
                    "image": "input",
                    "size": [arguments.size] * 2,
                    "mode": mode,
                    "elevation": 10,
                    "zoom": arguments.zoom,
                    "transfer": study["transfer"] or preset["transfer"],
                    "draft": quality == "dragging",
                }
                row = orbit(viewer, arguments.frames, fields)
                print(f"| {mode} | {quality} | {row} |", flush=True)


if __name__ == "__main__":
    main()
