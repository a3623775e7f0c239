// Brings a group's block and its halo into local memory.
//
// Given: BORDER, Staged (a type), to_staged(value), the block's size BLOCK_X, BLOCK_Y, BLOCK_Z, and
// the halo on each side RX, RY, RZ.

#define STAGED_X (BLOCK_X + 2 * RX)
#define STAGED_Y (BLOCK_Y + 2 * RY)
#define STAGED_CELLS (STAGED_X * STAGED_Y * (BLOCK_Z + 2 * RZ))
#define STAGED_AT(x, y, z) ((x) + ((y) + (z) * STAGED_Y) * STAGED_X)
#define STAGED_FETCHES ((STAGED_X * STAGED_Y + GROUP_SIZE - 1) / GROUP_SIZE)

// The block starts at `first`. Cells that no voxel before `end` needs repeat one that is needed.
// An item keeps its place in x and y for all slices, which leaves little arithmetic for each load.
FUNCTION void stage_block(LOCAL Staged* staged, GLOBAL const In* in, Layout at, Int3 first,
                          Int3 end HOOK_PARAMETERS) {
  UNROLL
  for (int fetch = 0; fetch < STAGED_FETCHES; ++fetch) {
    const int cell = local_id() + fetch * GROUP_SIZE;
    if (cell >= STAGED_X * STAGED_Y) continue;
    const int x = min(first.x - RX + cell % STAGED_X, end.x - 1 + RX);
    const int y = min(first.y - RY + cell / STAGED_X, end.y - 1 + RY);
    const Offset column =
        offset_of(at, border_index(x, at.extent.x), border_index(y, at.extent.y), at.start.z);
    UNROLL
    for (int slice = 0; slice < BLOCK_Z + 2 * RZ; ++slice) {
      const int z = min(first.z - RZ + slice, end.z - 1 + RZ);
      const In value = in[column + (border_index(z, at.extent.z) - at.start.z) * (Offset)at.slice];
      const bool zero =
          is_zero(x, at.extent.x) || is_zero(y, at.extent.y) || is_zero(z, at.extent.z);
      staged[cell + STAGED_AT(0, 0, slice)] = to_staged(zero ? 0 : on_load(value));
    }
  }
  sync_group();
}

// For a kernel with an item for each voxel of its block, whose halo may be too large for local
// memory. OPEN_WINDOW declares the item's x, y and z, and ends an item that has no voxel. window_at
// then gives the values around it, counted from the window's corner.
//
// Given too: STAGES, if the block fits.

FUNCTION Staged unstaged(GLOBAL const In* in, Layout at, int x, int y, int z HOOK_PARAMETERS) {
  const In value = in[offset_of(at, border_index(x, at.extent.x), border_index(y, at.extent.y),
                                border_index(z, at.extent.z))];
  const bool zero = is_zero(x, at.extent.x) || is_zero(y, at.extent.y) || is_zero(z, at.extent.z);
  return to_staged(zero ? 0 : on_load(value));
}

#define OPEN_WINDOW()                                                           \
  SHARED Staged staged[STAGES ? STAGED_CELLS : 1];                              \
  const Int3 first = block_start(grid, out_at, BLOCK_X, BLOCK_Y, BLOCK_Z);      \
  if (STAGES) stage_block(staged, in, in_at, first, out_at.end HOOK_ARGUMENTS); \
  const int x = first.x + local_id() % BLOCK_X;                                 \
  const int y = first.y + local_id() / BLOCK_X % BLOCK_Y;                       \
  const int z = first.z + local_id() / (BLOCK_X * BLOCK_Y);                     \
  if (x >= out_at.end.x || y >= out_at.end.y || z >= out_at.end.z) return

#define window_at(i, j, k)                                                                \
  (STAGES ? staged[STAGED_AT(x - first.x, y - first.y, z - first.z) + STAGED_AT(i, j, k)] \
          : unstaged(in, in_at, x - RX + (i), y - RY + (j), z - RZ + (k)HOOK_ARGUMENTS))
