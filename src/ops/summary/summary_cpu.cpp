#include <algorithm>
#include <array>
#include <limits>

#include "device/cpu/rows.hpp"
#include "ops/summary/summary.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/summary/summary_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace voxlane::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// `count` is a multiple of row_padding. The scatter takes a second pass, which the cache serves.
Tally tally_row(const double* values, int64_t count, bool with_scatter) {
  const hn::ScalableTag<double> d;
  const auto infinity = hn::Set(d, std::numeric_limits<double>::infinity());
  auto min = infinity;
  auto max = hn::Neg(infinity);
  auto finite_count = hn::Zero(d);
  auto sum = hn::Zero(d);
  for (int64_t i = 0; i < count; i += lanes_of(d)) {
    const auto value = hn::Load(d, values + i);
    const auto finite = hn::Lt(hn::Abs(value), infinity);
    min = hn::Min(min, hn::IfThenElse(finite, value, infinity));
    max = hn::Max(max, hn::IfThenElse(finite, value, hn::Neg(infinity)));
    finite_count = hn::Add(finite_count, hn::IfThenElseZero(finite, hn::Set(d, 1)));
    sum = hn::Add(sum, hn::IfThenElseZero(finite, value));
  }
  Tally tally{hn::GetLane(hn::MinOfLanes(d, min)), hn::GetLane(hn::MaxOfLanes(d, max)),
              hn::GetLane(hn::SumOfLanes(d, finite_count)), hn::GetLane(hn::SumOfLanes(d, sum)), 0};
  if (!with_scatter || tally.count == 0) return tally;

  const auto mean = hn::Set(d, tally.sum / tally.count);
  auto scatter = hn::Zero(d);
  for (int64_t i = 0; i < count; i += lanes_of(d)) {
    const auto value = hn::Load(d, values + i);
    const auto gap = hn::IfThenElseZero(hn::Lt(hn::Abs(value), infinity), hn::Sub(value, mean));
    scatter = hn::Add(scatter, hn::Mul(gap, gap));
  }
  tally.scatter = hn::GetLane(hn::SumOfLanes(d, scatter));
  return tally;
}

}  // namespace
}  // namespace voxlane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace voxlane {
namespace {

HWY_EXPORT(tally_row);

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr Tally nothing{infinity, -infinity, 0, 0, 0};

Tally merged(const Tally& a, const Tally& b) {
  Tally both{std::min(a.min, b.min), std::max(a.max, b.max), a.count + b.count, a.sum + b.sum,
             a.scatter + b.scatter};
  if (a.count > 0 && b.count > 0) {
    const double gap = a.sum / a.count - b.sum / b.count;
    both.scatter += gap * gap * (a.count * b.count / both.count);
  }
  return both;
}

void store(const Tally& tally, const Tile& output, const Index& first) {
  const std::array row{tally.min, tally.max, tally.count, tally.sum, tally.scatter};
  store_row(row.data(), output.extent[0], output, first);
}

}  // namespace

void TallyPortions::run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const {
  const int64_t width = output.extent[0];
  cpu.for_each_block(output.box, {width, 1, 1}, [&](const Box& result) {
    const Box portion = portions.portion(result.start[1], result.start[2]);
    Tally tally = nothing;
    for_each_stretch<double>(inputs[0], portion, [&](const double* values, int64_t count) {
      tally = merged(tally, HWY_DYNAMIC_DISPATCH(tally_row)(values, count, width == tally_width));
    });
    store(tally, output, result.start);
  });
}

void MergeTallies::run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const {
  const Tile& input = inputs[0];
  const int64_t width = input.extent[0];
  cpu.for_each_block(output.box, output.box.size, [&](const Box& result) {
    Tally tally = nothing;
    for (int64_t i = 0; i < input.box.count(); i += width) {
      std::array<double, tally_width> row{};
      load_row(input, {i, 0, 0}, width, row.data());
      tally = merged(tally, {row[0], row[1], row[2], row[3], row[4]});
    }
    store(tally, output, result.start);
  });
}

}  // namespace voxlane
#endif
