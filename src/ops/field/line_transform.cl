// The kinds of LineTransform (see line_transform.hpp), over line_fft.cl. A group takes a bundle of
// lines, and an item moves some values of one of them in and out.

// Every kernel's first parameters. Only lines in global memory use `scratch`.
#define LINES                                                                                    \
  TILES, INPUT(Real, factors), GLOBAL Real *scratch, const Layout scratch_at, const Shape shape, \
      const i64 first_bundle

#define TWISTS ((GLOBAL const Complex*)(factors + factors_at.first))
#define TWIDDLES (TWISTS + shape.length)

// Declares `values`, with room for `copies` bundles that are BUNDLE_ROOM(copies) apart.
#if LOCAL_BYTES
#define BUNDLE_ROOM(copies) (LOCAL_BYTES / sizeof(Complex) / copies)
#define DECLARE_VALUES(copies) SHARED Complex values[BUNDLE_ROOM(1)]
#else
#define BUNDLE_ROOM(copies) (shape.length << shape.line_bits)
#define DECLARE_VALUES(copies)                                             \
  GLOBAL Complex* values = (GLOBAL Complex*)(scratch + scratch_at.first) + \
                           (i64)group_position(grid).x * copies * BUNDLE_ROOM(copies)
#endif

#define along(axis, x, y, z) ((axis) == 0 ? (x) : (axis) == 1 ? (y) : (z))

// An item's share of a line: the values from `first` on, `step` apart.
typedef struct {
  Int3 start;
  int number, first, step;
  // An item beyond the last line reads that one, and writes nothing.
  bool exists;
} Line;

// Neighbouring items take voxels that are neighbours along x.
FUNCTION Line line_of(Grid grid, Layout out, Shape shape, i64 first_bundle, int axis) {
  Line line;
  line.step = GROUP_SIZE >> shape.line_bits;
  line.number = axis == 0 ? local_id() * (1 << shape.line_bits) / GROUP_SIZE
                          : local_id() & ((1 << shape.line_bits) - 1);
  line.first = axis == 0 ? local_id() & (line.step - 1) : local_id() >> shape.line_bits;

  const int columns = axis == 0 ? out.end.y - out.start.y : out.end.x - out.start.x;
  const int rows = axis == 2 ? out.end.y - out.start.y : out.end.z - out.start.z;
  const Offset last = (Offset)columns * rows - 1;
  const Offset wanted =
      (((Offset)first_bundle + group_position(grid).x) << shape.line_bits) + line.number;
  const int column = at_most(wanted, last) % columns;
  const int row = at_most(wanted, last) / columns;
  line.start =
      int3_of(out.start.x + along(axis, 0, column, column),
              out.start.y + along(axis, column, 0, row), out.start.z + along(axis, row, row, 0));
  line.exists = wanted <= last;
  return line;
}

FUNCTION int slot_of(Line line, Shape shape, int j) {
  return slot((j << shape.line_bits) + line.number);
}

// Where a line lies in a tile.
typedef struct {
  Offset first, stride;
  int count;
} Path;

FUNCTION Path path_of(Line line, Layout at, int axis) {
  const Path path = {offset_of(at, line.start.x, line.start.y, line.start.z),
                     (Offset)along(axis, 1, at.row, at.slice),
                     along(axis, at.extent.x, at.extent.y, at.extent.z)};
  return path;
}

FUNCTION Real padded_voxel(GLOBAL const In* in, Path path, int j HOOK_PARAMETERS) {
  const In voxel = in[path.first + min(j, path.count - 1) * path.stride];
  return j < path.count ? (Real)on_load(voxel) : 0;
}

FUNCTION void load_twisted(GLOBAL const In* in, Path path, Line line, Shape shape,
                           GLOBAL const Complex* twists, WORK Complex* values HOOK_PARAMETERS) {
  if (path.count <= shape.length) {  // the second half is all zeros
    UNROLL_BY(8)
    for (int j = line.first; j < shape.length; j += line.step) {
      values[slot_of(line, shape, j)] = scaled(twists[j], padded_voxel(in, path, j HOOK_ARGUMENTS));
    }
    return;
  }
  UNROLL_BY(4)
  for (int j = line.first; j < shape.length; j += line.step) {
    const Complex halves = complex_of(padded_voxel(in, path, j HOOK_ARGUMENTS),
                                      padded_voxel(in, path, j + shape.length HOOK_ARGUMENTS));
    values[slot_of(line, shape, j)] = times(twists[j], halves);
  }
}

// The forward transform of a conjugate is the conjugate of the inverse.
FUNCTION Complex for_the_way_back(Complex value, bool is_odd) {
  return is_odd ? complex_of(value.im, value.re) : complex_of(value.re, -value.im);
}

FUNCTION void store_voxel(Real voxel, GLOBAL Out* out, Path path, Line line, int axis, int j,
                          int component HOOK_PARAMETERS) {
  if (j >= path.count) return;
  out[path.first + j * path.stride] =
      on_store(voxel, axis == 0 ? j : line.start.x, axis == 1 ? j : line.start.y,
               axis == 2 ? j : line.start.z, component);
}

FUNCTION void store_untwisted(WORK const Complex* values, GLOBAL const Complex* twists, Shape shape,
                              Line line, int axis, GLOBAL Out* out, Path path,
                              int component HOOK_PARAMETERS) {
  if (!line.exists) return;
  UNROLL_BY(4)
  for (int j = line.first; j < shape.length; j += line.step) {
    const Complex halves = times(values[slot_of(line, shape, j)], twists[j]);
    store_voxel(halves.re, out, path, line, axis, j, component HOOK_ARGUMENTS);
    store_voxel(-halves.im, out, path, line, axis, j + shape.length, component HOOK_ARGUMENTS);
  }
}

#ifdef KERNEL_lines_forward

KERNEL void lines_forward(LINES, const int is_weights, const int is_odd) {
  DECLARE_VALUES(1);
  const Line line = line_of(grid, out_at, shape, first_bundle, shape.axis);
  load_twisted(in, path_of(line, in_at, shape.axis), line, shape, TWISTS, values HOOK_ARGUMENTS);
  fft(false, values, shape, TWIDDLES);

  if (!line.exists) return;
  const Path to = path_of(line, out_at, shape.axis);
  UNROLL_BY(4)
  for (int k = line.first; k < shape.length; k += line.step) {
    const Complex value = values[slot_of(line, shape, k)];
    if (is_weights) {
      out[to.first + k * to.stride] = is_odd ? value.im : value.re;
    } else {
      out[to.first + 2 * k * to.stride] = value.re;
      out[to.first + (2 * k + 1) * to.stride] = value.im;
    }
  }
}

#elif defined(KERNEL_lines_back)

KERNEL void lines_back(LINES, const int is_odd) {
  DECLARE_VALUES(1);
  const Line line = line_of(grid, out_at, shape, first_bundle, shape.axis);
  const Path from = path_of(line, in_at, shape.axis);
  UNROLL_BY(8)
  for (int k = line.first; k < shape.length; k += line.step) {
    const Offset place = from.first + 2 * k * from.stride;
    values[slot_of(line, shape, k)] =
        for_the_way_back(complex_of(in[place], in[place + from.stride]), is_odd);
  }
  fft(true, values, shape, TWIDDLES);
  store_untwisted(values, TWISTS, shape, line, shape.axis, out, path_of(line, out_at, shape.axis),
                  0 HOOK_ARGUMENTS);
}

#else

KERNEL void lines_filter(LINES, INPUT(Real, weights), const int components) {
  DECLARE_VALUES(2);
  WORK Complex* spectrum = values + BUNDLE_ROOM(2);
  const Line line = line_of(grid, out_at, shape, first_bundle, 0);
  load_twisted(in, path_of(line, in_at, 0), line, shape, TWISTS, spectrum HOOK_ARGUMENTS);
  fft(false, spectrum, shape, TWIDDLES);

  Path to = path_of(line, out_at, 0);
  Offset row = offset_of(weights_at, 0, min(line.start.y / 2, weights_at.extent.y - 1),
                         min(line.start.z / 2, weights_at.extent.z - 1));
  for (int c = 0; c < components; ++c, to.first += out_at.plane, row += weights_at.plane) {
    // An item fills only the slots that it has emptied itself, so it need not wait.
    UNROLL_BY(8)
    for (int k = line.first; k < shape.length; k += line.step) {
      const int place = slot_of(line, shape, k);
      values[place] = scaled(for_the_way_back(spectrum[place], c == 0), weights[row + k]);
    }
    fft(true, values, shape, TWIDDLES);
    store_untwisted(values, TWISTS, shape, line, 0, out, to, c HOOK_ARGUMENTS);
  }
}

#endif
