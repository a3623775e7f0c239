// See regrid.hpp. An item makes all components of one voxel.
//
// Given: Real, TILE_X, TAPS (the most along any axis).

typedef struct {
  Real weights[4];
  int first;
} Taps;

#define EACH_TAP(tap) \
  UNROLL              \
  for (int tap = 0; tap < TAPS; ++tap)

// Taps without weight repeat the last voxel that the tile must have.
FUNCTION int tap_index(int first, int tap, int count, int extent) {
  return min(first + min(tap, count - 1), extent - 1);
}

KERNEL void regrid(TILES, GLOBAL const Taps* taps, const Int3 counts, const int components) {
  const Int3 first = block_start(grid, out_at, TILE_X, GROUP_SIZE / TILE_X, 1);
  const int x = first.x + local_id() % TILE_X;
  const int y = first.y + local_id() / TILE_X;
  if (x >= out_at.end.x || y >= out_at.end.y) return;
  GLOBAL const Taps* along_x = taps + (x - out_at.start.x);
  taps += out_at.end.x - out_at.start.x;
  GLOBAL const Taps* along_y = taps + (y - out_at.start.y);
  taps += out_at.end.y - out_at.start.y;
  GLOBAL const Taps* along_z = taps + (first.z - out_at.start.z);

  Real weights[TAPS][TAPS];
  Offset places[TAPS][TAPS];
  EACH_TAP(j) EACH_TAP(i) {
    weights[j][i] = along_y->weights[j] * along_x->weights[i];
    places[j][i] = offset_of(in_at, tap_index(along_x->first, i, counts.x, in_at.extent.x),
                             tap_index(along_y->first, j, counts.y, in_at.extent.y), in_at.start.z);
  }
  for (int component = 0; component < components; ++component) {
    Real sum = 0;
    for (int k = 0; k < counts.z; ++k) {
      const int z = tap_index(along_z->first, k, counts.z, in_at.extent.z);
      const Offset slice =
          (z - in_at.start.z) * (Offset)in_at.slice + component * (Offset)in_at.plane;
      Real in_slice = 0;
      EACH_TAP(j) EACH_TAP(i) {
        in_slice = fma(weights[j][i], (Real)on_load(in[slice + places[j][i]]), in_slice);
      }
      sum = fma(along_z->weights[k], in_slice, sum);
    }
    out[offset_of(out_at, x, y, first.z) + component * (Offset)out_at.plane] =
        on_store(sum, x, y, first.z, component);
  }
}
