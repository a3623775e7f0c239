// Dilates by a small shape in one pass. A group owns 32 by TILE_Y voxels and marches along z. An
// item takes the maximum of each layer of the shape from the slice in local memory, and merges it
// into the partial results of the slices that it belongs to.
//
// Given: what keys.cl needs, RX, RY, RZ, ROWS (an item's voxels along y), HALF_WIDTHS (of the rows
// of one quarter of the shape, with y fastest).

#define TILE_Y (GROUP_SIZE / 32 * ROWS)
#define PITCH (32 + 2 * RX)
#define FETCHES ((PITCH * (TILE_Y + 2 * RY) + GROUP_SIZE - 1) / GROUP_SIZE)

FUNCTION int half_width(int y, int z) {
  const int all[] = {HALF_WIDTHS};
  return y < -RY || y > RY || z > RZ ? -1 : all[(y < 0 ? -y : y) + z * (RY + 1)];
}

// Layers nest, so each takes only the rows in which it is wider than the next, and then that one.
FUNCTION void find_layers(LOCAL const Key* centre, Key (*layers)[RZ + 1]) {
  UNROLL
  for (int row = 0; row < ROWS; ++row) {
    UNROLL
    for (int z = 0; z <= RZ; ++z) layers[row][z] = LOWEST_KEY;
  }
  UNROLL
  for (int y = -RY; y < ROWS + RY; ++y) {
    Key run = LOWEST_KEY;
    UNROLL
    for (int x = 0; x <= RX; ++x) {
      run = max(run, max(centre[y * PITCH - x], centre[y * PITCH + x]));
      UNROLL
      for (int row = 0; row < ROWS; ++row) {
        UNROLL
        for (int z = 0; z <= RZ; ++z) {
          if (half_width(y - row, z) == x && half_width(y - row, z + 1) < x) {
            layers[row][z] = max(layers[row][z], run);
          }
        }
      }
    }
  }
  UNROLL
  for (int row = 0; row < ROWS; ++row) {
    UNROLL
    for (int z = RZ; z > 0; --z) layers[row][z - 1] = max(layers[row][z - 1], layers[row][z]);
  }
}

KERNEL void dilate_marching(TILES, const Int3 shift, const int depth) {
  // Slices take turns in two halves, which spares a barrier.
  SHARED Key staged[2 * FETCHES * GROUP_SIZE];
  const int item = local_id();
  const Int3 first = block_start(grid, out_at, 32, TILE_Y, depth);
  const int z1 = min(first.z + depth, out_at.end.z);

  // Cells that no output needs repeat one that is needed.
  Offset source[FETCHES];
  u32 beyond = 0;
  UNROLL
  for (int i = 0; i < FETCHES; ++i) {
    const int cell = item + i * GROUP_SIZE;
    const int x = min(first.x - RX + cell % PITCH, out_at.end.x - 1 + RX) + shift.x;
    const int y = min(first.y - RY + cell / PITCH, out_at.end.y - 1 + RY) + shift.y;
    const int inner_x = min(max(x, 0), in_at.extent.x - 1);
    const int inner_y = min(max(y, 0), in_at.extent.y - 1);
    source[i] = offset_of(in_at, inner_x, inner_y, in_at.start.z);
    beyond |= (u32)(x != inner_x || y != inner_y) << i;
  }
#define slice_at(index) \
  ((min(max((index) + shift.z, 0), in_at.extent.z - 1) - in_at.start.z) * (Offset)in_at.slice)

  const int x = first.x + item % 32;
  const int y = first.y + item / 32 * ROWS;
  const int rows = x < out_at.end.x ? out_at.end.y - y : 0;
  Key partial[ROWS][2 * RZ + 1] = {{0}};
  In fetched[FETCHES];
  UNROLL
  for (int i = 0; i < FETCHES; ++i) fetched[i] = in[slice_at(first.z - RZ) + source[i]];

  for (int z = first.z - RZ; z < z1 + RZ; ++z) {
    LOCAL Key* slice = staged + (z & 1) * FETCHES * GROUP_SIZE;
    const u32 absent = (u32)(z + shift.z) < (u32)in_at.extent.z ? beyond : ~0u;
    UNROLL
    for (int i = 0; i < FETCHES; ++i) {
      slice[item + i * GROUP_SIZE] = absent >> i & 1 ? LOWEST_KEY : key_of(on_load(fetched[i]));
    }
    UNROLL
    for (int i = 0; i < FETCHES; ++i)
      fetched[i] = in[slice_at(min(z + 1, z1 + RZ - 1)) + source[i]];
    sync_group();

    Key layers[ROWS][RZ + 1];
    find_layers(slice + (y - first.y + RY) * PITCH + x - first.x + RX, layers);
    UNROLL
    for (int row = 0; row < ROWS; ++row) {
      UNROLL
      for (int k = 2 * RZ; k > 0; --k) {
        partial[row][k] = max(partial[row][k - 1], layers[row][k < RZ ? RZ - k : k - RZ]);
      }
      partial[row][0] = layers[row][RZ];
      if (z < first.z + RZ || row >= rows) continue;
      out[offset_of(out_at, x, y + row, z - RZ)] =
          on_store(value_of(partial[row][2 * RZ]), x, y + row, z - RZ, 0);
    }
  }
}
