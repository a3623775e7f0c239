"""Voxels that tasks can fetch, a region at a time."""

import abc
import bisect
import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import dask.array as da
import numpy as np
from dask.base import tokenize
from dask.delayed import Delayed
from dask.highlevelgraph import HighLevelGraph
from dask.task_spec import List, Task, TaskRef

from .. import _arrays
from .._types import Array, Format, Region

Graph = dict[Any, Task]
Edges = Sequence[Sequence[int]]
"""For x, y and z, where each block starts, and then where the last one ends."""


def even_edges(size: Sequence[int], block: Sequence[int]) -> Edges:
    return [[*range(0, length, step), length] for length, step in zip(size, block, strict=True)]


def edges_of_chunks(chunks: Sequence[Sequence[int]], format: Format) -> Edges:
    """From the chunks of a Dask array."""
    x, y, z = [*chunks[2::-1]] if format.has_z_axis else [*chunks[1::-1], (1,)]
    return [[0, *itertools.accumulate(lengths)] for lengths in (x, y, z)]


def largest_block(edges: Edges) -> list[int]:
    return [int(np.diff(each).max()) for each in edges]


def in_array_order(xyz: Sequence[Any], format: Format) -> tuple[Any, ...]:
    return tuple(xyz[::-1] if format.has_z_axis else xyz[1::-1])


def slices_of(region: Region, format: Format) -> tuple[slice, ...]:
    return in_array_order([slice(at, at + n) for at, n in zip(*region, strict=True)], format)


def blocks_of(edges: Edges, within: Region | None = None) -> dict[tuple[int, int, int], Region]:
    """By their (x, y, z) among the blocks, x fastest. With `within`, those that meet it."""
    ranges = [range(len(each) - 1) for each in edges]
    if within:
        ranges = [
            range(bisect.bisect_right(each, at) - 1, bisect.bisect_left(each, at + n))
            for each, at, n in zip(edges, *within, strict=True)
        ]
    xs, ys, zs = edges
    return {
        (i, j, k): Region(
            (xs[i], ys[j], zs[k]), (xs[i + 1] - xs[i], ys[j + 1] - ys[j], zs[k + 1] - zs[k])
        )
        for k, j, i in itertools.product(*ranges[::-1])
    }


def chunk_key(name: str, place: Sequence[int], format: Format) -> tuple[Any, ...]:
    return (name, *in_array_order(place, format), *(0,) * (format.components > 1))


class Source(abc.ABC):
    """`token` is the same for the same voxels, and `arrays` are what its tasks depend on."""

    def __init__(
        self, format: Format, edges: Edges, token: str, arrays: Iterable[da.Array] = ()
    ) -> None:
        self.format = format
        self.edges = edges
        self.token = token
        self.arrays: list[Any] = list(arrays)

    @abc.abstractmethod
    def fetch(self, region: Region, graph: Graph) -> Task:
        """A task without a key that gives a dense array. Tasks that it needs go into `graph`."""

    def state(self) -> Any:
        """What tells, besides `token`, whether the voxels have changed. It may be slow to find."""
        return None

    def as_array(self) -> da.Array:
        name = f"voxlane-{tokenize(self.token, self.edges)}"
        vector = self.format.components > 1
        graph: Graph = {}
        for place, region in blocks_of(self.edges).items():
            key, task = chunk_key(name, place, self.format), self.fetch(region, graph)
            graph[key] = Task(key, task.func, *task.args)
        chunks = in_array_order([tuple(np.diff(each).tolist()) for each in self.edges], self.format)
        chunks += ((self.format.components,),) * vector
        layers = HighLevelGraph.from_collections(name, graph, self.arrays)
        return da.Array(layers, name, chunks, dtype=self.format.type)

    def gather(
        self, function: Callable[..., Any], regions: Iterable[Region], *arguments: Any
    ) -> list[Any]:
        """Computes function(voxels, region, *arguments) for each region, now."""
        name = f"voxlane-{function.__name__.strip('_')}-{tokenize(self.token, np.random.bytes(8))}"
        graph: Graph = {}
        keys: list[tuple[str, int]] = []
        for region in regions:
            keys.append(key := (name, len(keys)))
            graph[key] = Task(key, function, self.fetch(region, graph), region, *arguments)
        graph[name] = Task(name, list, List(*map(TaskRef, keys)))
        results: list[Any] = Delayed(
            name, HighLevelGraph.from_collections(name, graph, self.arrays)
        ).compute()
        return results


def _cut(chunk: Any, declared: tuple[str, tuple[int, ...]], slices: tuple[slice, ...]) -> Array:
    """Dask does not check that a chunk is what its array declares."""
    array = _arrays.as_numpy(chunk)
    if (found := (array.dtype.name, array.shape)) != declared:
        raise ValueError(f"a chunk of the Dask array is {found}, where it declares {declared}")
    part = array[slices]
    # A view would keep the whole chunk alive.
    return part if part.size == array.size else part.copy()


def _assemble(shape: tuple[int, ...], places: Sequence[tuple[slice, ...]], *parts: Array) -> Array:
    if len(parts) == 1:
        return _arrays.dense(parts[0])
    whole = np.empty(shape, parts[0].dtype)
    for place, part in zip(places, parts, strict=True):
        whole[place] = part
    return _arrays.dense(whole)


class ArraySource(Source):
    """A Dask array, whose chunks each span all components."""

    def __init__(self, array: da.Array, format: Format) -> None:
        edges = edges_of_chunks(array.chunks, format)
        super().__init__(format, edges, tokenize(array.name, repr(format)), [array])

    def as_array(self) -> da.Array:
        array: da.Array = self.arrays[0]
        return array if array.dtype == self.format.type else super().as_array()

    def fetch(self, region: Region, graph: Graph) -> Task:
        (array,), format = self.arrays, self.format
        places: list[tuple[slice, ...]] = []
        parts: list[Task | TaskRef] = []
        for place, block in blocks_of(self.edges, region).items():
            start = np.maximum(block.start, region.start)
            size = (np.minimum(np.add(*block), np.add(*region)) - start).tolist()
            places.append(slices_of(Region((start - region.start).tolist(), size), format))
            cut = (
                TaskRef(chunk_key(array.name, place, format)),
                (array.dtype.name, format.shape_of(block.size)),
                slices_of(Region((start - block.start).tolist(), size), format),
            )
            if tuple(size) == block.size:
                parts.append(Task(None, _cut, *cut))
                continue
            # A task of its own runs where the chunk lies, so that only a sliver travels.
            key = (f"voxlane-halo-{self.token}", *start.tolist(), *size)
            graph[key] = Task(key, _cut, *cut)
            parts.append(TaskRef(key))
        return Task(None, _assemble, format.shape_of(region.size), places, *parts)
