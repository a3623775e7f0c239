"""OME-Zarr in and out, checked against the format's own models."""

import dask
import dask.array as da
import numpy as np
import pytest
import zarr
from numpy.testing import assert_allclose, assert_array_equal
from ome_zarr_models.v05 import Image as OmeImage

import voxlane as vx
import voxlane.dask as vd

SCAN = (np.random.default_rng(0).random((23, 31, 45)) * 1000).astype(np.float32)


@pytest.fixture(autouse=True)
def _here():
    with dask.config.set(scheduler="synchronous"), vx.Context("cpu"):
        yield


def microscopes_store(path, array, names, scale, version="0.4", unit="micrometer", **more):
    kinds = {"t": "time", "c": "channel"}
    axes = [
        {"name": n, "type": kinds.get(n, "space")} | ({} if n in kinds else {"unit": unit})
        for n in names
    ]
    moves = [
        {"type": "scale", "scale": scale},
        {"type": "translation", "translation": [10 * s for s in scale]},
    ]
    multiscale = {
        "axes": axes,
        "datasets": [{"path": "s0", "coordinateTransformations": moves}],
    } | more
    attributes = {"ome": {"version": version, "multiscales": [multiscale]}}
    if version == "0.4":
        attributes = {"multiscales": [multiscale | {"version": version}]}
    group = zarr.create_group(path, zarr_format=2 if version == "0.4" else 3, attributes=attributes)
    group.create_array("s0", data=array, chunks=(8,) * array.ndim)
    return path


@pytest.mark.parametrize("version", ["0.4", "0.5"])
def test_a_store_goes_through_with_its_spacing_and_a_pyramid(tmp_path, version):
    array = np.stack([SCAN * 0, SCAN])[np.newaxis]
    store = microscopes_store(
        tmp_path / "in.zarr", array, "tczyx", [1, 1, 2.0, 0.65, 0.65], version
    )
    scan = vd.read(store, channel=1, chunks=16)
    assert (scan.geometry.spacing, scan.geometry.origin) == (
        (0.00065, 0.00065, 0.002),
        (0.0065, 0.0065, 0.02),
    )
    vd.write(vd.run(scan, "gaussian sigma=0.001"), tmp_path / "out.zarr", levels=4)

    group = zarr.open_group(tmp_path / "out.zarr", mode="r")
    (multiscale,) = OmeImage.from_zarr(group).ome_attributes.multiscales
    assert [(axis.name, axis.unit) for axis in multiscale.axes] == [
        (n, "micrometer") for n in "zyx"
    ]
    assert multiscale.datasets[0].coordinateTransformations[0].scale == [2, 0.65, 0.65]
    level = vx.gaussian(scan.compute(), 0.001)
    for dataset, factor in zip(multiscale.datasets, [1, (2, 2, 1), (2, 2, 1), 2], strict=True):
        level = vx.shrink(level, factor)
        scale, translation = dataset.coordinateTransformations
        assert_array_equal(group[dataset.path], level)
        assert_allclose(scale.scale[::-1], np.multiply(level.spacing, 1000))
        assert_allclose(translation.translation[::-1], np.multiply(level.origin, 1000))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.zarr", "out.zarr"]


def test_axes_are_found_by_their_names_and_all_scales_count(tmp_path):
    outer = [{"type": "scale", "scale": [2, 2, 2]}]
    array = SCAN.astype(">u2")
    store = microscopes_store(
        tmp_path / "a", array.T, "xyz", [1, 2, 3], unit="nanometer", coordinateTransformations=outer
    )
    image = vd.read(store).compute()
    assert (image.spacing, image.origin) == ((2e-6, 4e-6, 6e-6), (2e-5, 4e-5, 6e-5))
    assert_array_equal(image, array)


@pytest.mark.parametrize(
    ("shape", "vector"), [((23, 31, 45), False), ((31, 45), False), ((5, 31, 45, 3), True)]
)
def test_geometry_and_components_come_back(tmp_path, shape, vector):
    array = np.resize(SCAN, shape)
    turn = [[0.6, 0, 0.8], [0.8, 0, -0.6], [0, 1, 0]]
    volume = vd.Volume(
        da.from_array(array, 13),
        spacing=(0.1, 0.2, 0.3),
        origin=(4, 5, 6),
        direction=turn,
        vector=vector,
    )
    back = vd.write(volume, tmp_path / "a.zarr", levels=2).compute()
    assert_array_equal(np.asarray(back), array, strict=True)
    assert (back.spacing, back.direction) == (volume.geometry.spacing, volume.geometry.direction)
    assert_allclose(back.origin, (4, 5, 6))
    assert_allclose(
        vd.read(tmp_path / "a.zarr", level=1).geometry.origin, vx.shrink(back, (2, 1, 1)).origin
    )
    OmeImage.from_zarr(zarr.open_group(tmp_path / "a.zarr", mode="r"))


def test_coarser_levels_invent_no_label(tmp_path):
    labels = np.random.default_rng(0).integers(0, 2, (300, 600), np.uint32) * 1000
    vd.write(da.from_array(labels, 200), tmp_path / "a.zarr")
    coarsest = vd.read(tmp_path / "a.zarr", level=2)
    assert coarsest.shape == (75, 150)
    assert np.unique(coarsest.array.compute()).tolist() == [0, 1000]
    with pytest.raises(ValueError, match="level is from 0 to 2"):
        vd.read(tmp_path / "a.zarr", level=3)


class Flaky:
    """An array that counts its reads, and fails at one of them."""

    shape, dtype, ndim = SCAN.shape, SCAN.dtype, 3

    def __init__(self, fails_at=None, scale=1):
        self.reads, self.fails_at, self.scale = 0, fails_at, scale

    def __getitem__(self, where):
        self.reads += 1
        if self.reads == self.fails_at:
            raise OSError("the disk went away")
        return SCAN[where] * (where[0].start != 8) * self.scale

    def steps(self, text="multiply value=2"):
        return vd.run(da.from_array(self, (4, -1, -1), name="flaky", meta=SCAN[:0, :0, :0]), text)


def stopped(store, volume):
    with pytest.raises(OSError, match="went away"):
        vd.write(volume, store)
    assert not store.exists()
    return sorted(
        store.parent.glob("*.unfinished/*/0/c/*/0/0"), key=lambda file: file.stat().st_size
    )


def test_a_stopped_job_does_only_what_is_missing_or_short(tmp_path):
    store = tmp_path / "a.zarr"
    shards = stopped(store, Flaky(fails_at=6).steps())
    with pytest.raises(FileExistsError, match="another job's"):
        vd.write(Flaky().steps("multiply value=3"), store, overwrite=True)
    shards[-1].write_bytes(b"")
    shards[-2].write_bytes(shards[-2].read_bytes()[:-9])

    again = Flaky()
    result = vd.write(again.steps(), store)
    # One was missing, two were short, and two are computed to see that the source is the same.
    assert (len(shards), again.reads) == (5, 5)
    assert_array_equal(result.array, Flaky().steps().array)


def test_no_job_takes_anothers_shards(tmp_path):
    store = tmp_path / "a.zarr"
    late = stopped(store, Flaky(fails_at=6).steps())[-1]
    content = late.read_bytes()
    with pytest.raises(FileExistsError, match="source has changed"):
        vd.write(Flaky(scale=2).steps(), store)
    vd.write(Flaky(scale=2).steps(), store, resume=False)
    # A task of the first job ends only now.
    late.parent.mkdir(parents=True)
    late.write_bytes(content)
    result = vd.write(Flaky(scale=3).steps(), store, overwrite=True)
    assert_array_equal(result.array, Flaky(scale=3).steps().array)


def test_a_source_store_that_changes_is_noticed(tmp_path):
    source = microscopes_store(tmp_path / "in", SCAN, "zyx", [1] * 3, unit="millimeter")
    volume = vd.read(f"file://{source}", chunks=(4, -1, -1))
    stopped(tmp_path / "a.zarr", vd.run(volume, vx.add, Flaky(fails_at=2).steps().array))
    zarr.open_array(source / "s0", mode="r+")[13, 0, 0] = -1
    with pytest.raises(FileExistsError, match="source has changed"):
        vd.write(vd.run(volume, vx.add, Flaky().steps().array), tmp_path / "a.zarr")
    source.rename(tmp_path / "elsewhere")
    with pytest.raises(OSError, match="replaced or moved"):
        volume.compute()


def test_a_store_is_replaced_only_on_request_and_only_by_a_whole_one(tmp_path):
    store = tmp_path / "a.zarr"
    vd.write(da.from_array(SCAN, 16), store)
    (tmp_path / "a.zarr.old").mkdir()
    with pytest.raises(FileExistsError, match="overwrite=True"):
        vd.write(da.from_array(SCAN, 16), store)
    with pytest.raises(FileExistsError, match="not a Zarr store"):
        vd.write(da.from_array(SCAN, 16), tmp_path, overwrite=True)
    with pytest.raises(OSError, match="went away"):
        vd.write(Flaky(fails_at=2).steps(), store, overwrite=True)
    assert_array_equal(
        vd.write(vd.run(store, "median"), store, overwrite=True, resume=False).array,
        vx.median(SCAN),
    )
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.zarr", "a.zarr.old"]


def test_a_store_that_cannot_be_read_says_why(tmp_path):
    several = microscopes_store(tmp_path / "a", np.stack([SCAN] * 2), "czyx", [1] * 4)
    zarr.create_array(tmp_path / "plain", data=SCAN)
    for path, options, message in [
        (several, {}, "choose one with channel="),
        (several, {"channel": 2}, "channel is from 0 to 1"),
        (several, {"channel": 0, "time": 1}, "no time axis"),
        (tmp_path / "plain", {}, "from_zarr"),
        (microscopes_store(tmp_path / "b", SCAN, "zyx", [1] * 3, "0.9"), {}, "reads 0.4 and 0.5"),
        (microscopes_store(tmp_path / "c", SCAN, "zyx", [1] * 3, unit="cubit"), {}, "'cubit'"),
    ]:
        with pytest.raises(ValueError, match=message):
            vd.read(path, **options)
    with pytest.raises(FileNotFoundError):
        vd.read(tmp_path / "nothing")
