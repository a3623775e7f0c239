// e to the power of a cubic B-spline. An item makes DEPTH voxels along z, and sums along x and y
// only where it enters a span.
//
// Given: TILE_X, DEPTH.

typedef struct {
  float start[3], rate[3];
} Places;

typedef struct {
  int first;
  float weights[4];
} Span;

FUNCTION Span span_at(float start, float rate, int index, int controls) {
  const float place = fma((float)index, rate, start);
  const int first = min(max((int)place, 0), controls - 4);
  const float t = place - first, s = 1 - t;
  const float sixth = 1.0f / 6;
  const Span span = {first,
                     {s * s * s * sixth, fma(t * t, fma(t, 0.5f, -1.0f), 4 * sixth),
                      fma(s * s, fma(s, 0.5f, -1.0f), 4 * sixth), t * t * t * sixth}};
  return span;
}

#define weighed(span, a, b, c, d) \
  fma(span.weights[3], d, fma(span.weights[2], c, fma(span.weights[1], b, span.weights[0] * (a))))

KERNEL void gain(TILES, const Places places) {
  const Int3 block = block_start(grid, out_at, TILE_X, GROUP_SIZE / TILE_X, DEPTH);
  const int x = block.x + local_id() % TILE_X;
  const int y = block.y + local_id() / TILE_X;
  if (x >= out_at.end.x || y >= out_at.end.y) return;
  const Span along_x = span_at(places.start[0], places.rate[0], x, in_at.extent.x);
  const Span along_y = span_at(places.start[1], places.rate[1], y, in_at.extent.y);

  int known = -1;
  float column[4] = {0, 0, 0, 0};
  for (int z = block.z; z < min(block.z + DEPTH, out_at.end.z); ++z) {
    const Span along_z = span_at(places.start[2], places.rate[2], z, in_at.extent.z);
    if (along_z.first != known) {
      known = along_z.first;
      UNROLL
      for (int k = 0; k < 4; ++k) {
        float rows[4];
        UNROLL
        for (int j = 0; j < 4; ++j) {
          GLOBAL const In* row = in + offset_of(in_at, along_x.first, along_y.first + j, known + k);
          rows[j] = weighed(along_x, row[0], row[1], row[2], row[3]);
        }
        column[k] = weighed(along_y, rows[0], rows[1], rows[2], rows[3]);
      }
    }
    const float value = quick_exp(weighed(along_z, column[0], column[1], column[2], column[3]));
    out[offset_of(out_at, x, y, z)] = on_store(value, x, y, z, 0);
  }
}
