"""Writes _operations.py into a built package: a typed function for each operation in the table."""

import importlib
import keyword
import sys
import textwrap
from pathlib import Path
from typing import Any

Entry = dict[str, Any]

HEAD = '''"""The operations. The build writes this file from the library's table."""

from __future__ import annotations

from collections.abc import Sequence
from os import PathLike
from typing import Literal

from numpy.typing import ArrayLike, DTypeLike

from ._image import Image, ImageLike
from ._steps import apply
from ._transform import Transform
from ._types import Geometry
'''

TYPES = {
    "number": "float",
    "integer": "int",
    "text": "str",
    "false|true": "bool",
    "number or x,y,z": "float | Sequence[float]",
    "integer or x,y,z": "int | Sequence[int]",
    "number,...": "ArrayLike",
    "integer,...": "ArrayLike",
    "file": "ImageLike | str | PathLike[str]",
}
TYPES_BY_KEY = {
    "like": "Geometry | ImageLike | str | PathLike[str]",
    "transform": "Transform | str | PathLike[str]",
    "type": "DTypeLike",
    "truncate_to": "DTypeLike",
}


def name_of(parameter: Entry) -> str:
    name: str = parameter["name"]
    return f"{name}_" if keyword.iskeyword(name) else name


def declaration(parameter: Entry) -> str:
    values, default = parameter["values"], parameter["default_value"]
    kind = TYPES_BY_KEY.get(parameter["name"]) or TYPES.get(values) or f"Literal{values.split('|')}"
    if not default:
        kind, default = f"{kind} | None", "None"
    elif kind == "bool":
        default = default.title()
    elif values.endswith(",..."):
        default = f"({default},)"
    elif not values.startswith(("number", "integer")):
        default = repr(default)
    return f"{name_of(parameter)}: {kind} = {default}"


def docstring(operation: Entry, parameters: list[Entry]) -> str:
    parts = [f"{operation['summary']}.", textwrap.fill(operation["details"], 92)]
    lines = ["Args:", "    image: an Image, or an array whose axes are [z, y, x]"]
    for parameter in parameters:
        order = "one value, or (x, y, z)" if parameter["values"].endswith("x,y,z") else ""
        notes = "; ".join(note for note in (parameter["unit"], order) if note)
        line = f"{name_of(parameter)}: {parameter['help']}" + (f" [{notes}]" if notes else "")
        lines += textwrap.wrap(line, 92, initial_indent=" " * 4, subsequent_indent=" " * 8)
    text = "\n\n".join(part for part in (*parts, "\n".join(lines)) if part)
    return textwrap.indent('r"""' + text + '\n"""', " " * 4)


def function(operation: Entry) -> str:
    name, parameters = operation["name"], operation["parameters"]
    if [parameter["name"] for parameter in parameters] == ["value", "with"]:
        # Step text needs two keys to tell a number from a file's name.
        parameters = [parameters[0] | {"help": "a number, or an image on the same grid"}]
        declared = ["value: float | ImageLike"]
    else:
        declared = [declaration(parameter) for parameter in parameters]
    if len(declared) > 1:
        declared.insert(1, "*")
    signature = "".join(f"    {each},\n" for each in ("image: ImageLike", *declared))
    settings = ", ".join(f"{each['name']!r}: {name_of(each)}" for each in parameters)
    return (
        f"def {name}(\n{signature}) -> Image:\n{docstring(operation, parameters)}\n"
        f"    return apply({name!r}, image, {{{settings}}})\n"
    )


def main(package: Path) -> None:
    # The package itself cannot be imported until this file is written.
    sys.path.append(str(package))
    operations = importlib.import_module("_core").operations()
    names = [operation["name"] for operation in operations]
    parts = [f"{HEAD}\n__all__ = {names}\n", *map(function, operations)]
    (package / "_operations.py").write_text("\n\n".join(parts), encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
