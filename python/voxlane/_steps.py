"""Applying the operations of the library's table: one at a time, or as a pipeline."""

from __future__ import annotations

import dataclasses
import functools
import numbers
import operator
import os
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, SupportsFloat, TypeGuard, TypeVar, overload

import numpy as np

from . import _arrays, _core, _files
from ._image import Image, ImageLike, borrow, core_context, derived, format_of, own, wrap
from ._transform import Transform, grid_of
from ._types import Format, Geometry

Steps = str | Callable[..., Image]
Output = TypeVar("Output")

FLATTENING = ("slice", "max_projection", "picture")
VALUES_OF_KEYS = {
    operation["name"]: {each["name"]: each["values"] for each in operation["parameters"]}
    for operation in _core.operations()
}
ARITHMETIC = {name for name, keys in VALUES_OF_KEYS.items() if list(keys) == ["value", "with"]}


@dataclasses.dataclass(frozen=True, eq=False)
class Step:
    """One call, as the words of step text. A word that names a file has a place in a list."""

    words: Sequence[str]
    images: Sequence[Image] = ()
    transforms: Sequence[Transform] = ()


def is_number(value: object) -> TypeGuard[SupportsFloat]:
    return isinstance(value, numbers.Real | np.bool_) or getattr(value, "ndim", None) == 0


def absent_image(format: Format) -> _core.Image:
    """An image whose voxels cannot be read."""
    nothing = ((0, 0, 0), (0, 0, 0))
    return _core.share_region(np.empty(0), format.type, format.geometry, format.components, nothing)


def _number_as_text(value: Any) -> str:
    return str(int(value)) if isinstance(value, numbers.Integral) else repr(float(value))


def _rows(name: str, key: str, value: Any, image: Image) -> Any:
    """Step text has flat lists, in which a row of the wrong length would go unnoticed."""
    rows = np.asarray(value)
    if rows.dtype.kind not in "iuf":
        raise TypeError(f"{name}: {key} takes numbers, not {value!r}")
    if rows.ndim < 2:
        return rows
    if key == "matrix" and len(rows) == len(rows.T) and (rows[-1] == np.eye(len(rows))[-1]).all():
        rows = rows[:-1]
    dimension = 3 if image._core.is_3d() else 2
    length = {"seeds": dimension, "points": 3, "matrix": len(rows) + 1}.get(key)
    if rows.ndim > 2 or rows.shape[1] != length:
        raise ValueError(f"{name}: {key} cannot have shape {np.shape(value)}")
    # Pairs that could pass for x,y,0 are refused, unless one is named twice.
    return np.vstack([rows, rows[:1]]) if key == "seeds" and len(rows) % 3 == 0 else rows


def _as_text(name: str, key: str, value: Any, image: Image) -> str:
    if type(value) is str:
        return value
    if type(value) is int or type(value) is float:
        return repr(value)
    values = VALUES_OF_KEYS[name][key]
    if values == "false|true":
        return "true" if value else "false"
    if values.startswith("uint8|"):
        return _arrays.type_name(np.dtype(value))
    if not values.startswith(("number", "integer")):
        return str(value)
    return ",".join(map(_number_as_text, _rows(name, key, value, image).ravel()))


def _second_image(key: str, value: Any, image: Image) -> Image:
    if isinstance(value, str | os.PathLike):
        return _files.read(value)
    if key == "like" and (isinstance(value, Geometry | Image) or image._step):
        grid = wrap(absent_image(Format(grid_of(value), "uint8", 1, True)))
        grid._step = Step(()) if image._step else None
        return grid
    return borrow(value, beside=image)


def apply(name: str, source: ImageLike, settings: Mapping[str, Any]) -> Image:
    """Runs one operation. A setting of None keeps its default."""
    image = borrow(source)
    keys = VALUES_OF_KEYS[name]
    words, images, transforms = [name], [image], list[Transform]()
    for key, value in settings.items():
        if value is None:
            continue
        if name in ARITHMETIC and not (isinstance(value, float | int | str) or is_number(value)):
            key = "with"
        if keys[key] != "file":
            words.append(f"{key}={_as_text(name, key, value, image)}")
        elif key == "transform":
            words.append(f"{key}={len(transforms)}")
            is_file = not isinstance(value, Transform)
            transforms.append(_files.read_transform(value) if is_file else value)
        else:
            words.append(f"{key}={len(images)}")
            images.append(_second_image(key, value, image))

    is_followed = image._step or (len(images) > 1 and any(each._step for each in images))
    if is_followed:
        images = [own(each) for each in images]
    core = _core.apply(words, [each._core for each in images], [each._core for each in transforms])
    result = derived(core, images, image._has_z_axis and name not in FLATTENING)
    if is_followed:
        result._step = Step(words, images, transforms)
    return result


def _parse(text: str) -> Iterator[tuple[str, dict[str, str]]]:
    words = _core.split_steps(text)
    _core.check_steps(words)
    starts = [place for place, word in enumerate(words) if "=" not in word]
    for start, end in zip(starts, [*starts[1:], len(words)], strict=False):
        yield words[start], dict(word.split("=", 1) for word in words[start + 1 : end])


def apply_steps(steps: Steps, *images: Image) -> Image:
    if isinstance(steps, str):
        (image,) = images
        return functools.reduce(
            lambda last, step: apply(step[0], last, step[1]), _parse(steps), image
        )
    result = steps(*images)
    if not isinstance(result, Image):
        raise TypeError(f"the steps must return a voxlane.Image, not {type(result).__name__}")
    return result


@overload
def run(image: ImageLike, steps: Steps) -> Image: ...
@overload
def run(image: ImageLike, steps: Steps, *, out: Output) -> Output: ...
def run(image: ImageLike, steps: Steps, *, out: Any = None) -> Any:
    """Runs a pipeline on an array as one piece of work, so that its steps fuse.

    Args:
        image: an Image, or an array whose axes are [z, y, x]
        steps: text such as "gaussian sigma=2 threshold lower=60", or a function of an Image.
            On an array, the images inside that function last only as long as the call.
        out: a host array of the result's shape and type, which is filled and returned. Uploads,
            kernels and downloads then overlap. It may be the input.
    """
    source = borrow(image)
    if not source._loan:
        result = apply_steps(steps, source)
        result = own(result) if result._loan else result
        return result if out is None else _filled(out, result)

    lazy = wrap(source._core, source._has_z_axis, source._context)
    kin = lazy._kin = [weakref.ref(lazy)]
    try:
        result = apply_steps(steps, lazy)
        return own(result) if out is None else _filled(out, result)
    finally:
        # One that the function kept would go on reading the array.
        for kept in (each() for each in kin):
            if kept is not None:
                kept._core = absent_image(format_of(kept))


def _filled(out: Any, result: Image) -> Any:
    if _arrays.cuda_device_of(out) or not (isinstance(out, np.ndarray) or _arrays.is_tensor(out)):
        raise TypeError("out must be a NumPy array or a tensor on the host")
    target = np.asarray(out)
    if target.shape != result.shape or target.dtype.name != result.dtype.name:
        raise ValueError(
            f"the result is {result.dtype} of shape {result.shape}, "
            f"and out is {target.dtype} of shape {target.shape}"
        )
    if target.flags.carray and target.dtype.isnative:
        _core.copy_to(borrow(result)._core, target, core_context(result))
    else:
        target[...] = result
    return out


def pyramid(image: ImageLike, levels: int = 3) -> list[Image]:
    """The image, and then the image shrunk by 2, 4, 8 and so on. `evaluate` takes all at once."""
    first = borrow(image)
    first = own(first) if first._loan else first
    cores = _core.pyramid(first._core, operator.index(levels))
    return [derived(core, [first], first._has_z_axis) for core in cores]


def run_kernel(
    image: ImageLike,
    source: str,
    *,
    with_: ImageLike | None = None,
    parameters: Sequence[float] = (),
    radius: int | Sequence[int] = 0,
) -> Image:
    """Your own function at each voxel, on a GPU.

    Args:
        image: an Image, or an array whose axes are [z, y, x]
        source: in the portable dialect; it defines `FUNCTION Real compute(Voxel v)`
        with_: a second image on the same grid
        parameters: passed at the launch, so that new values need no new compilation
        radius: how far from its voxel the function reads; one value, or (x, y, z)
    """
    images = [borrow(image)]
    if with_ is not None:
        images.append(borrow(with_, beside=images[0]))
    radii = np.atleast_1d(radius).tolist()
    if not images[0]._core.is_3d() and len(radii) < 3:
        radii = [radii[0], radii[-1], 0]
    other = None if with_ is None else images[1]._core
    radii = np.broadcast_to(radii, 3).tolist()
    core = _core.run_kernel(images[0]._core, source, other, list(parameters), radii)
    return derived(core, images, images[0]._has_z_axis)
