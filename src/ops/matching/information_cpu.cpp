// information.cl has the twin of each function.

#include <numeric>

#include "ops/matching/information.hpp"
#include "ops/matching/pairs.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/matching/information_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace voxlane::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<float, lattice_row_multiple> d;
constexpr hn::RebindToSigned<decltype(d)> ints;
constexpr int64_t lanes = lanes_of(d);
using Floats = hn::Vec<decltype(d)>;

/// The first of the four cells that each pair counts in, and how far beyond the second it lies.
struct Cells {
  hn::Vec<decltype(ints)> first;
  Floats t;
  hn::Mask<decltype(d)> counts;
};

HWY_INLINE Cells cells_of(const float* fixed, const float* moving, int bins) {
  const auto counts = hn::Not(hn::IsNaN(hn::LoadU(d, fixed)));
  const auto scaled = [&](const float* values, int width) HWY_ATTR {
    const Floats value = hn::IfThenElseZero(counts, hn::LoadU(d, values));
    return hn::Min(hn::Max(value, hn::Zero(d)), hn::Set(d, 1)) *
           hn::Set(d, static_cast<float>(width));
  };
  const Floats position = scaled(moving, bins - 3);
  const auto column = hn::Min(hn::ConvertTo(ints, position), hn::Set(ints, bins - 4));
  const auto row = hn::Min(hn::ConvertTo(ints, scaled(fixed, bins)), hn::Set(ints, bins - 1));
  return {row * hn::Set(ints, bins) + column, position - hn::ConvertTo(d, column), counts};
}

void count_pairs(const float* fixed, const float* moving, int64_t count, int bins,
                 std::uint32_t* histogram) {
  std::fill_n(histogram, bins * bins, 0);
  std::array<std::int32_t, lanes> firsts{};
  std::array<std::array<std::int32_t, lanes>, 4> weights{};
  for (int64_t i = 0; i < count; i += lanes) {
    const auto [first, t, counts] = cells_of(fixed + i, moving + i, bins);
    if (hn::AllFalse(d, counts)) continue;
    const Floats unit = hn::IfThenElseZero(counts, hn::Set(d, InformationTable::unit));
    const auto store = [&](Floats weight, int tap) HWY_ATTR {
      hn::StoreU(hn::ConvertTo(ints, hn::MulAdd(weight, unit, hn::Set(d, 0.5F))), ints,
                 weights[tap].data());
    };
    const auto store_half = [&](Floats u, int outer, int inner) HWY_ATTR {
      store(u * u * u * hn::Set(d, 1 / 6.0F), outer);
      store(
          hn::MulAdd(u * u, hn::MulAdd(hn::Set(d, 0.5F), u, hn::Set(d, -1)), hn::Set(d, 2 / 3.0F)),
          inner);
    };
    store_half(t, 3, 1);
    store_half(hn::Set(d, 1) - t, 0, 2);
    hn::StoreU(first, ints, firsts.data());
    for (int64_t lane = 0; lane < lanes; ++lane) {
      for (int tap = 0; tap < 4; ++tap) histogram[firsts[lane] + tap] += weights[tap][lane];
    }
  }
}

void look_up_slopes(const float* fixed, const float* moving, int64_t count, int bins,
                    const float* table, float* slopes) {
  const Floats half = hn::Set(d, 0.5F);
  for (int64_t i = 0; i < count; i += lanes) {
    const auto [first, t, counts] = cells_of(fixed + i, moving + i, bins);
    const Floats a = hn::GatherIndex(d, table, first);
    const Floats b = hn::GatherIndex(d, table + 1, first);
    const Floats c = hn::GatherIndex(d, table + 2, first);
    const Floats e = hn::GatherIndex(d, table + 3, first);
    const Floats s = hn::Set(d, 1) - t;
    const Floats slope =
        half * s * s * (b - a) + hn::MulAdd(s, t, half) * (c - b) + half * t * t * (e - c);
    hn::StoreU(hn::IfThenElseZero(counts, slope * hn::Set(d, static_cast<float>(bins - 3))), d,
               slopes + i);
  }
}

}  // namespace
}  // namespace voxlane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace voxlane {

HWY_EXPORT(count_pairs);
HWY_EXPORT(look_up_slopes);

namespace {

void score_histogram(std::span<const std::uint32_t> parts, int bins, bool normalized,
                     float* table) {
  const int cells = bins * bins;
  std::vector<int64_t> joint(cells);
  for (; !parts.empty(); parts = parts.subspan(cells))
    std::ranges::transform(joint, parts, joint.begin(), std::plus{});
  std::vector<int64_t> rows(bins);
  std::vector<int64_t> columns(bins);
  for (int i = 0; i < cells; ++i) {
    rows[i / bins] += joint[i];
    columns[i % bins] += joint[i];
  }
  const auto total = static_cast<float>(std::reduce(rows.begin(), rows.end()));
  const float one = 1 / std::max<float>(total, InformationTable::unit);
  // Gives the entropy, and each share's logarithm.
  const auto entropy_of = [&](const std::vector<int64_t>& counts, float* logs) {
    double sum = 0;
    for (const int64_t count : counts) {
      *logs = std::log(static_cast<float>(count + 1) * one);
      sum -= static_cast<double>(count) * one * *logs++;
    }
    return sum;
  };
  std::vector<float> column_logs(bins);
  const double margin_entropy = entropy_of(rows, table) + entropy_of(columns, column_logs.data());
  const double joint_entropy = entropy_of(joint, table);
  const auto ratio = static_cast<float>(joint_entropy > 0 ? margin_entropy / joint_entropy : 1);
  for (int i = 0; i < cells; ++i)
    table[i] = (normalized ? ratio : 1) * table[i] - column_logs[i % bins];
  std::fill_n(table + cells, bins, 0.0F);
  table[cells] = normalized ? ratio : static_cast<float>(margin_entropy - joint_entropy);
  table[cells + 1] = total / InformationTable::unit;
}

}  // namespace

void InformationTable::run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const {
  const auto bins = static_cast<int>(output.extent[0]);
  const int64_t cells = int64_t{bins} * bins;
  const int64_t poses = output.extent[2];
  const int64_t per_pose = divide_up(pairs_per_pose, portion(false)) * cells;
  auto* parts = cpu.scratch<std::uint32_t>(per_pose * poses);
  cpu.for_each_block(
      Box::whole({pairs_per_pose, poses, 1}), {portion(false), 1, 1}, [&](const Box& block) {
        const int64_t first = block.start[1] * pairs_per_pose + block.start[0];
        HWY_DYNAMIC_DISPATCH(count_pairs)(
            floats_of(inputs[0], pair_fixed) + first, floats_of(inputs[0], pair_moving) + first,
            block.size[0], bins,
            parts + block.start[1] * per_pose + block.start[0] / portion(false) * cells);
      });
  cpu.for_each_block(Box::whole({poses, 1, 1}), {1, 1, 1}, [&](const Box& block) {
    const int64_t pose = block.start[0];
    score_histogram(std::span(parts + pose * per_pose, per_pose), bins, normalized,
                    floats_of(output) + pose * output.slice_stride());
  });
}

void InformationSlopes::run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const {
  const Tile& tables = inputs[1];
  const int64_t poses = tables.extent[2];
  const int64_t pairs = output.box.count() / poses;
  cpu.for_each_block(Box::whole({pairs, poses, 1}), {16384, 1, 1}, [&](const Box& block) {
    const int64_t first = block.start[1] * pairs + block.start[0];
    HWY_DYNAMIC_DISPATCH(look_up_slopes)(
        floats_of(inputs[0], pair_fixed) + first, floats_of(inputs[0], pair_moving) + first,
        block.size[0], static_cast<int>(tables.extent[0]),
        floats_of(tables) + block.start[1] * tables.slice_stride(), floats_of(output) + first);
  });
}

}  // namespace voxlane
#endif
