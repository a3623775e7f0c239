"""Which cases there are: from a folder, a list of paths, or a table."""

import collections
import csv
import dataclasses
import io
import os
import re
from pathlib import Path

SCAN_SUFFIX = re.compile(r"\.(nii(\.gz)?|hdr|nrrd|nhdr|mh[ad]|(ome\.)?tiff?|png|jpe?g|dcm)$", re.I)
SEPARATORS = "\t;,"
NOT_UTF8 = "it is not UTF-8 text; save it as CSV UTF-8"
SCAN_HEADINGS = ("scan", "moving", "image", "path", "file", "filename")


@dataclasses.dataclass(frozen=True)
class Case:
    """`columns` has "scan" and "name", and whatever else the table gives. Paths are absolute."""

    columns: dict[str, str]

    @property
    def name(self) -> str:
        return self.columns["name"]


def _cells(text: str, separator: str) -> list[list[str]]:
    # Strict, since a quote that is left open would swallow the rows after it.
    rows = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    try:
        return [[cell.strip() for cell in row] for row in rows if any(map(str.strip, row))]
    except csv.Error as error:
        raise ValueError(f"its quotes do not pair up ({error})") from None


def _without_preamble(text: str) -> str:
    """Drops Excel's sep= line and empty rows before the first, and each joined file's mark."""
    if "\0" in text:
        raise ValueError(NOT_UTF8)
    return re.sub(r"\A(?:(?:sep=.|[\t ;,]*)\n)*", "", text.replace("\ufeff", ""))


def _layout(text: str, unheaded: list[str]) -> tuple[str, list[str] | None]:
    """The separator, and the headings if the first line has any."""
    first = text.partition("\n")[0].lower()
    for separator in SEPARATORS:
        cells = next(csv.reader([first], delimiter=separator, skipinitialspace=True), [])
        headings = [cell.strip() for cell in cells]
        if scan := next((each for each in SCAN_HEADINGS if each in headings), None):
            headings[headings.index(scan)] = "scan"
            return separator, headings
    # With one column, a comma or a semicolon is part of a path.
    return next((each for each in SEPARATORS if len(unheaded) > 1 and each in first), "\t"), None


def _rows_of_table(text: str, unheaded: list[str]) -> list[dict[str, str]]:
    separator, headings = _layout(text, unheaded)
    rows = _cells(text, separator)[1 if headings else 0 :]
    headings = headings or unheaded
    if any(heading and headings.count(heading) > 1 for heading in headings):
        raise ValueError("two of its columns have one heading")
    if long := next((row for row in rows if any(row[len(headings) :])), None):
        raise ValueError(f"the row {separator.join(long)!r} has more cells than {headings}")
    return [dict.fromkeys(headings, "") | dict(zip(headings, row, strict=False)) for row in rows]


def _is_path(heading: str, cell: str, folder: Path) -> bool:
    if heading in ("scan", "fixed", "name") or not cell:
        return heading != "name" and bool(cell)
    return not re.fullmatch(r"[-+\d.,e]+", cell) and os.path.lexists(folder / cell)


def _default_names(scans: list[str]) -> list[str]:
    """A file's own name, or with its folders where sub-01/t1.nii stands beside sub-02/t1.nii."""
    names = [SCAN_SUFFIX.sub("", Path(scan).name) for scan in scans]
    if len(set(names)) == len(names):
        return names
    scans = [os.path.normpath(scan) for scan in scans]
    shared = os.path.commonpath([Path(scan).parent for scan in scans])
    return [SCAN_SUFFIX.sub("", "_".join(Path(scan).relative_to(shared).parts)) for scan in scans]


def read_cohort(path: Path, unheaded: list[str], results: Path) -> list[Case]:
    """`unheaded` names the columns of a table that has no heading. `results` is no case."""
    if path.is_dir():
        entries = (
            each for each in sorted(path.iterdir()) if each.name[0] != "." and each != results
        )
        rows = [
            {"scan": str(each)}
            for each in entries
            if each.is_dir() or SCAN_SUFFIX.search(each.name)
        ]
    else:
        try:
            rows = _rows_of_table(_without_preamble(path.read_text("utf-8")), unheaded)
        except UnicodeDecodeError:
            raise ValueError(NOT_UTF8) from None
    if not rows:
        raise ValueError("it names no scan")

    for row in rows:
        for heading, cell in row.items():
            # Paths start at the table's folder.
            if _is_path(heading, cell, path.parent):
                row[heading] = str(path.parent / cell)
    scans = [row["scan"] or str(path.parent / f"row {n}") for n, row in enumerate(rows, 1)]
    cases = [
        Case(row | {"name": row.get("name") or name})
        for row, name in zip(rows, _default_names(scans), strict=True)
    ]

    for name, count in collections.Counter(case.name for case in cases).items():
        if count > 1:
            raise ValueError(f"{count} cases are named {name!r}; tell them apart in a name column")
        if "/" in name or name in ("", ".", ".."):
            raise ValueError(f"{name!r} cannot name a file")
    return cases
