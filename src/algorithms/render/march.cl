// One ray's way through one brick, for every device: cast.cl and cpu_caster.cpp both include it.
// They first define madd(a, b, c) and a type Sampled, with
//
//   float value_at(Sampled, Vec)      trilinear
//   Vec gradient_at(Sampled, Vec)     its differences between one voxel before and one after
//
// A ray's path through the clipping box is cut into equal segments of at most `step`, whatever the
// bricks, so no join shows.

enum { run_length = 8 };  // segments that are sampled at once, to hide the wait for memory

#define OPAQUE (1.0f / 512)

FUNCTION Vec vec(float x, float y, float z) {
  const Vec all = {x, y, z};
  return all;
}

FUNCTION Vec along(Vec from, Vec way, float times) {
  return vec(madd(way.x, times, from.x), madd(way.y, times, from.y), madd(way.z, times, from.z));
}

FUNCTION Vec scaled(Vec a, float times) {
  return vec(a.x * times, a.y * times, a.z * times);
}

FUNCTION Vec minus(Vec a, Vec b) {
  return vec(a.x - b.x, a.y - b.y, a.z - b.z);
}

FUNCTION Vec product(Vec a, Vec b) {
  return vec(a.x * b.x, a.y * b.y, a.z * b.z);
}

FUNCTION float inner(Vec a, Vec b) {
  return madd(a.x, b.x, madd(a.y, b.y, a.z * b.z));
}

FUNCTION float within(float a, float least, float most) {
  return fmin(fmax(a, least), most);
}

FUNCTION Vec inside(Vec a, Vec start, Vec end) {
  return vec(within(a.x, start.x, end.x), within(a.y, start.y, end.y), within(a.z, start.z, end.z));
}

FUNCTION float safe_reciprocal(float a) {
  return quick_divide(1.0f, fabs(a) < 1e-12f ? 1e-12f : a);
}

FUNCTION Vec reciprocals(Vec a) {
  return vec(safe_reciprocal(a.x), safe_reciprocal(a.y), safe_reciprocal(a.z));
}

typedef struct {
  float enter, leave;
  Vec face;  // across the one that is entered
} Span;

FUNCTION Span span_in(Vec from, Vec inverse_way, Vec start, Vec end) {
  const Vec a = product(minus(start, from), inverse_way);
  const Vec b = product(minus(end, from), inverse_way);
  const Vec in = vec(fmin(a.x, b.x), fmin(a.y, b.y), fmin(a.z, b.z));
  Span span;
  span.enter = fmax(in.x, fmax(in.y, in.z));
  span.leave = fmin(fmax(a.x, b.x), fmin(fmax(a.y, b.y), fmax(a.z, b.z)));
  span.face = span.enter == in.x ? vec(1, 0, 0) : span.enter == in.y ? vec(0, 1, 0) : vec(0, 0, 1);
  return span;
}

typedef struct {
  Vec middle;  // of segment 0, in the brick
  Vec step, inverse_step;
  Vec sight;  // its way, on the camera's axes
  Vec face;
  float length;    // of a segment, in the patient
  int first, end;  // the brick's segments
} Ray;

FUNCTION Ray ray_through(Viewpoint view, BrickPlace brick, int x, int y) {
  const float across = ((float)x - view.centre_x) * view.pixel;
  const float above = (view.centre_y - (float)y) * view.pixel;
  Ray ray;
  ray.sight = vec(across * view.nearness, above * view.nearness, 1);
  const Vec from = along(along(view.focus, view.right, across), view.up, above);
  const Vec way = along(along(view.forward, view.right, ray.sight.x), view.up, ray.sight.y);
  const Span clip = span_in(from, reciprocals(way), view.clip_start, view.clip_end);
  const float enter = fmax(clip.enter, view.eye);

  // With both ends in the box, no rounding takes a sample out of the brick's memory.
  const Vec start = inside(along(from, way, enter), view.clip_start, view.clip_end);
  const Vec path =
      minus(inside(along(from, way, clip.leave), view.clip_start, view.clip_end), start);
  const float count = fmax(ceil(quick_sqrt(inner(path, path)) / view.step - 0.01f), 1.0f);
  const float share = quick_divide(1.0f, count);
  ray.step = scaled(path, share);
  ray.inverse_step = reciprocals(ray.step);
  ray.length = (clip.leave - enter) * quick_sqrt(inner(ray.sight, ray.sight)) * share;
  ray.face = clip.face;

  const Vec middle = along(start, ray.step, 0.5f);
  const Span mine = span_in(middle, ray.inverse_step, brick.start, brick.end);
  ray.middle = minus(middle, brick.origin);
  ray.first = (int)ceil(within(mine.enter, 0.0f, count));
  ray.end = enter < clip.leave ? (int)ceil(within(mine.leave, 0.0f, count)) : 0;
  return ray;
}

// Where segment k starts, if k is whole.
FUNCTION Vec point_of(Ray ray, float k) {
  return along(ray.middle, ray.step, k - 0.5f);
}

// The first segment from k on that is in a cell with a value between `least` and `most`.
FUNCTION int skip_empty(Ray ray, int k, GLOBAL const CellRange* cells, BrickPlace brick,
                        float least, float most) {
  const Vec inverse = ray.inverse_step;
  const Vec far_corner = vec(inverse.x > 0 ? cell_side : 0, inverse.y > 0 ? cell_side : 0,
                             inverse.z > 0 ? cell_side : 0);
  const Vec to_corner = product(minus(far_corner, ray.middle), inverse);
  const Vec per_cell = scaled(inverse, cell_side);
  const Vec middle = scaled(ray.middle, 1 / (float)cell_side);
  const Vec step = scaled(ray.step, 1 / (float)cell_side);
  const float end = (float)ray.end;
  float next = (float)k;
  while (next < end) {
    const Vec at = along(middle, step, next);
    const Vec cell = vec(floor(at.x), floor(at.y), floor(at.z));
    const CellRange range = cells[((int)at.z * brick.rows + (int)at.y) * brick.columns + (int)at.x];
    if (range.most > least && range.least < most) break;
    const float leave =
        fmin(madd(cell.x, per_cell.x, to_corner.x),
             fmin(madd(cell.y, per_cell.y, to_corner.y), madd(cell.z, per_cell.z, to_corner.z)));
    next = fmax(next + 1, ceil(leave));
  }
  return (int)fmin(next, end);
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

// Blinn and Phong's model, for both sides of a surface, under a lamp above the camera's left.
FUNCTION Vec shaded(Vec colour, Vec gradient, float flat, Ray ray, Viewpoint view) {
  const float size = fmax(fabs(gradient.x), fmax(fabs(gradient.y), fabs(gradient.z)));
  const Vec tame = scaled(gradient, quick_divide(1.0f, size + 1e-30f));
  const Vec normal = vec(inner(tame, view.right), inner(tame, view.up), inner(tame, view.forward));
  const float facing = quick_divide(inner(normal, ray.sight) > 0 ? -1.0f : 1.0f,
                                    quick_sqrt(inner(normal, normal) + 1e-20f));
  const float diffuse = fmax(facing * inner(normal, vec(-0.3f, 0.4f, -0.8660254f)), 0.0f);
  float gloss = facing * inner(normal, vec(-0.1552914f, 0.2070552f, -0.9659258f));
  UNROLL
  for (int i = 0; i < 5; ++i) gloss *= gloss;
  // Where the values are level, the gradient is noise.
  const float strength = quick_divide(size, size + flat + 1e-30f);
  const float shine = 0.2f * strength * gloss;
  return along(vec(shine, shine, shine), colour, madd(0.8f * strength, diffuse - 1, 1.0f));
}

FUNCTION Light behind(Light light, Vec colour, float opacity) {
  const float share = light.clear * opacity;
  const Light both = {madd(colour.x, share, light.red), madd(colour.y, share, light.green),
                      madd(colour.z, share, light.blue), light.clear - share};
  return both;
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

#define SCENE_PARAMETERS                                                                     \
  Sampled volume, GLOBAL const CellRange *cells, GLOBAL const Sums *table, BrickPlace brick, \
      Viewpoint view, Look look
#define SCENE_ARGUMENTS volume, cells, table, brick, view, look

FUNCTION Light composite(Light light, Ray ray, SCENE_PARAMETERS) {
  for (int k = ray.first; light.clear > OPAQUE; k += run_length) {
    k = skip_empty(ray, k, cells, brick, look.least, look.most);
    if (k >= ray.end) break;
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
  }
  return light;
}

// White, as opaque as the largest value is far up the window.
FUNCTION Light maximum(Light light, Ray ray, Sampled volume, GLOBAL const CellRange* cells,
                       BrickPlace brick, Look look) {
  float largest = look.origin + light.red / look.scale;
  for (int k = ray.first; largest < look.most; k += run_length) {
    k = skip_empty(ray, k, cells, brick, largest, INFINITY);
    if (k >= ray.end) break;
    const Run run = run_from(volume, ray, k);
    UNROLL
    for (int i = 0; i <= run_length; ++i) largest = fmax(largest, run.values[i]);
  }
  const float grey = fmin((largest - look.origin) * look.scale, 1.0f);
  const Light white = {grey, grey, grey, 1 - grey};
  return white;
}

// The place in the table of the nearest voxel that has a label.
FUNCTION int label_near(Sampled volume, Vec at) {
  const Vec corner =
      vec(floor(at.x - 0.5f) + 0.5f, floor(at.y - 0.5f) + 0.5f, floor(at.z - 0.5f) + 0.5f);
  float nearest = INFINITY;
  float code = 1;
  for (int i = 0; i < 8; ++i) {
    const Vec voxel = along(corner, vec((float)(i & 1), (float)(i >> 1 & 1), (float)(i >> 2)), 1);
    const float apart = inner(minus(voxel, at), minus(voxel, at));
    const float value = value_at(volume, voxel);
    if (value > 0.5f && apart < nearest) {
      nearest = apart;
      code = value;
    }
  }
  return (int)madd(code - 1, (float)table_bins, 0.5f);
}

FUNCTION Light surface(Light light, Ray ray, SCENE_PARAMETERS) {
  int met = -1;
  for (int k = ray.first; met < 0; k += run_length) {
    k = skip_empty(ray, k, cells, brick, look.least, INFINITY);
    if (k >= ray.end) return light;
    const Run run = run_from(volume, ray, k);
    UNROLL
    for (int i = run_length; i >= 0; --i) met = run.values[i] > look.least ? k + i : met;
  }
  float in = (float)met;
  for (float half_way = 0.5f; half_way > 1.0f / 256 && met > ray.first; half_way *= 0.5f) {
    if (value_at(volume, point_of(ray, in - half_way)) > look.least) in -= half_way;
  }
  const Vec at = point_of(ray, in);
  const Sums paint = table[look.is_labelled ? label_near(volume, at) : 0];
  Vec colour = scaled(vec((float)paint.red, (float)paint.green, (float)paint.blue), 1.0f / 255);
  if (look.is_shaded) {
    // What the clipping box cuts open is closed with a flat lid.
    colour = shaded(colour, met == 0 ? ray.face : gradient_at(volume, at), 0, ray, view);
  }
  return behind(light, colour, 1);
}

// Takes the ray of pixel x, y on through the brick.
FUNCTION void cast_ray(int mode, int x, int y, GLOBAL Light* pixel, SCENE_PARAMETERS) {
  Light light = {0, 0, 0, 1};
  if (!brick.is_first) light = *pixel;
  const Ray ray = ray_through(view, brick, x, y);
  if (ray.first < ray.end && light.clear > OPAQUE) {
    if (mode == mode_composite) light = composite(light, ray, SCENE_ARGUMENTS);
    if (mode == mode_mip) light = maximum(light, ray, volume, cells, brick, look);
    if (mode == mode_iso) light = surface(light, ray, SCENE_ARGUMENTS);
  }
  *pixel = light;
}

FUNCTION unsigned byte_of(float share) {
  return (unsigned)(int)madd(within(share, 0.0f, 1.0f), 255.0f, 0.5f);
}

// As 0x00RRGGBB.
FUNCTION unsigned pixel_of(Light light, Light labels, Backdrop backdrop) {
  const Vec plain =
      along(vec(light.red, light.green, light.blue), backdrop.background, light.clear);
  const Vec seen = along(scaled(plain, 1 - backdrop.label_opacity * (1 - labels.clear)),
                         vec(labels.red, labels.green, labels.blue), backdrop.label_opacity);
  return byte_of(seen.x) << 16 | byte_of(seen.y) << 8 | byte_of(seen.z);
}
