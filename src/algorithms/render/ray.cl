// A ray, and the light that it meets, for every device. The includer defines madd(a, b, c).
//
// A ray's path through the clipping box is cut into equal segments of at most `step`, whatever the
// bricks, so no join shows.

#define OPAQUE (1.0f / 512)

// On the camera's axes: the way to a lamp above its left, and half way between that and the eye.
#define LAMP vec(-0.3f, 0.4f, -0.8660254f)
#define HIGHLIGHT vec(-0.1552914f, 0.2070552f, -0.9659258f)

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

// Blinn and Phong's model, for both sides of a surface.
FUNCTION Vec shaded(Vec colour, Vec gradient, float flat, Ray ray, Viewpoint view) {
  const float size = fmax(fabs(gradient.x), fmax(fabs(gradient.y), fabs(gradient.z)));
  const Vec tame = scaled(gradient, quick_divide(1.0f, size + 1e-30f));
  const Vec normal = vec(inner(tame, view.right), inner(tame, view.up), inner(tame, view.forward));
  const float facing = quick_divide(inner(normal, ray.sight) > 0 ? -1.0f : 1.0f,
                                    quick_sqrt(inner(normal, normal) + 1e-20f));
  const float diffuse = fmax(facing * inner(normal, LAMP), 0.0f);
  float gloss = facing * inner(normal, HIGHLIGHT);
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
