// Dilates along y or z at one cost for any radius, as van Herk (1992) and Gil and Werman (1993) do.
// An item makes 2 radius + 1 voxels, whose windows all hold one voxel: it goes back from that one
// for their first parts, and then on for the rest.
//
// Given: what keys.cl needs, AXIS.

// Loads under way at once.
#define BATCH 8
#define along(voxel) (AXIS == 1 ? (voxel).y : (voxel).z)
#define step_of(at) (Offset)(AXIS == 1 ? (at).row : (at).slice)

// `line` is at the start of the tile, and nothing after `last` is needed.
FUNCTION Key column_key(GLOBAL const In* line, Layout at, int index, int last HOOK_PARAMETERS) {
  const int inner = min(max(index, along(at.start)), last);
  const Key key = key_of(on_load(line[(inner - along(at.start)) * step_of(at)]));
  return index == inner ? key : LOWEST_KEY;
}

KERNEL void dilate_columns(TILES, const int shift, const int radius) {
  const int width = 2 * radius + 1;
  const int lines = GROUP_SIZE / 64;
  Int3 first = block_start(grid, out_at, 64, AXIS == 1 ? width : lines, AXIS == 2 ? width : lines);
  first.x += local_id() % 64;
  first.y += AXIS == 2 ? local_id() / 64 : 0;
  first.z += AXIS == 1 ? local_id() / 64 : 0;
  if (first.x >= out_at.end.x || first.y >= out_at.end.y || first.z >= out_at.end.z) return;

  const int count = min(width, along(out_at.end) - along(first));
  const int start = along(first) + shift - radius;
  const int last = along(in_at.end) - 1;
  in += offset_of(in_at, first.x, AXIS == 1 ? in_at.start.y : first.y,
                  AXIS == 2 ? in_at.start.z : first.z);
  out += offset_of(out_at, first.x, first.y, first.z);

  Key keys[BATCH];
  Key highest = LOWEST_KEY;
  for (int top = width - 1; top >= 0; top -= BATCH) {
    UNROLL
    for (int i = 0; i < BATCH; ++i) {
      keys[i] = column_key(in, in_at, start + max(top - i, 0), last HOOK_ARGUMENTS);
    }
    UNROLL
    for (int i = 0; i < BATCH; ++i) {
      highest = max(highest, keys[i]);
      if ((u32)(top - i) < (u32)count) out[(top - i) * step_of(out_at)] = value_of(highest);
    }
  }
  highest = LOWEST_KEY;
  for (int bottom = 1; bottom < count; bottom += BATCH) {
    Out backs[BATCH];
    UNROLL
    for (int i = 0; i < BATCH; ++i) {
      const int voxel = min(bottom + i, count - 1);
      keys[i] = column_key(in, in_at, start + width - 1 + voxel, last HOOK_ARGUMENTS);
      backs[i] = out[voxel * step_of(out_at)];
    }
    UNROLL
    for (int i = 0; i < BATCH; ++i) {
      highest = max(highest, keys[i]);
      if (bottom + i >= count) continue;
      out[(bottom + i) * step_of(out_at)] = value_of(max(highest, key_of(backs[i])));
    }
  }
}
