// Masks as bits; see bits.hpp. An item has one word. To reach voxels, the 32 items of a team then
// take their words in turn, an item for each bit.

#define own_bit() (local_id() & 31)
#define team_start() (local_id() & ~31)

typedef struct {
  // Counted through the box, and in its row.
  u32 number;
  int column;
  // In the whole image.
  Int3 first;
  bool exists;
} WordPlace;

// This item's word of a tile. Items beyond the last word get that one again. At both ends of each
// row and of each group, `spares` items have a word that does not exist for them.
FUNCTION WordPlace word_with_spares(Grid grid, Layout at, int spares) {
  const u32 columns = (at.end.x - at.start.x + 31) / 32 + 2 * spares;
  const u32 rows = at.end.y - at.start.y;
  const u32 count = columns * rows * (at.end.z - at.start.z);
  const u32 wanted = (u32)group_position(grid).x * (GROUP_SIZE - 2 * spares) + local_id();
  const u32 number = min(wanted, count - 1);
  const u32 row = number / columns;
  const int column = number - row * columns - spares;
  const bool is_spare = spares > 0 && ((u32)column >= columns - 2 * spares ||
                                       (u32)(local_id() - spares) >= GROUP_SIZE - 2 * spares);
  const WordPlace word = {
      number, column,
      int3_of(at.start.x + 32 * column, at.start.y + row % rows, at.start.z + row / rows),
      wanted < count && !is_spare};
  return word;
}

#define own_word(grid, at) word_with_spares(grid, at, 0)

// What a team needs to know of a word to reach its voxels.
typedef struct {
  Offset offset;
  int length;
} WordSpan;

FUNCTION WordSpan span_of(WordPlace word, Layout at) {
  const WordSpan span = {offset_of(at, word.first.x, word.first.y, word.first.z),
                         min(at.end.x - word.first.x, 32)};
  return span;
}

// Stores `value` for each voxel of the group's words, where `item` is the one whose word it is.
// What `value` reads in local memory need not have passed a barrier yet.
#define STORE_WORDS(word, value)                                                        \
  SHARED WordSpan spans[GROUP_SIZE];                                                    \
  SHARED Int3 firsts[GROUP_SIZE];                                                       \
  WordSpan own_span = span_of(word, out_at);                                            \
  own_span.length = word.exists ? own_span.length : 0;                                  \
  spans[local_id()] = own_span;                                                         \
  firsts[local_id()] = word.first;                                                      \
  sync_group();                                                                         \
  UNROLL_BY(8)                                                                          \
  for (int turn = 0; turn < 32; ++turn) {                                               \
    const int item = team_start() + turn;                                               \
    if (own_bit() >= spans[item].length) continue;                                      \
    out[spans[item].offset + own_bit()] =                                               \
        on_store(value, firsts[item].x + own_bit(), firsts[item].y, firsts[item].z, 0); \
  }

// Bits 0 to `bit`.
#define up_to(bit) (0xffffffffu >> (31 - (bit)))
#define highest_bit(bits) (31 - (int)clz(bits))
#define lowest_bit(bits) highest_bit((bits) & (0u - (bits)))
