// Calls the caller's `compute`, which follows voxel.cl, for one voxel in each item.
//
// Given: TILE_X.

KERNEL void run_kernel(TILES,
#ifdef With
                       INPUT(With, with),
#endif
                       GLOBAL const Real* __restrict__ spacing_and_parameters,
                       const int parameter_count) {
  const Int3 start = block_start(grid, out_at, TILE_X, GROUP_SIZE / TILE_X, 1);
  Voxel v;
  v.x = start.x + local_id() % TILE_X;
  v.y = start.y + local_id() / TILE_X;
  v.z = start.z;
  if (v.x >= out_at.end.x || v.y >= out_at.end.y) return;

  v.size = in_at.extent;
  v.spacing.x = spacing_and_parameters[0];
  v.spacing.y = spacing_and_parameters[1];
  v.spacing.z = spacing_and_parameters[2];
  v.parameters_ = spacing_and_parameters + 3;
  v.parameter_count = parameter_count;
  v.a_ = in;
  v.a_layout_ = in_at;
  v.a = (Real)in[offset_of(in_at, v.x, v.y, v.z)];
#ifdef With
  v.b_ = with;
  v.b_layout_ = with_at;
  v.b = (Real)with[offset_of(with_at, v.x, v.y, v.z)];
#endif
  const Real result = compute(v);
  out[offset_of(out_at, v.x, v.y, v.z)] = on_store(result, v.x, v.y, v.z, 0);
}
