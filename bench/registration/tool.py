"""What the benchmark asks of a program that registers."""

import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import SimpleITK as sitk

from bench.registration.cases import Case


class Unavailable(Exception):
    """Says why a tool cannot run here."""


@dataclass(frozen=True)
class Result:
    field: sitk.Image  # on the fixed grid
    solve_seconds: float
    command_seconds: float | None  # from files to files, if the tool is a command


class Tool(Protocol):
    name: str

    def settings(self, case: Case) -> list[str]:
        """The name of each way in which it runs this case."""

    def needs_warming(self, setting: str) -> bool: ...

    def run(self, case: Case, setting: str, scratch: Path) -> Result: ...


def timed(command: Sequence[str | Path]) -> float:
    start = time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise RuntimeError((done.stderr or done.stdout)[-500:].strip())
    return time.perf_counter() - start
