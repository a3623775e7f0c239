// See ColumnDistance. An item has one chunk of a line.
//
// Given: AXIS, CHUNK.

#define along(voxel) (AXIS == 1 ? (voxel).y : (voxel).z)
#define step_of(at) (Offset)(AXIS == 1 ? (at).row : (at).slice)

// This item's place in a table with an entry for each chunk.
FUNCTION Int3 own_chunk(Grid grid) {
  const Int3 group = group_position(grid);
  const int chunk = along(group) * (GROUP_SIZE / 32) + local_id() / 32;
  return int3_of(group.x * 32 + local_id() % 32, AXIS == 1 ? chunk : group.y,
                 AXIS == 2 ? chunk : group.z);
}

FUNCTION Offset line_start(Layout at, Int3 chunk) {
  return offset_of(at, at.start.x + chunk.x, at.start.y + (AXIS == 1 ? 0 : chunk.y),
                   at.start.z + (AXIS == 2 ? 0 : chunk.z));
}

#ifdef KERNEL_chunk_minima

KERNEL void chunk_minima(TILES) {
  const Int3 own = own_chunk(grid);
  if (own.x >= out_at.end.x || along(own) >= along(out_at.end)) return;
  in += line_start(in_at, own);
  float least = INFINITY;
  UNROLL
  for (int i = 0; i < CHUNK; ++i) {
    least = fmin(least, in[min(along(own) * CHUNK + i, along(in_at.end) - 1) * step_of(in_at)]);
  }
  out[offset_of(out_at, own.x, own.y, own.z)] = least;
}

#else

// Given too: TAKES_ROOT.

FUNCTION float squared(float steps, float spacing) {
  return (steps * spacing) * (steps * spacing);
}

// `apart` is how many chunks after this item's own the one at `first` lies. Gives the largest of
// the results so far.
FUNCTION float try_chunk(float* best, GLOBAL const In* line, Layout at, int first, int apart,
                         float spacing) {
  float values[CHUNK];
  UNROLL
  for (int j = 0; j < CHUNK; ++j) {
    values[j] = first + j < along(at.end) ? line[(first + j) * step_of(at)] : INFINITY;
  }
  UNROLL
  for (int shift = 1 - CHUNK; shift < CHUNK; ++shift) {
    const float gap = squared((float)(apart * CHUNK) + shift, spacing);
    UNROLL
    for (int i = 0; i < CHUNK; ++i) {
      if (i + shift >= 0 && i + shift < CHUNK) best[i] = fmin(best[i], values[i + shift] + gap);
    }
  }
  float worst = 0;
  UNROLL
  for (int i = 0; i < CHUNK; ++i) worst = fmax(worst, best[i]);
  return worst;
}

FUNCTION bool may_win(const float* best, float least, int apart, float spacing) {
  const float to_edge = apart * CHUNK + (apart < 0 ? CHUNK - 1 : 0);
  bool wins = false;
  UNROLL
  for (int i = 0; i < CHUNK; ++i) wins |= least + squared(to_edge - i, spacing) < best[i];
  return wins || apart == 0;
}

KERNEL void column_distance(TILES, INPUT(float, minima), const float spacing,
                            const float no_distance) {
  const Int3 own = own_chunk(grid);
  const int chunk = along(own);
  const int chunks = along(minima_at.end);
  if (own.x >= minima_at.end.x || chunk >= chunks) return;
  in += line_start(in_at, own);
  minima += line_start(minima_at, own);
#define least_in(other) minima[(other) * step_of(minima_at)]
#define gap_to(apart) squared(max((apart) * CHUNK - CHUNK + 1, 0), spacing)
  const int reach = max(chunk, chunks - 1 - chunk);

  // The most promising chunk comes first, so that the rest have a bound to beat.
  int promising = 0;
  float promise = least_in(chunk) + squared(CHUNK, spacing);
  for (int apart = 1; apart <= reach && squared((apart + 1) * CHUNK, spacing) < promise; ++apart) {
    const float gap = squared((apart + 1) * CHUNK, spacing);
    const float before = least_in(max(chunk - apart, 0)) + gap;
    const float after = least_in(min(chunk + apart, chunks - 1)) + gap;
    if (fmin(before, after) < promise) promising = before < after ? -apart : apart;
    promise = fmin(promise, fmin(before, after));
  }

  float best[CHUNK];
  UNROLL
  for (int i = 0; i < CHUNK; ++i) best[i] = INFINITY;
  // Turns go 0, -1, 1, -2, 2. Items look for their next chunks apart, and then try them together.
  int turn = 0;
  for (int apart = promising; turn <= 2 * reach + 1 && promise < INFINITY;) {
    const float worst = try_chunk(best, in, in_at, (chunk + apart) * CHUNK, apart, spacing);
    for (; turn <= 2 * reach; ++turn) {
      const int away = (turn + 1) / 2;
      apart = turn % 2 ? -away : away;
      if (gap_to(away) >= worst) turn = 2 * reach;
      if (apart == promising || (u32)(chunk + apart) >= (u32)chunks) continue;
      const float least = least_in(chunk + apart);
      if (least + gap_to(away) < worst && may_win(best, least, apart, spacing)) break;
    }
    ++turn;
  }

  const int x = out_at.start.x + own.x;
  UNROLL
  for (int i = 0; i < CHUNK; ++i) {
    const int y = AXIS == 1 ? chunk * CHUNK + i : out_at.start.y + own.y;
    const int z = AXIS == 2 ? chunk * CHUNK + i : out_at.start.z + own.z;
    if (y >= out_at.end.y || z >= out_at.end.z) continue;
    out[offset_of(out_at, x, y, z)] =
        on_store(TAKES_ROOT ? fmin(sqrt(best[i]), no_distance) : best[i], x, y, z, 0);
  }
}

#endif
