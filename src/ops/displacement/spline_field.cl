// A B-spline along the axes of its control points; see spline_field.hpp. An item marches along z,
// and holds its sums over the four slices of control points that it is among.
//
// Given: Real, Position (double), IN_COMPONENTS, COMPONENTS, TILE_X, DEPTH.

typedef struct {
  Position start, step, lowest, beyond;
} Axis;

typedef struct {
  Axis x, y, z;
} Axes;

typedef struct {
  Real ramp[9], offset[3], turn[9];
} Factors;

typedef struct {
  Real weights[4];
  int first;
} Taps;

FUNCTION Taps taps_of(Axis axis, int voxel, int extent) {
  const Position position = axis.start + voxel * axis.step;
  const Real counts = position >= axis.lowest && position < axis.beyond;
  if (extent == 1) {
    const Taps only = {{counts, 0, 0, 0}, 0};
    return only;
  }
  const Position cell = fmin(fmax(floor(position), (Position)1), (Position)(extent - 3));
  const Real t = counts > 0 ? (Real)(position - cell) : 0;
  const Real rest = 1 - t;
  const Real sixth = counts / 6;
  const Taps taps = {{rest * rest * rest * sixth, fma(3 * t - 6, t * t, (Real)4) * sixth,
                      fma(3 * rest - 6, rest * rest, (Real)4) * sixth, t * t * t * sixth},
                     (int)cell - 1};
  return taps;
}

FUNCTION Real sum_in_slice(GLOBAL const In* corner, Offset row, const Taps* x, const Taps* y) {
  Real sum = 0;
  UNROLL
  for (int j = 0; j < 4; ++j) {
    Real line = 0;
    UNROLL
    for (int i = 0; i < 4; ++i) line = fma(x->weights[i], (Real)(corner + j * row)[i], line);
    sum = fma(y->weights[j], line, sum);
  }
  return sum;
}

KERNEL void spline_field(TILES, const Axes axes, const Factors factors) {
  SHARED Taps along_z[DEPTH];
  const Int3 corner = block_start(grid, out_at, TILE_X, GROUP_SIZE / TILE_X, DEPTH);
  if (local_id() < DEPTH)
    along_z[local_id()] = taps_of(axes.z, corner.z + local_id(), in_at.extent.z);
  sync_group();
  const int x = corner.x + local_id() % TILE_X;
  const int y = corner.y + local_id() / TILE_X;
  if (x >= out_at.end.x || y >= out_at.end.y) return;
  const Taps along_x = taps_of(axes.x, x, in_at.extent.x);
  const Taps along_y = taps_of(axes.y, y, in_at.extent.y);

  Real slices[3][4] = {{0}};
  // The slice after those that are held.
  int next = -1;
  for (int z = corner.z; z < min(corner.z + DEPTH, out_at.end.z); ++z) {
    const Taps taps = along_z[z - corner.z];
    if (next < taps.first || next > taps.first + 4) next = taps.first;
    for (; next < taps.first + 4; ++next) {
      const Offset place =
          offset_of(in_at, along_x.first, along_y.first, min(next, in_at.extent.z - 1));
      UNROLL
      for (int c = 0; c < IN_COMPONENTS; ++c) {
        UNROLL
        for (int k = 0; k < 3; ++k) slices[c][k] = slices[c][k + 1];
        slices[c][3] = sum_in_slice(in + place + c * (Offset)in_at.plane, (Offset)in_at.row,
                                    &along_x, &along_y);
      }
    }
    Real spline[3] = {0, 0, 0};
    UNROLL
    for (int i = 0; i < 4 * IN_COMPONENTS; ++i)
      spline[i / 4] = fma(taps.weights[i % 4], slices[i / 4][i % 4], spline[i / 4]);
    UNROLL
    for (int c = 0; c < COMPONENTS; ++c) {
      Real sum = fma(factors.ramp[3 * c + 2], (Real)z,
                     fma(factors.ramp[3 * c + 1], (Real)y,
                         fma(factors.ramp[3 * c], (Real)x, factors.offset[c])));
      UNROLL
      for (int i = 0; i < IN_COMPONENTS; ++i) sum = fma(factors.turn[3 * c + i], spline[i], sum);
      out[offset_of(out_at, x, y, z) + c * (Offset)out_at.plane] = on_store(sum, x, y, z, c);
    }
  }
}
