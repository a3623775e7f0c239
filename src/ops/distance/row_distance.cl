// The squared distance to the nearest set bit of a row. `in` is the packed mask.

#define FAR (1 << 28)

typedef struct ALIGNED(16) {
  u32 bits;
  // The nearest set bits in other words, counted from this word's first.
  int before, after;
} Nearby;

FUNCTION float squared_distance(Nearby word, int bit, float spacing) {
  const u32 below = word.bits << (31 - bit);
  const u32 above = word.bits >> bit;
  const int back = clz(below), ahead = popcount(~above & (above - 1));
  const int steps =
      min(back < 32 ? back : bit - word.before, ahead < 32 ? ahead : word.after - bit);
  const float length = steps * spacing;
  return length * (steps < FAR / 2 ? length : INFINITY);
}

KERNEL void row_distance(TILES, const float spacing) {
  SHARED Nearby words[GROUP_SIZE];
  const WordPlace word = own_word(grid, out_at);
  GLOBAL const In* own = in + in_at.first + word.number;
  Nearby nearby = {*own, -FAR, FAR};
  for (int i = -1; i >= -word.column && nearby.before == -FAR; --i) {
    if (own[i] != 0) nearby.before = 32 * i + highest_bit(own[i]);
  }
  for (int i = 1; i < in_at.end.x - word.column && nearby.after == FAR; ++i) {
    if (own[i] != 0) nearby.after = 32 * i + lowest_bit(own[i]);
  }
  words[local_id()] = nearby;
  STORE_WORDS(word, squared_distance(words[item], bit, spacing));
}
