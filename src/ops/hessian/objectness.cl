// Frangi's measure of each voxel's tensor.
//
// Given: Real, DIMENSION, EXTENTS (how many eigenvalues are small), TILE_X.

#define ENTRIES (DIMENSION * (DIMENSION + 1) / 2)

typedef struct {
  Real rates[3], sign, is_scaled;
} Settings;

// The square of magnitude number `i` over the geometric mean of the larger ones.
FUNCTION Real squared_ratio(const Real* sizes, int i) {
  return sizes[i] * sizes[i] / (sizes[i + 1] * sizes[DIMENSION - 1]);
}

KERNEL void objectness(TILES, const Settings settings) {
  const Int3 start = block_start(grid, out_at, TILE_X, GROUP_SIZE / TILE_X, 1);
  const int x = start.x + local_id() % TILE_X;
  const int y = start.y + local_id() / TILE_X;
  if (x >= out_at.end.x || y >= out_at.end.y) return;

  Real tensor[6];
  Real unit = 0;
  UNROLL
  for (int i = 0; i < ENTRIES; ++i) {
    tensor[i] = in[offset_of(in_at, x, y, start.z) + i * (Offset)in_at.plane];
    unit = fmax(unit, fabs(tensor[i]));
  }
  const Real scale = 1 / unit;
  UNROLL
  for (int i = 0; i < ENTRIES; ++i) tensor[i] *= scale;
  Real values[3] = {0, 0, 0};
  if (DIMENSION == 2) eigenvalues_2d(tensor, values);
  if (DIMENSION == 3) eigenvalues_3d(tensor, values);

  bool fits = true;
  UNROLL
  for (int i = EXTENTS; i < DIMENSION; ++i) fits &= values[i] * settings.sign > 0;
  const Real sizes[3] = {fabs(values[0]), fabs(values[1]), fabs(values[2])};
  const Real strength = dot3(sizes[0], sizes[1], sizes[2], sizes[0], sizes[1], sizes[2]);
  Real measure = 1 - exp(settings.rates[2] * unit * unit * strength);
#if EXTENTS < DIMENSION - 1
  measure *= 1 - exp(settings.rates[0] * squared_ratio(sizes, EXTENTS));
#endif
#if EXTENTS > 0
  measure *= exp(settings.rates[1] * squared_ratio(sizes, EXTENTS - 1));
#endif
  if (settings.is_scaled != 0) measure *= sizes[DIMENSION - 1] * unit;
  out[offset_of(out_at, x, y, start.z)] = on_store(fits ? measure : 0, x, y, start.z, 0);
}
