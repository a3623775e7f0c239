// The median of a box; see median.hpp.
//
// Given: what keys.cl and staging.cl need.

#define KEY_AT(x, y, z) corner[STAGED_AT(x, y, z)]

#ifdef KERNEL_median_by_network

// Given too: FIND_MEDIANS, which leaves those of an item's WINDOWS voxels along AXIS in `medians`.

// NVIDIA's cards compare at half rate, while their multipliers stand idle. So 11 sorts of 16 find
// the higher key as a + b - low, which keeps both busy. With a constant for `minus_one` the
// compiler would undo this.
#if defined(ON_NVIDIA) && REAL_BITS != 64
#define higher(number, a, b, low) \
  ((number) * 11 % 16 < 11 ? (Key)(((u32)(a) * minus_one + (low)) * minus_one + (b)) : max(a, b))
#else
#define higher(number, a, b, low) max(a, b)
#endif
#define SORT(number, a, b, low, high) \
  kept = min(a, b), high = higher(number, a, b, kept), low = kept

KERNEL void median_by_network(TILES, const int minus_one) {
  SHARED Key staged[STAGED_CELLS];
  const Int3 first = block_start(grid, out_at, BLOCK_X, BLOCK_Y, BLOCK_Z);
  stage_block(staged, in, in_at, first, out_at.end HOOK_ARGUMENTS);
  const int column = local_id() % BLOCK_X;
  const int row = local_id() / BLOCK_X * (AXIS == 1 ? WINDOWS : 1);
  const int x = first.x + column;
  if (x >= out_at.end.x || first.y + row >= out_at.end.y) return;

  LOCAL const Key* corner = staged + STAGED_AT(column, row, 0);
  FIND_MEDIANS;
  UNROLL
  for (int i = 0; i < WINDOWS; ++i) {
    const int y = first.y + row + (AXIS == 1 ? i : 0);
    const int z = first.z + (AXIS == 2 ? i : 0);
    if (y >= out_at.end.y || z >= out_at.end.z) continue;
    out[offset_of(out_at, x, y, z)] = on_store(value_of(medians[i]), x, y, z, 0);
  }
}

#else

#define WINDOW_COUNT ((2 * RX + 1) * (2 * RY + 1) * (2 * RZ + 1))

#define FOR_EACH_KEY(body)                  \
  for (int k = 0; k <= 2 * RZ; ++k) {       \
    for (int j = 0; j <= 2 * RY; ++j) {     \
      for (int i = 0; i <= 2 * RX; ++i) {   \
        const Key key = window_at(i, j, k); \
        body;                               \
      }                                     \
    }                                       \
  }

KERNEL void median_by_halving(TILES) {
  OPEN_WINDOW();
  Key low = HIGHEST_KEY;
  Key high = LOWEST_KEY;
  FOR_EACH_KEY((low = min(low, key), high = max(high, key)));
  while (low < high) {
    const Key middle = (low & high) + ((low ^ high) >> 1);
    int count = 0;
    FOR_EACH_KEY(count += key <= middle);
    if (count <= WINDOW_COUNT / 2) low = middle + 1;
    if (count > WINDOW_COUNT / 2) high = middle;
    // No key lies between the median and the middle.
    if (count == WINDOW_COUNT / 2 + 1) break;
  }
  FOR_EACH_KEY(low = key <= high ? max(low, key) : low);
  out[offset_of(out_at, x, y, z)] = on_store(value_of(low), x, y, z, 0);
}

#endif
