// One ray's way through one brick, for every device. It goes a run of segments at a time, and
// gpu_runs.cl or cpu_runs-inl.hpp first defines a type Sampled, with
//
//   value_at      trilinear
//   gradient_at   its differences between one voxel before and one after
//   run_from      the values at the ends of `run_length` segments
//   largest_in    such a run
//   through_run   the light after those segments

#define SCENE_PARAMETERS                                                                     \
  Sampled volume, GLOBAL const CellRange *cells, GLOBAL const Sums *table, BrickPlace brick, \
      Viewpoint view, Look look
#define SCENE_ARGUMENTS volume, cells, table, brick, view, look

FUNCTION Light composite(Light light, Ray ray, SCENE_PARAMETERS) {
  for (int k = ray.first; light.clear > OPAQUE; k += run_length) {
    k = skip_empty(ray, k, cells, brick, look.least, look.most);
    if (k >= ray.end) break;
    light = through_run(light, volume, ray, k, table, view, look);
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
    largest = fmax(largest, largest_in(run_from(volume, ray, k)));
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
    if (largest_in(run) <= look.least) continue;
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
