// A group's FFT of a bundle of lines, in place and for any length. The way there leaves the
// frequencies in the order of their reversed digits, and the way back takes them so.
//
// Given: Real, and LOCAL_BYTES, which is 0 for lines so long that they lie in global memory.

#if LOCAL_BYTES
#define WORK LOCAL
#define sync_work() sync_group()
#else
#define WORK GLOBAL
#define sync_work() sync_group_global()
#endif

typedef struct ALIGNED(2 * sizeof(Real)) {
  Real re, im;
} Complex;

// A bundle has 2^line_bits lines. `radices` has four bits for each pass.
typedef struct {
  u64 radices;
  int passes, length, line_bits, axis;
} Shape;

FUNCTION Complex complex_of(Real re, Real im) {
  const Complex both = {re, im};
  return both;
}

FUNCTION Complex plus(Complex a, Complex b) {
  return complex_of(a.re + b.re, a.im + b.im);
}
FUNCTION Complex minus(Complex a, Complex b) {
  return complex_of(a.re - b.re, a.im - b.im);
}
FUNCTION Complex scaled(Complex a, Real b) {
  return complex_of(a.re * b, a.im * b);
}
FUNCTION Complex over_i(Complex a) {
  return complex_of(a.im, -a.re);
}

FUNCTION Complex plus_scaled(Complex a, Complex b, Real c) {
  return complex_of(fma(b.re, c, a.re), fma(b.im, c, a.im));
}

FUNCTION Complex times(Complex a, Complex b) {
  return complex_of(fma(a.re, b.re, -a.im * b.im), fma(a.re, b.im, a.im * b.re));
}

// Sets v[low] to a + b c, and v[high] to a - b c.
FUNCTION void butterfly(Complex* v, int low, int high, Complex a, Complex b, Real c) {
  v[low] = c == 1 ? plus(a, b) : plus_scaled(a, b, c);
  v[high] = c == 1 ? minus(a, b) : plus_scaled(a, b, -c);
}

FUNCTION void dft3(Complex* v) {
  const Complex sum = plus(v[1], v[2]);
  butterfly(v, 1, 2, plus_scaled(v[0], sum, -0.5f), over_i(minus(v[1], v[2])),
            (Real)0.86602540378443865);
  v[0] = plus(v[0], sum);
}

FUNCTION void dft4(Complex* v) {
  const Complex a = v[0], b = v[1], c = v[2], d = v[3];
  butterfly(v, 0, 2, plus(a, c), plus(b, d), 1);
  butterfly(v, 1, 3, minus(a, c), over_i(minus(b, d)), 1);
}

FUNCTION void dft5(Complex* v) {
  const Real cos1 = 0.30901699437494742, cos2 = -0.80901699437494742;
  const Real sin1 = 0.95105651629515357, sin2_over_sin1 = 0.61803398874989485;
  const Complex sum1 = plus(v[1], v[4]), difference1 = over_i(minus(v[1], v[4]));
  const Complex sum2 = plus(v[2], v[3]), difference2 = over_i(minus(v[2], v[3]));
  butterfly(v, 1, 4, plus_scaled(plus_scaled(v[0], sum1, cos1), sum2, cos2),
            plus_scaled(difference1, difference2, sin2_over_sin1), sin1);
  butterfly(v, 3, 2, plus_scaled(plus_scaled(v[0], sum1, cos2), sum2, cos1),
            plus_scaled(difference2, difference1, -sin2_over_sin1), sin1);
  v[0] = plus(v[0], plus(sum1, sum2));
}

FUNCTION void dft8(Complex* v) {
  const Real root_of_half = 0.70710678118654752;
  Complex even[4] = {v[0], v[2], v[4], v[6]};
  Complex odd[4] = {v[1], v[3], v[5], v[7]};
  dft4(even);
  dft4(odd);
  butterfly(v, 0, 4, even[0], odd[0], 1);
  butterfly(v, 1, 5, even[1], plus(over_i(odd[1]), odd[1]), root_of_half);
  butterfly(v, 2, 6, even[2], over_i(odd[2]), 1);
  butterfly(v, 3, 7, even[3], minus(over_i(odd[3]), odd[3]), root_of_half);
}

FUNCTION void dft(Complex* v, int radix) {
  if (radix == 2) butterfly(v, 0, 1, v[0], v[1], 1);
  if (radix == 3) dft3(v);
  if (radix == 4) dft4(v);
  if (radix == 5) dft5(v);
  if (radix == 8) dft8(v);
}

// Where value `index` of a bundle lies; the lines' values take turns. Local memory is shuffled, so
// that neighbouring items meet different banks at any stride.
FUNCTION int slot(int index) {
  return LOCAL_BYTES ? index ^ (index >> 3 & 15) : index;
}

// A pass has its twiddles to itself in the table, from `span` to `radix * span`.
FUNCTION void twiddle(Complex* v, int radix, GLOBAL const Complex* twiddles, int span) {
  if (span == 1) return;
  UNROLL
  for (int r = 1; r < radix; ++r) v[r] = times(v[r], twiddles[r * span]);
}

// Splits parts of a line that are `size` long into `radix` each, or on the way back joins as many.
// Gives their new size. Only an odd radix meets a span that is no power of two.
FUNCTION u32 pass(int radix, bool is_back, WORK Complex* values, Shape shape,
                  GLOBAL const Complex* twiddles, u32 size) {
  const u32 span = is_back ? size : size / radix;
  const u32 stride = span << shape.line_bits;
  const u32 count = (u32)(shape.length << shape.line_bits) / radix;
  UNROLL_BY(1)
  for (u32 i = local_id(); i < count; i += GROUP_SIZE) {
    const int low = radix % 2 ? i % stride : i & (stride - 1);
    const int first = (i - low) * radix + low;
    int slots[8];
    Complex v[8];
    UNROLL
    for (int r = 0; r < radix; ++r) {
      slots[r] = radix % 2 ? slot(first + r * stride) : slot(first) ^ slot(r * stride);
      v[r] = values[slots[r]];
    }
    if (is_back) twiddle(v, radix, twiddles + (low >> shape.line_bits), span);
    dft(v, radix);
    if (!is_back) twiddle(v, radix, twiddles + (low >> shape.line_bits), span);
    UNROLL
    for (int r = 0; r < radix; ++r) values[slots[r]] = v[r];
  }
  return is_back ? size * radix : span;
}

// Both ways have the forward transform's sign. It waits for the group before and after.
FUNCTION void fft(bool is_back, WORK Complex* values, Shape shape, GLOBAL const Complex* twiddles) {
  u32 size = is_back ? 1 : shape.length;
  sync_work();
  for (int i = 0; i < shape.passes; ++i) {
    const int radix = shape.radices >> 4 * (is_back ? i : shape.passes - 1 - i) & 15;
    // Each radix is a constant in its own copy, so that the values stay in registers.
    if (radix == 2) size = pass(2, is_back, values, shape, twiddles, size);
    if (radix == 3) size = pass(3, is_back, values, shape, twiddles, size);
    if (radix == 4) size = pass(4, is_back, values, shape, twiddles, size);
    if (radix == 5) size = pass(5, is_back, values, shape, twiddles, size);
    if (radix == 8) size = pass(8, is_back, values, shape, twiddles, size);
    sync_work();
  }
}
