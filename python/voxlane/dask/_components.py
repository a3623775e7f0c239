"""Connected components across blocks, numbered as the whole run numbers them.

Each block is labelled with one more plane on its far sides, so that neighbours share a plane.
Both name the same few voxels of it, and only those travel. A second pass labels each block again,
and looks its numbers up.
"""

import dataclasses
from typing import NamedTuple

import numpy as np
from dask.base import tokenize
from dask.task_spec import Task
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from .._steps import apply, run
from .._types import Array, Index, Region
from ._source import ArraySource, Graph, Source, blocks_of
from ._worker import task_context


class Survey(NamedTuple):
    """One block's objects. A voxel is named by its number in the whole volume."""

    first_voxels: Array
    shared_voxels: Array
    shared_objects: Array


def _grown(region: Region, extent: Index) -> Region:
    x, y, z = (min(n + 1, end - at) for at, n, end in zip(*region, extent, strict=True))
    return Region(region.start, (x, y, z))


def _labels(voxels: Array, region: Region, settings: dict[str, str]) -> Array:
    mask = voxels.reshape(region.size[::-1])
    with task_context():
        return run(
            mask,
            lambda image: apply("components", image, settings),
            out=np.empty(mask.shape, np.uint32),
        )


def _survey(voxels: Array, region: Region, extent: Index, settings: dict[str, str]) -> Survey:
    labels = _labels(voxels, region, settings)

    def named(places: tuple[Array, ...]) -> Array:
        moved = [each + at for each, at in zip(places, region.start[::-1], strict=True)]
        return np.asarray(np.ravel_multi_index(moved, extent[::-1]))

    # Labels rise with their first voxels, so few rows hold one.
    highest = np.maximum.accumulate(labels.max(axis=2).ravel())
    rows = np.flatnonzero(np.diff(highest, prepend=0))
    rising = np.maximum.accumulate(labels.reshape(-1, labels.shape[2])[rows].ravel())
    row, x = np.divmod(
        np.searchsorted(rising, np.arange(1, highest[-1] + 1, dtype=np.uint32)), labels.shape[2]
    )
    first_voxels = named((*np.divmod(rows[row], labels.shape[1]), x))

    shared = []
    for axis, length in enumerate(labels.shape):
        for side in (0, length - 1):
            # Every patch of a plane has a voxel with nothing above it and nothing to its left.
            inside = np.pad(np.moveaxis(labels, axis, 0)[side] != 0, ((1, 0), (1, 0)))
            corners = np.argwhere(inside[1:, 1:] & ~inside[:-1, 1:] & ~inside[1:, :-1])
            shared.append(np.insert(corners, axis, side, axis=1))
    places = tuple(np.concatenate(shared).T)
    return Survey(first_voxels, named(places), labels[places].astype(np.int64) - 1)


def _numbers(surveys: list[Survey]) -> list[Array]:
    """For each block, the final number of each of its labels."""
    starts = np.cumsum([0, *(len(survey.first_voxels) for survey in surveys)])
    voxels = np.concatenate([survey.shared_voxels for survey in surveys])
    parts = np.concatenate([s.shared_objects + at for s, at in zip(surveys, starts, strict=False)])
    order = np.argsort(voxels)
    voxels, parts = voxels[order], parts[order]
    same = np.flatnonzero(voxels[1:] == voxels[:-1])
    links = coo_array((np.ones(len(same), bool), (parts[same], parts[same + 1])), (starts[-1],) * 2)
    count, objects = connected_components(links, directed=False)

    first = np.full(count, np.iinfo(np.int64).max)
    np.minimum.at(first, objects, np.concatenate([survey.first_voxels for survey in surveys]))
    numbers = np.empty(count, np.uint32)
    numbers[np.argsort(first)] = np.arange(1, count + 1)
    return [np.insert(each, 0, 0) for each in np.split(numbers[objects], starts[1:-1])]


def _numbered(
    voxels: Array,
    grown: Region,
    shape: tuple[int, ...],
    size: Index,
    numbers: Array,
    settings: dict[str, str],
) -> Array:
    width, height, depth = size
    labels, result = _labels(voxels, grown, settings), np.empty(size[::-1], np.uint32)
    # NumPy widens indices first, which for one slice stays in the cache.
    for z in range(depth):
        result[z] = numbers.take(labels[z, :height, :width])
    return result.reshape(shape)


class _NumberedBlocks(Source):
    """Gives its own blocks, and no other regions."""

    def __init__(self, mask: Source, settings: dict[str, str]) -> None:
        format = dataclasses.replace(mask.format, type="uint32")
        super().__init__(format, mask.edges, tokenize(mask.token, settings), mask.arrays)
        self._mask, self._settings = mask, settings
        blocks, extent = blocks_of(mask.edges).values(), format.geometry.size
        surveys = mask.gather(_survey, [_grown(each, extent) for each in blocks], extent, settings)
        self._numbers = dict(zip(blocks, _numbers(surveys), strict=True))

    def fetch(self, region: Region, graph: Graph) -> Task:
        grown = _grown(region, self.format.geometry.size)
        voxels, shape = self._mask.fetch(grown, graph), self.format.shape_of(region.size)
        return Task(
            None,
            _numbered,
            voxels,
            grown,
            shape,
            region.size,
            self._numbers[region],
            self._settings,
        )


class Objects(ArraySource):
    """The result of `components`. Making it passes over the mask once."""

    def __init__(self, mask: Source, settings: dict[str, str]) -> None:
        blocks = _NumberedBlocks(mask, settings)
        super().__init__(blocks.as_array(), blocks.format)
        self._mask = mask

    def state(self) -> object:
        return self._mask.state()
