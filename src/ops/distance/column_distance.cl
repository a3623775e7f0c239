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

FUNCTION float squared(float steps, float spacing) {
  return (steps * spacing) * (steps * spacing);
}

#ifdef KERNEL_chunk_minima

// Fills `gaps` too: the squares of all steps within the line, with that of 0 in the middle.
KERNEL void chunk_minima(TILES, OUTPUT(float, gaps), const float spacing) {
  const Int3 own = own_chunk(grid);
  if (along(own) >= along(out_at.end)) return;
  if (own.x < 2 * CHUNK && (AXIS == 1 ? own.z : own.y) == 0) {
    const int place = 2 * CHUNK * along(own) + own.x;
    gaps[gaps_at.first + place] = squared(place - gaps_at.end.x / 2, spacing);
  }
  if (own.x >= out_at.end.x) return;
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

typedef struct ALIGNED(16) {
  float at[4];
} Quad;

// Squares are in the order of their bits, and Hopper takes the least of three integers at once.
FUNCTION float lower(float a, float b) {
  return float_from_bits(min(bits_of_float(a), bits_of_float(b)));
}

// `gaps` points at the square of the steps from this item's own chunk to the one at `first`. Gives
// the largest of the results so far.
FUNCTION float try_chunk(float* best, GLOBAL const In* in, Layout at, Offset line, int first,
                         GLOBAL const float* gaps) {
  // Past its end a line repeats the last voxel, which is then too far to win.
  float values[CHUNK];
  UNROLL
  for (int j = 0; j < CHUNK; ++j)
    values[j] = in[line + min(first + j, along(at.end) - 1) * step_of(at)];
  UNROLL
  for (int shift = -CHUNK; shift < CHUNK; shift += 2) {
    const Quad quad = ((GLOBAL const Quad*)gaps)[shift >> 2];
    const float gap = quad.at[shift & 3];
    const float next_gap = quad.at[(shift & 3) + 1];
    UNROLL
    for (int i = 0; i < CHUNK; ++i) {
      const int j = i + shift;
      if (j == -1) best[i] = lower(best[i], values[0] + next_gap);
      if (j == CHUNK - 1) best[i] = lower(best[i], values[j] + gap);
      if (j < 0 || j >= CHUNK - 1) continue;
      best[i] = lower(best[i], lower(values[j] + gap, values[j + 1] + next_gap));
    }
  }
  float worst = 0;
  UNROLL
  for (int i = 0; i < CHUNK; ++i) worst = fmax(worst, best[i]);
  return worst;
}

FUNCTION bool may_win(const float* best, float least, int apart, GLOBAL const float* gaps) {
  GLOBAL const float* to_edge = gaps + (apart < 0 ? CHUNK - 1 : 0);
  bool wins = false;
  UNROLL
  for (int i = 0; i < CHUNK; ++i) wins |= least + to_edge[-i] < best[i];
  return wins || apart == 0;
}

KERNEL void column_distance(TILES, INPUT(float, minima), INPUT(float, gaps), const float spacing,
                            const float no_distance) {
  const Int3 own = own_chunk(grid);
  const int chunk = along(own);
  const int chunks = along(minima_at.end);
  if (own.x >= minima_at.end.x || chunk >= chunks) return;
  const Offset line = line_start(in_at, own);
  const Offset line_minima = line_start(minima_at, own);
#define least_in(other) minima[line_minima + (other) * step_of(minima_at)]
#define gaps_for(apart) (gaps + ((Offset)gaps_at.first + (chunks + (apart)) * CHUNK))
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
    const float worst = try_chunk(best, in, in_at, line, (chunk + apart) * CHUNK, gaps_for(apart));
    for (; turn <= 2 * reach; ++turn) {
      const int away = (turn + 1) / 2;
      apart = turn % 2 ? -away : away;
      if (gap_to(away) >= worst) turn = 2 * reach;
      if (apart == promising || (u32)(chunk + apart) >= (u32)chunks) continue;
      const float least = least_in(chunk + apart);
      if (least + gap_to(away) < worst && may_win(best, least, apart, gaps_for(apart))) break;
    }
    ++turn;
  }

  const int x = out_at.start.x + own.x;
  const Offset first = line_start(out_at, own) + chunk * CHUNK * step_of(out_at);
  UNROLL
  for (int i = 0; i < CHUNK; ++i) {
    const int y = AXIS == 1 ? chunk * CHUNK + i : out_at.start.y + own.y;
    const int z = AXIS == 2 ? chunk * CHUNK + i : out_at.start.z + own.z;
    if (chunk * CHUNK + i >= along(out_at.end)) continue;
    // The root of 0 takes a slow path. No other square is as small as this.
    const float root = fmin(sqrt(fmax(best[i], 5e-31f)), best[i] > 0 ? no_distance : 0);
    out[first + i * step_of(out_at)] = on_store(TAKES_ROOT ? root : best[i], x, y, z, 0);
  }
}

#endif
