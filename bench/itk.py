"""Times the overrides against ITK's filters, runs ITK's examples, and updates docs/itk.md."""

import argparse
import os
import subprocess
from pathlib import Path

from bench.itk_examples import EXAMPLES, compare
from bench.machine import BUILD, describe, usable_devices
from bench.page import DOCS, figure, markdown_table, replace_section

HEAD = ["Filter", "Difference in ITK's example", "Difference", "ITK", "voxlane", "× faster"]


def timed(build: Path, device: str, side: int, *names: str) -> dict[str, list[str]]:
    """The last four cells of each filter's row."""
    command = [str(build / "bin/voxlane_itk_timer"), str(side), "3", "float32", *names]
    text = subprocess.check_output(command, text=True, env=os.environ | {"VOXLANE_DEVICE": device})
    cells = {}
    for name, *numbers in map(str.split, text.splitlines()):
        stock, ours, difference, largest = map(float, numbers)
        times = [figure(1e3 * stock), f"**{figure(1e3 * ours)}**", f"{stock / ours:.1f}"]
        cells[name] = [share(difference, largest), *times]
    return cells


def share(difference: float, largest: float) -> str:
    return f"{difference / largest:.0e}".replace("e-0", "e-") if difference else "0"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.itk", description=__doc__)
    parser.add_argument("--cpu", action="store_true", help="time the CPU even if there is a GPU")
    parser.add_argument("--build", type=Path, default=BUILD)
    options = parser.parse_args()
    build = options.build.resolve()
    models = usable_devices(build / "bin")
    device = "cpu" if options.cpu else next(iter(models))

    in_examples = {}
    for example in EXAMPLES:
        outcome = compare(example, build, device)
        for name in outcome.ran_in_voxlane & set(example.filters):
            in_examples[name] = (
                f"{outcome.largest_difference:.0f} of {outcome.largest_value:.0f}"
                if example.dtype == "uint8"
                else share(outcome.largest_difference, outcome.largest_value)
            )
    rows = [
        [name, in_examples.get(name, ""), *cells]
        for name, cells in timed(build, device, 256).items()
    ]
    side = 256 if device == "cpu" else 512
    rows.append([f"the chain, {side}³", "", "", *timed(build, device, side, "chain")["chain"][1:]])

    text = f"{describe(models[device], device != 'cpu')}.\n\n{markdown_table(HEAD, rows)}"
    print(text)
    replace_section(DOCS / "itk.md", "cpu" if device == "cpu" else "gpu", text)


if __name__ == "__main__":
    main()
