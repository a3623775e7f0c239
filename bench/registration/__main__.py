"""Registers pairs with a known answer by voxlane, elastix and FireANTs, and prints error and time.

A row has the mean over a family's seeds, the worst seed's mean error, the least Jacobian of all
within the scored region, and the median times. The lung joins in if VOXLANE_TEST_DATA has it.
"""

import argparse
import os
import re
import shlex
import sys
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, median
from tempfile import TemporaryDirectory

from bench.machine import BUILD, describe, usable_devices
from bench.page import figure, markdown_table
from bench.registration.cases import Case, Score, case_in, lung_case
from bench.registration.elastix import Elastix
from bench.registration.fireants import FireAnts
from bench.registration.synthetic import TEMPLATES, make_case
from bench.registration.tool import Tool, Unavailable
from bench.registration.voxlane import Voxlane

FAMILIES = [("deformable", 1), ("deformable", 2), ("rigid", 2), ("affine", 2)]
HEAD = ["Case", "Tool", "Pairs", "Mean error, mm", "Worst pair", "95th percentile"]
HEAD += ["Least Jacobian", "Solve, s", "Command, s"]


@dataclass(frozen=True)
class Trial:
    score: Score
    solve_seconds: float
    command_seconds: float | None


def cells(trials: list[Trial]) -> list[str]:
    scores = [trial.score for trial in trials]
    commands = [trial.command_seconds for trial in trials if trial.command_seconds]
    return [
        str(len(trials)),
        f"{fmean(score.mean for score in scores):.3f}",
        f"{max(score.mean for score in scores):.3f}",
        f"{fmean(score.p95 for score in scores):.2f}",
        f"{min(score.least_jacobian for score in scores):.2f}",
        figure(median(trial.solve_seconds for trial in trials)),
        figure(median(commands) if commands else None),
    ]


def attempt(tool: Tool, setting: str, case: Case, is_first: bool) -> Trial:
    with TemporaryDirectory() as scratch:
        if is_first and tool.needs_warming(setting):
            tool.run(case, setting, Path(scratch))
        result = tool.run(case, setting, Path(scratch))
    return Trial(case.score(result.field), result.solve_seconds, result.command_seconds)


def cases_of(options: argparse.Namespace, scratch: Path) -> list[Case]:
    folders = options.folders or [
        make_case(scratch / f"{kind}_{mm}mm_{seed}", kind, mm, seed, options.templates)
        for kind, mm in FAMILIES
        for seed in range(1, options.seeds + 1)
    ]
    cases = [case_in(folder) for folder in folders]
    data = os.environ.get("VOXLANE_TEST_DATA")
    if data and (lung := Path(data, "volumes/lung_ct")).is_dir():
        return [*cases, lung_case(lung)]
    print("The lung is left out: VOXLANE_TEST_DATA does not have it.")
    return cases


def tools_of(options: argparse.Namespace) -> list[Tool]:
    makers: dict[str, Callable[[], Tool]] = {
        "voxlane": lambda: Voxlane(options.programs, options.device, shlex.split(options.flags)),
        "elastix": Elastix,
        "FireANTs": FireAnts,
    }
    tools = []
    for name, make in makers.items():
        try:
            tools.append(make())
        except Unavailable as reason:
            print(f"{name} is left out: {reason}.")
    return tools


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.registration", description=__doc__)
    parser.add_argument(
        "folders",
        type=Path,
        nargs="*",
        help="each with fixed, moving, mask and truth as .nii.gz (default: cases from Colin27)",
    )
    parser.add_argument("--seeds", type=int, default=1, help="of each case from Colin27")
    parser.add_argument("--only", default="", help="run only the rows whose tool matches this")
    parser.add_argument("--device", nargs="+", help="voxlane's (default: the preferred one)")
    parser.add_argument("--flags", default="", help="voxlane's, as --flags='--metric lcc'")
    parser.add_argument("--programs", type=Path, default=BUILD / "bin")
    parser.add_argument("--templates", type=Path, default=TEMPLATES, help="where Colin27 is")
    options = parser.parse_args()

    tools = tools_of(options)
    rows: dict[tuple[str, str], list[Trial]] = defaultdict(list)
    failures = []
    with TemporaryDirectory() as scratch:
        for case in cases_of(options, Path(scratch)):
            for tool, setting in [(each, way) for each in tools for way in each.settings(case)]:
                name = f"{tool.name}, {setting}"
                if not re.search(options.only, name, re.IGNORECASE):
                    continue
                try:
                    trial = attempt(tool, setting, case, (case.family, name) not in rows)
                except RuntimeError as error:
                    failures.append(f"{name} failed on {case.name}: {error}")
                    continue
                rows[case.family, name].append(trial)
                print(case.name, name, *cells([trial])[2:], sep="  ", flush=True)

    if (options.programs / "voxlane").exists():
        device, model = next(iter(usable_devices(options.programs).items()))
        print(f"\n{describe(model, device != 'cpu')}.\n")
    print(markdown_table(HEAD, [[*key, *cells(trials)] for key, trials in rows.items()], 2))
    if failures or not rows:
        sys.exit("\n".join(failures) or "no tool ran")


if __name__ == "__main__":
    main()
