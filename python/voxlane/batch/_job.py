"""One case, in a process of its own, so that no file can take the others with it."""

import dataclasses
import hashlib
import json
import os
import signal
import subprocess
import tempfile
import time
from pathlib import Path

from voxlane_command import native_command

from .. import _core
from .._gpus import claim_device


@dataclasses.dataclass(frozen=True)
class Outcome:
    status: str
    message: str = ""
    seconds: str = ""
    device: str = ""


@dataclasses.dataclass(frozen=True)
class Job:
    """`words` follow `voxlane`, and `fault` says why they cannot be run, if they cannot."""

    name: str
    scan: str
    output: Path
    words: list[str]
    fault: str = ""

    def fingerprint(self) -> str:
        """It changes with the command, and with any file that the command names."""
        named = {
            part for word in self.words for part in (word, word.lstrip("@"), word.partition("=")[2])
        }
        files = sorted(each for each in named - {"", str(self.output)} if os.path.exists(each))  # noqa: PTH110
        files += [
            str(each)
            for name in files
            if Path(name).is_dir()
            for each in sorted(Path(name).iterdir())
            if each.exists()
        ]
        stamps = [
            (name, Path(name).stat().st_mtime_ns, Path(name).stat().st_size) for name in files
        ]
        return hashlib.sha256(json.dumps([_core.version, self.words, stamps]).encode()).hexdigest()[
            :16
        ]


def run_job(job: Job, folder: Path, device: str | None, threads: int | None) -> Outcome:
    """`folder` is where relative paths start."""
    if job.fault:
        return Outcome("failed", job.fault)
    claim, start = claim_device(device), time.monotonic()
    with tempfile.TemporaryDirectory() as scratch:
        statistics = Path(scratch, "statistics.json")
        options = ["--device", claim.device, "--stats", str(statistics)]
        options += ["--threads", str(threads)] if threads else []
        ended = subprocess.run(
            [native_command(), *job.words, *options],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            check=False,
        )
        used = json.loads(statistics.read_text())["device"] if statistics.exists() else ""
    if claim.lock:
        claim.lock.close()
    lines = [line.removeprefix("voxlane: ") for line in ended.stderr.splitlines()]
    if ended.returncode < 0:
        lines.append(f"ended by a signal: {signal.strsignal(-ended.returncode)}")
    status = "done" if ended.returncode == 0 else "failed"
    return Outcome(status, " ".join(lines), f"{time.monotonic() - start:.2f}", used)
