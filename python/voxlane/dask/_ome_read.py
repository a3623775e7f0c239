"""Reading OME-Zarr 0.4 and 0.5."""

import dataclasses
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import zarr
from dask.array.core import normalize_chunks
from dask.base import tokenize
from dask.task_spec import Task

from .. import _arrays
from .._types import Array, Format, Geometry, Region, placed
from ._source import Edges, Graph, Source, edges_of_chunks, in_array_order
from ._volume import Volume

MILLIMETRES = {
    "picometer": 1e-9,
    "angstrom": 1e-7,
    "nanometer": 1e-6,
    "micrometer": 1e-3,
    "millimeter": 1.0,
    "centimeter": 10.0,
    "decimeter": 100.0,
    "meter": 1e3,
    "inch": 25.4,
}
# Large enough that a block's halo, which is read in whole chunks, adds little.
BLOCK_VOXELS = 2**27
NOTES_VERSION = 1


def rescaled(length: float, factor: float) -> float:
    """Without the noise in the last digit, so that 0.65 µm comes back as 0.65."""
    return float(length if factor == 1 else f"{length * factor:.15g}")


@dataclasses.dataclass(frozen=True)
class Layout:
    """For each axis of a stored array: "x", "y", "z", "c" for the components, or a fixed index."""

    array: zarr.Array[Any]
    axes: Sequence[str | int]

    def selection(self, region: Region) -> tuple[slice | int, ...]:
        spans = {name: slice(at, at + n) for name, at, n in zip("xyz", *region, strict=True)}
        return tuple(a if isinstance(a, int) else spans.get(a, slice(None)) for a in self.axes)

    def order(self) -> list[int]:
        """Where z, y, x and the components lie among the axes that are left."""
        kept = [axis for axis in self.axes if isinstance(axis, str)]
        return [kept.index(name) for name in "zyxc" if name in kept]


def _stamps(files: Iterable[Path]) -> list[tuple[str, int, int]]:
    found = ((str(file), file.stat()) for file in files if file.is_file())
    return sorted((name, about.st_size, about.st_mtime_ns) for name, about in found)


def _metadata_stamps(folder: str) -> list[tuple[str, int, int]]:
    """Empty for a URL."""
    return _stamps(Path(folder, name) for name in ("zarr.json", ".zarray"))


def _load(layout: Layout, region: Region, folder: str, stamps: object) -> Array:
    voxels = np.asarray(layout.array[layout.selection(region)])
    # To Zarr, a chunk that is not there is all zeros.
    if _metadata_stamps(folder) != stamps:
        raise OSError(f"{folder} was replaced or moved since it was opened, or is not seen here")
    return _arrays.dense(voxels.transpose(layout.order()))


class StoreSource(Source):
    """Each task reads its own region, halo and all, so that no task waits for another."""

    def __init__(self, layout: Layout, format: Format, edges: Edges, folder: str) -> None:
        self._layout, self._folder, self._stamps = layout, folder, _metadata_stamps(folder)
        super().__init__(format, edges, tokenize(folder, layout.axes, repr(format), self._stamps))

    def fetch(self, region: Region, graph: Graph) -> Task:
        return Task(None, _load, self._layout, region, self._folder, self._stamps)

    def state(self) -> str:
        return tokenize(repr(_stamps(Path(self._folder).rglob("*"))))


def _multiscale(group: Any, path: str) -> dict[str, Any]:
    attributes = group.attrs.get("ome", group.attrs)
    if "bioformats2raw.layout" in attributes and "multiscales" not in attributes:
        raise ValueError(f"{path} holds a set of images; the first is {path}/0")
    if isinstance(group, zarr.Array):
        raise ValueError(f"{path} is a plain Zarr array; give dask.array.from_zarr(path) instead")
    if not attributes.get("multiscales"):
        raise ValueError(f"{path} is not an OME-Zarr image: it has no multiscales")
    multiscale: dict[str, Any] = attributes["multiscales"][0]
    version = attributes.get("version", multiscale.get("version", "0.4"))
    if version not in ("0.4", "0.5"):
        raise ValueError(f"{path} is OME-Zarr {version}, and voxlane reads 0.4 and 0.5")
    return multiscale


def _axes(
    described: list[dict[str, Any]],
    shape: Sequence[int],
    chosen: dict[str, int | None],
    vector: bool,
) -> list[str | int]:
    kinds = [
        axis.get("type") or {"t": "time", "c": "channel"}.get(axis["name"], "space")
        for axis in described
    ]
    names = [a["name"].lower() for a, kind in zip(described, kinds, strict=True) if kind == "space"]
    usual = list("zyx"[-len(names) :])
    if len(names) not in (2, 3) or len(described) != len(shape):
        raise ValueError(
            f"its axes {[a['name'] for a in described]} are not those of an image {shape}"
        )
    in_space = iter(names if sorted(names) == sorted(usual) else usual)

    axes: list[str | int] = []
    for kind, length in zip(kinds, shape, strict=True):
        key = "time" if kind == "time" else "channel"
        if kind == "space":
            axes.append(next(in_space))
        elif (index := chosen.pop(key, None)) is not None:
            if not 0 <= index < length:
                raise ValueError(f"{key} is from 0 to {length - 1} here, not {index}")
            axes.append(int(index))
        elif length == 1 or (vector and key == "channel"):
            axes.append(0 if length == 1 else "c")
        else:
            raise ValueError(f"it has {length} along its {kind} axis; choose one with {key}=")
    for key, index in chosen.items():
        if index:
            raise ValueError(f"it has no {key} axis, so {key} cannot be {index}")
    return axes


def _scale_and_translation(
    transformations: list[dict[str, Any]], count: int
) -> tuple[Array, Array]:
    scale, translation = np.ones(count), np.zeros(count)
    for each in transformations:
        if each["type"] == "scale" and "scale" in each:
            scale, translation = scale * each["scale"], translation * each["scale"]
        elif each["type"] == "translation" and "translation" in each:
            translation = translation + each["translation"]
        elif each["type"] != "identity":
            raise ValueError(f"its coordinate transformation {each} is not supported")
    return scale, translation


def _geometry(
    multiscale: dict[str, Any], level: int, layout: Layout, direction: Sequence[float] | None
) -> tuple[Geometry, str]:
    scale, translation = _scale_and_translation(
        multiscale["datasets"][level]["coordinateTransformations"]
        + multiscale.get("coordinateTransformations", []),
        len(layout.axes),
    )
    size, spacing, corner, unit = [1, 1, 1], [1.0, 1.0, 1.0], [0.0, 0.0, 0.0], "millimeter"
    for axis, name in enumerate("xyz"):
        if name in layout.axes:
            at = layout.axes.index(name)
            unit = multiscale["axes"][at].get("unit", "millimeter")
            if unit not in MILLIMETRES:
                raise ValueError(f"its unit {unit!r} is not one of {', '.join(MILLIMETRES)}")
            size[axis] = layout.array.shape[at]
            spacing[axis] = rescaled(scale[at], MILLIMETRES[unit])
            corner[axis] = rescaled(translation[at], MILLIMETRES[unit])
    matrix = np.reshape(direction or np.eye(3), (3, 3))
    return placed(Geometry((size[0], size[1], size[2])), spacing, matrix @ corner, matrix), unit


def read(
    path: str | os.PathLike[str],
    *,
    channel: int | None = None,
    time: int | None = None,
    level: int = 0,
    chunks: int | Sequence[int] | None = None,
) -> Volume:
    """Opens an OME-Zarr 0.4 or 0.5 image, with its lengths in millimetres. No voxel is read yet.

    Args:
        path: a folder that every worker sees, or a URL that Zarr can open
        channel, time: counted from 0; needed where the store has several
        level: of the pyramid, 0 being the finest
        chunks: each task's block, as [z, y, x]; by default whole chunks of about 512³ voxels
    """
    location = os.fspath(path).removeprefix("file://")
    location = location if "://" in location else str(Path(location).resolve(strict=True))
    group: Any = zarr.open(location, mode="r")
    multiscale = _multiscale(group, location)
    notes = group.attrs.get("voxlane", {"version": NOTES_VERSION})
    try:
        if notes["version"] != NOTES_VERSION:
            raise ValueError(f"a newer voxlane wrote it, as version {notes['version']}")
        if not 0 <= level < len(multiscale["datasets"]):
            raise ValueError(f"level is from 0 to {len(multiscale['datasets']) - 1}, not {level}")
        name = multiscale["datasets"][level]["path"]
        array, chosen = group[name], {"channel": channel, "time": time}
        layout = Layout(
            array, _axes(multiscale["axes"], array.shape, chosen, notes.get("vector", False))
        )
        geometry, unit = _geometry(multiscale, level, layout, notes.get("direction"))
    except ValueError as error:
        raise ValueError(f"cannot read {location}: {error}") from None
    except (KeyError, TypeError) as error:
        raise ValueError(f"cannot read {location}: its metadata is damaged ({error!r})") from None

    if "plane" in notes:
        spacing = (*geometry.spacing[:2], notes["plane"]["thickness"])
        normal = np.reshape(geometry.direction, (3, 3))[:, 2]
        geometry = placed(
            geometry, spacing, geometry.origin + normal * notes["plane"]["offset"], None
        )
    components = array.shape[layout.axes.index("c")] if "c" in layout.axes else 1
    format = Format(
        geometry, _arrays.pixel_type_for(array.dtype.name), components, "z" in layout.axes
    )
    stored = [array.chunks[layout.axes.index(a)] for a in in_array_order("xyz", format)]
    shape = in_array_order(geometry.size, format)
    blocks = normalize_chunks(chunks or "auto", shape, BLOCK_VOXELS, np.dtype("u1"), tuple(stored))
    edges = edges_of_chunks(blocks, format)
    return Volume._of(StoreSource(layout, format, edges, f"{location}/{name}"), unit)
