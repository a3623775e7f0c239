// A task finds its block's positions, copies the box of the input that they span, and gathers from
// that copy: it is in the cache, of one type, and has the border in it.

#include <cstring>
#include <limits>

#include "core/types.hpp"
#include "ops/resample/sample.hpp"
#include "ops/staged_block.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/resample/sample_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace voxlane::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<double> wide;
constexpr int64_t block_width = row_padding;
/// Offsets in a copy of this size are exact in float.
constexpr int64_t max_staged_voxels = 1 << 19;

template <class Value>
struct alignas(64) Rows : std::array<std::array<Value, block_width>, 4> {};

/// As sample.cl's.
template <int Taps, class Tag, class Vector>
HWY_INLINE Vector blend(Tag d, const std::array<Vector, Taps>& values, Vector t) {
  if constexpr (Taps == 1) {
    return values[0];
  } else if constexpr (Taps == 2) {
    return hn::IfThenElse(hn::Gt(t, hn::Zero(d)),
                          hn::MulAdd(t, hn::Sub(values[1], values[0]), values[0]), values[0]);
  } else {
    const auto one = hn::Set(d, 1);
    const auto sixth = hn::Div(one, hn::Set(d, 6));
    const auto rest = hn::Sub(one, t);
    const auto first = hn::Mul(hn::Mul(hn::Mul(rest, rest), rest), sixth);
    const auto third = hn::MulAdd(hn::MulSub(hn::Set(d, 0.5), rest, one), hn::Mul(rest, rest),
                                  hn::Mul(hn::Set(d, 4), sixth));
    const auto last = hn::Mul(hn::Mul(hn::Mul(t, t), t), sixth);
    const auto from_second = [&](int i) HWY_ATTR { return hn::Sub(values[i], values[1]); };
    return hn::MulAdd(
        first, from_second(0),
        hn::MulAdd(last, from_second(3), hn::MulAdd(third, from_second(2), values[1])));
  }
}

/// `places` has the fractions along x, y and z, and the offsets of the first taps, or -1. A voxel's
/// taps along x are copied at once, which is quicker than a gather for each.
template <int Taps, class Real>
HWY_NOINLINE void gather_row(const StagedBlock<Real>& staged, const Rows<Real>& places, Real fill,
                             Real* row) {
  const hn::ScalableTag<Real> d;
  using Vectors = std::array<hn::Vec<decltype(d)>, Taps>;
  const Index strides = staged.strides();
  const bool is_flat = staged.box().size[2] == 1;
  const int depth = is_flat ? 1 : Taps;
  std::array<std::int32_t, block_width> offsets;
  for (int64_t x = 0; x < block_width; ++x)
    offsets[x] = std::max(static_cast<int>(places[3][x]), 0);
  alignas(64) std::array<std::array<Real, Taps * block_width>, std::size_t{Taps} * Taps> runs;
  for (int i = 0; i < depth * Taps; ++i) {
    const Real* source = staged.data() + i % Taps * strides[1] + i / Taps * strides[2];
    HWY_UNROLL(8)
    for (int64_t x = 0; x < block_width; ++x) {
      std::memcpy(&runs[i][Taps * x], source + offsets[x], Taps * sizeof(Real));
    }
  }
  for (int64_t x = 0; x < block_width; x += lanes_of(d)) {
    Vectors slices;
    for (int k = 0; k < depth; ++k) {
      Vectors rows;
      for (int j = 0; j < Taps; ++j) {
        const Real* run = &runs[k * Taps + j][Taps * x];
        Vectors taps;
        if constexpr (Taps == 1) taps[0] = hn::Load(d, run);
        if constexpr (Taps == 2) hn::LoadInterleaved2(d, run, taps[0], taps[1]);
        if constexpr (Taps == 4) hn::LoadInterleaved4(d, run, taps[0], taps[1], taps[2], taps[3]);
        rows[j] = blend<Taps>(d, taps, hn::Load(d, &places[0][x]));
      }
      slices[k] = blend<Taps>(d, rows, hn::Load(d, &places[1][x]));
    }
    const auto value = is_flat ? slices[0] : blend<Taps>(d, slices, hn::Load(d, &places[2][x]));
    const auto is_outside = hn::Lt(hn::Load(d, &places[3][x]), hn::Zero(d));
    hn::Store(hn::IfThenElse(is_outside, hn::Set(d, fill), value), d, row + x);
  }
}

class BlockSampler {
 public:
  BlockSampler(const Sample& op, std::span<const Tile> inputs, const Tile& output, const Box& block)
      : op_(op), inputs_(inputs), output_(output), block_(block) {
    // Lanes beyond the block repeat its last voxel.
    for (int64_t x = 0; x < block_width; ++x) {
      shares_[x] = static_cast<double>(std::min(block.start[0] + x, block.end(0) - 1)) /
                   static_cast<double>(output.extent[0]);
    }
  }

  void run() {
    const Box reach = find_reach();
    if (reach.count() <= max_staged_voxels) {
      return exact_real(output_.type) == PixelType::float32 ? fill_from<float>(reach)
                                                            : fill_from<double>(reach);
    }
    Index half = block_.size;
    int64_t& longest = *std::ranges::max_element(half);
    longest = divide_up(longest, 2);
    for (int i = 0; i < 2; ++i) BlockSampler(op_, inputs_, output_, block_.block_at(i, half)).run();
  }

 private:
  using Vector = hn::Vec<decltype(wide)>;

  /// Calls `body` with each x of a row, the positions there, and which of them count.
  void for_each_position(const Index& first, const auto& body) {
    const SamplePositions& map = op_.positions;
    const Point start = map.at({0, first[1], first[2]});
    const Point end = map.at({output_.extent[0], first[1], first[2]});
    const int displaced = inputs_.size() > 1 ? inputs_[1].components : 0;
    for (int c = 0; c < displaced; ++c) {
      auto& row = displacements_[c];
      load_row(inputs_[1].plane(c), first, block_.size[0], row.data());
      std::fill(row.begin() + block_.size[0], row.end(), row[block_.size[0] - 1]);
    }
    for (int64_t x = 0; x < block_width; x += lanes_of(wide)) {
      std::array<Vector, 3> position;
      auto is_inside = hn::FirstN(wide, lanes_of(wide));
      for (std::size_t i = 0; i < 3; ++i) {
        position[i] = hn::Add(hn::Set(wide, start[i]), hn::Mul(hn::Load(wide, &shares_[x]),
                                                               hn::Set(wide, end[i] - start[i])));
        if (displaced > 0)
          position[i] = hn::Add(position[i], displacement_at(x, &map.of_displacement[3 * i]));
        is_inside = hn::And(is_inside, hn::And(hn::Ge(position[i], hn::Set(wide, map.lowest[i])),
                                               hn::Lt(position[i], hn::Set(wide, map.beyond[i]))));
      }
      body(x, position, is_inside);
    }
  }

  Vector displacement_at(int64_t x, const double* factors) const {
    auto sum = hn::Zero(wide);
    for (int c = 0; c < 3; ++c) {
      sum = hn::Add(sum, hn::Mul(hn::Set(wide, factors[c]), hn::Load(wide, &displacements_[c][x])));
    }
    return sum;
  }

  /// The lowest and the highest position that counts, along each axis. With none, the lowest is the
  /// higher.
  Sample::Limits displaced_spans() {
    std::array<Vector, 3> low;
    std::array<Vector, 3> high;
    low.fill(hn::Set(wide, std::numeric_limits<double>::infinity()));
    high.fill(hn::Neg(low[0]));
    for_each_row(block_, [&](const Index& first) HWY_ATTR {
      for_each_position(first, [&](int64_t, const auto& position, auto counts) HWY_ATTR {
        for (int i = 0; i < 3; ++i) {
          low[i] = hn::IfThenElse(counts, hn::Min(low[i], position[i]), low[i]);
          high[i] = hn::IfThenElse(counts, hn::Max(high[i], position[i]), high[i]);
        }
      });
    });
    Sample::Limits spans;
    for (int i = 0; i < 3; ++i) {
      spans[i] = {hn::GetLane(hn::MinOfLanes(wide, low[i])),
                  hn::GetLane(hn::MaxOfLanes(wide, high[i]))};
    }
    return spans;
  }

  /// The voxels that the block reads, of which some may lie beyond the image. It may be empty.
  Box find_reach() {
    const Sample::Limits spans = inputs_.size() > 1 ? displaced_spans() : op_.spans_of(block_, {});
    Box reach;
    for (int axis = 0; axis < 3; ++axis) {
      const auto [low, high] = spans[axis];
      if (high < op_.positions.lowest[axis] || low >= op_.positions.beyond[axis]) return {};
      const auto [first, last] = op_.taps(low, high, inputs_[0].extent[axis]);
      const bool is_flat = axis == 2 && inputs_[0].extent[2] == 1;
      reach.start[axis] = is_flat ? 0 : first;
      reach.size[axis] = is_flat ? 1 : last - first + 1;
    }
    return reach;
  }

  /// What gather_row takes, for a row. Gives whether any position counts.
  bool find_places(const Index& first, const Box& reach, Rows<double>& places) {
    const auto rounding = hn::Set(wide, op_.interpolation == Interpolation::nearest ? 0.5 : 0);
    const int64_t more = op_.interpolation == Interpolation::cubic ? 1 : 0;
    const Index strides{1, reach.size[0], reach.size[2] == 1 ? 0 : reach.size[0] * reach.size[1]};
    int64_t corner = 0;
    for (int i = 0; i < 3; ++i) corner += (reach.start[i] + more) * strides[i];
    bool any_counts = false;
    for_each_position(first, [&](int64_t x, const auto& position, auto counts) HWY_ATTR {
      any_counts |= !hn::AllFalse(wide, counts);
      auto offset = hn::Set(wide, static_cast<double>(-corner));
      for (int i = 0; i < 3; ++i) {
        const auto before = hn::Floor(hn::Add(position[i], rounding));
        hn::Store(hn::IfThenElseZero(counts, hn::Sub(position[i], before)), wide, &places[i][x]);
        offset = hn::MulAdd(before, hn::Set(wide, static_cast<double>(strides[i])), offset);
      }
      hn::Store(hn::IfThenElse(counts, offset, hn::Set(wide, -1)), wide, &places[3][x]);
    });
    return any_counts;
  }

  template <class Real>
  void fill_from(const Box& reach) {
    const auto fill = static_cast<Real>(op_.fill);
    const StagedBlock<Real> staged(reach);
    const std::array gathers{gather_row<1, Real>, gather_row<2, Real>, gather_row<4, Real>};
    Rows<double> exact;
    Rows<Real> places;
    alignas(64) std::array<Real, block_width> row;
    for (int c = 0; c < output_.components; ++c) {
      const Tile plane = output_.plane(c);
      staged.load(inputs_[0].plane(c), op_.border(), pixel_type_of<Real>());
      for_each_row(block_, [&](const Index& first) HWY_ATTR {
        prefetch_row(plane, {first[0], first[1] + 2, first[2]}, block_.size[0]);
        if (reach.count() == 0 || !find_places(first, reach, exact)) {
          row.fill(fill);
        } else {
          convert_values(&exact, PixelType::float64, &places, pixel_type_of<Real>(),
                         4 * block_width);
          gathers.at(static_cast<int>(op_.interpolation))(staged, places, fill, row.data());
        }
        store_row(row.data(), block_.size[0], plane, first);
      });
    }
  }

  const Sample& op_;
  std::span<const Tile> inputs_;
  const Tile& output_;
  Box block_;
  alignas(64) std::array<double, block_width> shares_{};
  Rows<double> displacements_{};
};

void sample_block(const Sample& op, std::span<const Tile> inputs, const Tile& output,
                  const Box& block) {
  BlockSampler(op, inputs, output, block).run();
}

}  // namespace
}  // namespace voxlane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace voxlane {

HWY_EXPORT(sample_block);

void Sample::run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const {
  cpu.for_each_block(
      output.box, {row_padding, output.extent[2] > 1 ? 32 : 256, 32},
      [&](const Box& block) { HWY_DYNAMIC_DISPATCH(sample_block)(*this, inputs, output, block); });
}

}  // namespace voxlane
#endif
