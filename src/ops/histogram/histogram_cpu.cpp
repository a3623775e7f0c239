#include <algorithm>
#include <vector>

#include "ops/histogram/histogram.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/histogram/histogram_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace voxlane::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Guesses each value's bin by arithmetic; `bins` for one outside the edges.
void guess_bins(const double* values, int64_t count, const std::vector<double>& edges,
                std::int32_t* guesses) {
  const hn::ScalableTag<double> d;
  const hn::Rebind<std::int32_t, decltype(d)> d_int;
  const auto bins = static_cast<double>(edges.size() - 1);
  const auto lower = hn::Set(d, edges.front());
  const auto upper = hn::Set(d, edges.back());
  const auto scale = hn::Set(d, bins / (edges.back() - edges.front()));
  const auto last = hn::Set(d, bins - 1);
  for (int64_t i = 0; i < count; i += lanes_of(d)) {
    const auto value = hn::Load(d, values + i);
    // Edges that are equal, or too far apart, make this NaN.
    const auto place = hn::Mul(hn::Sub(value, lower), scale);
    const auto guess = hn::IfThenElse(hn::Lt(place, last), place, last);
    const auto inside = hn::And(hn::Ge(value, lower), hn::Le(value, upper));
    hn::StoreU(hn::DemoteTo(d_int, hn::IfThenElse(inside, guess, hn::Set(d, bins))), d_int,
               guesses + i);
  }
}

}  // namespace
}  // namespace voxlane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace voxlane {
namespace {

HWY_EXPORT(guess_bins);

}  // namespace

void CountPortions::run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const {
  const int64_t bins = output.extent[0];
  std::vector<double> edges(bins + 1);
  load_row(inputs[1], {0, 0, 0}, bins + 1, edges.data());
  cpu.for_each_block(output.box, {bins, 1, 1}, [&](const Box& result) {
    auto* counts = reinterpret_cast<std::uint32_t*>(output.host_at(result.start));
    std::fill_n(counts, bins, 0);
    std::vector<std::int32_t> guesses;
    const Box portion = portions.portion(result.start[1], result.start[2]);
    for_each_stretch<double>(inputs[0], portion, [&](const double* values, int64_t count) {
      guesses.resize(count);
      HWY_DYNAMIC_DISPATCH(guess_bins)(values, count, edges, guesses.data());
      for (int64_t i = 0; i < count; ++i) {
        int64_t bin = guesses[i];
        if (bin == bins) continue;
        while (values[i] < edges[bin]) --bin;
        while (values[i] >= edges[bin + 1] && bin < bins - 1) ++bin;
        ++counts[bin];
      }
    });
  });
}

void AddCounts::run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const {
  const Tile& input = inputs[0];
  const auto row_at = [](const Tile& tile, const Index& first) {
    return reinterpret_cast<std::uint32_t*>(tile.host_at(first));
  };
  cpu.for_each_block(output.box, {256, 2, 1}, [&](const Box& block) {
    const int64_t first = block.start[0];
    const int64_t width = block.size[0];
    std::vector<std::uint64_t> sums(width);
    for (int64_t row = 0; row < input.extent[1] * input.extent[2]; ++row) {
      const std::uint32_t* counts = row_at(input, {first, row, 0});
      for (int64_t i = 0; i < width; ++i) sums[i] += counts[i];
    }
    for (int64_t i = 0; i < width; ++i) {
      *row_at(output, {first + i, 0, 0}) = static_cast<std::uint32_t>(sums[i]);
      *row_at(output, {first + i, 1, 0}) = static_cast<std::uint32_t>(sums[i] >> 32);
    }
  });
}

}  // namespace voxlane
#endif
