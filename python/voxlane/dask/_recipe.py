"""A pipeline as plain data, and the source that it makes of other sources.

A task builds the pipeline on the whole volume, of which it has only the voxels that its block
needs, and computes a crop. So borders, positions and sums are those of the whole run.
"""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from dask.base import tokenize
from dask.task_spec import Task

from .. import _core
from .._image import Image, format_of, wrap
from .._steps import Step, absent_image
from .._transform import Transform, wrap_fields
from .._types import Array, Format, Region
from ._source import Edges, Graph, Source, even_edges, largest_block
from ._worker import task_context


@dataclasses.dataclass(frozen=True, eq=False, kw_only=True)
class Start(Step):
    """What the image that stands for a source was made by."""

    source: Source


def stand_in(source: Source) -> Image:
    """An image with no voxels. Those that are made from it note how."""
    image = wrap(absent_image(source.format), source.format.has_z_axis)
    image._step = Start((), source=source)
    return image


def ancestry(result: Image) -> list[Image]:
    """The image and all that it is made from, each after its inputs."""
    order: dict[int, Image] = {}
    pending = [result]
    while pending:
        step = pending[-1]._step
        waiting = [each for each in step.images if id(each) not in order] if step else []
        if waiting:
            pending.append(waiting[0])
        else:
            order[id(pending[-1])] = pending[-1]
            pending.pop()
    return list(order.values())


def cropped(image: _core.Image, region: Region) -> _core.Image:
    start, size = (",".join(map(str, each)) for each in region)
    return _core.apply(["crop", f"start={start}", f"size={size}"], [image], [])


def needed(result: _core.Image, region: Region, source: _core.Image) -> Region:
    return Region(**_core.region_needed(cropped(result, region), source))


class Call(NamedTuple):
    words: Sequence[str]
    inputs: Sequence[int]
    transforms: Sequence[Transform]


Recipe = Sequence[Format | Image | Call]
"""Inputs, constant images and calls, which name earlier entries by their places."""


def build(recipe: Recipe, given: dict[int, _core.Image]) -> list[_core.Image]:
    images: list[_core.Image] = []
    for place, entry in enumerate(recipe):
        if isinstance(entry, Call):
            transforms = [each._core for each in entry.transforms]
            images.append(_core.apply(entry.words, [images[i] for i in entry.inputs], transforms))
        elif isinstance(entry, Format):
            images.append(given.get(place) or absent_image(entry))
        else:
            images.append(entry._core)
    return images


def _compute(
    recipe: Recipe, format: Format, region: Region, regions: dict[int, Region], *voxels: Array
) -> Array:
    given = {}
    for (place, part), array in zip(regions.items(), voxels, strict=True):
        of = recipe[place]
        assert isinstance(of, Format)
        given[place] = _core.share_region(array, of.type, of.geometry, of.components, part)
    result = np.empty(format.shape_of(region.size), format.type)
    _core.copy_to(cropped(build(recipe, given)[-1], region), result, task_context()._core)
    return result


def _identity_of(entry: Any) -> Any:
    """What is the same in every process, as a pickle is not."""
    if isinstance(entry, Call):
        return entry.words, entry.inputs, [_identity_of(each) for each in entry.transforms]
    if isinstance(entry, Transform):
        return [list(map(_identity_of, wrap_fields(link).values())) for link in entry._core.links()]
    return (np.asarray(entry), repr(entry.geometry)) if isinstance(entry, Image) else repr(entry)


def edges_like(source: Source, format: Format) -> Edges:
    """The source's own blocks, or blocks as large on another grid."""
    if source.format.geometry.size == format.geometry.size:
        return source.edges
    return even_edges(format.geometry.size, largest_block(source.edges))


class Computed(Source):
    """An image that was made from stand-ins, in blocks like those of `like`."""

    def __init__(self, result: Image, like: Source) -> None:
        images = ancestry(result)
        places = {id(image): place for place, image in enumerate(images)}
        self._recipe: list[Format | Image | Call] = []
        self._sources: dict[int, Source] = {}
        for place, image in enumerate(images):
            step = image._step
            if step and step.words:
                inputs = [places[id(each)] for each in step.images]
                self._recipe.append(Call(step.words, inputs, step.transforms))
            else:
                self._recipe.append(format_of(image) if step else image)
            if isinstance(step, Start):
                self._sources[place] = step.source
        self._images = build(self._recipe, {})

        format = format_of(result)
        tokens = [source.token for source in self._sources.values()]
        token = tokenize(_core.version, tokens, list(map(_identity_of, self._recipe)))
        arrays = [array for source in self._sources.values() for array in source.arrays]
        super().__init__(format, edges_like(like, format), token, arrays)
        if format.geometry.size != like.format.geometry.size:
            self.edges = even_edges(format.geometry.size, self._block_that_reads_about_one_of(like))

    def _block_that_reads_about_one_of(self, like: Source) -> list[int]:
        """A block of a shrunken or projected volume is made from many of its source's."""

        def reads(block: list[int]) -> int:
            start = (np.subtract(self.format.geometry.size, block) // 2).tolist()
            region = Region(start, (block[0], block[1], block[2]))
            sizes = (
                needed(self._images[-1], region, self._images[at]).size for at in self._sources
            )
            return max(map(math.prod, sizes))

        block = largest_block(self.edges)
        while reads(block) > 2 * math.prod(largest_block(like.edges)):
            halved = [
                [(n + 1) // 2 if a == axis else n for a, n in enumerate(block)] for axis in range(3)
            ]
            smaller = min(halved, key=reads)
            # Beyond this, it is the overlap that is read, and more blocks would only repeat it.
            if reads(smaller) > 0.65 * reads(block):
                break
            block = smaller
        return block

    def state(self) -> Any:
        return [source.state() for source in self._sources.values()]

    def fetch(self, region: Region, graph: Graph) -> Task:
        regions = {at: needed(self._images[-1], region, self._images[at]) for at in self._sources}
        regions = {at: part for at, part in regions.items() if all(part.size)}
        voxels = [self._sources[at].fetch(part, graph) for at, part in regions.items()]
        return Task(None, _compute, self._recipe, self.format, region, regions, *voxels)
