// Each task unites the segments of a slab of its own, 32 voxels at a time, and the rows between the
// slabs follow. components.cl has the same steps.

#include <bit>
#include <cstring>

#include "device/hook.hpp"
#include "ops/components/components.hpp"
#include "ops/staged_block.hpp"

namespace voxlane {
namespace {

Word segment_starts(Word bits) {
  return bits & ~(bits << 1);
}

/// Without the instruction, which x86-64's baseline lacks. Few words have more than two segments.
int count_bits(Word bits) {
  int count = 0;
  for (; bits != 0; bits &= bits - 1) ++count;
  return count;
}

/// Rows are those of the packed mask, counted from its corner.
class SegmentSets {
 public:
  SegmentSets(Cpu& cpu, const Box& box, bool is_full)
      : packed_(Box::whole(word_counts(box))),
        is_full_(is_full),
        words_(cpu.scratch<Word>(packed_.count())),
        parents_(cpu.scratch<Word>(packed_.count() * LabelObjects::segments_per_word)) {}

  const Box& packed() const { return packed_; }

  /// Makes each run of a row a set.
  void start_row(const Index& row, const Tile& mask) const {
    const auto [x0, y0, z0] = mask.box.start;
    const Word first = number_of(row);
    pack_row(mask, {x0, y0 + row[1], z0 + row[2]}, mask.box.size[0], words_ + first);
    for (Word word = first; word < first + packed_.size[0]; ++word) {
      for_each_segment(word, [&](Word segment) { parent_of(segment) = segment; });
      if (word > first && (words_[word] & words_[word - 1] >> 31) != 0) {
        parent_of(word * 16) = parent_of(segment_at(word - 1, 31));
      }
    }
  }

  /// Unites a row with the earlier ones that touch it, and that `is_wanted`.
  void unite_row(const Index& row, const auto& is_wanted) const {
    const auto [x, y, z] = row;
    const auto exists = [&](const Index& other) {
      return other[1] >= 0 && other[1] < packed_.size[1] && other[2] >= 0;
    };
    const auto unite_with = [&](const Index& other, const Index& via, const Index& and_via) {
      if (!exists(other) || !is_wanted(other)) return;
      const bool has_way = exists(via) && via != other;
      const Word first = number_of(row);
      const Word other_first = number_of(other);
      const Word* a = words_ + (has_way ? number_of(via) : 0);
      const Word* b = words_ + (has_way ? number_of(and_via) : 0);
      for (Word column = 0; column < packed_.size[0]; ++column) {
        if (words_[first + column] == 0) continue;
        unite_words(first + column, other_first + column, column,
                    has_way ? a[column] & b[column] : 0);
      }
    };
    unite_with({x, y - 1, z}, {x, y - 1, z}, {});
    unite_with({x, y, z - 1}, {x, y - 1, z}, {x, y - 1, z - 1});
    if (!is_full_) return;
    unite_with({x, y - 1, z - 1}, {x, y, z - 1}, {x, y, z - 1});
    unite_with({x, y + 1, z - 1}, {x, y, z - 1}, {x, y, z - 1});
  }

  /// Replaces each parent by its label, from `last` + 1 on. Gives the last label.
  Word number_sets(Word last) const {
    for (Word word = 0; word < packed_.count(); ++word) {
      for_each_segment(word, [&](Word segment) {
        Word& parent = parent_of(segment);
        parent = parent == segment ? ++last : parent_of(parent);
      });
    }
    return last;
  }

  bool is_empty(const Index& row) const {
    const Word* first = words_ + number_of(row);
    return std::all_of(first, first + packed_.size[0], [](Word word) { return word == 0; });
  }

  /// Fills whole words of `labels`.
  void write_row(const Index& row, Word* labels) const {
    const Word first = number_of(row);
    std::fill_n(labels, packed_.size[0] * word_bits, 0);
    for (Word word = first; word < first + packed_.size[0]; ++word, labels += word_bits) {
      Word bits = words_[word];
      for (Word segment = word * 16; bits != 0; ++segment) {
        const Word rest = bits & (bits + (bits & -bits));
        const Word own = bits ^ rest;
        const Word label = parent_of(segment);
        for (int bit = 0; bit < word_bits; ++bit) labels[bit] |= own & single_bits[bit] ? label : 0;
        bits = rest;
      }
    }
  }

 private:
  /// A table lets the compiler vectorise a loop over bits.
  static constexpr auto single_bits = [] {
    std::array<Word, word_bits> bits{};
    for (int bit = 0; bit < word_bits; ++bit) bits[bit] = Word{1} << bit;
    return bits;
  }();

  Word number_of(const Index& row) const { return static_cast<Word>(packed_.offset_of(row)); }

  Word& parent_of(Word segment) const {
    return parents_[segment % 16 * packed_.count() + segment / 16];
  }

  Word segment_at(Word word, int bit) const {
    return word * 16 + count_bits(segment_starts(words_[word]) & ~Word{0} >> (31 - bit)) - 1;
  }

  void for_each_segment(Word word, const auto& body) const {
    Word segment = word * 16;
    for (Word left = segment_starts(words_[word]); left != 0; left &= left - 1) body(segment++);
  }

  Word root_of(Word segment) const {
    while (parent_of(segment) != segment) {
      segment = parent_of(segment) = parent_of(parent_of(segment));
    }
    return segment;
  }

  void unite(Word a, Word b) const {
    a = root_of(a);
    b = root_of(b);
    parent_of(std::max(a, b)) = std::min(a, b);
  }

  /// Bit i + 1 is voxel i.
  std::uint64_t with_sides(Word word, Word column) const {
    const std::uint64_t before = column > 0 ? words_[word - 1] >> 31 : 0;
    const std::uint64_t after = is_full_ && column + 1 < packed_.size[0] ? words_[word + 1] & 1 : 0;
    return before | std::uint64_t{words_[word]} << 1 | after << 33;
  }

  void unite_words(Word word, Word other_word, Word column, Word implied) const {
    const std::uint64_t own = with_sides(word, column);
    const std::uint64_t other = with_sides(other_word, column);
    const std::uint64_t both = words_[word] & words_[other_word];
    const std::uint64_t carried =
        (both & ~(implied | (own & other & 1))) + segment_starts(static_cast<Word>(both));
    for (std::uint64_t ends = (carried & ~both) >> 1; ends != 0; ends &= ends - 1) {
      const int bit = std::countr_zero(ends);
      unite(segment_at(word, bit), segment_at(other_word, bit));
    }
    for (int side = -1; is_full_ && side <= 1; side += 2) {
      std::uint64_t corners = (words_[word] ^ both) & (other & ~own) >> (1 + side);
      for (; corners != 0; corners &= corners - 1) {
        const int bit = std::countr_zero(corners);
        unite(segment_at(word, bit),
              segment_at(other_word + ((bit + side) >> 5), (bit + side) & 31));
      }
    }
  }

  Box packed_;
  bool is_full_;
  Word* words_;
  Word* parents_;
};

}  // namespace

void LabelObjects::run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const {
  const Tile mask = inputs[0].window(output.box);
  const SegmentSets sets(cpu, output.box, is_full_);
  const Box& packed = sets.packed();
  Index slab = packed.size;
  slab[last_axis_] = divide_up(slab[last_axis_], 4 * int64_t{Cpu::threads()});
  cpu.for_each_block(packed, slab, [&](const Box& part) {
    for_each_row(part, [&](const Index& row) {
      sets.start_row(row, mask);
      sets.unite_row(
          row, [&](const Index& other) { return other[last_axis_] >= part.start[last_axis_]; });
    });
  });
  Box seam = packed;
  seam.size[last_axis_] = 1;
  while ((seam.start[last_axis_] += slab[last_axis_]) < packed.size[last_axis_]) {
    for_each_row(seam, [&](const Index& row) {
      sets.unite_row(row, [&](const Index& other) { return other[last_axis_] < row[last_axis_]; });
    });
  }

  const Word before = labels_before(output);
  const Word count = sets.number_sets(before) - before;
  const Index rows = packed.stretch(std::max<int64_t>(packed.size[0], 1 << 12));
  const bool blanks_are_alike =
      output.hook && std::ranges::count(output.hook->formula, Opcode::voxel, &Term::opcode) == 0;
  cpu.for_each_block(packed, rows, [&](const Box& part) {
    const Scratch<Word> labels(packed.size[0] * word_bits);
    // Most rows of most masks are empty, and a copy of one saves converting it.
    const std::byte* blank = nullptr;
    for_each_row(part, [&](const Index& row) {
      const Index first{0, output.box.start[1] + row[1], output.box.start[2] + row[2]};
      if (blanks_are_alike && sets.is_empty(row)) {
        if (blank) {
          std::memcpy(output.stored_at(first), blank,
                      output.box.size[0] * size_of(output.stored_type));
          return;
        }
        blank = output.stored_at(first);
      }
      sets.write_row(row, labels.data());
      store_row(labels.data(), output.box.size[0], output, first);
    });
  });
  if (in_slabs_) note_slab(output, count);
}

}  // namespace voxlane
