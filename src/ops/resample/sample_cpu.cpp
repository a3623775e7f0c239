// A task finds its block's positions, and gathers from the input where that has the type to compute
// in. Otherwise it first copies the box that they span, converted and with the border in it.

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
constexpr int64_t max_staged_voxels = 1 << 19;

template <class Value>
struct alignas(64) Rows : std::array<std::array<Value, block_width>, 3> {};

/// Voxels of type Real: the input's own, or a copy.
template <class Real>
struct Source {
  const Real* data;
  /// The voxel at `data`.
  Index start;
  /// 0 along z for a slice.
  Index strides;
  /// From a voxel that is read to one that will be soon.
  int64_t ahead;
};

/// Where a row's voxels lie in a Source.
template <class Real>
struct Places {
  /// Along x, y and z. Along x it is -1 for a voxel that does not count.
  Rows<Real> fractions;
  /// Of the first taps.
  alignas(64) std::array<std::int32_t, block_width> offsets;
};

/// As sample.cl's.
template <int Taps, class Tag, class Vector>
HWY_INLINE Vector blend(Tag d, const std::array<Vector, Taps>& values, Vector t) {
  if constexpr (Taps == 1) {
    return values[0];
  } else if constexpr (Taps == 2) {
    const auto between = hn::MulAdd(t, hn::Sub(values[1], values[0]), values[0]);
    return hn::IfThenElse(hn::Gt(t, hn::Zero(d)),
                          hn::IfThenElse(hn::Lt(t, hn::Set(d, 1)), between, values[1]), values[0]);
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

/// A voxel's taps along x are copied at once, which is quicker than a gather for each.
template <int Taps, class Real>
HWY_NOINLINE void gather_row(const Source<Real>& source, const Places<Real>& places, Real fill,
                             Real* row) {
  const hn::ScalableTag<Real> d;
  using Vectors = std::array<hn::Vec<decltype(d)>, Taps>;
  const auto& [fractions, offsets] = places;
  const bool is_flat = source.strides[2] == 0;
  const int depth = is_flat ? 1 : Taps;
  alignas(64) std::array<std::array<Real, Taps * block_width>, std::size_t{Taps} * Taps> runs;
  for (int k = 0; k < depth; ++k) {
    std::array<const Real*, Taps> lines;
    for (int j = 0; j < Taps; ++j)
      lines[j] = source.data + j * source.strides[1] + k * source.strides[2];
    // An address and not a pointer, since it may lie beyond the image.
    const auto ahead = reinterpret_cast<std::uintptr_t>(lines.back()) + source.ahead * sizeof(Real);
    HWY_UNROLL(4)
    for (int64_t x = 0; x < block_width; ++x) {
      const int64_t offset = offsets[x];
      if (k + 1 == depth && x % 2 == 0) {
        __builtin_prefetch(reinterpret_cast<const void*>(ahead + offset * sizeof(Real)), 0, 2);
      }
      for (int j = 0; j < Taps; ++j) {
        std::memcpy(&runs[k * Taps + j][Taps * x], lines[j] + offset, Taps * sizeof(Real));
      }
      // Otherwise the compiler gathers them into vectors, which takes longer.
      HWY_FENCE;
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
        rows[j] = blend<Taps>(d, taps, hn::Load(d, &fractions[0][x]));
      }
      slices[k] = blend<Taps>(d, rows, hn::Load(d, &fractions[1][x]));
    }
    const auto value = is_flat ? slices[0] : blend<Taps>(d, slices, hn::Load(d, &fractions[2][x]));
    const auto is_outside = hn::Lt(hn::Load(d, &fractions[0][x]), hn::Set(d, -0.75));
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
    const std::optional<Box> in_place = part_to_read_in_place(reach);
    if (in_place || reach.count() <= max_staged_voxels) {
      return exact_real(output_.type) == PixelType::float32 ? fill_from<float>(reach, in_place)
                                                            : fill_from<double>(reach, in_place);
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

  /// Gives whether any position of the row counts.
  template <class Real>
  bool find_places(const Index& first, const Source<Real>& source, Places<Real>& places) {
    const hn::Rebind<Real, decltype(wide)> reals;
    const hn::Rebind<std::int32_t, decltype(wide)> integers;
    const bool is_linear = op_.interpolation == Interpolation::linear;
    const auto rounding = hn::Set(wide, op_.interpolation == Interpolation::nearest ? 0.5 : 0);
    const int64_t more = op_.interpolation == Interpolation::cubic ? 1 : 0;
    int64_t corner = 0;
    std::array<Vector, 3> strides, lowest, highest;
    for (int i = 0; i < 3; ++i) {
      corner += (source.start[i] + more) * source.strides[i];
      strides[i] = hn::Set(wide, static_cast<double>(source.strides[i]));
      // Beside the edge, a fraction beyond 0 to 1 picks the outer tap.
      lowest[i] = hn::Set(wide, more > 0 ? -1 : 0);
      highest[i] = hn::Set(wide, static_cast<double>(std::max<int64_t>(
                                     inputs_[0].extent[i] - (is_linear ? 2 : 1), 0)));
    }
    bool any_counts = false;
    for_each_position(first, [&](int64_t x, const auto& position, auto counts) HWY_ATTR {
      any_counts |= !hn::AllFalse(wide, counts);
      auto offset = hn::Set(wide, static_cast<double>(-corner));
      for (int i = 0; i < 3; ++i) {
        const auto before =
            hn::Min(hn::Max(hn::Floor(hn::Add(position[i], rounding)), lowest[i]), highest[i]);
        const auto fraction =
            hn::IfThenElse(counts, hn::Sub(position[i], before), hn::Set(wide, -1));
        if constexpr (std::is_same_v<Real, double>) {
          hn::Store(fraction, reals, &places.fractions[i][x]);
        } else {
          hn::Store(hn::DemoteTo(reals, fraction), reals, &places.fractions[i][x]);
        }
        offset = hn::MulAdd(before, strides[i], offset);
      }
      hn::Store(hn::DemoteTo(integers, hn::IfThenElseZero(counts, offset)), integers,
                &places.offsets[x]);
    });
    return any_counts;
  }

  /// The part of `reach` in the image, if it can be read where it is.
  std::optional<Box> part_to_read_in_place(const Box& reach) const {
    const Tile& input = inputs_[0];
    Box part;
    for (int axis = 0; axis < 3; ++axis) {
      part.start[axis] = std::max<int64_t>(reach.start[axis], 0);
      part.size[axis] = std::min(reach.end(axis), input.extent[axis]) - part.start[axis];
    }
    const bool offsets_fit =
        part.size[2] * input.slice_stride() <= std::numeric_limits<std::int32_t>::max();
    if (part.count() == 0 || !offsets_fit || !needs_no_copy(op_, input, output_)) return {};
    ensure(input.box.contains(part), "a sample leaves its tile");
    return part;
  }

  template <class Real>
  Source<Real> source_at(const void* data, const Index& start, Index strides) const {
    if (inputs_[0].extent[2] == 1) strides[2] = 0;
    const Point here = op_.positions.at({0, 0, 0});
    const Point soon = op_.positions.at(block_.size[2] > 1 ? Index{0, 0, 1} : Index{0, 4, 0});
    int64_t ahead = 0;
    for (int i = 0; i < 3; ++i)
      ahead += std::llround(std::clamp(soon[i] - here[i], -99.0, 99.0)) * strides[i];
    return {static_cast<const Real*>(data), start, strides, ahead};
  }

  template <class Real>
  void fill_from(const Box& reach, const std::optional<Box>& in_place) {
    const auto fill = static_cast<Real>(op_.fill);
    const StagedBlock<Real> staged(in_place ? Box{} : reach);
    const std::array gathers{gather_row<1, Real>, gather_row<2, Real>, gather_row<4, Real>};
    Places<Real> places;
    alignas(64) std::array<Real, block_width> row;
    for (int c = 0; c < output_.components; ++c) {
      const Tile input = inputs_[0].plane(c);
      const Tile plane = output_.plane(c);
      staged.load(input, op_.border(), pixel_type_of<Real>());
      const Source<Real> source =
          in_place ? source_at<Real>(input.host_at(in_place->start), in_place->start,
                                     {1, input.row_stride(), input.slice_stride()})
                   : source_at<Real>(staged.data(), reach.start, staged.strides());
      for_each_row(block_, [&](const Index& first) HWY_ATTR {
        prefetch_row(plane, {first[0], first[1] + 2, first[2]}, block_.size[0]);
        if (reach.count() == 0 || !find_places(first, source, places)) {
          row.fill(fill);
        } else {
          gathers.at(static_cast<int>(op_.interpolation))(source, places, fill, row.data());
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
  // A copy has a margin, which takes less of a larger block.
  const int64_t side = needs_no_copy(*this, inputs[0], output) ? 16 : 32;
  cpu.for_each_block(
      output.box, {row_padding, output.extent[2] > 1 ? side : 256, side},
      [&](const Box& block) { HWY_DYNAMIC_DISPATCH(sample_block)(*this, inputs, output, block); });
}

}  // namespace voxlane
#endif
