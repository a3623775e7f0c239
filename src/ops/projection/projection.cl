// The largest of `depth` values along AXIS. TEAM items share a line; they are neighbours if the
// line runs along x, and otherwise their lines are, so that memory is always read along x.
//
// Given: Value, AXIS, TEAM.

#define LINES (GROUP_SIZE / TEAM)

// NaN loses to any number.
FUNCTION Value larger(Value best, Value value) {
  return value > best || best != best ? value : best;
}

KERNEL void projection(TILES, const int depth) {
  SHARED Value found[GROUP_SIZE];
  const Int3 group = group_position(grid);
  const int line = AXIS == 0 ? local_id() / TEAM : local_id() % LINES;
  const int member = AXIS == 0 ? local_id() % TEAM : local_id() / LINES;
  const int u = out_at.start.x + group.x * LINES + line;
  const int v = out_at.start.y + group.y;
  const int w = out_at.start.z + group.z;

  const int last_u = min(u, out_at.end.x - 1);
  in += AXIS == 0   ? offset_of(in_at, 0, last_u, v)
        : AXIS == 1 ? offset_of(in_at, last_u, 0, v)
                    : offset_of(in_at, last_u, v, w * depth);
  const i64 stride = AXIS == 0 ? 1 : AXIS == 1 ? in_at.row : in_at.slice;
  const int length = AXIS == 2 ? min(depth, in_at.extent.z - w * depth) : depth;

  Value best = on_load(in[0]);
  for (int first = member; first < length; first += 8 * TEAM) {
    UNROLL
    for (int i = 0; i < 8; ++i) {
      best = larger(best, on_load(in[min(first + i * TEAM, length - 1) * stride]));
    }
  }
  found[line * TEAM + member] = best;
  sync_group();

  if (member != 0 || u >= out_at.end.x) return;
  for (int other = 1; other < TEAM; ++other) best = larger(best, found[line * TEAM + other]);
  // Which of two equal zeros was kept depends on the order. Adding 0 makes it the positive one.
  out[offset_of(out_at, u, v, w)] = on_store(best + (Value)0, u, v, w, 0);
}
