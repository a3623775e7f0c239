"""One case, in a process of its own, so that no file can take the others with it."""

import dataclasses
import glob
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

    def named_files(self) -> list[str]:
        """All that the words may name, but for the output."""
        words = self.words[1:]
        words.remove(str(self.output))
        parts = {
            part for word in words for part in (word, word.lstrip("@"), word.partition("=")[2])
        }
        return sorted(filter(os.path.lexists, parts))

    def fingerprint(self) -> str:
        """It changes with the command, and with any file that the command reads."""
        files = [each for name in self.named_files() for each in _read_with(Path(name))]
        stamps = [_stamp(file) for file in sorted(files) if file != self.output]
        text = json.dumps([_core.version, self.words, stamps])
        return hashlib.sha256(text.encode()).hexdigest()[:16]


def _read_with(path: Path) -> list[Path]:
    """A folder's files, or the data that stands beside a header."""
    if path.suffix.lower() in (".mhd", ".nhdr", ".hdr"):
        return list(path.parent.glob(f"{glob.escape(path.stem)}.*"))
    return [path, *path.glob("*")]


def _stamp(file: Path) -> object:
    try:
        about = file.stat()
    except OSError:
        return None  # the command will say what is wrong with it
    return str(file), about.st_size, about.st_mtime_ns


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
