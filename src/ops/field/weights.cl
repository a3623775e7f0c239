// An item makes one vector of FieldWeights (see weights.hpp). There is no input.
//
// Given: Real.

typedef struct {
  Real x, y, z, power, scale;
} Law;

typedef struct {
  u64 x, y, z;
} Squares;

KERNEL void field_weights(TILES, const int components, const Law law, const Squares squares,
                          const u64 limit) {
  const Int3 group = group_position(grid);
  const Offset item = (Offset)group.x * GROUP_SIZE + local_id();
  const int width = out_at.end.x - out_at.start.x;
  const int x = out_at.start.x + item % width;
  const int y = out_at.start.y + item / width;
  const int z = out_at.start.z + group.z;
  if (y >= out_at.end.y) return;

  const Real d[3] = {x * law.x, y * law.y, z * law.z};
  const Real squared = fma(d[0], d[0], fma(d[1], d[1], d[2] * d[2]));
  const int mirror_images = (x > 0 ? 2 : 1) * (y > 0 ? 2 : 1) * (z > 0 ? 2 : 1);
  const bool counts = squares.x * x * x + squares.y * y * y + squares.z * z * z <= limit;
  const Real factor = counts ? pow(fmax(squared, (Real)1), law.power) * mirror_images : 0;
  UNROLL
  for (int c = 0; c < 3; ++c) {
    if (c >= components) break;
    out[offset_of(out_at, x, y, z) + c * (Offset)out_at.plane] = d[c] * factor * law.scale;
  }
}
