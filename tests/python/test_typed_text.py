"""Text as editors and spreadsheets save it, and paths as people name them."""

from pathlib import Path

import nrrd
import numpy as np
import pytest

CPU = ["--device", "cpu"]
CHAIN = b"Transform: CompositeTransform_double_3_3\n"
SHIFT = """#Insight Transform File V1.0
#Transform 0
Transform: TranslationTransform_double_3_3
Parameters: 1.5 -2 0.25
FixedParameters:
"""


def doubling(kind):
    matrix = "Parameters: 2 0 0 0 2 0 0 0 2 0 0 0\nFixedParameters: 0 0 0\n"
    return f"Transform: {kind}_double_3_3\n{matrix}".encode()


@pytest.fixture(autouse=True)
def voxels(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    values = np.random.default_rng(1).integers(1, 200, (12, 20, 24), np.uint8)
    nrrd.write("in.nrrd", values, index_order="C")
    Path("points.csv").write_text("x,y,z\n1,1,1\n")
    return values


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + SHIFT.replace("\n", "\r\n"),
        SHIFT.replace("\n", "\r"),
        SHIFT.replace("\n", " \n\n").replace(": ", ":\t").replace(" -", "\t-"),
    ],
)
def test_a_transform_reads_the_same_however_it_was_saved(voxlane, text):
    Path("shift.tfm").write_bytes(text.encode())
    assert voxlane("apply", "shift.tfm", "points.csv", "-", *CPU).stdout == "x,y,z\n2.5,-1,1.25\n"


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (SHIFT.replace("1.5", "1,5").encode(), "line 4: '1,5' is not a number"),
        (SHIFT.replace(" -2 ", ";-2;").encode(), "part numbers with spaces"),
        (SHIFT.encode("utf-16"), "it is UTF-16"),
        (CHAIN + 1001 * SHIFT.encode(), "at most 1000"),
        (CHAIN + SHIFT.encode() + CHAIN, "within another"),
        (doubling("Rigid3DTransform"), "not those of a Rigid3DTransform"),
        (doubling("AzimuthElevationToCartesianTransform"), "is not linear"),
    ],
    ids=["comma", "semicolon", "utf-16", "chain", "nested", "not rigid", "polar"],
)
def test_a_transform_that_cannot_be_read_says_why(voxlane, contents, cause):
    Path("shift.tfm").write_bytes(contents)
    assert cause in voxlane("apply", "shift.tfm", "points.csv", "-", *CPU, check=False).stderr


@pytest.mark.parametrize(
    ("steps", "warns"),
    [
        ("vesselness sigmas=1,5", True),
        ("slice gaussian sigma=0,5", True),
        ("vesselness sigmas=1,5.0", False),
        ("slice median radius=1,2", False),
    ],
)
def test_a_list_that_may_be_one_decimal_gets_a_warning(voxlane, steps, warns):
    result = voxlane("run", "in.nrrd", "out.nrrd", *steps.split(), *CPU)
    assert ("read as two numbers" in result.stderr) == warns


def test_a_region_may_have_any_one_separator(voxlane):
    forms = ["a=1,2,9,8", "b=1;2;9;8", "c=1\t2\t9\t8\r", "d=1, 2, 9, 8"]
    voxlane("speckle", "in.nrrd", "out", *(f"--region={form}" for form in forms), *CPU)
    traces = np.loadtxt("out/traces.csv", delimiter=",", skiprows=1)[:, 1:]
    assert traces.shape == (12, 4)
    assert np.all(traces == traces[:, :1])
    mixed = voxlane("speckle", "in.nrrd", "out", "--region", "1,5;9;8", *CPU, check=False)
    assert "in whole pixels" in mixed.stderr


def test_paths_may_have_spaces_and_other_scripts(voxlane, voxels):
    here = Path("Мои снимки/头部 #1 {é}")
    here.mkdir(parents=True)
    environment = {"TMPDIR": here, "LC_ALL": "C"}
    scan = Path("in.nrrd").rename(here / "σάρωση 1.nrrd")
    shift, points, steps = here / "מעבר 1.tfm", here / "점 1.csv", here / "étapes 1.txt"
    shift.write_text(SHIFT)
    Path("points.csv").rename(points)
    steps.write_text(f'add with="{scan}" recursive_gaussian sigma=0', encoding="utf-8")

    def run(*arguments):
        return voxlane(*arguments, *CPU, "--stats", here / "統計 1.json", env=environment).stdout

    run("run", scan, here / "結果 1.nrrd", f"@{steps}", "--memory", "16K")
    assert np.array_equal(nrrd.read(str(here / "結果 1.nrrd"), index_order="C")[0], 2.0 * voxels)
    assert run("apply", shift, points, "-") == "x,y,z\n2.5,-1,1.25\n"
    run("register", scan, scan, here / "對 位", "--transform", "rigid", "--initial", "headers")
    moved = run("apply", here / "對 位/transform.h5", points, "-").splitlines()[1]
    np.testing.assert_allclose(np.array(moved.split(","), float), 1, atol=0.1)
    run("speckle", scan, here / "поток 1")
    run("vessels", scan, here / "сосуды 1")
    assert (here / "поток 1/flow.png").exists()
    assert (here / "сосуды 1/branches.csv").exists()
