"""Following a pipeline, and settling the steps that no block can take alone."""

import dataclasses
import math
import os

import dask.array as da

from .. import _core
from .._image import Image, format_of, wrap
from .._steps import Step, Steps, absent_image, apply_steps
from .._types import Region
from ._global_steps import resolver_for
from ._ome_read import read
from ._recipe import Computed, ancestry, edges_like, needed, stand_in
from ._source import Source
from ._volume import Volume

VolumeLike = Volume | da.Array | str | os.PathLike[str]

# A step that needs whole lines is still right in blocks, since each gets all that it needs. That is
# allowed while it does the work a few times over, or takes a moment in all.
MOST_REPEATS = 8
FEW_VOXELS = 2**27

WAYS_OUT = {
    "recursive_gaussian": "use gaussian",
    "vesselness": "give gamma, and leave out recursive",
    "hessian": "leave out recursive",
    "relabel": "components numbers objects across blocks",
}


def as_volume(source: VolumeLike) -> Volume:
    if isinstance(source, Volume):
        return source
    return read(source) if isinstance(source, str | os.PathLike) else Volume(source)


def _beside(first: Volume, other: VolumeLike) -> Volume:
    """A bare array of the first volume's shape gets its geometry."""
    if not isinstance(other, da.Array) or other.shape != first.shape:
        return as_volume(other)
    _, spacing, origin, direction = dataclasses.astuple(first.geometry)
    vector = first._source.format.components > 1
    return Volume(other, spacing=spacing, origin=origin, direction=direction, vector=vector)


def _check_reach(image: Image, step: Step, like: Source) -> None:
    """Refuses a step whose every block would need whole lines of a large volume."""
    inputs = [absent_image(format_of(each)) if each._step else each._core for each in step.images]
    alone = _core.apply(step.words, inputs, [each._core for each in step.transforms])
    xs, ys, zs = edges_like(like, format_of(image))
    block = Region((0, 0, 0), (xs[1], ys[1], zs[1]))
    blocks = math.prod(len(edges) - 1 for edges in (xs, ys, zs))
    corners = [Region(at, (1, 1, 1)) for at in ((0, 0, 0), (xs[-1] - 1, ys[-1] - 1, zs[-1] - 1))]
    for given, stand in zip(step.images, inputs, strict=True):
        reaches = [needed(alone, corner, stand).size for corner in corners]
        axes = [
            name
            for name, a, b, n in zip("xyz", *reaches, given.size, strict=True)
            if n > 1 and min(a, b) > 0.75 * n
        ]
        work = blocks * math.prod(needed(alone, block, stand).size)
        if given._step and axes and work > max(MOST_REPEATS * math.prod(given.size), FEW_VOXELS):
            name = step.words[0]
            way_out = "use another border" if "border=wrap" in step.words else WAYS_OUT.get(name)
            raise ValueError(
                f"{name}: each block would need the whole volume along {', '.join(axes)}, so this "
                f"cannot be spread; {way_out or 'run it on one machine, which tiles it'}"
            )


def _with_global_steps_settled(result: Image, like: Source) -> Image:
    settled: dict[int, Image] = {}
    for image in ancestry(result):
        step = image._step
        if step is None or not step.words:
            settled[id(image)] = image
            continue
        inputs = [settled[id(each)] for each in step.images]
        if resolve := resolver_for(step):
            settled[id(image)] = resolve(inputs[0], Computed(inputs[0], like))
            continue
        cores = [each._core for each in inputs]
        core = _core.apply(step.words, cores, [each._core for each in step.transforms])
        settled[id(image)] = wrap(core, image._has_z_axis)
        settled[id(image)]._step = Step(step.words, inputs, step.transforms)
    return settled[id(result)]


def run(source: VolumeLike, steps: Steps, *more: VolumeLike) -> Volume:
    """Maps a pipeline over a volume's blocks, each with the overlap that the pipeline needs.

    The result is lazy, and has the bits of the whole run on the same kind of device. Only `otsu`,
    `rescale` and `components` pass over the volume now, for what they need of all of it. Another
    step that needs all of a large volume raises ValueError, which names it.

    Args:
        source: a Volume, a Dask array indexed [z, y, x], or the path of an OME-Zarr store
        steps: text such as "gaussian sigma=2 otsu", or a function that applies operations to an
            Image. It is called once, here, on an image that has no voxels.
        more: further volumes, which become the function's further arguments
    """
    first = as_volume(source)
    volumes = [first, *(_beside(first, each) for each in more)]
    if more and isinstance(steps, str):
        raise TypeError("step text takes one volume; give a function for several")
    like = first._source
    result = apply_steps(steps, *(stand_in(volume._source) for volume in volumes))
    if result._step is None:
        raise ValueError("the steps must make their result from the volume by operations alone")
    for image in ancestry(result):
        if image._step and image._step.words and not resolver_for(image._step):
            _check_reach(image, image._step, like)
    return Volume._of(Computed(_with_global_steps_settled(result, like), like), first._unit)
