// See ColumnDistance. An item has one chunk of a line. The chunks that it tries, the sources, lie
// half a chunk earlier: two of them then settle all distances up to that half.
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

// The first voxel of a source. The line's first would start before the line, and is moved into it.
#define source_start(source) max((source) * CHUNK - CHUNK / 2, 0)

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
    least =
        fmin(least, in[min(source_start(along(own)) + i, along(in_at.end) - 1) * step_of(in_at)]);
  }
  out[offset_of(out_at, own.x, own.y, own.z)] = least;
}

#else

// Given too: TAKES_ROOT.

typedef QUAD_OF(float) Quad;

// Squares are in the order of their bits, and Hopper takes the least of three integers at once.
FUNCTION float lower(float a, float b) {
  return float_from_bits(min(bits_of_float(a), bits_of_float(b)));
}

// `gaps` points at the square of the steps from this item's own chunk to the source at `first`.
// Gives the largest of the results so far.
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

// For a source that lies wholly before or after the chunk. `gaps` leads to its nearest voxel.
FUNCTION bool may_win(const float* best, float least, GLOBAL const float* gaps) {
  bool wins = false;
  UNROLL
  for (int i = 0; i < CHUNK; ++i) wins |= least + gaps[-i] < best[i];
  return wins;
}

KERNEL void column_distance(TILES, INPUT(float, minima), INPUT(float, gaps), const float spacing,
                            const float no_distance) {
  const Int3 own = own_chunk(grid);
  const int chunk = along(own);
  const int last = along(minima_at.end) - 1;
  if (own.x >= minima_at.end.x || chunk >= last) return;
  const Offset line = line_start(in_at, own);
  const Offset line_minima = line_start(minima_at, own);
#define least_in(source) minima[line_minima + (source) * step_of(minima_at)]
#define gaps_for(voxel) (gaps + ((Offset)gaps_at.first + (last + 1 - chunk) * CHUNK + (voxel)))
  // Sources `chunk` and `chunk + 1` overlap this one, and are 0 away.
#define gap_to(away) squared(max((away) * CHUNK - CHUNK / 2 + 1, 0), spacing)
  const int reach = max(chunk, last - 1 - chunk);

  // The most promising source comes first, so that the rest have a bound to beat.
  int promising = chunk;
  float promise = INFINITY;
  for (int away = 0; away <= reach && gap_to(away + 1) < promise; ++away) {
    const int before = max(chunk - away, 0), after = min(chunk + 1 + away, last);
    const float nearer = fmin(least_in(before), least_in(after)) + gap_to(away + 1);
    if (nearer < promise) promising = least_in(before) < least_in(after) ? before : after;
    promise = fmin(promise, nearer);
  }

  float best[CHUNK];
  UNROLL
  for (int i = 0; i < CHUNK; ++i) best[i] = INFINITY;
  // Turns go outwards, before and after. Items look for their next sources apart, and then try
  // them together.
  const int turns = 2 * reach + 2;
  for (int turn = 0, source = promising; turn <= turns && promise < INFINITY; ++turn) {
    const int start = source_start(source);
    const float worst = try_chunk(best, in, in_at, line, start, gaps_for(start));
    for (; turn < turns; ++turn) {
      const int away = turn / 2;
      source = turn % 2 ? chunk + 1 + away : chunk - away;
      if (gap_to(away) >= worst) turn = turns - 1;
      if (source == promising || (u32)source > (u32)last) continue;
      const float least = least_in(source);
      if (least + gap_to(away) >= worst) continue;
      const int nearest = source * CHUNK + (source > chunk ? -CHUNK / 2 : CHUNK / 2 - 1);
      if (away == 0 || may_win(best, least, gaps_for(nearest))) break;
    }
  }

  const int x = out_at.start.x + own.x;
  const Offset first = line_start(out_at, own) + chunk * CHUNK * step_of(out_at);
  UNROLL
  for (int i = 0; i < CHUNK; ++i) {
    const int y = AXIS == 1 ? chunk * CHUNK + i : out_at.start.y + own.y;
    const int z = AXIS == 2 ? chunk * CHUNK + i : out_at.start.z + own.z;
    if (chunk * CHUNK + i >= along(out_at.end)) continue;
    // Only 0 and infinity are not usual, and fmin passes over NaN.
    const float root = fmin(sqrt_of_usual(best[i]), best[i] > 0 ? no_distance : 0);
    out[first + i * step_of(out_at)] = on_store(TAKES_ROOT ? root : best[i], x, y, z, 0);
  }
}

#endif
