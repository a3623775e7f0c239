"""Writing multiscale OME-Zarr 0.5, so that a job can stop at any time and go on later.

Each task writes one shard, which Zarr publishes by a rename. So the shards that exist are the
record of what is done.
"""

import math
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import google_crc32c
import numpy as np
import zarr
from dask.base import tokenize
from zarr.codecs import BloscCodec

from .._steps import apply
from .._types import Array, Format, Geometry, Region
from ._ome_read import MILLIMETRES, NOTES_VERSION, Layout, StoreSource, read, rescaled
from ._recipe import Computed, stand_in
from ._run import VolumeLike, as_volume
from ._source import Source, blocks_of, even_edges, in_array_order, largest_block
from ._unfinished import another_jobs, open_job, publish
from ._volume import Volume

CHUNK_SIDE_3D = 128
CHUNK_SIDE_2D = 1024
COARSEST_SIDE = 256
SHARDS_CHECKED = 2


def _axes_of(format: Format) -> list[str]:
    return ["c"] * (format.components > 1) + list(in_array_order("xyz", format))


def _along_axes(xyz: Sequence[Any], channel: Any, format: Format) -> tuple[Any, ...]:
    return (channel,) * (format.components > 1) + in_array_order(xyz, format)


def _store(voxels: Array, region: Region, layout: Layout) -> None:
    layout.array[layout.selection(region)] = voxels.transpose(np.argsort(layout.order()))


def _is_stored(voxels: Array, region: Region, layout: Layout) -> bool:
    stored = np.asarray(layout.array[layout.selection(region)]).transpose(layout.order())
    return np.array_equal(voxels, stored, equal_nan=True)


def _is_whole(shard: Path, chunks: int) -> bool:
    """A machine that fails can leave a file short. A shard ends in its index and that one's CRC."""
    length = 16 * chunks + 4
    if not shard.exists() or shard.stat().st_size < length:
        return False
    with shard.open("rb") as file:
        file.seek(-length, os.SEEK_END)
        return bool(
            google_crc32c.value(file.read(length - 4)) == int.from_bytes(file.read(), "little")
        )


def _level_array(format: Format, block: Sequence[int], folder: Path) -> zarr.Array[Any]:
    """Its shards are as near to `block` as whole chunks allow."""
    size = format.geometry.size
    side = CHUNK_SIDE_3D if size[2] > 1 else CHUNK_SIDE_2D
    block = [min(length, extent) for length, extent in zip(block, size, strict=True)]
    counts = [math.ceil(length / side) for length in block]
    chunk = [math.ceil(length / count) for length, count in zip(block, counts, strict=True)]
    shard = [length * count for length, count in zip(chunk, counts, strict=True)]
    if not (folder / "zarr.json").exists():
        zarr.create_array(
            folder,
            shape=_along_axes(size, format.components, format),
            dtype=format.type,
            chunks=_along_axes(chunk, 1, format),
            shards=_along_axes(shard, format.components, format),
            # Compressing is most of a task's time, and Zstandard takes over twice as long.
            compressors=BloscCodec(cname="lz4", clevel=5, shuffle="shuffle"),
            dimension_names=_axes_of(format),
        )
    return zarr.open_array(folder, mode="r+").with_config({"write_empty_chunks": True})


def _write_level(source: Source, block: Sequence[int], folder: Path) -> Source:
    """Writes the shards that are missing."""
    format = source.format
    array = _level_array(format, block, folder)
    layout = Layout(array, _axes_of(format))
    shard = dict(zip(layout.axes, array.shards or (), strict=True))
    edges = even_edges(format.geometry.size, [shard.get(axis, 1) for axis in "xyz"])
    files = {
        region: folder.joinpath("c", *map(str, _along_axes(place, 0, format)))
        for place, region in blocks_of(edges).items()
    }
    chunks = math.prod(shard.values()) // math.prod(array.chunks)
    done = {
        region: file.stat().st_size for region, file in files.items() if _is_whole(file, chunks)
    }
    # A Dask array's name, or a URL, can stay while its voxels change.
    fullest = sorted(done, key=done.__getitem__)[-SHARDS_CHECKED:]
    if fullest and not all(source.gather(_is_stored, fullest, layout)):
        raise another_jobs(folder.parent)
    if missing := [region for region in files if region not in done]:
        for region in missing:
            files[region].unlink(missing_ok=True)  # Zarr would try to merge with a short one
        source.gather(_store, missing, layout)
    return StoreSource(layout, format, edges, str(folder))


def _halved(source: Source, anti_alias: bool) -> Source:
    """Along the finest axes only, so that voxels become cubes."""
    geometry = source.format.geometry
    pairs = list(zip(geometry.size, geometry.spacing, strict=True))
    finest = min(spacing for size, spacing in pairs if size > 1)
    factor = [2 if size > 1 and spacing < math.sqrt(2) * finest else 1 for size, spacing in pairs]
    smaller = apply("shrink", stand_in(source), {"factor": factor, "anti_alias": anti_alias})
    return Computed(apply("cast", smaller, {"type": source.format.type}), source)


def _corner(geometry: Geometry) -> Array:
    """The origin along the image's own axes, since OME-Zarr 0.5 has no rotations."""
    return np.linalg.solve(np.reshape(geometry.direction, (3, 3)), geometry.origin)


def _dataset(level: int, format: Format, unit: str) -> dict[str, Any]:
    def lengths(xyz: Any, channel: float) -> tuple[float, ...]:
        return _along_axes([rescaled(each, 1 / MILLIMETRES[unit]) for each in xyz], channel, format)

    transformations = [
        {"type": "scale", "scale": lengths(format.geometry.spacing, 1.0)},
        {"type": "translation", "translation": lengths(_corner(format.geometry), 0.0)},
    ]
    return {"path": str(level), "coordinateTransformations": transformations}


def _metadata(formats: list[Format], unit: str, anti_alias: bool) -> dict[str, Any]:
    format, geometry = formats[0], formats[0].geometry
    space = [{"name": name, "type": "space", "unit": unit} for name in "xyz"]
    multiscale = {
        "axes": _along_axes(space, {"name": "c", "type": "channel"}, format),
        "datasets": [_dataset(level, each, unit) for level, each in enumerate(formats)],
        "type": "gaussian" if anti_alias else "nearest",
    }
    notes: dict[str, Any] = {
        "version": NOTES_VERSION,
        "direction": geometry.direction,
        "vector": format.components > 1,
    }
    if not format.has_z_axis:
        notes["plane"] = {"offset": _corner(geometry)[2], "thickness": geometry.spacing[2]}
    return {"ome": {"version": "0.5", "multiscales": [multiscale]}, "voxlane": notes}


def _is_store(path: Path) -> bool:
    return any((path / name).exists() for name in ("zarr.json", ".zgroup", ".zarray"))


def _wants_another(written: list[Source], levels: int | None) -> bool:
    longest = max(written[-1].format.geometry.size)
    return longest > COARSEST_SIDE if levels is None else len(written) < levels and longest > 1


def write(
    volume: VolumeLike,
    path: str | os.PathLike[str],
    *,
    levels: int | None = None,
    anti_alias: bool | None = None,
    overwrite: bool = False,
    resume: bool = True,
) -> Volume:
    """Computes a volume into a multiscale OME-Zarr 0.5 store, and gives that as a Volume.

    The store grows in PATH.unfinished, and gets its name when it is whole. If the job stops, the
    same call goes on with the blocks that are missing.

    Args:
        path: a folder on a file system that every worker sees
        levels: by default as many as bring the longest side to 256 voxels
        anti_alias: whether coarser levels are smoothed, or pick voxels as labels need; by default
            real types are smoothed, and integers are not
        overwrite: whether to replace a store at `path`, once the new one is whole
        resume: False throws away what any stopped job has left, and starts afresh
    """
    if "://" in os.fspath(path):
        raise ValueError(f"cannot write {path}: a store is written to a file system")
    if levels is not None and levels < 1:
        raise ValueError(f"levels must be at least 1, not {levels}")
    target = Path(path).resolve()
    if target.exists() and not (overwrite and _is_store(target)):
        reason = "give overwrite=True" if _is_store(target) else "it is not a Zarr store"
        raise FileExistsError(f"{target} exists; {reason}")
    volume = as_volume(volume)
    source, block = volume._source, largest_block(volume._source.edges)
    smooths = volume.dtype.kind == "f" if anti_alias is None else anti_alias
    job = tokenize(source.token, source.state(), repr(source.format), block, smooths, levels)
    folder = open_job(target, job, resume)

    written = [_write_level(source, block, folder / "0")]
    # A block of a coarser level then reads about as much as one of the first.
    block = [max(length // 2, min(length, CHUNK_SIDE_3D)) for length in block]
    while _wants_another(written, levels):
        halved = _halved(written[-1], smooths)
        written.append(_write_level(halved, block, folder / str(len(written))))
    metadata = _metadata([level.format for level in written], volume._unit, smooths)
    zarr.open_group(folder, mode="r+").attrs.update(metadata)
    publish(folder, target)
    return read(target)
