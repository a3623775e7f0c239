"""Writing figures into the manual."""

import re
from pathlib import Path

DOCS = Path(__file__).resolve().parents[1] / "docs"


def figure(value: float | None) -> str:
    """Three digits, or all that stand before the point."""
    if value is None:
        return ""
    return f"{value:,.0f}" if value >= 99.5 else f"{value:#.3g}"


def markdown_table(head: list[str], rows: list[list[str]], text_columns: int = 1) -> str:
    rule = ["---"] * text_columns + ["---:"] * (len(head) - text_columns)
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [head, rule, *rows])


def replace_section(page: Path, name: str, text: str) -> None:
    """Puts `text` between the page's <!-- name --> and <!-- /name -->."""
    section = re.compile(f"(?<=<!-- {name} -->\n).*(?=<!-- /{name} -->)", re.DOTALL)
    updated, count = section.subn(lambda _: text + "\n", page.read_text(encoding="utf-8"))
    if count != 1:
        raise ValueError(f"{page} has no section marked <!-- {name} -->")
    temporary = page.with_suffix(".tmp")
    temporary.write_text(updated, encoding="utf-8")
    temporary.replace(page)
