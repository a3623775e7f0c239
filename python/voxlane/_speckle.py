"""Laser speckle from a camera, frame by frame. `speckle_contrast` takes whole recordings."""

from __future__ import annotations

import dataclasses
import math
import time
from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _arrays, _core
from ._context import Statistics, current_context
from ._image import Image, ImageLike, own, wrap
from ._types import Array, Region, region_of

Part = Literal["contrast", "flow", "colours"]


@dataclasses.dataclass(frozen=True, eq=False)
class SpeckleMap:
    """One result of a stream. What was not asked for is None.

    Attributes:
        frame: the number of its last frame, counted from 0
        contrast: K, as [y, x]
        flow: 1 / (2 T K²), in 1/s
        colours: of the flow, as [y, x, RGB] in uint8
        region_flow: for each region, the flow of its mean K²
    """

    frame: int
    contrast: Array | None
    flow: Array | None
    colours: Array | None
    region_flow: Array


@dataclasses.dataclass(frozen=True)
class SpeckleCounts:
    """The frames that were pushed, and the maps that were pulled, were dropped, or wait."""

    frames: int
    pulled: int
    dropped: int
    waiting: int


@dataclasses.dataclass(frozen=True)
class SpecklePatch:
    """A rectangle of one flow, as a multiple of the tissue's, and its true contrast K."""

    name: str
    region: Region
    flow: float
    contrast: float


def _waits(timeout: float | None) -> Iterator[float]:
    """Short waits that add up to `timeout`, between which Python sees Ctrl-C."""
    end = time.monotonic() + (math.inf if timeout is None else timeout)
    while (left := end - time.monotonic()) > 0.1:
        yield 0.1
    yield max(left, 0.0)


class SpeckleStream:
    """Frames in, and maps out with the bits of `speckle_contrast` and `speckle_flow_index`. A push
    and a pull may run at once, on any threads.

    Args:
        width, height, type: of each frame
        window, frames, average, dark, dark_level, dark_variance, gain, saturation, border: as for
            `speckle_contrast`
        exposure: T, in seconds
        backlog: how many maps may wait
        when_behind: with a full backlog, lose the oldest map, or hold up `push`
    """

    def __init__(
        self,
        width: int,
        height: int,
        type: DTypeLike = "uint8",
        *,
        window: int | None = None,
        frames: int = 1,
        average: int = 1,
        dark: ImageLike | None = None,
        dark_level: float = 0,
        dark_variance: float = 0,
        gain: float = 0,
        saturation: float | None = None,
        border: Literal["nearest", "reflect", "mirror", "wrap", "constant"] = "nearest",
        exposure: float = 1,
        backlog: int = 4,
        when_behind: Literal["drop_oldest", "wait"] = "drop_oldest",
    ) -> None:
        contrast = {
            "window": window,
            "frames": frames,
            "average": average,
            "dark": None if dark is None else own(dark),
            "dark_level": dark_level,
            "dark_variance": dark_variance,
            "gain": gain,
            "saturation": saturation,
            "border": border,
        }
        options = {
            "contrast": contrast,
            "exposure": exposure,
            "backlog": backlog,
            "when_behind": when_behind,
        }
        self._shape = (height, width)
        self._type = np.dtype(type).name
        self._regions = 0
        context = current_context()._core
        self._core = _core.SpeckleStream(width, height, self._type, options, context)

    def push(self, frame: ArrayLike, timeout: float | None = None) -> bool:
        """Reads a frame [y, x]. It is False if the stream stays full for `timeout` seconds."""
        array = _arrays.as_numpy(frame)
        if array.shape != self._shape or _arrays.type_name(array.dtype) != self._type:
            raise ValueError(
                f"the stream takes {self._type} of shape {self._shape}, "
                f"and this frame is {array.dtype} of shape {array.shape}"
            )
        array = _arrays.dense(array)
        return any(self._core.push(array, seconds) for seconds in _waits(timeout))

    def pull(
        self, timeout: float | None = None, *, parts: Sequence[Part] = ("contrast", "flow")
    ) -> SpeckleMap | None:
        """The oldest map, or None if none came in `timeout` seconds. Only `parts` are computed."""
        types = {"contrast": np.float32, "flow": np.float32, "colours": np.uint32}
        if unknown := set(parts) - set(types):
            raise ValueError(f"parts: {min(unknown)!r} is not {'|'.join(types)}")
        contrast, flow, packed = (
            np.empty(self._shape, dtype) if name in parts else None for name, dtype in types.items()
        )
        region_flow = np.zeros(self._regions)
        for seconds in _waits(timeout):
            frame = self._core.pull(contrast, flow, packed, region_flow, seconds)
            if frame is not None:
                colours = None if packed is None else packed[..., None].view(np.uint8)[..., 2::-1]
                return SpeckleMap(frame, contrast, flow, colours, region_flow)
        return None

    def set_regions(self, regions: Sequence[Sequence[Sequence[int]]]) -> None:
        """Up to 64 of ((x, y), (width, height)), whose flows each later map has."""
        self._core.set_regions([region_of(region) for region in regions])
        self._regions = len(regions)

    def set_colour_range(self, lower: float, upper: float) -> None:
        """The flows at the two ends of the palette."""
        self._core.set_colour_range(lower, upper)

    def counts(self) -> SpeckleCounts:
        """What has passed through so far."""
        return SpeckleCounts(**self._core.counts())

    def statistics(self) -> Statistics:
        """Transfers, kernels and memory so far. They are not among the context's own."""
        return Statistics(**self._core.statistics())


class SpeckleCamera:
    """A simulated camera of uint8 or uint16, which sees three vessels in tissue."""

    def __init__(
        self, width: int = 696, height: int = 520, type: DTypeLike = "uint8", *, seed: int = 1
    ) -> None:
        self._shape = (height, width)
        self._type = np.dtype(type).name
        options = {"width": width, "height": height, "type": self._type, "seed": seed}
        self._core = _core.SpeckleCamera(options)

    def grab(self, number: int) -> Array:
        """Frame `number`, which is the same whenever it is asked for."""
        frame = np.empty(self._shape, self._type)
        self._core.grab(number, frame)
        return frame

    def recording(self, frames: int) -> Image:
        """The first frames, with time along z. They are made as they are needed."""
        return wrap(self._core.recording(frames), has_z_axis=True)

    def patches(self, number: int = 0) -> list[SpecklePatch]:
        """The truth in a frame: tissue, vein, artery, and a vessel that pulses every 50 frames."""
        found = self._core.patches(number)
        return [SpecklePatch(region=Region(**each.pop("region")), **each) for each in found]
