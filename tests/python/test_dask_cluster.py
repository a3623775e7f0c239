"""A real cluster of worker processes on loopback."""

import concurrent.futures
import csv
import os
import signal
import time

import dask.array as da
import distributed
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import voxlane as vx
import voxlane.dask as vd

SCAN = (np.random.default_rng(0).random((64, 61, 67)) * 1000).astype(np.uint16)


@pytest.fixture(scope="module")
def client(python):
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with (
        distributed.LocalCluster(n_workers=2, **options) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


def test_global_steps_are_right_across_workers(client):
    steps = "median gaussian sigma=1.5 otsu components"
    with distributed.get_task_stream(client) as stream:
        labels = vd.run(da.from_array(SCAN, 24), steps).array.compute()
    assert_array_equal(labels, vx.run(SCAN, steps))
    assert len({task["worker"] for task in stream.data}) == 2


def test_a_job_survives_a_killed_worker(client, tmp_path):
    def slowly(chunk):
        time.sleep(0.03)
        return chunk

    # The overlap is three chunks deep, and half of the chunks are lost with the worker.
    array = da.from_array(SCAN, (2, -1, -1)).map_blocks(slowly, dtype=SCAN.dtype)
    result = vd.run(array, "gaussian sigma=1.5")
    before = client.run(os.getpid)
    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        job = pool.submit(vd.write, result, tmp_path / "a.zarr", levels=2)
        while len(written := list(tmp_path.glob("*/*/0/c/*/0/0"))) < 4 and not job.done():
            time.sleep(0.005)
        os.kill(next(iter(before.values())), signal.SIGKILL)
        assert 4 <= len(written) < 32
        stored = job.result(120)
    assert_array_equal(stored.array.compute(), vx.gaussian(SCAN, 1.5))
    client.wait_for_workers(2)
    assert set(client.run(os.getpid).values()) != set(before.values())


def test_a_cohort_runs_on_the_scheduler(client, python, tmp_path):
    (tmp_path / "scans").mkdir()
    for number in range(3):
        vx.write(SCAN + np.uint16(number), tmp_path / f"scans/{number}.nrrd")
    (tmp_path / "scans/1.nrrd").write_text("NRRD0004\n")
    words = ["batch", "run", "scans", "out", "median", "--scheduler", client.scheduler.address]
    with distributed.get_task_stream(client) as stream:
        output, errors = python("-m", "voxlane_command", *words, cwd=tmp_path).communicate()
    assert "2 of 3 cases are done" in output, errors
    assert len(stream.data) == 3
    rows = csv.DictReader((tmp_path / "out/batch.csv").open())
    assert [row["status"] for row in rows] == ["done", "failed", "done"]
    assert_array_equal(vx.read(tmp_path / "out/2.nii.gz"), vx.median(SCAN) + 2)


def test_each_worker_takes_a_device_of_its_own(python, tmp_path, monkeypatch):
    # PoCL can pose as several devices.
    kind = "pthread" if any(d.description.startswith("pthread") for d in vx.devices()) else "cpu"
    monkeypatch.setenv("POCL_DEVICES", f"{kind} {kind}")
    monkeypatch.setenv("VOXLANE_DEVICE", "opencl")
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    count = python(
        "-c", "import voxlane._gpus as g; print(len(g.alike_devices(None)))"
    ).communicate()[0]
    if count != "2\n":
        pytest.skip("PoCL is not the OpenCL device here")

    def device_of_each_worker():
        def task():
            from voxlane.dask._worker import task_context

            return task_context().device.name

        return sorted(own.submit(task, workers=[w], pure=False).result() for w in own.nthreads())

    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with (
        distributed.LocalCluster(n_workers=2, **options) as cluster,
        distributed.Client(cluster, set_as_default=False) as own,
    ):
        assert device_of_each_worker() == ["opencl:0", "opencl:1"]
        own.restart_workers([next(iter(own.nthreads()))])
        assert device_of_each_worker() == ["opencl:0", "opencl:1"]
