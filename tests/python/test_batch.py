"""`voxlane batch` on this machine, and the cohort lists that it reads."""

import csv
import os
import resource
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

import voxlane as vx
from voxlane.batch import main

SCAN = ndimage.gaussian_filter(np.random.default_rng(0).random((25, 31, 37), np.float32), 2)


@pytest.fixture(autouse=True)
def _scans(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("scans").mkdir()
    for number, name in enumerate(["a", "b, étude 2", "=c"]):
        vx.write(SCAN + number, f"scans/{name}.nii.gz")


def table():
    with Path("out/batch.csv").open(encoding="utf-8") as file:
        return {row["name"]: row for row in csv.DictReader(file)}


def test_a_bad_file_stops_no_other_and_a_second_run_does_only_that(capsys):
    good = Path("scans/a.nii.gz").read_bytes()
    Path("scans/a.nii.gz").write_bytes(good[:1000])
    Path("scans/notes.txt").write_text("no scan")
    words = ["run", "scans", "out", "median", "--memory", "64M", "radius=2", "--format", "nrrd"]
    assert main(words) == 1
    rows = table()
    assert {name: row["status"] for name, row in rows.items()} == {
        "'=c": "done",
        "a": "failed",
        "b, étude 2": "done",
    }
    assert "a.nii.gz" in rows["a"]["message"] and rows["'=c"]["device"]
    assert_array_equal(
        vx.read("out/b, étude 2.nrrd"), ndimage.median_filter(SCAN + 1, 5, mode="nearest")
    )

    written = Path("out/=c.nrrd").stat().st_mtime_ns
    Path("scans/a.nii.gz").write_bytes(good)
    assert main(words) == 0
    assert "2 of 3 cases were done before" in capsys.readouterr().out
    assert Path("out/=c.nrrd").stat().st_mtime_ns == written
    os.utime("scans/=c.nii.gz", (0, 0))
    assert main(words) == 0
    assert Path("out/=c.nrrd").stat().st_mtime_ns != written


@pytest.mark.parametrize(
    "text",
    [
        "scans/a.nii.gz\nscans/b, étude 2.nii.gz\n",
        '\ufeffscans/a.nii.gz \r\n\r\n"scans/b, étude 2.nii.gz"\r\n',
        'Scan,age\nscans/a.nii.gz,3\n"scans/b, étude 2.nii.gz",4\n,\n',
        "\ufeffage;File;\r\n3,5;scans/a.nii.gz;\r\n4;scans/b, étude 2.nii.gz;\r\n",
        "path\tnote\n\nscans/a.nii.gz\tx;y\nscans/b, étude 2.nii.gz\n",
        "scan\nscans/a.nii.gz\nscans/b, étude 2.nii.gz\n",
        "\tscan\n0\tscans/a.nii.gz\n1\tscans/b, étude 2.nii.gz\n",
        "sep=;\r\n;;\r\nscan;age\r\nscans/a.nii.gz;3\r\nscans/b, étude 2.nii.gz;4\r\n",
        'age, "scan"\n3, scans/a.nii.gz\n4, "scans/b, étude 2.nii.gz"\n',
        "\ufeffscans/a.nii.gz\n\ufeffscans/b, étude 2.nii.gz\n",
    ],
)
def test_a_list_reads_the_same_however_it_was_saved(text, tmp_path, monkeypatch):
    Path("cohort.csv").write_bytes(text.encode())
    monkeypatch.chdir("scans")
    assert main(["run", "../cohort.csv", "../out"]) == 0
    monkeypatch.chdir(tmp_path)
    assert list(table()) == ["a", "b, étude 2"]
    assert_array_equal(vx.read("out/b, étude 2.nii.gz"), SCAN + 1)


@pytest.mark.parametrize(
    ("content", "words", "message"),
    [
        ("scans/a.nii.gz".encode("utf-16"), [], "not UTF-8"),
        ("scans/a.nii.gz".encode("utf-16-le"), [], "not UTF-8"),
        (b"\n\n", [], "names no scan"),
        (b'scan,note\na.nii,"5 mm\nb.nii,x\n', [], "quotes"),
        (b"scan,name\na.nii,x\nb.nii,x\n", [], "2 cases are named 'x'"),
        (b"scan,name\na.nii,../x\n", [], "cannot name a file"),
        (b"scan,age\na.nii,3,5\n", [], "more cells"),
        (b"scan\na.nii\n", ["mask", "with={brain}"], "no column 'brain'"),
    ],
)
def test_a_list_that_is_unclear_is_refused_before_any_work(content, words, message, capsys):
    Path("cohort.csv").write_bytes(content)
    assert main(["run", "cohort.csv", "out", *words]) == 1
    assert message in capsys.readouterr().err
    assert not Path("out").exists()


def test_a_table_that_cannot_be_written_is_named_and_leaves_nothing(python):
    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20))

    process = python("-B", "-m", "voxlane.batch", "run", "scans", "out", preexec_fn=little_room)
    assert "batch.csv: File too large" in process.communicate()[1]
    assert list(Path("out").iterdir()) == []


def test_columns_fill_the_commands_arguments_and_folders_tell_namesakes_apart():
    for subject in ("sub-1", "sub-2"):
        Path(subject).mkdir()
        vx.write(SCAN, f"{subject}/t1.nii")
    Path("cohort.csv").write_text(
        "scan,other,gain\nsub-1/t1.nii,scans/a.nii.gz,3\nsub-2/t1.nii,,4\n"
    )
    assert (
        main(["run", "cohort.csv", "out", "add", "with={other}", "multiply", "value={gain}"]) == 1
    )
    assert_array_equal(vx.read("out/sub-1_t1.nii.gz"), SCAN * 2 * 3)
    assert table()["sub-2_t1"]["message"] == "its other is empty"


def test_no_result_replaces_an_input_or_another_scans_result(capsys):
    Path("crossed.csv").write_text("name,scan\na,scans/=c.nii.gz\nz,scans/a.nii.gz\n")
    for cohort in ("scans", "crossed.csv"):
        assert main(["run", cohort, "scans", "add", "value=1"]) == 1
        assert "would replace the input" in capsys.readouterr().err
    assert_array_equal(vx.read("scans/a.nii.gz"), SCAN)
    assert main(["run", "scans", "out"]) == 0
    assert main(["run", "crossed.csv", "out"]) == 1
    assert "is the result of" in capsys.readouterr().err
    assert_array_equal(vx.read("out/a.nii.gz"), SCAN)


def test_odd_entries_of_a_folder_fail_alone(python):
    Path("scans/loop.nii").symlink_to("loop.nii")
    Path("scans/a.nii.gz").rename(os.fsdecode(b"scans/\xe9.nii.gz"))
    strict = os.environ | {"PYTHONIOENCODING": "utf-8:strict"}
    for _ in range(2):
        output, errors = python(
            "-m", "voxlane.batch", "run", "scans", "out", env=strict
        ).communicate()
        assert "3 of 4 cases are done" in output, errors
    assert "3 of 4 cases were done before" in output


def test_a_rerun_sees_a_headers_data_and_marks_a_stale_result():
    Path("one.txt").write_text("a.mhd\n")
    Path("a.mhd").write_text(
        "NDims = 2\nDimSize = 2 2\nElementType = MET_UCHAR\nElementDataFile = a.raw\n"
    )
    for value in (1, 2):
        Path("a.raw").write_bytes(bytes([value] * 4))
        assert main(["run", "one.txt", "out"]) == 0
        assert vx.summarize(vx.read("out/a.nii.gz")).mean == value
    assert main(["run", "one.txt", "out", "gausian"]) == 1
    assert "not of this run" in table()["a"]["message"]


def test_numbers_in_cells_stay_numbers():
    Path("2").mkdir()
    Path("cohort.csv").write_text("scan;gain\nscans/a.nii.gz;2\nscans/=c.nii.gz;1,5\n")
    assert main(["run", "cohort.csv", "out", "multiply", "value={gain}"]) == 1
    assert_array_equal(vx.read("out/a.nii.gz"), SCAN * 2)
    assert "decimal comma" in table()["'=c"]["message"]


def test_registration_and_vessels_write_a_folder_for_each_case():
    vx.write(vx.Image(SCAN, origin=(2, 0, 0)), "moved.nii")
    Path("pairs.csv").write_text("scans/a.nii.gz;moved.nii\n")
    assert main(["register", "pairs.csv", "out", "--transform", "rigid"]) == 0
    assert_allclose(
        vx.transform_points(vx.read_transform("out/moved/transform.h5"), (18, 15, 12)),
        (20, 15, 12),
        atol=0.05,
    )
    Path("list.txt").write_text("moved.nii\n")
    assert (
        main(["register", "list.txt", "atlas", "--fixed", "scans/a.nii.gz", "--transform", "rigid"])
        == 0
    )
    assert_array_equal(
        vx.read_transform("atlas/moved/transform.h5").matrix,
        vx.read_transform("out/moved/transform.h5").matrix,
    )
    assert main(["vessels", "list.txt", "trees", "--polarity", "dark"]) == 0
    assert_array_equal(vx.read("trees/moved/mask.nii.gz"), vx.vessels(SCAN, polarity="dark").mask)


def test_the_compiled_command_says_where_batch_is(voxlane):
    result = voxlane("batch", "run", "scans", "out", "--jobs", "2", check=False)
    assert result.returncode == 1 and "Python package" in result.stderr
