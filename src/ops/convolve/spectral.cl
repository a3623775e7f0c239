// The passes around the library's transforms, for a batch of complex blocks. A group's z is its
// block's place in the batch.
//
// Given: Real, ROWS (an item's values along y, which divides a block's size), and for pack, BORDER.

typedef struct ALIGNED(2 * sizeof(Real)) {
  Real re, im;
} Complex;

// The blocks start at origin + step * position, for `count` positions in a box that is `cells` in
// size, from number `first` on. The imaginary part lies `second` further.
typedef struct {
  Int3 block, origin, step, second, cells;
  u32 first, count;
} Batch;

// This item's first value in its block. It is beyond the block's depth if there is none.
FUNCTION Int3 place_in_block(Int3 group, Int3 block) {
  const u32 item = (u32)group.x * GROUP_SIZE + local_id();
  const u32 row = item / block.x * ROWS;
  return int3_of(item % block.x, row % block.y, row / block.y);
}

FUNCTION Offset index_in_batch(Int3 group, Int3 block, Int3 place) {
  return (((Offset)group.z * block.z + place.z) * block.y + place.y) * block.x + place.x;
}

// The voxel that the real (0) or the imaginary (1) part of a value stands for.
FUNCTION Int3 voxel_of(Int3 group, Batch batch, Int3 place, int part) {
  const u32 cell = batch.first + min((u32)group.z, batch.count - 1);
  const u32 line = cell / batch.cells.x;
  const Int3 position = int3_of(cell % batch.cells.x, line % batch.cells.y, line / batch.cells.y);
  return int3_of(batch.origin.x + position.x * batch.step.x + part * batch.second.x + place.x,
                 batch.origin.y + position.y * batch.step.y + part * batch.second.y + place.y,
                 batch.origin.z + position.z * batch.step.z + part * batch.second.z + place.z);
}

#ifdef KERNEL_pack

// Voxels from `limit` on count as zeros, and so do the blocks that fill up the last batch.
KERNEL void pack(TILES, const Batch batch, const Int3 limit) {
  const Int3 group = group_position(grid);
  const Int3 place = place_in_block(group, batch.block);
  if (place.z >= batch.block.z) return;

  Real parts[2][ROWS];
  UNROLL
  for (int part = 0; part < 2; ++part) {
    const Int3 voxel = voxel_of(group, batch, place, part);
    const Offset column =
        offset_of(in_at, border_index(min(voxel.x, limit.x - 1), in_at.extent.x), in_at.start.y,
                  border_index(min(voxel.z, limit.z - 1), in_at.extent.z));
    const bool zeros = group.z >= batch.count || voxel.x >= limit.x || voxel.z >= limit.z ||
                       is_zero(voxel.x, in_at.extent.x) || is_zero(voxel.z, in_at.extent.z);
    UNROLL
    for (int row = 0; row < ROWS; ++row) {
      const int y = voxel.y + row;
      const int source = border_index(min(y, limit.y - 1), in_at.extent.y);
      const In value = in[column + (source - in_at.start.y) * (Offset)in_at.row];
      const bool zero = zeros || y >= limit.y || is_zero(y, in_at.extent.y);
      parts[part][row] = zero ? 0 : (Real)on_load(value);
    }
  }
  GLOBAL Complex* values =
      (GLOBAL Complex*)(out + out_at.first) + index_in_batch(group, batch.block, place);
  UNROLL
  for (int row = 0; row < ROWS; ++row) {
    const Complex value = {parts[0][row], parts[1][row]};
    values[row * batch.block.x] = value;
  }
}

#elif defined(KERNEL_multiply)

// Multiplies the blocks in `out` by the spectrum in `in`, and swaps their parts.
KERNEL void multiply(TILES, const Batch batch, const Real scale) {
  const Int3 group = group_position(grid);
  const Int3 place = place_in_block(group, batch.block);
  if (place.z >= batch.block.z) return;

  GLOBAL const Complex* spectrum = (GLOBAL const Complex*)(in + in_at.first) +
                                   index_in_batch(int3_of(0, 0, 0), batch.block, place);
  GLOBAL Complex* values =
      (GLOBAL Complex*)(out + out_at.first) + index_in_batch(group, batch.block, place);
  Complex swapped[ROWS];
  UNROLL
  for (int row = 0; row < ROWS; ++row) {
    const Complex a = values[row * batch.block.x];
    const Complex b = spectrum[row * batch.block.x];
    const Real re = b.re * scale;
    const Real im = b.im * scale;
    swapped[row].im = fma(a.re, re, -a.im * im);
    swapped[row].re = fma(a.re, im, a.im * re);
  }
  UNROLL
  for (int row = 0; row < ROWS; ++row) values[row * batch.block.x] = swapped[row];
}

#else

// Values before `valid` in a block have wrapped around it, and are dropped.
KERNEL void unpack(TILES, const Batch batch, const Int3 valid) {
  const Int3 group = group_position(grid);
  const Int3 place = place_in_block(group, batch.block);
  if (place.z >= batch.block.z || place.x < valid.x || place.y + ROWS <= valid.y ||
      place.z < valid.z) {
    return;
  }

  GLOBAL const Complex* values =
      (GLOBAL const Complex*)(in + in_at.first) + index_in_batch(group, batch.block, place);
  Complex swapped[ROWS];
  UNROLL
  for (int row = 0; row < ROWS; ++row) swapped[row] = values[row * batch.block.x];
  UNROLL
  for (int part = 0; part < 2; ++part) {
    const Int3 voxel = voxel_of(group, batch, place, part);
    if (voxel.x < out_at.start.x || voxel.x >= out_at.end.x || voxel.z < out_at.start.z ||
        voxel.z >= out_at.end.z) {
      continue;
    }
    UNROLL
    for (int row = 0; row < ROWS; ++row) {
      const int y = voxel.y + row;
      if (place.y + row < valid.y || y < out_at.start.y || y >= out_at.end.y) continue;
      const Real result = part == 0 ? swapped[row].im : swapped[row].re;
      out[offset_of(out_at, voxel.x, y, voxel.z)] = on_store(result, voxel.x, y, voxel.z, 0);
    }
  }
}

#endif
