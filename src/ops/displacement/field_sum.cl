// A ramp plus up to two turned fields; see field_sum.hpp.
//
// Given: Real, Second, FIRST_COMPONENTS and SECOND_COMPONENTS (that are read), COMPONENTS, TILE_X,
// DEPTH.

typedef struct {
  Real ramp[9], offset[3], first[9], second[9];
} Factors;

KERNEL void field_sum(TILES, INPUT(Second, second), const Factors factors) {
  const Int3 corner = block_start(grid, out_at, TILE_X, GROUP_SIZE / TILE_X, DEPTH);
  const int x = corner.x + local_id() % TILE_X;
  const int y = corner.y + local_id() / TILE_X;
  if (x >= out_at.end.x || y >= out_at.end.y) return;
  for (int z = corner.z; z < min(corner.z + DEPTH, out_at.end.z); ++z) {
    UNROLL
    for (int c = 0; c < COMPONENTS; ++c) {
      Real sum = fma(factors.ramp[3 * c + 2], (Real)z,
                     fma(factors.ramp[3 * c + 1], (Real)y,
                         fma(factors.ramp[3 * c], (Real)x, factors.offset[c])));
      UNROLL
      for (int i = 0; i < FIRST_COMPONENTS; ++i) {
        const Real value = in[offset_of(in_at, x, y, z) + i * (Offset)in_at.plane];
        sum = fma(factors.first[3 * c + i], value, sum);
      }
      UNROLL
      for (int i = 0; i < SECOND_COMPONENTS; ++i) {
        const Real value = second[offset_of(second_at, x, y, z) + i * (Offset)second_at.plane];
        sum = fma(factors.second[3 * c + i], value, sum);
      }
      out[offset_of(out_at, x, y, z) + c * (Offset)out_at.plane] = on_store(sum, x, y, z, c);
    }
  }
}
