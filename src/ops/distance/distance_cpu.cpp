#include <bit>
#include <limits>

#include "ops/bits.hpp"
#include "ops/distance/distance.hpp"
#include "ops/staged_block.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/distance/distance_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace voxlane::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<float> floats;
constexpr float infinity = std::numeric_limits<float>::infinity();

/// Fills the voxels between two set ones, and a few more with 0.
void fill_gap(float* row, int64_t first, int64_t end, float before, float after, float spacing) {
  for (int64_t x = first; x < end; x += lanes_of(floats)) {
    const auto at = hn::Iota(floats, static_cast<float>(x));
    const auto steps =
        hn::Min(hn::Sub(at, hn::Set(floats, before)), hn::Sub(hn::Set(floats, after), at));
    const auto mm = hn::Mul(hn::ZeroIfNegative(steps), hn::Set(floats, spacing));
    hn::StoreU(hn::Mul(mm, mm), floats, row + x);
  }
}

void row_distances(const RowDistance& op, const Tile& mask, const Tile& output, const Box& block) {
  const int64_t width = block.size[0];
  const Scratch<float> row(width + row_padding);
  std::vector<Word> words(divide_up(width, word_bits));
  for_each_row(block, [&](const Index& first) HWY_ATTR {
    pack_row(mask, first, width, words.data());
    std::fill_n(row.data(), width, 0.0F);
    float before = -infinity;
    int64_t gap = 0;
    Word was_set = 0;
    for (int64_t column = 0; column < std::ssize(words); ++column) {
      const Word bits = words[column];
      for (Word changes = bits ^ (bits << 1 | was_set); changes != 0; changes &= changes - 1) {
        const int bit = std::countr_zero(changes);
        const int64_t x = column * word_bits + bit;
        if (bits >> bit & 1) {
          fill_gap(row.data(), gap, x, before, static_cast<float>(x), op.spacing);
          gap = width;
        } else {
          gap = x;
          before = static_cast<float>(x - 1);
        }
      }
      was_set = bits >> 31;
    }
    fill_gap(row.data(), gap, width, before, infinity, op.spacing);
    store_row(row.data(), width, output, first);
  });
}

/// A vector of lines side by side, each padded with infinity to whole chunks.
class Lines {
 public:
  static constexpr int64_t chunk = 8;
  static constexpr int64_t lanes = lanes_of(floats);

  Lines(const ColumnDistance& op, int64_t length)
      : chunks_(divide_up(length, chunk)),
        minima_(chunks_ * lanes),
        squares_(2 * chunks_ * chunk + 1) {
    for (int64_t steps = -chunks_ * chunk; steps <= chunks_ * chunk; ++steps) {
      const float mm = static_cast<float>(steps) * op.spacing;
      squares_[steps + chunks_ * chunk] = mm * mm;
    }
  }

  void transform(const float* values, float* results) const {
    auto least_of_all = hn::Set(floats, infinity);
    for (int64_t c = 0; c < chunks_; ++c) {
      auto least = hn::Set(floats, infinity);
      for (int64_t i = 0; i < chunk; ++i) {
        least = hn::Min(least, hn::Load(floats, values + (c * chunk + i) * lanes));
      }
      hn::Store(least, floats, minima_.data() + c * lanes);
      least_of_all = hn::Min(least_of_all, least);
    }
    for (int64_t c = 0, hint = 0; c < chunks_; ++c) {
      hint = transform_chunk(values, c, hint, least_of_all, results + c * chunk * lanes);
    }
  }

 private:
  using Vector = hn::Vec<decltype(floats)>;

  const float* squares_at(int64_t steps) const { return &squares_[steps + chunks_ * chunk]; }

  /// Starts with the chunk `hint`, and gives one for the next call: the last that could win.
  int64_t transform_chunk(const float* values, int64_t own, int64_t hint, Vector least_of_all,
                          float* results) const {
    std::array<Vector, chunk> best;
    best.fill(hn::Set(floats, infinity));
    Vector worst;
    const auto try_chunk = [&](int64_t other) HWY_ATTR __attribute__((always_inline)) {
      const float* gaps = squares_at((other - own) * chunk);
      HWY_UNROLL(1)
      for (int64_t j = 0; j < chunk; ++j) {
        const auto value = hn::Load(floats, values + (other * chunk + j) * lanes);
        for (int i = 0; i < chunk; ++i) {
          best[i] = hn::Min(best[i], hn::Add(value, hn::Set(floats, gaps[j - i])));
        }
      }
      worst = best[0];
      for (int i = 1; i < chunk; ++i) worst = hn::Max(worst, best[i]);
    };
    const auto any_below = [&](Vector least, int64_t away) HWY_ATTR {
      const auto gap = hn::Set(floats, *squares_at(std::max<int64_t>(away * chunk - chunk + 1, 0)));
      return !hn::AllFalse(floats, hn::Lt(hn::Add(least, gap), worst));
    };
    const auto may_win = [&](int64_t other) HWY_ATTR {
      const auto least = hn::Load(floats, minima_.data() + other * lanes);
      if (!any_below(least, std::abs(other - own))) return false;
      const float* gaps = squares_at((other - own) * chunk + (other < own ? chunk - 1 : 0));
      auto wins = hn::FirstN(floats, other == own ? 1 : 0);
      for (int i = 0; i < chunk; ++i) {
        wins = hn::Or(wins, hn::Lt(hn::Add(least, hn::Set(floats, gaps[-i])), best[i]));
      }
      return !hn::AllFalse(floats, wins);
    };

    try_chunk(hint);
    int64_t winner = hint;
    // Turns go 0, 1, -1, 2, -2.
    for (int64_t turn = 0; turn <= 2 * std::max(own, chunks_ - 1 - own); ++turn) {
      const int64_t away = (turn + 1) / 2;
      const int64_t other = turn % 2 == 1 ? own + away : own - away;
      if (!any_below(least_of_all, away)) break;
      if (other == hint || other < 0 || other >= chunks_ || !may_win(other)) continue;
      try_chunk(other);
      winner = std::max(winner, other);
    }
    for (int i = 0; i < chunk; ++i) hn::Store(best[i], floats, results + i * lanes);
    return winner;
  }

  int64_t chunks_;
  Scratch<float> minima_;
  std::vector<float> squares_;
};

/// The block has whole lines, and one voxel along the third axis.
void column_distances(const ColumnDistance& op, const Tile& input, const Tile& output,
                      const Box& block) {
  constexpr int64_t lanes = Lines::lanes;
  const int64_t length = block.size[op.axis];
  const int64_t width = block.size[0];
  const int64_t vectors = divide_up(width, lanes);
  const int64_t pitch = round_up(length, Lines::chunk) * lanes;
  const Lines lines(op, length);
  // Each vector's results take the place of the values before it.
  const Scratch<float> columns((vectors + 1) * pitch);
  const Scratch<float> row(vectors * lanes);
  std::fill_n(row.data(), vectors * lanes, infinity);
  Index first = block.start;
  for (int64_t i = 0; i < pitch / lanes; ++i) {
    first[op.axis] = i;
    if (i < length) load_row(input, first, width, row.data());
    if (i == length) std::fill_n(row.data(), width, infinity);
    for (int64_t v = 0; v < vectors; ++v) {
      hn::Store(hn::Load(floats, row.data() + v * lanes), floats,
                columns.data() + (v + 1) * pitch + i * lanes);
    }
  }
  for (int64_t v = 0; v < vectors; ++v) {
    lines.transform(columns.data() + (v + 1) * pitch, columns.data() + v * pitch);
  }
  for (first[op.axis] = 0; first[op.axis] < length; ++first[op.axis]) {
    for (int64_t v = 0; v < vectors; ++v) {
      auto value = hn::Load(floats, columns.data() + v * pitch + first[op.axis] * lanes);
      if (op.takes_root) value = hn::Min(hn::Sqrt(value), hn::Set(floats, no_distance));
      hn::Store(value, floats, row.data() + v * lanes);
    }
    store_row(row.data(), width, output, first);
  }
}

}  // namespace
}  // namespace voxlane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace voxlane {

HWY_EXPORT(row_distances);
HWY_EXPORT(column_distances);

void RowDistance::run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const {
  const Index block = output.box.stretch(std::max<int64_t>(output.box.size[0], 1 << 16));
  cpu.for_each_block(output.box, block, [&](const Box& part) {
    HWY_DYNAMIC_DISPATCH(row_distances)(*this, inputs[0], output, part);
  });
}

void ColumnDistance::run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const {
  const int64_t length = output.box.size[axis];
  Index block{std::clamp<int64_t>(round_up((1 << 16) / length, 16), 16, 512), 1, 1};
  block[axis] = length;
  cpu.for_each_block(output.box, block, [&](const Box& part) {
    HWY_DYNAMIC_DISPATCH(column_distances)(*this, inputs[0], output, part);
  });
}

}  // namespace voxlane
#endif
