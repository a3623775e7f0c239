// What march.cl needs of a GPU.

enum { run_length = 8 };  // segments that are sampled at once, to hide the wait for memory

FUNCTION float value_at(Sampled volume, Vec at) {
  return sample(volume, at.x, at.y, at.z);
}

FUNCTION Vec gradient_at(Sampled volume, Vec at) {
  const Vec gradient = {
      sample(volume, at.x + 1, at.y, at.z) - sample(volume, at.x - 1, at.y, at.z),
      sample(volume, at.x, at.y + 1, at.z) - sample(volume, at.x, at.y - 1, at.z),
      sample(volume, at.x, at.y, at.z + 1) - sample(volume, at.x, at.y, at.z - 1)};
  return gradient;
}

typedef struct {
  float values[run_length + 1];
} Run;

// At the ends of the segments from k on. The brick's last is repeated.
FUNCTION Run run_from(Sampled volume, Ray ray, int k) {
  Run run;
  UNROLL
  for (int i = 0; i <= run_length; ++i) {
    run.values[i] = value_at(volume, point_of(ray, fmin((float)k + (float)i, (float)ray.end)));
  }
  return run;
}

FUNCTION float largest_in(Run run) {
  float largest = run.values[0];
  UNROLL
  for (int i = 1; i <= run_length; ++i) largest = fmax(largest, run.values[i]);
  return largest;
}

// 1 - exp(-depth) within 0.003, and within rounding for the small depths that add up along a ray.
FUNCTION float opacity_of(float depth) {
  const float d = fmin(depth, 20.0f);
  const float tail = madd(madd(d, 1.0f / 720, 1.0f / 120), d, 1.0f / 24);
  const float excess = d * madd(madd(madd(tail, d, 1.0f / 6), d, 0.5f), d, 1.0f);
  return quick_divide(excess, 1 + excess);
}

FUNCTION float bin_of(float value, Look look) {
  return floor(within(madd(value - look.origin, look.scale, 0.5f), -1e30f, 1e30f));
}

// The transfer function's mean over all values from `lower` to `upper`, so that a thin shell
// between two samples is not missed.
FUNCTION Tint mean_tint(float lower, float upper, GLOBAL const Sums* table, Look look) {
  const float first = bin_of(lower, look);
  const float last = bin_of(upper, look);
  const Sums from = table[(int)within(first, 0.0f, (float)table_bins)];
  const Sums to = table[(int)within(last + 1, 0.0f, (float)table_bins)];
  const float under = fmax(fmin(last, -1.0f) - first + 1, 0.0f) * look.below.depth;
  const float over = fmax(last - fmax(first, (float)table_bins) + 1, 0.0f) * look.above.depth;
  const float depth = (float)(to.depth - from.depth) + under + over;
  const Vec between =
      vec((float)(to.red - from.red), (float)(to.green - from.green), (float)(to.blue - from.blue));
  Tint tint;
  tint.colour = scaled(along(along(between, look.below.colour, under), look.above.colour, over),
                       quick_divide(1.0f, fmax(depth, 1.0f)));
  tint.depth = quick_divide(depth, last - first + 1) * look.depth_unit;
  return tint;
}

FUNCTION Light through_run(Light light, Sampled volume, Ray ray, int k, GLOBAL const Sums* table,
                           Viewpoint view, Look look) {
  const Run run = run_from(volume, ray, k);
  UNROLL
  for (int i = 0; i < run_length; ++i) {
    const float lower = fmin(run.values[i], run.values[i + 1]);
    const float upper = fmax(run.values[i], run.values[i + 1]);
    if (upper > look.least && lower < look.most && k + i < ray.end && light.clear > OPAQUE) {
      Tint tint = mean_tint(lower, upper, table, look);
      if (look.is_shaded) {
        const Vec gradient = gradient_at(volume, along(ray.middle, ray.step, (float)(k + i)));
        tint.colour = shaded(tint.colour, gradient, look.flat, ray, view);
      }
      light = behind(light, tint.colour, opacity_of(tint.depth * ray.length));
    }
  }
  return light;
}
