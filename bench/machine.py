"""What the benchmark runs on."""

import os
import subprocess
from pathlib import Path

BUILD = Path(__file__).resolve().parents[1] / "build"


def usable_devices(programs: Path) -> dict[str, str]:
    """Each one's description by its name, the preferred one first."""
    lines = subprocess.check_output([programs / "voxlane", "devices"], text=True).splitlines()
    pairs = (line.split(maxsplit=1) for line in lines if "unavailable:" not in line)
    return {name: rest.rsplit(",", 1)[0] for name, rest in pairs}


def describe(model: str, is_gpu: bool) -> str:
    cores = f"{len(os.sched_getaffinity(0))} cores"
    return f"{model}; its host has {cores}" if is_gpu else f"{model}, {cores}"
