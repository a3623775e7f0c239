// A group's walk over its portion of an image; see portions.hpp.

// The first parameters of such a kernel.
#define PORTIONS TILES, const int rows, const int slices, const int components

// Where the group's row of results starts in `out`.
#define result_row()                                            \
  offset_of(out_at, 0, out_at.start.y + group_position(grid).y, \
            out_at.start.z + group_position(grid).z)

// Runs `body` with each `value` of this item's share, a Real. Eight loads are under way at once.
#define FOR_EACH_VALUE(body)                                                                    \
  {                                                                                             \
    const int y = (out_at.start.y + group_position(grid).y) * rows;                             \
    const int z = (out_at.start.z + group_position(grid).z) * slices;                           \
    const int length =                                                                          \
        in_at.extent.x * min(rows, in_at.extent.y - y) * min(slices, in_at.extent.z - z);       \
    GLOBAL const In* plane = in + offset_of(in_at, 0, y, z);                                    \
    for (int component = 0; component < components; ++component, plane += in_at.plane) {        \
      for (int first = local_id(); first < length; first += 8 * GROUP_SIZE) {                   \
        In values[8];                                                                           \
        UNROLL                                                                                  \
        for (int i = 0; i < 8; ++i) values[i] = plane[min(first + i * GROUP_SIZE, length - 1)]; \
        UNROLL                                                                                  \
        for (int i = 0; i < 8; ++i) {                                                           \
          const Real value = on_load(values[i]);                                                \
          if (first + i * GROUP_SIZE < length) body;                                            \
        }                                                                                       \
      }                                                                                         \
    }                                                                                           \
  }
