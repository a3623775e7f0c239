"""batch.csv, which says what happened to each case."""

import csv
import os
from pathlib import Path

from ._job import Job, Outcome

HEADINGS = ("name", "status", "message", "seconds", "device", "scan", "output", "fingerprint")


def _as_text(cell: str) -> str:
    """A spreadsheet would take these for formulas."""
    return f"'{cell}" if cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell


def _rows_in(path: Path) -> list[dict[str, str]]:
    if not path.exists():
        return []
    with path.open(newline="", encoding="utf-8-sig", errors="surrogateescape") as file:
        return [{key: row.get(key) or "" for key in HEADINGS} for row in csv.DictReader(file)]


class Table:
    """It starts with what earlier runs have done, where nothing has changed since."""

    def __init__(self, path: Path, jobs: list[Job]) -> None:
        self.path = path
        self._jobs = [(job, job.fingerprint()) for job in jobs]
        self._others = {row["name"]: row for row in _rows_in(path) if row["name"]}
        self.outcomes = {job.name: Outcome("not run") for job in jobs}
        for job, fingerprint in self._jobs:
            row = self._others.pop(_as_text(job.name), None)
            if not row or row["status"] != "done" or not job.output.exists():
                continue
            if os.path.realpath(row["scan"]) != os.path.realpath(job.scan):
                raise FileExistsError(
                    f"{job.output} is the result of {row['scan']}, not {job.scan}; "
                    "remove it, or choose another name or OUTDIR"
                )
            if row["fingerprint"] == fingerprint:
                self.outcomes[job.name] = Outcome(*(row[key] for key in HEADINGS[1:5]))

    def save(self) -> None:
        temporary = self.path.with_suffix(".csv.tmp")
        try:
            self._write(temporary)
            temporary.replace(self.path)
        except OSError as error:
            temporary.unlink(missing_ok=True)
            raise OSError(f"cannot write {self.path}: {error.strerror}") from None

    def _write(self, path: Path) -> None:
        with path.open("w", newline="", encoding="utf-8", errors="surrogateescape") as file:
            writer = csv.writer(file)
            writer.writerow(HEADINGS)
            writer.writerows(row.values() for row in self._others.values())
            for job, fingerprint in self._jobs:
                outcome = self.outcomes[job.name]
                cells = (job.name, *vars(outcome).values(), job.scan, str(job.output), fingerprint)
                writer.writerow(map(_as_text, cells))
