// Thinning; see thin.hpp and topology.hpp. An item has one word of the mask.

#define OTHERS 0x7ffdfffu
#define FACES 0x0415410u
#define FACES_AND_EDGES 0x2ebdebau

#define spread_x(set) ((set) | ((set) & 0x36db6dbu) << 1 | ((set) >> 1 & 0x36db6dbu))
#define spread_y(set) ((set) | ((set) & 0x0fc7e3fu) << 3 | ((set) >> 3 & 0x0fc7e3fu))
#define spread_z(set) ((set) | (set) << 9 | (set) >> 9)

FUNCTION bool are_joined(u32 targets, u32 set, bool by_corners) {
  u32 reached = targets & (0u - targets);
  for (u32 before = 0; reached != before && (targets & ~reached) != 0;) {
    before = reached;
    reached = set & (by_corners ? spread_x(spread_y(spread_z(before)))
                                : spread_x(before) | spread_y(before) | spread_z(before));
  }
  return targets != 0 && (targets & ~reached) == 0;
}

// A word of each of nine rows, with one more voxel at either end.
FUNCTION void load_windows(GLOBAL const u32* words, Layout at, WordPlace word, u64* windows) {
  UNROLL
  for (int i = 0; i < 9; ++i) {
    const int y = word.first.y + i % 3 - 1, z = word.first.z + i / 3 - 1;
    windows[i] = 0;
    if (y < 0 || y >= at.end.y || z < 0 || z >= at.end.z) continue;
    GLOBAL const u32* own = words + offset_of(at, word.column, y, z);
    windows[i] = (word.column > 0 ? own[-1] >> 31 : 0) | (u64)own[0] << 1 |
                 (u64)(word.column + 1 < at.end.x ? own[1] : 0) << 33;
  }
}

// Without the middle voxel.
FUNCTION u32 neighbours_of(const u64* windows, int bit) {
  u32 object = 0;
  UNROLL
  for (int i = 0; i < 9; ++i) object |= (u32)(windows[i] >> bit & 7) << 3 * i;
  return object & OTHERS;
}

typedef struct {
  int axis, way, finishes;
} Turn;

// The three are parts of one buffer.
#define WORDS(name) GLOBAL u32 *name, const Layout name##_at
#define THINNING                                                                              \
  TILES, WORDS(words), WORDS(exposed), WORDS(kept), GLOBAL int *last_change, const Turn turn, \
      const int round_number, const int subfield
#define along_turn(a, b, c) (turn.axis == 0 ? (a) : turn.axis == 1 ? (b) : (c))
#define own(name) name[name##_at.first + word.number]

#ifdef KERNEL_forget_isthmuses
KERNEL void forget_isthmuses(THINNING) {
  const WordPlace word = own_word(grid, out_at);
  if (word.exists) own(kept) = 0;
}
#endif

#ifdef KERNEL_expose
KERNEL void expose(THINNING) {
  const WordPlace word = own_word(grid, out_at);
  if (!word.exists) return;
  u32 bits = own(words);
  if (bits != 0 && !turn.finishes) bits &= ~own(kept);
  if (bits != 0) {
    u64 around[9];
    load_windows(words, words_at, word, around);
    bits &= ~(u32)(turn.way < 0 ? along_turn(around[4], around[3] >> 1, around[1] >> 1)
                                : along_turn(around[4] >> 2, around[5] >> 1, around[7] >> 1));
    if (!turn.finishes) {
      const Int3 size = out_at.extent;
      const int edge = turn.way < 0 ? 0 : along_turn(size.x, size.y, size.z) - 1;
      if (along_turn(word.column == edge / 32, word.first.y == edge, word.first.z == edge)) {
        bits &= turn.axis == 0 ? ~(1u << edge % 32) : 0;
      }
      u32 isthmuses = 0;
      for (u32 rest = bits; rest != 0; rest &= rest - 1) {
        const u32 object = neighbours_of(around, lowest_bit(rest));
        if (object != 0 && !are_joined(object, object, true)) isthmuses |= rest & (0u - rest);
      }
      own(kept) |= isthmuses;
      bits &= ~isthmuses;
    }
  }
  own(exposed) = bits;
}
#endif

#ifdef KERNEL_peel
// The next word of the row may be read as it is written, but the one bit that counts is of the
// other parity, and stays.
KERNEL void peel(THINNING) {
  const WordPlace word = own_word(grid, out_at);
  if (!word.exists || word.first.y % 2 + word.first.z % 2 * 2 != subfield / 2) return;
  const u32 bits = own(exposed) & 0x55555555u << subfield % 2;
  if (bits == 0) return;
  u64 around[9];
  load_windows(words, words_at, word, around);
  u32 gone = 0;
  for (u32 rest = bits; rest != 0; rest &= rest - 1) {
    const u32 object = neighbours_of(around, lowest_bit(rest));
    if (turn.finishes && (object & (object - 1)) == 0) continue;
    if (are_joined(object, object, true) &&
        are_joined(~object & FACES, ~object & FACES_AND_EDGES, false)) {
      gone |= rest & (0u - rest);
    }
  }
  if (gone == 0) return;
  own(words) &= ~gone;
  *last_change = round_number;
}
#endif

#ifdef KERNEL_unpack_curves
KERNEL void unpack_curves(THINNING) {
  SHARED u32 curves[GROUP_SIZE];
  const WordPlace word = own_word(grid, out_at);
  curves[local_id()] = own(words);
  STORE_WORDS(word, curves[item] >> bit & 1)
}
#endif
