// The sum and the sum of squares of each window, and a statistic of the two. An item adds up ROWS
// windows' worth of one column in registers, and the columns meet in local memory. No sum is a
// running one, so a NaN or a rounding stays in its own windows.
//
// Given: Real, Sum, Square, PLAIN, PACKED, HAS_DARK, RESULT, TAKES_ROOT, BORDER, RADIUS, FRAMES,
// TILE_X, ROWS.

enum { result_mean, result_variance, result_squared_contrast };

#define WIDTH (2 * RADIUS + 1)

// A column of up to eight bytes has both its sums in one word: the squares stand above these bits.
#define SUM_BITS 11

typedef struct {
  int frame, map;
} Turn;

#if PLAIN

// N ΣI² - (ΣI)² is exact, though its two terms may wrap.
FUNCTION Real statistic(Sum sum, Square squares, int count) {
  const Square spread = (Square)count * squares - (Square)sum * sum;
  return quick_divide((float)spread * ((float)count / (count - 1)), (float)sum * (float)sum);
}

#else

typedef struct {
  double dark_level, dark_variance, dark_share, gain, saturation, rounding;
} Corrections;

#define NOT_MEASURED double_from_bits((i64)0x7ff8 << 48)

FUNCTION Real statistic(double sum, double squares, double count, Corrections corrections) {
  if (RESULT == result_mean) return (Real)(sum / count);
  // With what the rounding of (ΣI)² lost.
  const double product = sum * sum;
  double spread = fma(count, squares, -product) - fma(sum, sum, -product);
  if (fabs(spread) <= corrections.rounding * count * squares) spread = 0;
  const double unbiased = spread * (count / fmax(count - 1, 1.0));
  if (RESULT == result_variance) return (Real)(unbiased / (count * count));
  return (Real)(sum > 0 ? (unbiased - corrections.gain * count * sum) / product : NOT_MEASURED);
}

#endif

KERNEL void speckle_windows(TILES,
#if HAS_DARK
                            INPUT(double, dark_mean), INPUT(double, dark_variance),
#endif
#if !PLAIN
                            const Corrections corrections,
#endif
                            const int frames, const Turn turn) {
  SHARED ALIGNED(16) int rows[ROWS + 2 * RADIUS];
  SHARED Sum column_sums[ROWS][GROUP_SIZE];
#if !PACKED
  SHARED Square column_squares[ROWS][GROUP_SIZE];
#endif
  const Int3 start = block_start(grid, out_at, TILE_X, ROWS, 1);
  const int item = local_id();

  // Columns and rows past the last window repeat its last, so that loads need no branch.
  const int column = min(start.x + item - RADIUS, out_at.end.x - 1 + RADIUS);
  const int x = border_index(column, in_at.extent.x);
  if (item < ROWS + 2 * RADIUS) {
    const int row = min(start.y + item - RADIUS, out_at.end.y - 1 + RADIUS);
    rows[item] = border_index(row, in_at.extent.y);
  }
  sync_group();

  Sum sums[ROWS] = {0};
  Square squares[ROWS] = {0};
  for (int frame = 0; frame < FRAMES; ++frame) {
    int z = start.z + turn.frame + frame;
    if (z >= in_at.extent.z) z -= in_at.extent.z;
    const Offset top = offset_of(in_at, x, 0, z);
    UNROLL
    for (int i = 0; i < ROWS + 2 * RADIUS; ++i) {
      const int y = rows[i];
      Sum value = (Sum)on_load(in[top + y * (Offset)in_at.row]);
#if PLAIN
      Square square = value * value;
      if (PACKED) value += square << SUM_BITS;
#else
      double level = corrections.dark_level, noise = corrections.dark_variance;
#if HAS_DARK
      level += dark_mean[offset_of(dark_mean_at, x, y, 0)];
      noise += dark_variance[offset_of(dark_variance_at, x, y, 0)];
#endif
      if (RESULT == result_squared_contrast) {
        value = value < corrections.saturation ? value - level : NOT_MEASURED;
      }
      Square square = value * value - corrections.dark_share * noise;
#endif
      if (is_zero(column, in_at.extent.x) || is_zero(start.y + i - RADIUS, in_at.extent.y)) {
        value = square = 0;
      }
      UNROLL
      for (int j = 0; j < ROWS; ++j) {
        if (j > i || j + WIDTH <= i) continue;
        sums[j] += value;
        squares[j] += square;
      }
    }
  }
  UNROLL
  for (int j = 0; j < ROWS; ++j) {
    column_sums[j][item] = sums[j];
#if !PACKED
    column_squares[j][item] = squares[j];
#endif
  }
  sync_group();

  if (item >= TILE_X || start.x + item >= out_at.end.x) return;
  const int height = out_at.end.y - start.y;
  Offset place = offset_of(out_at, start.x + item, start.y, start.z + turn.map);
  UNROLL
  for (int j = 0; j < ROWS; ++j, place += (Offset)out_at.row) {
    Sum sum = 0;
    Square square = 0;
    UNROLL
    for (int i = 0; i < WIDTH; ++i) {
      sum += column_sums[j][item + i];
#if PACKED
      square += column_sums[j][item + i] >> SUM_BITS;
#else
      square += column_squares[j][item + i];
#endif
    }
#if PLAIN
    if (PACKED) sum -= square << SUM_BITS;
    Real result = statistic(sum, square, WIDTH * WIDTH * FRAMES);
#else
    Real result = statistic(sum, square, WIDTH * WIDTH * FRAMES, corrections);
#endif
    if (TAKES_ROOT) result = quick_sqrt(fmax(result, (Real)0));
    if (j < height) out[place] = on_store(result, start.x + item, start.y + j, start.z, 0);
  }
}
