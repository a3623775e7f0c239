// SWEEPS sweeps in one pass; see relaxation.hpp. A group takes one component of TILE_X by TILE_Y
// voxels, and each sweep spoils one more ring of them. An item holds a strip of ROWS voxels along y
// in registers, and its neighbours come through local memory.
//
// Given: Real, BORDER, JACOBI, SWEEPS, TILE_X, ROWS.

#define TILE_Y (GROUP_SIZE / TILE_X * ROWS)
#define EACH_ROW \
  UNROLL         \
  for (int row = 0; row < ROWS; ++row)
#define EACH_SWEEP \
  UNROLL           \
  for (int sweep = 0; sweep < SWEEPS; ++sweep)

#define RELAXATION                                                                                \
  TILES, INPUT(Real, source), INPUT(Real, weight), INPUT(Real, rates), const Couplings couplings, \
      const int components, const int depth

typedef struct {
  Real x, y, z;
} Couplings;

// An item's strip: where it lies in the tile and in the image, and which voxels stand there.
typedef struct {
  int column, first_row, component, x, y, read_x, read_y[ROWS];
} Strip;

// Cells that no voxel before `end` needs repeat one that is needed.
FUNCTION int read_index(int index, int end, int extent) {
  return border_index(min(index, end - 1 + SWEEPS), extent);
}

// Neighbouring groups take the components of one place, so that they share its weights in cache.
FUNCTION void find_strip(Strip* strip, Int3 group, Layout out, int components) {
  strip->column = local_id() % TILE_X;
  strip->first_row = local_id() / TILE_X * ROWS;
  strip->component = group.x % components;
  strip->x = out.start.x + group.x / components * (TILE_X - 2 * SWEEPS) - SWEEPS + strip->column;
  strip->y = out.start.y + group.y * (TILE_Y - 2 * SWEEPS) - SWEEPS + strip->first_row;
  strip->read_x = read_index(strip->x, out.end.x, out.extent.x);
  EACH_ROW strip->read_y[row] = read_index(strip->y + row, out.end.y, out.extent.y);
}

#define fetch(name, z, component)                                 \
  name[offset_of(name##_at, strip.read_x, strip.read_y[row], z) + \
       (component) * (Offset)name##_at.plane]

// All that a sweep needs of a voxel's weight.
FUNCTION Real factor_of(Real weight, Real rate) {
  return JACOBI ? 1 / (weight + rate) : -weight;
}

FUNCTION Real swept(Real value, Real sum, Real factor, Real rate) {
  return JACOBI ? factor * sum : fma(rate, sum, value);
}

FUNCTION void publish(LOCAL Real* cells, const Strip* strip, const Real* values) {
  EACH_ROW cells[(strip->first_row + row) * TILE_X + strip->column] = values[row];
}

// Adds the terms of the voxels themselves, and of their neighbours in the slice.
FUNCTION void add_slice(Real* sums, LOCAL const Real* cells, const Strip* strip, const Real* values,
                        const Real* factors, Real rate, Couplings couplings) {
  LOCAL const Real* left = cells + strip->first_row * TILE_X + max(strip->column - 1, 0);
  LOCAL const Real* right = cells + strip->first_row * TILE_X + min(strip->column + 1, TILE_X - 1);
  Real line[ROWS + 2];
  line[0] = cells[max(strip->first_row - 1, 0) * TILE_X + strip->column];
  EACH_ROW line[row + 1] = values[row];
  line[ROWS + 1] = cells[min(strip->first_row + ROWS, TILE_Y - 1) * TILE_X + strip->column];
  EACH_ROW {
    const Real along_x = fma((Real)-2, values[row], left[row * TILE_X] + right[row * TILE_X]);
    const Real along_y = fma((Real)-2, values[row], line[row] + line[row + 2]);
    const Real own = fma(JACOBI ? rate : factors[row], values[row], sums[row]);
    sums[row] = fma(couplings.y, along_y, fma(couplings.x, along_x, own));
  }
}

FUNCTION void store_strip(GLOBAL Out* out, Layout at, const Strip* strip, int z,
                          const Real* values HOOK_PARAMETERS) {
  const bool has_column =
      strip->column >= SWEEPS && strip->column < TILE_X - SWEEPS && strip->x < at.end.x;
  const int first = SWEEPS - strip->first_row;
  const int end = has_column ? min(TILE_Y - SWEEPS - strip->first_row, at.end.y - strip->y) : 0;
  const Offset place = offset_of(at, strip->x, strip->y, z) + strip->component * (Offset)at.plane;
  EACH_ROW {
    if (row < first || row >= end) continue;
    out[place + row * (Offset)at.row] =
        on_store(values[row], strip->x, strip->y + row, z, strip->component);
  }
}

#ifdef KERNEL_relax_slice

KERNEL void relax_slice(RELAXATION) {
  SHARED Real cells[TILE_X * TILE_Y];
  Strip strip;
  find_strip(&strip, group_position(grid), out_at, components);
  const Real rate = rates[rates_at.first];
  Real values[ROWS], sources[ROWS], factors[ROWS];
  EACH_ROW {
    values[row] = on_load(fetch(in, 0, strip.component));
    sources[row] = fetch(source, 0, strip.component);
    factors[row] = fetch(weight, 0, 0);
  }
  EACH_ROW factors[row] = factor_of(factors[row], rate);
  EACH_SWEEP {
    publish(cells, &strip, values);
    sync_group();
    Real sums[ROWS];
    EACH_ROW sums[row] = sources[row];
    add_slice(sums, cells, &strip, values, factors, rate, couplings);
    EACH_ROW values[row] = swept(values[row], sums[row], factors[row], rate);
    sync_group();
  }
  store_strip(out, out_at, &strip, 0, values HOOK_ARGUMENTS);
}

#else

// The group marches along z, with each sweep one slice behind the sweep before. A sweep's sum for a
// slice lacks only the slice above, so when that comes, all sweeps finish one without a barrier.
KERNEL void relax_volume(RELAXATION) {
  SHARED Real cells[SWEEPS][TILE_X * TILE_Y];
  const Int3 group = group_position(grid);
  Strip strip;
  find_strip(&strip, group, out_at, components);
  const Real rate = rates[rates_at.first];
  const int z0 = out_at.start.z + group.z * depth;
  const int z1 = min(z0 + depth, out_at.end.z);

  Real values[SWEEPS][ROWS] = {{0}}, sums[SWEEPS][ROWS] = {{0}};
  Real sources[SWEEPS][ROWS] = {{0}}, factors[SWEEPS + 1][ROWS] = {{0}};
  In next_values[ROWS];
  Real next_sources[ROWS], next_weights[ROWS];
#define FETCH_SLICE(at)                                         \
  const int read_z = read_index(at, z1, out_at.extent.z);       \
  EACH_ROW {                                                    \
    next_values[row] = fetch(in, read_z, strip.component);      \
    next_sources[row] = fetch(source, read_z, strip.component); \
    next_weights[row] = fetch(weight, read_z, 0);               \
  }
  FETCH_SLICE(z0 - SWEEPS)

  for (int z = z0 - SWEEPS; z < z1 + SWEEPS; ++z) {
    Real above[ROWS];
    EACH_ROW {
      UNROLL
      for (int sweep = SWEEPS; sweep > 0; --sweep) {
        factors[sweep][row] = factors[sweep - 1][row];
        if (sweep < SWEEPS) sources[sweep][row] = sources[sweep - 1][row];
      }
      factors[0][row] = factor_of(next_weights[row], rate);
      sources[0][row] = next_sources[row];
      above[row] = on_load(next_values[row]);
    }
    FETCH_SLICE(z + 1)

    EACH_SWEEP {
      publish(cells[sweep], &strip, above);
      EACH_ROW {
        const Real value = values[sweep][row];
        const Real rise = above[row] - value;
        const Real sum = fma(couplings.z, rise, sums[sweep][row]);
        sums[sweep][row] = fma(-couplings.z, rise, sources[sweep][row]);
        values[sweep][row] = above[row];
        above[row] = swept(value, sum, factors[sweep + 1][row], rate);
      }
    }
    if (z >= z0 + SWEEPS) store_strip(out, out_at, &strip, z - SWEEPS, above HOOK_ARGUMENTS);
    sync_group();
    EACH_SWEEP {
      add_slice(sums[sweep], cells[sweep], &strip, values[sweep], factors[sweep], rate, couplings);
    }
    sync_group();
  }
}

#endif
