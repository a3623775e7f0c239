// Masks as bits; see bits.hpp. An item has one word. To reach voxels, the 32 items of a team then
// take their words in turn, an item for each bit or for four.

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

// This item's word of a tile. Items beyond the last word get that one again. The spares at both
// ends of each group and of each row have a word that does not exist for them.
FUNCTION WordPlace word_with_spares(Grid grid, Layout at, int group_spares, int row_spares) {
  const u32 columns = (at.end.x - at.start.x + 31) / 32 + 2 * row_spares;
  const u32 rows = at.end.y - at.start.y;
  const u32 count = columns * rows * (at.end.z - at.start.z);
  const u32 in_group = GROUP_SIZE - 2 * group_spares;
  const u32 wanted = (u32)group_position(grid).x * in_group + local_id() - group_spares;
  const u32 number = min(wanted, count - 1);
  const u32 row = number / columns;
  const int column = number - row * columns - row_spares;
  const bool is_spare = group_spares > 0 && ((u32)column >= columns - 2 * row_spares ||
                                             (u32)(local_id() - group_spares) >= in_group);
  const WordPlace word = {
      number, column,
      int3_of(at.start.x + 32 * column, at.start.y + row % rows, at.start.z + row / rows),
      wanted < count && !is_spare};
  return word;
}

#define own_word(grid, at) word_with_spares(grid, at, 0, 0)

// What a team needs to know of a word to reach its voxels.
typedef struct ALIGNED(8) {
  Offset offset;
  int length;
} WordSpan;

FUNCTION WordSpan span_of(WordPlace word, Layout at) {
  const WordSpan span = {offset_of(at, word.first.x, word.first.y, word.first.z),
                         min(at.end.x - word.first.x, 32)};
  return span;
}

// The voxels that an item stores in a turn: bytes go four in one instruction, where they line up.
#define AT_ONCE (sizeof(Out) == 1 ? 4 : 1)
#define EACH_BIT \
  UNROLL         \
  for (int i = 0, bit = first_bit; i < AT_ONCE; ++i, ++bit)
#define hooked(value) on_store(value, firsts[item].x + bit, firsts[item].y, firsts[item].z, 0)

// Stores `value` for each voxel of the group's words, which is `bit` in the word of `item`.
// What `value` reads in local memory need not have passed a barrier yet.
#define STORE_WORDS(word, value)                                                            \
  SHARED WordSpan spans[GROUP_SIZE];                                                        \
  SHARED Int3 firsts[GROUP_SIZE];                                                           \
  WordSpan own_span = span_of(word, out_at);                                                \
  own_span.length = word.exists ? own_span.length : 0;                                      \
  spans[local_id()] = own_span;                                                             \
  firsts[local_id()] = word.first;                                                          \
  sync_group();                                                                             \
  UNROLL_BY(8)                                                                              \
  for (int turn = 0; turn < 32; turn += AT_ONCE) {                                          \
    const int item = team_start() + turn + own_bit() * AT_ONCE / 32;                        \
    const int first_bit = own_bit() * AT_ONCE % 32;                                         \
    GLOBAL Out* place = out + (spans[item].offset + first_bit);                             \
    if (AT_ONCE == 4 && (first_bit + 4 <= spans[item].length) & ((size_t)place % 4 == 0)) { \
      u32 four = 0;                                                                         \
      EACH_BIT four |= (u32)(u8)hooked(value) << 8 * i;                                     \
      *(GLOBAL u32*)place = four;                                                           \
    } else {                                                                                \
      EACH_BIT if (bit < spans[item].length) place[i] = hooked(value);                      \
    }                                                                                       \
  }

// Bits 0 to `bit`.
#define up_to(bit) (0xffffffffu >> (31 - (bit)))
#define highest_bit(bits) (31 - (int)clz(bits))
#define lowest_bit(bits) highest_bit((bits) & (0u - (bits)))
