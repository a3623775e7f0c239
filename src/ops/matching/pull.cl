// An item sums the samples along one axis that reach one control point; see pull.hpp.
//
// Given: STARTS, for the pass that reads the pairs and their slopes.

// `in` has lines of `samples` values that are `inner` apart, and `out` has `points` for each.
KERNEL void pull_along(TILES, INPUT(float, slopes), const int count, const int inner,
                       const int samples, const int points, const float first, const float step) {
  const int number = item_number();
  if (number >= count) return;
  const int point = number / inner % points;
  const int line = number / inner / points * samples * inner + number % inner;
  GLOBAL const float* values = start_of(in) + (STARTS ? 2 * in_at.plane : 0) + line;
  GLOBAL const float* factors = start_of(slopes) + (STARTS ? line % (int)slopes_at.plane : 0);
  const int low = max((int)ceil((point - 2 - first) / step), 0);
  const int high = min((int)floor((point + 2 - first) / step), samples - 1);
  float sum = 0;
  UNROLL_BY(4)
  for (int i = low; i <= high; ++i) {
    const float apart = fabs(first + step * i - point);
    const float outer = fmax(2 - apart, 0.0f);
    const float near = fmax(1 - apart, 0.0f);
    const float weight = (outer * outer * outer - 4 * near * near * near) * (1 / 6.0f);
    sum = fma(weight, STARTS ? values[i * inner] * factors[i * inner] : values[i * inner], sum);
  }
  start_of(out)[number] = sum;
}
