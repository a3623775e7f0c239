"""The other libraries: how each takes a volume, finishes its work and gives the result back."""

import os
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from importlib import metadata
from types import SimpleNamespace
from typing import Any

import numpy as np

from bench import tridiagonal
from bench.inputs import Array


@dataclass(frozen=True)
class Peer:
    name: str
    version: str
    # Which of a workload's recipes it runs, and the module that the recipe is given.
    interface: str
    module: Any
    upload: Callable[[Array], Any] = np.asarray
    download: Callable[[Any], Array] = np.asarray
    finish: Callable[[], object] = lambda: None
    on_gpu: bool = False
    has_cupy_arrays: bool = False
    # Empties its pool of device memory, which no other library can draw on.
    release: Callable[[], object] = lambda: None
    # For a peer that runs in a process of its own, what loads it there. Its recipes must pickle.
    load_apart: "Callable[[], Peer] | None" = None


def itk() -> Peer:
    import SimpleITK as sitk

    version = f"{sitk.Version.ITKVersionString()} (SimpleITK {sitk.__version__})"
    return Peer("ITK", version, "itk", sitk, sitk.GetImageFromArray, sitk.GetArrayFromImage)


def scipy() -> Peer:
    from scipy import __version__, ndimage, signal

    module = SimpleNamespace(
        **vars(ndimage),
        array=np.array,
        fftconvolve=signal.fftconvolve,
        solve_tridiagonal=tridiagonal.in_lapack,
    )
    return Peer("SciPy", __version__, "ndimage", module)


def on_cupy_arrays(name: str, version: str, interface: str, module: Any) -> Peer:
    import cupy

    finish = cupy.cuda.Device().synchronize
    release = cupy.get_default_memory_pool().free_all_blocks
    return Peer(
        name, version, interface, module, cupy.asarray, cupy.asnumpy, finish, True, True, release
    )


def cupy() -> Peer:
    from cupy import __version__, array
    from cupyx.scipy import ndimage, signal

    module = SimpleNamespace(
        **vars(ndimage),
        array=array,
        fftconvolve=signal.fftconvolve,
        solve_tridiagonal=tridiagonal.in_cusparse,
    )
    return on_cupy_arrays("CuPy", __version__, "ndimage", module)


def cucim() -> Peer:
    from cucim import __version__
    from cucim.core.operations.morphology import distance_transform_edt
    from cucim.skimage import filters, measure, morphology

    module = SimpleNamespace(
        filters=filters,
        measure=measure,
        morphology=morphology,
        distance_transform_edt=distance_transform_edt,
    )
    return on_cupy_arrays("cuCIM", __version__, "cucim", module)


def pyclesperanto() -> Peer:
    import pyclesperanto as cle

    cle.select_device("", "gpu")
    cle.wait_for_kernel_to_finish(True)
    return Peer("pyclesperanto", cle.__version__, "cle", cle, cle.push, cle.pull, on_gpu=True)


def pytorch() -> Peer:
    import torch

    if not torch.cuda.is_available():
        raise ImportError("this PyTorch has no CUDA device")
    # Otherwise convolutions round their inputs to 10 bits.
    torch.backends.cudnn.allow_tf32 = False
    return Peer(
        "PyTorch",
        torch.__version__,
        "torch",
        torch,
        lambda volume: torch.from_numpy(volume).cuda(),
        lambda tensor: tensor.cpu().numpy(),
        torch.cuda.synchronize,
        on_gpu=True,
        release=torch.cuda.empty_cache,
    )


def fast() -> Peer:
    """Kept apart, as it starts Qt and loads its own OpenCL loader, zlib and OpenSSL."""
    return Peer("FAST", metadata.version("pyfast"), "fast", None, load_apart=loaded_fast)


def loaded_fast() -> Peer:
    os.environ["FAST_DISABLE_SPLASH"] = "1"
    import fast

    # Only a filter that is written in Python can reach the queue.
    class Idle(fast.PythonProcessObject):  # type: ignore[misc]
        pass

    # An image goes to the device in the first run, which is not timed, and stays there.
    upload, finish = fast.Image.createFromArray, Idle().getQueue().finish
    return Peer("FAST", metadata.version("pyfast"), "fast", fast, upload, np.array, finish, True)


# PyTorch is first, as it needs the CUDA libraries that it came with, and CuPy takes any.
GPU_PEERS = (pytorch, cupy, cucim, pyclesperanto, fast, itk)
CPU_PEERS = (itk, scipy)
PEER_NAMES = sorted({load.__name__ for load in GPU_PEERS + CPU_PEERS})


def installed_peers(with_gpu: bool, names: Collection[str] = PEER_NAMES) -> list[Peer]:
    peers = []
    for load in GPU_PEERS if with_gpu else CPU_PEERS:
        if load.__name__ not in names:
            continue
        try:
            peers.append(load())
        except ImportError as error:
            print(f"leaving out {load.__name__}: {error}")
    return peers


def plain_copy(volume: Array, on_gpu: bool) -> Callable[[], object] | None:
    """A call that copies the volume within its device; None on a GPU without CuPy."""
    if not on_gpu:
        threads = len(os.sched_getaffinity(0))
        parts = np.array_split(volume, threads), np.array_split(np.empty_like(volume), threads)
        pool = ThreadPoolExecutor(threads)
        return lambda: list(pool.map(np.copyto, parts[1], parts[0]))
    try:
        peer = cupy()
    except ImportError:
        return None
    source, target = peer.upload(volume), peer.upload(volume)
    return lambda: (target.data.copy_from_device(source.data, source.nbytes), peer.finish())


def pinned_copy(volume: Array) -> Array:
    import cupyx

    copy: Array = cupyx.empty_like_pinned(volume)
    copy[...] = volume
    return copy


def bus_copy(volume: Array) -> Callable[[], object] | None:
    """A call that moves the volume up and down at once, in pinned memory; None without CuPy."""
    try:
        import cupy
    except ImportError:
        return None
    source, result = pinned_copy(volume), pinned_copy(volume)
    up, down = cupy.asarray(volume), cupy.asarray(volume)
    streams = [cupy.cuda.Stream(non_blocking=True) for _ in range(2)]

    def copy() -> None:
        up.set(source, streams[0])
        down.get(streams[1], out=result, blocking=False)
        cupy.cuda.Device().synchronize()

    return copy
