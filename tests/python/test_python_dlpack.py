"""Sharing memory with NumPy, PyTorch and CuPy. Without a GPU, only the host's cases run."""

import ctypes
import gc

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import ndimage

import voxlane as vx

SCAN = np.random.default_rng(0).random((19, 37, 71), np.float32)
MEDIAN = ndimage.median_filter(SCAN, 3, mode="nearest")


class Library:
    def __init__(self, name):
        kind, _, device = name.partition(" on ")
        self.module = pytest.importorskip(kind)
        self.is_torch, self.on_gpu = kind == "torch", device == "cuda"
        if self.on_gpu and not any(d.available and d.name == "cuda:0" for d in vx.devices()):
            pytest.skip("there is no CUDA device")
        self.share = self.module.from_dlpack

    def array(self, values):
        if self.is_torch:
            return self.module.tensor(values, device="cuda" if self.on_gpu else "cpu")
        return self.module.array(values)

    def host(self, array):
        return array.cpu().numpy() if self.is_torch else array.get() if self.on_gpu else array

    def address(self, array):
        return (
            array.data_ptr()
            if self.is_torch
            else array.data.ptr
            if self.on_gpu
            else array.ctypes.data
        )

    def side_stream(self):
        cuda = self.module.cuda
        return cuda.stream(cuda.Stream()) if self.is_torch else cuda.Stream(non_blocking=True)

    def keep_busy(self):
        """Queues some tens of milliseconds of work on the current stream."""
        ones = self.array(np.ones((1, 1), np.float32)) + self.module.zeros(
            (6000, 6000), **({"device": "cuda"} if self.is_torch else {})
        )
        for _ in range(4):
            ones @ ones


ON_GPU = ["cupy on cuda", "torch on cuda"]


@pytest.fixture(params=["numpy on cpu", "torch on cpu", *ON_GPU])
def library(request):
    library = Library(request.param)
    with vx.Context("cuda" if library.on_gpu else "cpu") as library.context:
        yield library


on_gpu = pytest.mark.parametrize("library", ON_GPU, indirect=True)


def test_nothing_is_copied_either_way(library):
    array = library.array(SCAN)
    result = vx.median(array)
    shared = library.share(result)
    assert_array_equal(library.host(shared), MEDIAN)
    assert library.address(library.share(result)) == library.address(shared)
    view = vx.Image(array, spacing=2, copy=False)
    assert library.address(library.share(view)) == library.address(array)
    done = library.context.statistics()
    assert (done.kernel_launches, done.uploaded_bytes, done.downloaded_bytes) == (1, 0, 0)


def test_writing_a_shared_array_changes_no_other_image(library):
    image = vx.Image(library.array(SCAN))
    before, same = vx.median(image), vx.cast(image, "float32")
    shared = library.share(image)
    after = vx.median(image)
    shared[...] = 0
    assert not np.asarray(image).any()
    assert_array_equal(before, MEDIAN)
    assert_array_equal(after, MEDIAN)
    assert_array_equal(same, SCAN)


def test_a_shared_array_outlives_its_image(library):
    shared = library.share(vx.median(vx.Image(SCAN)))
    gc.collect()
    for _ in range(3):
        vx.gaussian(SCAN)
    assert_array_equal(library.host(shared), MEDIAN)


def test_views_and_types_of_the_library_are_read_rightly(library):
    array = library.array(SCAN)
    for view in (
        lambda a: a[1:],
        lambda a: a[::2, 3:, ::3],
        lambda a: a.swapaxes(0, 2),
        lambda a: a[:, 5],
        lambda a: a > 0.5,
    ):
        expected = ndimage.median_filter(view(SCAN).astype("f4"), 3, mode="nearest")
        assert_array_equal(vx.median(view(array)), expected)
    for dtype in ("uint8", "int16", "int64", "float16", "float64"):
        values = (SCAN * 100).astype(dtype)
        # The second slice starts at an odd address.
        assert_array_equal(
            vx.dilate(library.array(values)[1:], shape="box"),
            ndimage.maximum_filter(values[1:].astype("f8"), 3),
        )
    with pytest.raises(ValueError, match="beyond int32"):
        vx.median(library.array(np.full((2, 2), 2**40)))


def test_components_come_last_either_way(library):
    field = np.stack([SCAN, -SCAN, SCAN * 2], -1)
    image = vx.Image(library.array(field), vector=True)
    assert_array_equal(vx.component(image, 1), -SCAN)
    assert_array_equal(library.host(library.share(image)), field)


def test_the_host_can_ask_for_a_copy(device):
    with vx.Context(device):
        image = vx.Image(SCAN)
        np.from_dlpack(image, device="cpu", copy=True)[...] = 0
        assert_array_equal(np.from_dlpack(image, device="cpu"), SCAN)
        if device != "cpu":
            with pytest.raises(BufferError, match="only get a copy"):
                np.from_dlpack(image, device="cpu", copy=False)


def test_a_copy_is_flagged_as_one(device):
    signature = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    tensor_in = signature(("PyCapsule_GetPointer", ctypes.pythonapi))
    with vx.Context(device):
        for copy in (None, True):
            capsule = vx.Image(SCAN).__dlpack__(max_version=(1, 0), copy=copy)
            flags = ctypes.c_uint64.from_address(tensor_in(capsule, b"dltensor_versioned") + 24)
            assert flags.value == (2 if copy or device.startswith("opencl") else 0)


def test_bfloat16_is_widened():
    torch = pytest.importorskip("torch")
    for device in ["cpu"] + ["cuda"] * torch.cuda.is_available():
        tensor = torch.tensor(SCAN, device=device).bfloat16()
        assert_array_equal(vx.Image(tensor), tensor.float().cpu().numpy())


@on_gpu
@pytest.mark.parametrize("through_view", [False, True])
def test_work_queued_on_the_arrays_stream_comes_first(library, through_view):
    values, array = library.array(SCAN), library.array(SCAN * 0)
    source = vx.Image(array, copy=False) if through_view else array
    for scale in (1, 2, 4):
        with library.side_stream():
            library.keep_busy()
            array[...] = values * scale
            result = vx.median(source)
        assert_array_equal(result, MEDIAN * scale)


@on_gpu
def test_memory_is_not_reused_while_its_borrower_has_work_queued(library):
    image = vx.Image(SCAN)
    for _ in range(3):
        with library.side_stream():
            shared = library.share(vx.median(image))
            library.keep_busy()
            doubled = shared * 2
            del shared
            for _ in range(3):
                (image * 0).evaluate()
            assert_array_equal(library.host(doubled), MEDIAN * 2)


@on_gpu
def test_a_gpus_array_can_be_computed_on_another_device(library):
    with vx.Context("cpu"):
        assert_array_equal(vx.median(library.array(SCAN)), MEDIAN)


@on_gpu
def test_every_kind_of_kernel_reads_an_array_at_an_odd_address(library):
    values = (SCAN * 2).astype(np.uint8)
    for dtype in (np.uint8, np.float32):
        shifted = library.array(np.insert(values.astype(dtype).ravel(), 0, 0))[1:].reshape(
            values.shape
        )
        for steps in (
            "gaussian", "gaussian sigma=6", "recursive_gaussian", "components", "distance", "otsu",
            "dilate radius=6 foreground=1", "erode radius=9 shape=box", "resample spacing=0.7",
            "speckle_contrast", "vesselness", "diffuse", "bilateral sigma=1",
            "vector_field_convolution",
        ):  # fmt: skip
            assert_array_equal(vx.run(shifted, steps), vx.run(values.astype(dtype), steps), steps)
