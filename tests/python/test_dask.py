"""voxlane.dask in this process: the bits of the whole run, whatever the chunks."""

import dask
import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import ndimage

import voxlane as vx
import voxlane.dask as vd

GRID = {"spacing": (0.5, 1, 1.5), "origin": (3, -2, 1)}
SCAN = (np.random.default_rng(0).random((23, 31, 45)) * 1000).astype(np.float32)
# With chunks of one voxel's depth, and narrower than any overlap.
CHUNKS = ((9, 1, 13), (15, 2, 14), (20, 3, 22))


@pytest.fixture(autouse=True)
def _here(context):
    with dask.config.set(scheduler="synchronous"):
        yield


def assert_as_whole(array, steps, chunks=CHUNKS, **grid):
    grid = GRID | grid
    whole = vx.run(vx.Image(array, **grid), steps)
    result = vd.run(vd.Volume(da.from_array(array, chunks), **grid), steps)
    assert result.geometry == whole.geometry
    assert (result.array.shape, result.array.dtype) == (whole.shape, whole.dtype)
    voxels, expected = result.array.compute(), np.asarray(whole)
    assert voxels.tobytes() == expected.tobytes(), np.argwhere(voxels != expected)[:3]
    return voxels


@pytest.mark.parametrize(
    "steps",
    [
        "",
        "median gaussian sigma=2 gradient_magnitude",
        "gaussian sigma=3 border=wrap",
        "gaussian border=mirror threshold lower=500 close radius=2",
        "gradient",
        "vesselness sigmas=1,2 gamma=40",
        "resample matrix=0.9,0.3,0,0,-0.3,0.9,0,4,0,0,1,0 spacing=0.8 interpolation=cubic",
        "crop start=3,4,5 size=30,20,9 pad before=12 border=reflect",
        "max_projection axis=x",
        "reorient to=SRA",
        "speckle_contrast window=3 frames=4",
        "gaussian otsu",
        "cast type=int16 otsu bins=31",
        "divide value=5 cast type=uint8 otsu",
        "gaussian rescale lower=-1",
        "gradient otsu",
        "rescale from_lower=2000",
        "rescale from_upper=-5",
        "multiply value=0 rescale",
        "gaussian otsu components dilate",
        "threshold lower=990 distance",
        "recursive_gaussian",
        "threshold lower=800 keep_largest",
    ],
)
def test_steps_give_the_bits_of_the_whole_run(steps):
    assert_as_whole(SCAN, steps)


def test_a_function_may_use_constants_and_several_volumes():
    kernel, other = SCAN[:11, :12, :13], SCAN[::-1].astype(">i2")
    turn = vx.Transform.affine([[0.8, 0.6], [-0.6, 0.8]], centre=(12, 12))

    def steps(scan, second):
        smooth = vx.convolve(scan, kernel, method="fft")
        moved = vx.resample(second, like=scan, transform=turn)
        return vx.mask(1 - smooth / vx.rescale(moved, 1, upper=2), vx.otsu(scan))

    whole = steps(vx.Image(SCAN, **GRID), vx.Image(other))
    result = vd.run(
        vd.Volume(da.from_array(SCAN, CHUNKS), **GRID), steps, vd.Volume(da.from_array(other, 16))
    )
    assert_array_equal(result.compute(), whole)


def test_other_shapes_and_values():
    assert_as_whole(SCAN[0], "gaussian otsu components", CHUNKS[1:])
    assert_as_whole(SCAN[:1], "median", 16)
    assert_as_whole(SCAN.astype(np.int64), "median", 16)
    assert_as_whole(SCAN[..., :3], "gaussian rescale", (9, 15, 1), vector=True)
    assert_as_whole(SCAN[..., :1], "median", 16, vector=True)
    damaged = np.where(SCAN > 990, np.inf, SCAN)
    damaged[:9, :15, :20] = np.nan
    assert_as_whole(damaged, "otsu")
    assert_as_whole(damaged, "rescale")
    picked = vd.run(da.from_array(SCAN, 8)[np.arange(23) > 10], "median")
    assert_array_equal(picked.array, vx.median(SCAN[11:]))


@pytest.mark.parametrize("connectivity", ["face", "full"])
@pytest.mark.parametrize("share", [0, 0.08, 0.3, 0.6, 1])
def test_components_join_across_faces_edges_and_corners(share, connectivity):
    mask = share * 1000 > SCAN
    labels = assert_as_whole(mask, f"components connectivity={connectivity}")
    touching = ndimage.generate_binary_structure(3, 1 if connectivity == "face" else 3)
    assert_array_equal(labels, ndimage.label(mask, touching)[0])


def test_a_volume_is_checked_and_never_changes():
    array = da.from_array(SCAN, 16)
    volume = vd.Volume(array, **GRID)
    array[0] = volume.array[1] = 0
    masked = vd.run(volume, vx.mask, volume.array > 500)
    assert_array_equal(masked.array, SCAN * (SCAN > 500))
    with pytest.raises(ValueError, match="spacing must be positive"):
        vd.Volume(array, spacing=0)
    for wrong in (lambda chunk: chunk.astype("i4"), np.transpose):
        with pytest.raises(ValueError, match="where it declares"):
            vd.run(array.map_blocks(wrong, dtype="f4"), "median").compute()


@pytest.mark.parametrize("steps", ["shrink factor=16", "resample spacing=10", "max_projection"])
def test_no_task_of_a_smaller_result_reads_much_more_than_a_chunk(steps):
    result = vd.run(da.zeros((2048,) * 3, chunks=256, dtype="u2"), steps)
    assert result.array.npartitions >= 8**3 / 2


def test_a_block_computes_only_the_chunks_that_it_needs():
    seen = []

    def note(chunk, block_id=None):
        seen.append(block_id)
        return chunk

    array = da.from_array(SCAN, (23, 31, 5)).map_blocks(note, meta=SCAN[:0, :0, :0])
    result = vd.run(array, "gaussian sigma=1.5")
    assert seen == []
    result.array.blocks[0, 0, 4].compute()
    assert sorted(x for _, _, x in seen) == [2, 3, 4, 5, 6]


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ("otsu distance", "^distance: .* along x, y, z"),
        ("recursive_gaussian sigma=0,0,2", "^recursive_gaussian: .* along z, .* use gaussian"),
        ("vesselness", "^vesselness: .* give gamma"),
        ("gaussian border=wrap", "^gaussian: .* another border"),
        ("otsu components relabel", "^relabel: "),
        (lambda scan: vx.fill_holes(scan > 1), "^fill_holes: "),
        ("correct_bias", "^correct_bias: "),
        ("gvf", "^gvf: "),
        (lambda scan: scan - vx.summarize(scan).mean, "cannot look at them"),
    ],
)
def test_a_step_that_needs_all_of_a_large_volume_is_refused_before_any_work(steps, message):
    def never(chunk):
        raise AssertionError("a chunk was computed")

    large = da.zeros((4096,) * 3, chunks=256, dtype="f4").map_blocks(never, meta=SCAN[:0, :0, :0])
    with pytest.raises(ValueError, match=message):
        vd.run(large, steps)
