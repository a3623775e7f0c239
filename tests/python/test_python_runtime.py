"""Contexts, threads, Ctrl-C and notebooks."""

import base64
import concurrent.futures
import io
import re
import signal
import threading

import numpy as np
import PIL.Image
import pytest
from numpy.testing import assert_array_equal

import voxlane as vx

SCAN = np.random.default_rng(0).random((61, 67, 71), np.float32)


def test_a_result_stays_in_the_context_that_made_it(quick_device):
    plans = []
    with vx.Context(quick_device, memory=400_000, explain=plans.append) as small:
        assert vx.current_context() is small
        image = vx.Image(SCAN)
    assert vx.current_context() is not small
    before = small.statistics().tiles
    tiled = np.asarray(vx.gaussian(image))
    assert small.statistics().tiles > before + 1
    assert "gaussian" in plans[-1]
    with vx.Context(quick_device) as other:
        assert_array_equal(vx.gaussian(image), tiled)
        assert other.statistics().tiles == 1


def test_too_little_memory_is_a_memory_error(quick_device):
    with vx.Context(quick_device, memory=100), pytest.raises(MemoryError, match="bytes"):
        vx.gaussian(SCAN, 5)


def test_an_evaluated_image_is_not_computed_again(context):
    smooth = vx.gaussian(vx.Image(SCAN))
    low, high = vx.median(smooth), vx.dilate(smooth)
    vx.evaluate(low, high)
    launches = context.statistics().kernel_launches
    assert (np.asarray(high.evaluate()) >= np.asarray(low)).all()
    assert context.statistics().kernel_launches == launches


@pytest.mark.parametrize(
    "call", [vx.median, vx.vessels, lambda a: vx.register_images(a, a), vx.render]
)
def test_what_the_progress_callback_raises_stops_the_work(quick_device, call):
    heard = []

    def listen(done):
        heard.append(done)
        if len(heard) == 5:
            raise ZeroDivisionError("enough")

    with vx.Context(quick_device, progress=listen):
        with pytest.raises(ZeroDivisionError, match="enough"):
            for _ in range(3):
                call(SCAN)
        assert len(heard) == 5
        assert vx.summarize(SCAN).count == SCAN.size


def test_other_threads_run_during_a_call():
    ticks = []
    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        with vx.Context("cpu", threads=1):
            image = vx.median(vx.Image(SCAN), 4)
        work = pool.submit(image.evaluate)
        while not work.done():
            ticks.append(threading.Event().wait(0.0005))
    work.result()
    assert len(ticks) > 5


def test_many_threads_get_the_serial_result(quick_device):
    def work(seed):
        with vx.Context(quick_device):
            return np.asarray(vx.median(vx.gaussian(SCAN[seed % 7 :], 1 + seed % 3)))

    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        for seed, result in enumerate(pool.map(work, range(40))):
            assert_array_equal(result, work(seed))


ENDLESS = {
    "filter": "vx.gradient_anisotropic_diffusion(np.random.rand(300, 300, 300), 10000)",
    "stream": "vx.SpeckleStream(8, 8).pull()",
}


@pytest.mark.parametrize("work", ENDLESS)
def test_ctrl_c_interrupts_and_the_next_call_works(python, quick_device, work):
    script = f"""
import numpy as np, signal, voxlane as vx
signal.signal(signal.SIGINT, signal.default_int_handler)
vx.Context("{quick_device}").use()
signal.signal(signal.SIGALRM, lambda *_: signal.raise_signal(signal.SIGINT))
signal.setitimer(signal.ITIMER_REAL, 1)
try:
    {ENDLESS[work]}
except KeyboardInterrupt:
    print("stopped", vx.summarize(np.ones((3, 3))).count)
"""
    process = python("-c", script)
    try:
        assert process.communicate(timeout=20) == ("stopped 9\n", "")
    finally:
        process.send_signal(signal.SIGKILL)


def pictures_in(html):
    encoded = re.findall(r'base64,([^"]+)', html)
    return [np.asarray(PIL.Image.open(io.BytesIO(base64.b64decode(each)))) for each in encoded]


def test_a_notebook_shows_the_middle_slices_with_square_pixels(context):
    array = np.zeros((10, 30, 40), np.int16)
    array[5:, :16, 20:] = 700
    html = vx.Image(array, spacing=(1, 1, 2))._repr_html_()
    axial, coronal, sagittal = pictures_in(html)
    assert_array_equal(axial, array[5] // 700 * 255)
    assert (coronal.shape, sagittal.shape) == ((20, 40), (20, 30))
    assert coronal[:10, 20:].all() and not coronal[10:].any()
    assert "40x30x10 of int16, spacing 1x1x2 mm; shown from 0 to 700" in html


def test_a_notebook_shows_any_image(context):
    colours = (SCAN[:, :, :3] * 200).astype(np.uint8)
    assert_array_equal(pictures_in(vx.Image(colours, vector=True)._repr_html_())[0], colours)
    assert len(pictures_in(vx.gradient(SCAN)._repr_html_())) == 3
    assert not pictures_in(vx.Image(np.full((1, 1), np.nan))._repr_html_())[0].any()
    assert max(pictures_in(vx.Image(np.zeros((3000, 2000), np.uint8))._repr_html_())[0].shape) < 800
