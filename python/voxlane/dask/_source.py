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


def chunk_key(name: str, place: Sequence[int], format: Format, vector: bool) -> tuple[Any, ...]:
    return (name, *in_array_order(place, format), *(0,) * vector)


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

    def as_array(self) -> da.Array:
        name = f"voxlane-{tokenize(self.token, self.edges)}"
        vector = self.format.components > 1
        graph: Graph = {}
        for place, region in blocks_of(self.edges).items():
            key, task = chunk_key(name, place, self.format, vector), self.fetch(region, graph)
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


def _cut(chunk: Any, slices: tuple[slice, ...]) -> Array:
    # A view would keep the whole chunk alive.
    return np.array(chunk[slices])


def _assemble(shape: tuple[int, ...], places: Sequence[tuple[slice, ...]], *parts: Any) -> Array:
    whole = np.asarray(parts[0]) if len(parts) == 1 else np.empty(shape, parts[0].dtype)
    if len(parts) > 1:
        for place, part in zip(places, parts, strict=True):
            whole[place] = part
    return _arrays.dense(whole).reshape(shape)


class ArraySource(Source):
    """A Dask array, whose chunks each span all components."""

    def __init__(self, array: da.Array, format: Format) -> None:
        super().__init__(
            format, edges_of_chunks(array.chunks, format), tokenize(array.name), [array]
        )

    def as_array(self) -> da.Array:
        array: da.Array = self.arrays[0]
        is_as_computed = array.dtype == self.format.type and array.shape == self.format.shape_of(
            self.format.geometry.size
        )
        return array if is_as_computed else super().as_array()

    def fetch(self, region: Region, graph: Graph) -> Task:
        (array,) = self.arrays
        vector = array.ndim > 2 + self.format.has_z_axis
        places, parts = [], []
        for place, block in blocks_of(self.edges, region).items():
            start = np.maximum(block.start, region.start)
            size = np.minimum(np.add(*block), np.add(*region)) - start
            key = chunk_key(array.name, place, self.format, vector)
            # Cut where the chunk lies, so that only a sliver travels.
            within = slices_of(Region((start - block.start).tolist(), size.tolist()), self.format)
            if tuple(size) != block.size:
                chunk, key = key, (f"voxlane-halo-{self.token}", *start.tolist(), *size.tolist())
                graph[key] = Task(key, _cut, TaskRef(chunk), within)
            parts.append(TaskRef(key))
            places.append(
                slices_of(Region((start - region.start).tolist(), size.tolist()), self.format)
            )
        shape = self.format.shape_of(region.size)
        return Task(None, _assemble, shape, places, *parts)
