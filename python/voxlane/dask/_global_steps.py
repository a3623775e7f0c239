"""Steps that need something of the whole volume, and that become local once it is known."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from .. import _core
from .._image import Image, borrow
from .._steps import Step, apply
from .._types import Array, Region
from ._components import Objects
from ._recipe import stand_in
from ._source import Source, blocks_of
from ._worker import task_context

Resolver = Callable[[Image, Source], Image]
"""Gives a step's result, from its input both as an image and as a source."""


def _as_scalars(voxels: Array) -> _core.Image:
    """All components share one range and one histogram."""
    return borrow(voxels.reshape(-1, *voxels.shape[-2:]))._core


def _range(voxels: Array, region: Region) -> dict[str, Any]:
    return _core.summarize(_as_scalars(voxels), task_context()._core)


def _finite_range(source: Source) -> tuple[float, float] | None:
    parts = source.gather(_range, blocks_of(source.edges).values())
    parts = [part for part in parts if part["count"] > 0]
    return (min(p["min"] for p in parts), max(p["max"] for p in parts)) if parts else None


def _counts(voxels: Array, region: Region, bins: dict[str, Any]) -> Array:
    return _core.otsu_counts(_as_scalars(voxels), bins, task_context()._core)


def _otsu(settings: dict[str, str], image: Image, source: Source) -> Image:
    # The bins of an 8-bit type do not depend on the values.
    lower, upper = (image.dtype.itemsize > 1 and _finite_range(source)) or (0, 0)
    count = int(settings["bins"]) if "bins" in settings else None
    bins = {"type": source.format.type, "min": lower, "max": upper, "count": count}
    counts = source.gather(_counts, blocks_of(source.edges).values(), bins)
    total = np.sum(counts, axis=0)
    return image > _core.otsu_level(total.tolist(), bins, task_context()._core)


def _rescale(settings: dict[str, str], image: Image, source: Source) -> Image:
    found = _finite_range(source)
    if found is None:
        raise ValueError("rescale: the volume has no finite value")
    lower = float(settings.get("from_lower", found[0]))
    upper = float(settings.get("from_upper", found[1]))
    # With no span, every value lies at or beyond one bound, and the other may be anywhere.
    if lower >= upper and "from_upper" in settings:
        lower = upper - max(abs(upper), 1) / 2
    elif lower >= upper:
        upper = lower + max(abs(lower), 1) / 2
    return apply("rescale", image, settings | {"from_lower": lower, "from_upper": upper})


def _components(settings: dict[str, str], image: Image, source: Source) -> Image:
    return stand_in(Objects(source, settings))


def resolver_for(step: Step) -> Resolver | None:
    name, *words = step.words
    settings = dict(word.split("=", 1) for word in words)
    if name == "rescale" and {"from_lower", "from_upper"} <= settings.keys():
        return None
    resolve = {"otsu": _otsu, "rescale": _rescale, "components": _components}.get(name)
    return functools.partial(resolve, settings) if resolve else None
