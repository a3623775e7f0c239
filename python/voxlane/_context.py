"""Where images are computed."""

import contextvars
import dataclasses
import functools
import math
import operator
import os
from collections.abc import Callable, Sequence
from typing import ClassVar, Self

import numpy as np
from numpy.typing import DTypeLike

from . import _core
from ._types import Array


@dataclasses.dataclass(frozen=True)
class DeviceInfo:
    """A processor. `name` selects it, and `description` is its model or why it cannot be used."""

    name: str
    description: str
    available: bool
    is_gpu: bool
    memory_bytes: int


@dataclasses.dataclass(frozen=True)
class Statistics:
    """Totals over every evaluation in one context. Only voxels count as transferred bytes."""

    compute_seconds: float
    compile_seconds: float
    uploaded_bytes: int
    downloaded_bytes: int
    kernel_launches: int
    tiles: int
    peak_bytes: int


def devices() -> list[DeviceInfo]:
    """Every device, in the order that "auto" prefers them."""
    return [DeviceInfo(**info) for info in _core.devices()]


class Context:
    """A device and its limits. Calls inside `with Context(...):` use it, and so do later calls on
    their results. A device that cannot be used raises RuntimeError, with the reason.

    Args:
        device: "auto", "cpu", "cuda[:N]" or "opencl[:N]"; by default VOXLANE_DEVICE, or "auto"
        memory: the most bytes that one evaluation may hold there; larger work runs in tiles
        threads: for the CPU; by default one on each core
        progress: hears how much of each evaluation is done, from 0 to 1; it may raise, to stop it
        explain: receives each evaluation's plan as text, as `explain=print` does
    """

    _chosen: ClassVar["Context | None"] = None

    def __init__(
        self,
        device: str | None = None,
        *,
        memory: int | None = None,
        threads: int | None = None,
        progress: Callable[[float], object] | None = None,
        explain: Callable[[str], object] | None = None,
    ) -> None:
        memory, threads = operator.index(memory or 0), operator.index(threads or 0)
        if memory < 0 or threads < 0:
            raise ValueError("memory and threads cannot be negative")
        try:
            self._core = _core.Context(device or "", memory, threads, progress, explain)
        except ValueError as error:
            raise RuntimeError(*error.args) from None
        self.device = DeviceInfo(**self._core.device())
        self.threads = self._core.threads()

    def statistics(self) -> Statistics:
        """What has been done here so far."""
        return Statistics(**self._core.statistics())

    def empty_pinned(self, shape: Sequence[int], dtype: DTypeLike) -> Array:
        """An array that this device reads and writes directly, about twice as fast as others."""
        count = math.prod(shape) * np.dtype(dtype).itemsize
        return self._core.pinned_bytes(count).view(dtype).reshape(shape)

    def use(self) -> Self:
        """Makes this the context of every thread, outside any `with`."""
        Context._chosen = self
        return self

    def __enter__(self) -> Self:
        _entered.set((*_entered.get(), self))
        return self

    def __exit__(self, *exception: object) -> None:
        _entered.set(_entered.get()[:-1])

    def __repr__(self) -> str:
        return f"<voxlane.Context on {self.device.name}, {self.device.description}>"


_entered = contextvars.ContextVar[tuple[Context, ...]]("voxlane_contexts", default=())


@functools.cache
def plain_context(device: str | None) -> Context:
    return Context(device)


def entered_or(remembered: Context | None) -> Context | None:
    """What a new image remembers."""
    entered = _entered.get()
    return entered[-1] if entered else remembered


def context_for(remembered: Context | None) -> Context:
    return entered_or(remembered) or Context._chosen or plain_context(None)


def context_of_array(device: str) -> Context | None:
    """Work on a GPU's array goes to that GPU, unless the user has chosen a device."""
    chosen = Context._chosen or os.environ.get("VOXLANE_DEVICE", "auto") not in ("", "auto")
    return None if chosen else plain_context(device)


def current_context() -> Context:
    """The context that a call on a NumPy array would use here."""
    return context_for(None)
