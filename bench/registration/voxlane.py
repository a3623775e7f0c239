"""`voxlane register`, with its defaults."""

import json
from pathlib import Path

import SimpleITK as sitk

from bench.machine import usable_devices
from bench.registration.cases import Case
from bench.registration.tool import Result, Unavailable, timed


class Voxlane:
    name = "voxlane"

    def __init__(self, programs: Path, devices: list[str] | None, flags: list[str]) -> None:
        self.program = programs / "voxlane"
        if not self.program.exists():
            raise Unavailable(f"{self.program} is not built")
        self.devices = devices or [next(iter(usable_devices(programs)))]
        self.flags = flags

    def settings(self, case: Case) -> list[str]:
        return self.devices

    def needs_warming(self, setting: str) -> bool:
        return setting != "cpu"

    def run(self, case: Case, setting: str, scratch: Path) -> Result:
        command = [self.program, "register", case.fixed, case.moving, scratch]
        flags = ["--device", setting, *self.flags]
        if case.kind != "deformable" and "--transform" not in flags:
            flags += ["--transform", case.kind]
        if case.fixed_mask:
            flags += ["--fixed-mask", str(case.fixed_mask)]
        seconds = timed([*map(str, command), *flags])
        report = json.loads((scratch / "report.json").read_text())
        return Result(sitk.ReadImage(scratch / "field.nii.gz"), report["seconds"], seconds)
