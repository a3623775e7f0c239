// Two damped waves, out along each line and back; recursive.hpp has the formulas. An item owns a
// line, and holds CHUNK voxels of it in registers. Lines along x go through local memory, so that
// global memory is always read along x.
//
// Given: Real, AXIS, CHUNK.

#if AXIS == 0
#define ALONG x
#define INNER y
#define OUTER z
#elif AXIS == 1
#define ALONG y
#define INNER x
#define OUTER z
#else
#define ALONG z
#define INNER x
#define OUTER y
#endif

#define PITCH (CHUNK + 1)

typedef struct {
  Real re, im;
} Complex;

typedef struct {
  Complex decay[2], gain[2];
  Real own, mirror;
} Waves;

FUNCTION void advance(Complex* state, Real step, const Waves* waves) {
  UNROLL
  for (int k = 0; k < 2; ++k) {
    const Complex decay = waves->decay[k];
    const Real re = state[k].re + step;
    const Real im = state[k].im;
    state[k].re = fma(decay.re, re, fma(-decay.im, im, re));
    state[k].im = fma(decay.re, im, fma(decay.im, re, im));
  }
}

FUNCTION Real response(const Complex* state, const Waves* waves) {
  const Complex* gain = waves->gain;
  return fma(
      gain[0].re, state[0].re,
      fma(-gain[0].im, state[0].im, fma(gain[1].re, state[1].re, -gain[1].im * state[1].im)));
}

// An item's global access number i in a chunk: which of the group's lines, and how far along it.
#define SHARE_LINE(i) (AXIS == 0 ? local_id() / CHUNK + (i) * (GROUP_SIZE / CHUNK) : local_id())
#define SHARE_ALONG(i) (AXIS == 0 ? local_id() % CHUNK : (i))
#define SHARED_CELL(i) (SHARE_LINE(i) * PITCH + SHARE_ALONG(i))

FUNCTION Int3 voxel_of(int i, int first, Int3 voxel, LOCAL const Int3* lines) {
  if (AXIS == 0) voxel = lines[SHARE_LINE(i)];
  voxel.ALONG = first + SHARE_ALONG(i);
  return voxel;
}

// Past the end of the line, its last voxel is repeated.
FUNCTION void load_chunk(Real* values, int first, GLOBAL const In* in, Layout at, Int3 own,
                         LOCAL const Int3* lines, LOCAL Real* staged HOOK_PARAMETERS) {
  UNROLL
  for (int i = 0; i < CHUNK; ++i) {
    Int3 voxel = voxel_of(i, first, own, lines);
    voxel.ALONG = min(voxel.ALONG, at.extent.ALONG - 1);
    values[i] = on_load(in[offset_of(at, voxel.x, voxel.y, voxel.z)]);
  }
#if AXIS == 0
  sync_group();
  UNROLL
  for (int i = 0; i < CHUNK; ++i) staged[SHARED_CELL(i)] = values[i];
  sync_group();
  UNROLL
  for (int i = 0; i < CHUNK; ++i) values[i] = staged[local_id() * PITCH + i];
#endif
}

KERNEL void recursive(TILES, OUTPUT(Real, states), const Waves waves) {
  SHARED Real staged[AXIS == 0 ? GROUP_SIZE * PITCH : 1];
  SHARED Int3 lines[AXIS == 0 ? GROUP_SIZE : 1];

  // Items past the last line repeat it, and store nothing.
  const Offset first_line = (Offset)group_position(grid).x * GROUP_SIZE;
  const int line_count = (int)min(states_at.row - (i64)first_line, (i64)GROUP_SIZE);
  const bool has_line = local_id() < line_count;
  const Offset line = first_line + min(local_id(), line_count - 1);
  const Offset width = out_at.end.INNER - out_at.start.INNER;
  Int3 own = out_at.start;
  own.INNER += (int)(line % width);
  own.OUTER += (int)(line / width);
#if AXIS == 0
  lines[local_id()] = own;
  sync_group();
#endif
  const Offset step = (Offset)states_at.row;
  states += states_at.first + line;
  const int chunks = states_at.extent.z;

  Real values[CHUNK];
  Real neighbour = 0;
  Complex state[2] = {{0, 0}, {0, 0}};
  for (int chunk = 0; chunk < chunks; ++chunk) {
    load_chunk(values, chunk * CHUNK, in, in_at, own, lines, staged HOOK_ARGUMENTS);
    advance(state, chunk == 0 ? 0 : values[0] - neighbour, &waves);
    GLOBAL Real* noted = states + 4 * chunk * step;
    if (has_line) {
      noted[0] = state[0].re;
      noted[step] = state[0].im;
      noted[2 * step] = state[1].re;
      noted[3 * step] = state[1].im;
    }
    UNROLL
    for (int i = 1; i < CHUNK; ++i) advance(state, values[i] - values[i - 1], &waves);
    neighbour = values[CHUNK - 1];
  }

  Complex back[2] = {{0, 0}, {0, 0}};
  for (int chunk = chunks - 1; chunk >= 0; --chunk) {
    GLOBAL const Real* noted = states + 4 * chunk * step;
    if (has_line) {
      state[0].re = noted[0];
      state[0].im = noted[step];
      state[1].re = noted[2 * step];
      state[1].im = noted[3 * step];
    }
    load_chunk(values, chunk * CHUNK, in, in_at, own, lines, staged HOOK_ARGUMENTS);
    Real sums[CHUNK];
    UNROLL
    for (int i = 0; i < CHUNK; ++i) {
      if (i > 0) advance(state, values[i] - values[i - 1], &waves);
      sums[i] = fma(waves.own, values[i], response(state, &waves));
    }
    UNROLL
    for (int i = CHUNK - 1; i >= 0; --i) {
      advance(back, values[i] - neighbour, &waves);
      neighbour = values[i];
      sums[i] = fma(waves.mirror, response(back, &waves), sums[i]);
    }
#if AXIS == 0
    UNROLL
    for (int i = 0; i < CHUNK; ++i) staged[local_id() * PITCH + i] = sums[i];
    sync_group();
    UNROLL
    for (int i = 0; i < CHUNK; ++i) sums[i] = staged[SHARED_CELL(i)];
#endif
    UNROLL
    for (int i = 0; i < CHUNK; ++i) {
      const Int3 voxel = voxel_of(i, chunk * CHUNK, own, lines);
      if (SHARE_LINE(i) < line_count && voxel.ALONG < out_at.end.ALONG) {
        out[offset_of(out_at, voxel.x, voxel.y, voxel.z)] =
            on_store(sums[i], voxel.x, voxel.y, voxel.z, 0);
      }
    }
  }
}
