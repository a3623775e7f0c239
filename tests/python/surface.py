"""Lists what programs may rely on, a line for each thing. Run it to add what is new to the record.

A line holds all that a caller can depend on: the types, the default, and the place where the order
matters.
"""

import dataclasses
import importlib
import inspect
import itertools
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
RECORDS = ROOT / "tests/surface"
# What dataclasses and tuples are given, which differs between versions of Python.
PYTHONS_OWN = re.compile("__(replace|repr|[gs]etstate|getnewargs|setattr|delattr|annotate.*)__")
CLANG = ["clang-19", "-fsyntax-only", "-w", "-I", ROOT / "include"]


def output_of(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, check=True, **options).stdout


def printed(language, headers, *flags):
    """Clang's own spelling of the declarations, which no change of layout or comment alters."""
    source = "".join(f'#include "{header}"\n' for header in headers)
    only_ours = ["-Xclang", "-ast-print", "-Xclang", "-ast-dump-filter=voxlane"]
    text = output_of(*CLANG, *only_ours, *flags, "-x", language, "-", input=source)
    # Once a defaulted member is used, it gets a noexcept and loses its line end.
    return re.sub(r"( noexcept(\(false\))?)? = default;", " = default;\n", text).splitlines()


def is_data(text):
    """Of a member's declaration."""
    name = re.split(r"[={]", re.sub(r"<.*>", "", text))[0]
    return "(" not in name and not re.search(r"\b(operator|using|static|template)\b", text)


@dataclasses.dataclass
class Scope:
    name: str
    is_public: bool
    is_namespace: bool = False
    places: itertools.count = dataclasses.field(default_factory=itertools.count)


def declarations(lines):
    """The public ones, each after the name of its scope. Clang indents a scope by four."""
    scopes = [Scope("", True, True)]
    for line in lines:
        text = " ".join(re.sub(r'__attribute__\(\(visibility\("default"\)\)\)', "", line).split())
        depth = (len(line) - len(line.lstrip())) // 4
        if text in ("public:", "protected:", "private:"):
            scopes[depth + 1].is_public = text != "private:"
            continue
        if not text or text.startswith(("}", "Printing ", "friend class", "friend struct")):
            continue
        del scopes[depth + 1 :]
        inside, is_public = scopes[-1], all(scope.is_public for scope in scopes)
        opened = re.match(r"(?:template <.*?> )?(namespace|struct|class|enum class) (\w+)", text)
        if opened and text.endswith("{"):
            kind, name = opened.groups()
            is_open = kind != "class" and name != "detail"
            scopes.append(Scope(f"{inside.name}{name}::", is_open, kind == "namespace"))
            text = "" if kind == "namespace" else opened[0]
        elif text.startswith("template<>"):  # an instance that a header happens to use
            scopes.append(Scope("an instance", False))
            continue
        elif text.endswith("{"):
            scopes.append(Scope("a body", False))
            text = re.sub(r"(?<=\)) : .*| \{$", "", text)
        elif opened:
            continue  # declared ahead
        elif not inside.is_namespace and is_data(text):
            text = f"{text.rstrip(',;')}, number {next(inside.places)}"
        if is_public and text:
            yield f"{inside.name} {text.rstrip(';')}"


def itk_flags():
    """With which Clang reads the ITK that the build found."""
    cache = (ROOT / "build/CMakeCache.txt").read_text()
    itk = next(Path(re.findall(r"ITK_DIR:PATH=(.*)/lib", cache)[0]).glob("include/ITK-*"))
    return ["-isystem", itk, "-I/usr/include/eigen3", "-include", ROOT / "cmake/itk_lint.hpp"]


def cpp():
    headers = sorted(path.relative_to(ROOT / "include") for path in ROOT.glob("include/**/*.hpp"))
    yield from (f"#include <{header}>" for header in headers)
    yield from declarations(printed("c++", headers, "-std=c++20", *itk_flags()))


def c():
    header = ROOT / "include/voxlane/voxlane.h"
    yield from (line.rstrip(";") for line in printed("c", [header]) if "(" in line)
    yield from re.findall(r"#define VOXLANE_.*", output_of(*CLANG, "-E", "-dM", header))


def parameters_of(name, function):
    yield f"{name}()"
    for place, each in enumerate(inspect.signature(function).parameters.values()):
        where = "" if each.kind is each.KEYWORD_ONLY else f", number {place}"
        if each.name != "self":
            yield f"{name}({each.replace(annotation=each.empty)}){where}"


def members_of(name, value):
    if inspect.isfunction(value):
        yield from parameters_of(name, value)
        return
    yield name
    if inspect.isclass(value) and value.__module__.startswith("voxlane"):
        for member in [*vars(value), *getattr(value, "__annotations__", ())]:
            found = getattr(value, member, None)
            found = getattr(found, "__func__", found)
            is_operator = member.startswith("__") and inspect.isfunction(found)
            if not member.startswith("_") or (is_operator and not PYTHONS_OWN.search(member)):
                yield from members_of(f"{name}.{member}", found)


def python():
    for module in map(importlib.import_module, ("voxlane", "voxlane.dask", "voxlane.batch")):
        operations = module._operations.__all__ if module.__name__ == "voxlane" else []
        for name in [*module.__all__, *operations]:
            yield from members_of(f"{module.__name__}.{name}", getattr(module, name))


def command():
    def flags(name, *words):
        text = output_of(*words, "--help", env={"PYTHONPATH": ROOT / "build/python"})
        starts = "\n".join(re.findall(r"^ {1,10}-\S.*?(?= {2}|$)", text, re.MULTILINE))
        return [name, *(f"{name} {flag}" for flag in re.findall(r"(?<!\w)--?[a-z][\w-]*", starts))]

    program = ROOT / "build/bin/voxlane"
    yield from flags("voxlane", program)
    listed = output_of(program, "--help").partition("Subcommands:")[2]
    for name in re.findall(r"^  (\w+)  ", listed, re.MULTILINE):
        words = (sys.executable, "-m", "voxlane.batch") if name == "batch" else (program, name)
        yield from flags(f"voxlane {name}", *words)
    step = None
    for line in output_of(program, "ops", "--markdown").splitlines():
        if line.startswith("### "):
            step = f"step {line[4:].strip('`')}"
            yield step
        elif line.startswith("| `"):
            key, values, _, default = (cell.strip(" `") for cell in line.split(" | ")[:4])
            key = key.lstrip("| `")
            yield f"{step} {key}, by default {default or 'unset'}"
            yield from (f"{step} {key}={value}" for value in re.split(", | or ", values))


SURFACES = {surface.__name__: surface for surface in (cpp, c, python, command)}


def recorded(name):
    return set((RECORDS / f"{name}.txt").read_text(encoding="utf-8").splitlines())


if __name__ == "__main__":
    for name, surface in SURFACES.items():
        lines = sorted(recorded(name) | set(surface()))
        (RECORDS / f"{name}.txt").write_text("\n".join([*lines, ""]), encoding="utf-8")
