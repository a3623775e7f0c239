"""batch.csv, which says what happened to each case."""

import csv
from pathlib import Path

from ._job import Job, Outcome

HEADINGS = ("name", "status", "message", "seconds", "device", "scan", "output", "fingerprint")


def _as_text(cell: str) -> str:
    """A spreadsheet would take these for formulas."""
    return f"'{cell}" if cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell


class Table:
    """It starts with what an earlier run has done, where nothing has changed since."""

    def __init__(self, path: Path, jobs: list[Job]) -> None:
        self.path = path
        self._jobs = [(job, job.fingerprint()) for job in jobs]
        done = {}
        if path.exists():
            with path.open(newline="", encoding="utf-8-sig", errors="replace") as file:
                rows = csv.DictReader(file, restval="")
                done = {row.get("fingerprint"): row for row in rows if row.get("status") == "done"}
        self.outcomes = {job.name: Outcome("not run") for job in jobs}
        for job, fingerprint in self._jobs:
            if fingerprint in done and job.output.exists():
                self.outcomes[job.name] = Outcome(
                    *(done[fingerprint].get(key, "") for key in HEADINGS[1:5])
                )

    def save(self) -> None:
        temporary = self.path.with_suffix(".csv.tmp")
        with temporary.open("w", newline="", encoding="utf-8", errors="replace") as file:
            writer = csv.writer(file)
            writer.writerow(HEADINGS)
            for job, fingerprint in self._jobs:
                outcome = self.outcomes[job.name]
                cells = (job.name, *vars(outcome).values(), job.scan, str(job.output), fingerprint)
                writer.writerow(map(_as_text, cells))
        temporary.replace(self.path)
