"""The elastix command, with Mattes's mutual information and its adaptive stochastic descent."""

import re
import shutil
import subprocess
from pathlib import Path

import SimpleITK as sitk

from bench.registration.cases import Case
from bench.registration.tool import Result, Unavailable, timed

Parameters = dict[str, str | int | list[int]]

SHARED: Parameters = {
    "Registration": "MultiResolutionRegistration",
    "NumberOfResolutions": 3,
    "FixedImagePyramid": "FixedSmoothingImagePyramid",
    "MovingImagePyramid": "MovingSmoothingImagePyramid",
    "Metric": "AdvancedMattesMutualInformation",
    "NumberOfHistogramBins": 32,
    "Optimizer": "AdaptiveStochasticGradientDescent",
    "AutomaticParameterEstimation": "true",
    "ImageSampler": "RandomCoordinate",
    "NumberOfSpatialSamples": 2048,
    "NewSamplesEveryIteration": "true",
    "Interpolator": "LinearInterpolator",
    "UseDirectionCosines": "true",
    "HowToCombineTransforms": "Compose",
    "WriteResultImage": "false",
}
LINEAR: Parameters = {
    "AutomaticScalesEstimation": "true",
    "AutomaticTransformInitialization": "true",
    "MaximumNumberOfIterations": 250,
}
RIGID = LINEAR | {"Transform": "EulerTransform"}
AFFINE = LINEAR | {"Transform": "AffineTransform"}
USUAL: Parameters = {
    "Transform": "BSplineTransform",
    "FinalGridSpacingInPhysicalUnits": 16,
    "MaximumNumberOfIterations": 500,
}
TUNED: Parameters = USUAL | {
    "FinalGridSpacingInPhysicalUnits": 8,
    "NumberOfResolutions": 4,
    "ImagePyramidSchedule": [factor for factor in (4, 2, 1, 1) for _ in "xyz"],
    "MaximumNumberOfIterations": [300, 300, 500, 1000],
    "NumberOfSpatialSamples": [2048, 2048, 4096, 8192],
    "ASGDParameterEstimationMethod": "DisplacementDistribution",
}
STAGES: dict[str, dict[str, list[Parameters]]] = {
    "rigid": {"rigid": [RIGID]},
    "affine": {"affine": [AFFINE]},
    "deformable": {"16 mm grid": [AFFINE, USUAL], "8 mm grid": [AFFINE, TUNED]},
}


def parameter_file(parameters: Parameters) -> str:
    def spelt(value: str | int | list[int]) -> str:
        if isinstance(value, list):
            return " ".join(map(str, value))
        return f'"{value}"' if isinstance(value, str) else str(value)

    return "".join(f"({name} {spelt(value)})\n" for name, value in (SHARED | parameters).items())


class Elastix:
    """Its command writes only the transform: the field is made afterwards, and is not timed."""

    def __init__(self) -> None:
        if not (shutil.which("elastix") and shutil.which("transformix")):
            raise Unavailable("it is not installed (Debian's package is elastix)")
        version = subprocess.check_output(["elastix", "--version"], text=True).split()[-1]
        self.name = f"elastix {version}"

    def settings(self, case: Case) -> list[str]:
        return list(STAGES[case.kind])

    def needs_warming(self, setting: str) -> bool:
        return False

    def run(self, case: Case, setting: str, scratch: Path) -> Result:
        command: list[str | Path] = [
            "elastix",
            "-f",
            case.fixed,
            "-m",
            case.moving,
            "-out",
            scratch,
        ]
        stages = STAGES[case.kind][setting]
        for number, stage in enumerate(stages):
            path = scratch / f"stage{number}.txt"
            path.write_text(parameter_file(stage))
            command += ["-p", path]
        if case.fixed_mask:
            command += ["-fMask", case.fixed_mask]
        seconds = timed(command)
        log = (scratch / "elastix.log").read_text()
        reading = sum(map(int, re.findall(r"Reading images took (\d+) ms", log))) / 1000
        last = scratch / f"TransformParameters.{len(stages) - 1}.txt"
        timed(["transformix", "-def", "all", "-tp", last, "-out", scratch])
        return Result(sitk.ReadImage(scratch / "deformationField.mhd"), seconds - reading, seconds)
