// Dilates by a small shape in one pass. A group owns TILE_X by TILE_Y voxels and marches along z.
// An item takes the maximum of each layer of the shape from the slice in local memory, and merges
// it into the partial results of the slices that it belongs to.
//
// Given: what keys.cl needs, RX, RY, RZ, TILE_X, ROWS (an item's voxels along y), IS_BOX, and for a
// ball MERGE_RUNS.

#define TILE_Y (GROUP_SIZE / TILE_X * ROWS)
#define STAGED_ROWS (TILE_Y + 2 * RY)
#define PITCH (TILE_X + 2 * RX)
#define FETCHES ((PITCH * STAGED_ROWS + GROUP_SIZE - 1) / GROUP_SIZE)
#define HALF (FETCHES * GROUP_SIZE)

#if IS_BOX

#define RUN (TILE_X / 4)
#define WIDE_PITCH (TILE_X + 1)

// Each of the first `count` keys becomes the highest of the 2 radius + 1 from it on. The windows of
// a batch meet at its last key, and share the maxima up to that and from there on.
FUNCTION void slide_window(Key* keys, int count, int radius) {
  UNROLL
  for (int first = 0; first < count; first += 2 * radius + 1) {
    const int last = at_most(first + 2 * radius, count - 1);
    UNROLL
    for (int i = last + 1; i <= first + 2 * radius; ++i) keys[last] = max(keys[last], keys[i]);
    UNROLL
    for (int i = last - 1; i >= first; --i) keys[i] = max(keys[i], keys[i + 1]);
    Key ahead = LOWEST_KEY;
    UNROLL
    for (int i = first + 1; i <= last; ++i) {
      ahead = max(ahead, keys[i + 2 * radius]);
      keys[i] = max(keys[i], ahead);
    }
  }
}

// Along x into the second half of `staged`, and from there along y.
FUNCTION void find_layers(LOCAL Key* staged, int x, int y, Key (*layers)[RZ + 1]) {
  LOCAL Key* wide = staged + HALF;
  if (local_id() < STAGED_ROWS * (TILE_X / RUN)) {
    const int row = local_id() % STAGED_ROWS;
    const int start = local_id() / STAGED_ROWS * RUN;
    Key keys[RUN + 2 * RX];
    UNROLL
    for (int i = 0; i < RUN + 2 * RX; ++i) keys[i] = staged[row * PITCH + start + i];
    slide_window(keys, RUN, RX);
    UNROLL
    for (int i = 0; i < RUN; ++i) wide[row * WIDE_PITCH + start + i] = keys[i];
  }
  sync_group();
  Key keys[ROWS + 2 * RY];
  UNROLL
  for (int i = 0; i < ROWS + 2 * RY; ++i) keys[i] = wide[(y + i) * WIDE_PITCH + x];
  slide_window(keys, ROWS, RY);
  UNROLL
  for (int row = 0; row < ROWS; ++row) layers[row][0] = keys[row];
}

// All layers are the same, so a partial result takes three slices at once, and waits in between.
FUNCTION void merge_layers(Key* partial, const Key* layers) {
  const Key three = max(layers[0], max(partial[0], partial[at_most(RZ, 1)]));
  UNROLL
  for (int k = 2 * RZ; k > 0; --k) {
    const bool takes = k % 3 == 2 || k == 2 * RZ;
    partial[k] = k == 2 ? three : takes ? max(partial[k - 1], three) : partial[k - 1];
  }
  partial[0] = layers[0];
}

#else

// What MERGE_RUNS is made of. Loops in its place would take minutes to compile.
#define START(y) run = centre[(y) * PITCH];
#define WIDEN(y, x) run = max(run, max(centre[(y) * PITCH - (x)], centre[(y) * PITCH + (x)]));
#define MERGE(row, z) layers[row][z] = max(layers[row][z], run);

// Layers nest, so each takes only the rows in which it is wider than the next, and then that one.
FUNCTION void find_layers(LOCAL const Key* staged, int x, int y, Key (*layers)[RZ + 1]) {
  LOCAL const Key* centre = staged + (y + RY) * PITCH + x + RX;
  UNROLL
  for (int row = 0; row < ROWS; ++row) {
    UNROLL
    for (int z = 0; z <= RZ; ++z) layers[row][z] = LOWEST_KEY;
  }
  Key run;
  MERGE_RUNS
  UNROLL
  for (int row = 0; row < ROWS; ++row) {
    UNROLL
    for (int z = RZ; z > 0; --z) layers[row][z - 1] = max(layers[row][z - 1], layers[row][z]);
  }
}

FUNCTION void merge_layers(Key* partial, const Key* layers) {
  UNROLL
  for (int k = 2 * RZ; k > 0; --k)
    partial[k] = max(partial[k - 1], layers[k < RZ ? RZ - k : k - RZ]);
  partial[0] = layers[RZ];
}

#endif

KERNEL void dilate_marching(TILES, const Int3 shift, const int depth) {
  // A ball's slices take turns in two halves, which spares a barrier.
  SHARED ALIGNED(16) Key staged[2 * HALF + STAGED_ROWS];
  const int item = local_id();
  const Int3 first = block_start(grid, out_at, TILE_X, TILE_Y, depth);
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

  const int x = first.x + item % TILE_X;
  const int y = first.y + item / TILE_X * ROWS;
  const int rows = x < out_at.end.x ? out_at.end.y - y : 0;
  Key partial[ROWS][2 * RZ + 1] = {{0}};
  In fetched[FETCHES];
  UNROLL
  for (int i = 0; i < FETCHES; ++i) fetched[i] = in[slice_at(first.z - RZ) + source[i]];

  for (int z = first.z - RZ; z < z1 + RZ; ++z) {
    LOCAL Key* slice = staged + (IS_BOX ? 0 : z & 1) * HALF;
    // A box that reaches beyond the image holds the voxels that are repeated there.
    const u32 absent = IS_BOX ? 0 : (u32)(z + shift.z) < (u32)in_at.extent.z ? beyond : ~0u;
    UNROLL
    for (int i = 0; i < FETCHES; ++i) {
      slice[item + i * GROUP_SIZE] = absent >> i & 1 ? LOWEST_KEY : key_of(on_load(fetched[i]));
    }
    UNROLL
    for (int i = 0; i < FETCHES; ++i)
      fetched[i] = in[slice_at(min(z + 1, z1 + RZ - 1)) + source[i]];
    sync_group();

    Key layers[ROWS][RZ + 1];
    find_layers(slice, x - first.x, y - first.y, layers);
    UNROLL
    for (int row = 0; row < ROWS; ++row) {
      merge_layers(partial[row], layers[row]);
      if (z < first.z + RZ || row >= rows) continue;
      out[offset_of(out_at, x, y + row, z - RZ)] =
          on_store(value_of(partial[row][2 * RZ]), x, y + row, z - RZ, 0);
    }
  }
}
