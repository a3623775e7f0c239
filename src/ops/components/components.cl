// The passes of components.hpp, with an item for each word. `in` is the packed mask. Sets are
// united without locks, after Jaiganesh and Burtscher, "A high-performance connected components
// implementation for GPUs" (2018).

// Not volatile: a stale parent is still an ancestor, and only a compare-and-swap joins two roots.
// The cache then serves the root of a large object, which every item asks for.
typedef GLOBAL u32* Parents;

// The words' first segments come first, then their second ones, and so on: few words have many, so
// the parents that are used lie close together.
#define parent_of(segment) parents[((segment) & 15) * (Offset)in_at.plane + ((segment) >> 4)]

#define segment_starts(bits) ((bits) & ~((bits) << 1))
#define segment_count(bits) (int)popcount(segment_starts(bits))
#define place_in_word(bits, bit) (popcount(segment_starts(bits) & up_to(bit)) - 1)
#define segment_at(word, bits, bit) ((word) * 16 + place_in_word(bits, bit))

#define own_number() ((u32)group_position(grid).x * GROUP_SIZE + local_id())

// Halves the path as it goes. Any value that another item may write is an ancestor too.
FUNCTION u32 root_of(Parents parents, Layout in_at, u32 segment) {
  u32 parent = parent_of(segment);
  while (parent != segment) {
    const u32 next = parent_of(parent);
    if (next != parent) parent_of(segment) = next;
    segment = parent;
    parent = next;
  }
  return segment;
}

// The sum of `own` over the items before this one. The last cell of `sums` is left with all of it.
FUNCTION u32 sum_before(u32 own, LOCAL u32* sums) {
  const int item = local_id();
  u32 sum = own;
  for (int apart = 1; apart < GROUP_SIZE; apart *= 2) {
    sums[item] = sum;
    sync_group();
    sum += sums[max(item - apart, 0)] * (item >= apart);
    sync_group();
  }
  sums[item] = sum;
  sync_group();
  return sum - own;
}

#ifdef KERNEL_start_sets

KERNEL void start_sets(TILES) {
  const u32 word = own_number();
  if (word >= in_at.plane) return;
  GLOBAL u32* parents = out + out_at.first;
  const int count = segment_count(in[in_at.first + word]);
  for (int i = 0; i < count; ++i) parent_of(word * 16 + i) = word * 16 + i;
}

#endif
#ifdef KERNEL_unite_sets

// Given: FULL.

FUNCTION void unite(Parents parents, Layout in_at, u32 a, u32 b) {
  for (;;) {
    a = root_of(parents, in_at, a);
    b = root_of(parents, in_at, b);
    if (a == b) return;
    const u32 high = max(a, b);
    b = min(a, b);
    a = atomic_cmpxchg(&parent_of(high), high, b);
    if (a == high) return;
  }
}

// A word, with the voxels on either side of it: bit i + 1 is voxel i.
FUNCTION u64 with_sides(GLOBAL const u32* words, u32 word, int column, int columns) {
  const u64 before = column > 0 ? words[word - 1] >> 31 : 0;
  const u64 after = FULL && column + 1 < columns ? words[word + 1] & 1 : 0;
  return before | (u64)words[word] << 1 | after << 33;
}

// Unites a word's segments with those of a word in an earlier row. Where `implied` has a bit, the
// two voxels are joined by way of other rows.
FUNCTION void unite_rows(Parents parents, GLOBAL const u32* words, Layout in_at, u32 word, u64 own,
                         u32 other_word, u64 other, u32 implied) {
  const u32 bits = (u32)(own >> 1);
  const u32 other_bits = (u32)(other >> 1);
  const u32 both = bits & other_bits;
  // The carry passes through only those overlaps that nothing has joined.
  const u64 carried = (u64)(both & ~implied & ~(u32)(own & other & 1)) + segment_starts(both);
  for (u32 ends = (u32)((carried & ~(u64)both) >> 1); ends != 0; ends &= ends - 1) {
    const int bit = lowest_bit(ends);
    unite(parents, in_at, segment_at(word, bits, bit), segment_at(other_word, other_bits, bit));
  }
  for (int side = -1; FULL && side <= 1; side += 2) {
    const u32 corners = bits & ~other_bits & (u32)((other & ~own) >> (1 + side));
    for (u32 left = corners; left != 0; left &= left - 1) {
      const int bit = lowest_bit(left);
      const u32 beside = other_word + ((bit + side) >> 5);
      unite(parents, in_at, segment_at(word, bits, bit),
            segment_at(beside, words[beside], (bit + side) & 31));
    }
  }
}

KERNEL void unite_sets(TILES) {
  const u32 word = own_number();
  if (word >= in_at.plane) return;
  GLOBAL const u32* words = in + in_at.first;
  if (words[word] == 0) return;
  Parents parents = out + out_at.first;
  const u32 row = (u32)in_at.row;
  const u32 slice = (u32)in_at.slice;
  const int column = word % row;
  const int y = word % slice / row;

  const u64 own = with_sides(words, word, column, row);
  if ((own & 3) == 3) unite(parents, in_at, word * 16, segment_at(word - 1, words[word - 1], 31));
  for (int side = 0; side < (FULL ? 4 : 2); ++side) {
    // The row before; then in the slice before the same row, the one before and the one after.
    const int dy = side == 1 ? 0 : side == 3 ? 1 : -1;
    if ((u32)(y + dy) >= (u32)in_at.end.y || (side > 0 && word < slice)) continue;
    const u32 other = word + dy * row - (side > 0 ? slice : 0);
    u32 implied = side > 1 ? words[word - slice] : 0;
    if (side == 1 && y > 0) implied = words[word - row] & words[other - row];
    unite_rows(parents, words, in_at, word, own, other, with_sides(words, other, column, row),
               implied);
  }
}

#endif
#ifdef KERNEL_count_roots

// A word of `out` has a bit for each segment that is a root, and above those the group's roots
// before it.
KERNEL void count_roots(TILES, INPUT(u32, sets), OUTPUT(u32, totals)) {
  SHARED u32 sums[GROUP_SIZE];
  const u32 word = own_number();
  GLOBAL const u32* parents = sets + sets_at.first;
  const int count = word < in_at.plane ? segment_count(in[in_at.first + word]) : 0;
  u32 roots = 0;
  for (int i = 0; i < count; ++i) roots |= (u32)(parent_of(word * 16 + i) == word * 16 + i) << i;
  const u32 before = sum_before(popcount(roots), sums);
  if (word < in_at.plane) out[out_at.first + word] = before << 16 | roots;
  if (local_id() == 0) totals[totals_at.first + word / GROUP_SIZE] = sums[GROUP_SIZE - 1];
}

#endif
#ifdef KERNEL_sum_counts

// One group turns each count into the sum of those before it, and puts the total after the last.
KERNEL void sum_counts(TILES) {
  SHARED u32 sums[GROUP_SIZE];
  GLOBAL u32* counts = out + out_at.first;
  const int length = out_at.end.x - 1;
  const int share = (length + GROUP_SIZE - 1) / GROUP_SIZE;
  const int first = local_id() * share;
  const int end = min(first + share, length);
  u32 own = 0;
  for (int i = first; i < end; ++i) own += counts[i];
  u32 sum = sum_before(own, sums);
  for (int i = first; i < end; ++i) {
    const u32 count = counts[i];
    counts[i] = sum;
    sum += count;
  }
  if (local_id() == 0) counts[length] = sums[GROUP_SIZE - 1];
}

#endif
#ifdef KERNEL_write_labels

KERNEL void write_labels(TILES, GLOBAL u32* sets, const Layout sets_at, INPUT(u32, roots),
                         INPUT(u32, totals), const u32 labels_before) {
  SHARED u32 words[GROUP_SIZE];
  SHARED u32 labels[GROUP_SIZE][17];
  const WordPlace word = own_word(grid, out_at);
  const u32 bits = in[in_at.first + word.number];
  words[local_id()] = bits;
  for (int i = 0; i < segment_count(bits); ++i) {
    const u32 root = root_of(sets + sets_at.first, in_at, word.number * 16 + i);
    const u32 counted = roots[roots_at.first + root / 16];
    labels[local_id()][i] = labels_before + totals[totals_at.first + root / 16 / GROUP_SIZE] +
                            (counted >> 16) + popcount(counted & up_to(root & 15));
  }
  STORE_WORDS(word, words[item] >> bit & 1 ? labels[item][place_in_word(words[item], bit)] : 0);
}

#endif
