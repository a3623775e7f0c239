"""NumPy arrays in and out: their layouts, the order of axes, and who may write what."""

import gc
import pickle
import weakref

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

import voxlane as vx

pytestmark = pytest.mark.usefixtures("context")


def noise(shape=(19, 37, 71), dtype=np.float32, seed=0):
    return (np.random.default_rng(seed).random(shape) * 120).astype(dtype)


def test_a_pipeline_uploads_once_and_downloads_once(context):
    array = noise() * 2
    smooth = vx.gaussian(array, sigma=2.0)
    median = vx.median(smooth, radius=1)
    mask = np.asarray(median > 120)
    moved = context.statistics()
    if context.device.name != "cpu":
        assert (moved.uploaded_bytes, moved.downloaded_bytes) == (array.nbytes, mask.nbytes)
    expected = ndimage.median_filter(
        ndimage.gaussian_filter(array, 2, mode="nearest"), 3, mode="nearest"
    )
    assert_allclose(median, expected, rtol=2e-6)
    assert_array_equal(mask, np.asarray(median) > 120)
    assert 0 < mask.mean() < 1


def test_arrays_are_z_y_x_and_tuples_x_y_z():
    array = noise()
    image = vx.Image(array, spacing=(0.5, 1, 2), origin=(10, 20, 30))
    assert (image.shape, image.size, image.spacing) == ((19, 37, 71), (71, 37, 19), (0.5, 1, 2))
    expected = ndimage.gaussian_filter(array, (1 / 2, 2 / 1, 3 / 0.5), mode="nearest")
    assert_allclose(vx.gaussian(image, sigma=(3, 2, 1)), expected, rtol=2e-6)
    assert_array_equal(
        vx.median(image, (2, 1, 0)), ndimage.median_filter(array, (1, 3, 5), mode="nearest")
    )

    part = vx.crop(image, (4, 3, 2), size=(9, 8, 7))
    assert_array_equal(part, array[2:9, 3:11, 4:13])
    assert part.origin == (12, 23, 34)
    assert_array_equal(vx.max_projection(image, "x"), array.max(axis=2))
    slopes = np.asarray(vx.gradient(image))[1:-1, 1:-1, 1:-1]
    for component, (axis, step) in enumerate([(2, 0.5), (1, 1), (0, 2)]):
        assert_allclose(
            slopes[..., component], np.gradient(array, step, axis=axis)[1:-1, 1:-1, 1:-1], atol=1e-4
        )


def unaligned(array):
    shifted = np.empty(array.nbytes + 1, np.uint8)[1:].view(array.dtype).reshape(array.shape)
    shifted[...] = array
    return shifted


VIEWS = {
    "flipped": lambda a: a[::-1, :, ::-1],
    "transposed": lambda a: a.transpose(2, 0, 1),
    "fortran": np.asfortranarray,
    "stepped": lambda a: a[1::2, ::3, 5:],
    "broadcast": lambda a: np.broadcast_to(a[0], a.shape),
    "swapped": lambda a: a.astype(a.dtype.newbyteorder()),
    "unaligned": unaligned,
    "read_only": lambda a: np.frombuffer(a.tobytes(), a.dtype).reshape(a.shape),
    "one_slice": lambda a: a[3:4],
    "plane": lambda a: a[:, 3],
}


@pytest.mark.parametrize("dtype", [np.int16, np.float32, np.float64])
@pytest.mark.parametrize("view", VIEWS)
def test_any_layout_gives_what_a_plain_copy_does(view, dtype):
    array = VIEWS[view](noise(dtype=dtype))
    expected = ndimage.median_filter(np.array(array, dtype), 3, mode="nearest")
    assert_array_equal(np.asarray(vx.median(array)), expected, strict=True)


@pytest.mark.parametrize(
    ("given", "kept"),
    [(name, name) for name in ("uint8", "int8", "uint16", "int16", "uint32", "int32", "float64")]
    + [("bool", "uint8"), ("int64", "int32"), ("uint64", "uint32"), ("float16", "float32")],
)
def test_every_type_keeps_its_values(given, kept):
    array = noise(dtype=given)
    assert_array_equal(np.asarray(vx.Image(array)), array.astype(kept), strict=True)


@pytest.mark.parametrize(
    ("array", "error", "message"),
    [
        (np.full((2, 2), 2**31), ValueError, "beyond int32"),
        (np.zeros((2, 2), complex), TypeError, "complex128"),
        (np.zeros((2, 2, 2, 2)), ValueError, "vector=True"),
        (np.zeros(5), ValueError, r"shape \(5,\)"),
        (np.zeros((0, 5)), ValueError, "empty"),
        (np.ma.zeros((2, 2)), TypeError, "filled"),
        ("scan.nii", TypeError, "voxlane.read"),
        (None, TypeError, "NoneType"),
    ],
)
def test_what_is_no_image_is_refused(array, error, message):
    with pytest.raises(error, match=message):
        vx.gaussian(array)


def test_components_lie_along_the_last_axis():
    colours = noise((37, 71, 3), np.uint8)
    image = vx.Image(colours, vector=True)
    assert (image.size, image.components) == ((71, 37, 1), 3)
    assert_array_equal(vx.component(image, 2), colours[..., 2])
    assert_array_equal(image + colours, colours * 2.0)
    assert_array_equal(image * colours[..., 0], colours * colours[..., :1].astype(float))


CALLS = {
    "filter": vx.median,
    "nothing_to_do": lambda a: vx.cast(a, "float32"),
    "image": vx.Image,
    "view": lambda a: vx.cast(vx.Image(a, spacing=2, copy=False), "float32"),
    "second_image": lambda a: vx.Image(np.zeros_like(a)) + a,
    "no_steps": lambda a: vx.run(a, ""),
    "function": lambda a: vx.run(a, lambda image: image),
    "pyramid": lambda a: vx.pyramid(a)[0],
}


@pytest.mark.parametrize("call", CALLS)
def test_changing_an_array_after_a_call_changes_nothing(call):
    array = noise()
    expected = np.asarray(CALLS[call](array.copy()))
    result = CALLS[call](array)
    array[...] = -1
    assert_array_equal(result, expected)
    left = weakref.ref(array)
    del array
    assert left() is None


def test_an_image_too_large_for_the_budget_is_still_a_copy(quick_device):
    array = noise((70, 70, 70))
    with vx.Context(quick_device, memory=300_000):
        image = vx.Image(array)
    array[...] = 0
    assert_array_equal(image, noise((70, 70, 70)))


def test_no_image_inside_a_function_outlives_its_array():
    array, kept = noise(), []
    view = vx.Image(array, copy=False)

    def steps(image):
        kept.append(vx.Image(vx.median(image), spacing=2))
        return vx.run(kept[0], "add value=1") - vx.summarize(image).min

    results = [vx.run(array, steps), vx.run(vx.Image(noise()), lambda _: view)]
    array[...] = 0
    assert_array_equal(results[0], vx.median(noise()) + 1 - noise().min())
    assert_array_equal(results[1], noise())
    with pytest.raises(ValueError, match="cannot keep its images"):
        np.asarray(kept[0])


def test_read_only_memory_is_not_lent_for_writing():
    text = noise().tobytes()
    np.from_dlpack(vx.Image(np.frombuffer(text, "f4").reshape(19, -1), copy=False))[...] = 0
    assert text == noise().tobytes()


def test_the_array_of_an_image_is_its_own():
    image = vx.Image(noise())
    np.asarray(image)[...] = 0
    assert_array_equal(image, noise())


def test_a_view_follows_its_array_and_keeps_it_alive():
    array = noise()
    view = vx.Image(array, copy=False)
    array[...] = 7
    del array
    gc.collect()
    assert vx.summarize(view).mean == 7
    with pytest.raises(ValueError, match="need a copy"):
        vx.Image(noise().T, copy=False)


@pytest.mark.parametrize("layout", ["plain", "in_place", "fortran", "swapped", "pinned"])
def test_a_pipeline_fills_the_callers_array(context, layout):
    array = noise()
    expected = np.asarray(vx.gaussian(array, 2) * 3)
    out = {
        "plain": np.empty_like(array),
        "in_place": array,
        "fortran": np.empty_like(array, order="F"),
        "swapped": np.empty(array.shape, ">f4"),
        "pinned": context.empty_pinned(array.shape, array.dtype),
    }[layout]
    assert vx.run(array, "gaussian sigma=2 multiply value=3", out=out) is out
    assert_array_equal(out, expected)


def test_an_output_of_another_shape_or_type_is_refused():
    for out in (np.empty((71, 37, 19), np.float32), np.empty((19, 37, 71), np.int32)):
        with pytest.raises(ValueError, match="float32 of shape"):
            vx.run(noise(), "gaussian", out=out)


@pytest.mark.parametrize("shape", [(37, 71), (1, 37, 71), (5, 37, 71), (5, 37, 71, 2)])
def test_images_pickle(shape):
    turn = [0, -1, 0, 1, 0, 0, 0, 0, 1]
    image = vx.Image(
        noise(shape), spacing=(0.1, 0.2, 0.3), origin=-3, direction=turn, vector=len(shape) == 4
    )
    for protocol in (4, 5):
        back = pickle.loads(pickle.dumps(image + 1, protocol))
        assert back.geometry == image.geometry
        assert_array_equal(np.asarray(back), noise(shape) + 1, strict=True)


def test_a_pickles_buffers_are_not_shared():
    buffers = []
    text = pickle.dumps(vx.Image(noise()), 5, buffer_callback=buffers.append)
    back = pickle.loads(text, buffers=buffers)
    np.asarray(buffers[0])[...] = 0
    assert_array_equal(back, noise())
