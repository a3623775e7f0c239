// A step of Perona and Malik's diffusion (1990), or of Whitaker and Xue's by curvature (2001), with
// ITK's differences. An item makes a run of voxels along the last axis, which share their faces.
//
// Given: what staging.cl needs, Real, DIMENSION, BY_CURVATURE.

#define RUN (BLOCK_X * BLOCK_Y * BLOCK_Z / GROUP_SIZE)
#define stride_of(axis) ((axis) == 0 ? 1 : (axis) == 1 ? STAGED_AT(0, 1, 0) : STAGED_AT(0, 0, 1))

typedef struct {
  Real per_mm[3], twice_conductance_squared, time_step;
} Factors;

// Through the face between `voxel` and the next along `axis`.
FUNCTION Real flux(LOCAL const Real* voxel, int axis, const Factors* factors, Real decay) {
  LOCAL const Real* next = voxel + stride_of(axis);
  const Real slope = (*next - *voxel) * factors->per_mm[axis];
  Real squares = slope * slope;
  UNROLL
  for (int other = 0; other < DIMENSION; ++other) {
    if (other == axis) continue;
    const int side = stride_of(other);
    const Real across = ((voxel[side] - voxel[-side]) + (next[side] - next[-side])) *
                        (factors->per_mm[other] * (Real)0.25f);
    squares = fma(across, across, squares);
  }
  const Real flow = slope * exp(squares * decay);
  return BY_CURVATURE ? flow * rsqrt((Real)1 / 100000 / 100000 + squares) : flow;
}

FUNCTION Real upwind_slope(LOCAL const Real* voxel, const Factors* factors, Real speed) {
  Real squares = 0;
  UNROLL
  for (int axis = 0; axis < DIMENSION; ++axis) {
    const Real scale = speed > 0 ? factors->per_mm[axis] : -factors->per_mm[axis];
    const Real before = fmax((voxel[-stride_of(axis)] - *voxel) * scale, (Real)0);
    const Real after = fmax((voxel[stride_of(axis)] - *voxel) * scale, (Real)0);
    squares = fma(after, after, fma(before, before, squares));
  }
  return sqrt(squares);
}

KERNEL void diffusion_step(TILES, INPUT(Real, mean_square), const Factors factors) {
  SHARED Real staged[STAGED_CELLS];
  const Int3 first = block_start(grid, out_at, BLOCK_X, BLOCK_Y, BLOCK_Z);
  stage_block(staged, in, in_at, first, out_at.end HOOK_ARGUMENTS);
  const int x = first.x + local_id() % BLOCK_X;
  const int row = local_id() / BLOCK_X * (DIMENSION == 2 ? RUN : 1);
  if (x >= out_at.end.x) return;

  const Real decay = -1 / (factors.twice_conductance_squared * mean_square[mean_square_at.first]);
  // ITK leaves an image without any slope as it is.
  const bool flows = fabs(decay) < INFINITY;
  const int last = DIMENSION - 1;
  LOCAL const Real* voxel = staged + STAGED_AT(x - first.x + 1, row + 1, RZ);
  Real inflow = flux(voxel - stride_of(last), last, &factors, decay);
  UNROLL
  for (int i = 0; i < RUN; ++i, voxel += stride_of(last)) {
    const Real outflow = flux(voxel, last, &factors, decay);
    Real speed = outflow - inflow;
    inflow = outflow;
    UNROLL
    for (int axis = 0; axis < last; ++axis) {
      speed +=
          flux(voxel, axis, &factors, decay) - flux(voxel - stride_of(axis), axis, &factors, decay);
    }
    if (BY_CURVATURE) speed *= upwind_slope(voxel, &factors, speed);
    const int y = first.y + row + (DIMENSION == 2 ? i : 0);
    const int z = first.z + (DIMENSION == 3 ? i : 0);
    if (y >= out_at.end.y || z >= out_at.end.z) continue;
    out[offset_of(out_at, x, y, z)] =
        on_store(flows ? fma(factors.time_step, speed, *voxel) : *voxel, x, y, z, 0);
  }
}
