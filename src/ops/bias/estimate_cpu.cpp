#include <algorithm>
#include <bit>
#include <cmath>
#include <mutex>
#include <numeric>
#include <optional>

#include "ops/bias/estimate.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/bias/estimate_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace voxlane::bias::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::CappedTag<float, sample_padding>;

/// The first of four control points that hold all of a sample's weights.
int64_t span_of(const float* weights, int64_t pitch, int64_t controls) {
  int64_t span = 0;
  while (span + 4 < controls && weights[span * pitch] == 0) ++span;
  return span;
}

/// NaN gives 0.
HWY_INLINE hn::Vec<Floats> in_bins(hn::Vec<Floats> value) {
  const Floats d;
  return hn::Min(hn::IfThenElseZero(hn::Gt(value, hn::Zero(d)), value),
                 hn::Set(d, bins - 1 - 1.0F / bin_parts));
}

/// Sums the controls along z and x for a band's slice, which leaves a line for each along y.
void sum_to_lines(const Level& level, const float* table, const float* controls, const Box& band,
                  float* lines) {
  const Floats d;
  const int64_t pitch = level.pitch;
  const int64_t width = band.size[0];
  const int64_t columns = level.controls[0];
  const int64_t plane_size = columns * level.controls[1];
  std::array<float, std::size_t{most_controls} * most_controls> plane;
  std::fill_n(plane.begin(), plane_size, 0.0F);
  for (int64_t c = 0; c < level.controls[2]; ++c) {
    const float weight = table[level.weights[2] + c * pitch + band.start[2]];
    if (weight == 0) continue;
    for (int64_t i = 0; i < plane_size; ++i) plane[i] += weight * controls[c * plane_size + i];
  }
  for (int64_t line = 0; line < level.controls[1]; ++line) {
    for (int64_t x = 0; x < width; x += lanes_of(d)) {
      auto sum = hn::Zero(d);
      for (int64_t c = 0; c < columns; ++c) {
        sum = hn::MulAdd(hn::LoadU(d, table + level.weights[0] + c * pitch + x),
                         hn::Set(d, plane[line * columns + c]), sum);
      }
      hn::Store(sum, d, lines + line * width + x);
    }
  }
}

/// Takes the field off a band's logarithms, and adds them to `counts`.
void count_logs(const Level& level, const float* table, const float* controls, const Box& band,
                const float* logs, float* corrected, std::array<std::uint32_t, bins>& counts) {
  const Floats d;
  const hn::RebindToSigned<Floats> d_int;
  const int64_t pitch = level.pitch;
  const int64_t width = band.size[0];
  HWY_ALIGN std::array<float, std::size_t{most_controls} * most_samples> lines;
  sum_to_lines(level, table, controls, band, lines.data());
  // A bin's samples in the high half, and the parts that they pass on in the low one. Neighbours
  // often share a bin, and two tallies keep them from waiting for each other.
  std::array<std::array<std::uint64_t, bins + 1>, 2> tallies{};
  HWY_ALIGN std::array<std::uint32_t, most_samples> places;
  for (int64_t y = band.start[1]; y < band.end(1); ++y) {
    const float* weights = table + level.weights[1] + y;
    const int64_t span = span_of(weights, pitch, level.controls[1]);
    const int64_t row = (band.start[2] * level.samples[1] + y) * width;
    int64_t found = 0;
    for (int64_t x = 0; x < width; x += lanes_of(d)) {
      auto value = hn::LoadU(d, logs + row + x);
      const auto counts_too = hn::Eq(value, value);
      if (hn::AllFalse(d, counts_too)) continue;
      for (int64_t c = span; c < span + 4; ++c) {
        value = hn::NegMulAdd(hn::Set(d, weights[c * pitch]), hn::Load(d, &lines[c * width + x]),
                              value);
      }
      hn::StoreU(value, d, corrected + row + x);
      const auto place = hn::IfThenElse(counts_too, in_bins(value), hn::Set(d, bins));
      hn::Store(hn::NearestInt(place * hn::Set(d, bin_parts)), d_int,
                reinterpret_cast<std::int32_t*>(&places[found]));
      found += lanes_of(d);
    }
    for (int64_t i = 0; i < found; ++i) {
      tallies[i & 1][places[i] / bin_parts] += (std::uint64_t{1} << 32) + places[i] % bin_parts;
    }
  }
  for (int bin = 0; bin < bins - 1; ++bin) {
    const std::uint64_t tally = tallies[0][bin] + tallies[1][bin];
    const auto passed = static_cast<std::uint32_t>(tally);
    counts[bin] += static_cast<std::uint32_t>(tally >> 32) * bin_parts - passed;
    counts[bin + 1] += passed;
  }
}

/// How far each bin lies above the mean of the true values that it may stem from.
std::array<float, bins> sharpen(const float* table, const std::array<std::uint32_t, bins>& counts) {
  const Floats d;
  std::array<float, bins + 2 * wiener_radius> histogram{};
  std::array<float, bins + 2 * blur_radius> sharp{};
  std::array<float, bins> excess{};
  for (int i = 0; i < bins; ++i) histogram[wiener_radius + i] = static_cast<float>(counts[i]);
  for (int64_t i = 0; i < bins; i += lanes_of(d)) {
    const float* centre = &histogram[wiener_radius + i];
    auto sum = hn::Set(d, table[0]) * hn::LoadU(d, centre);
    for (int k = 1; k <= wiener_radius; ++k) {
      sum = hn::MulAdd(hn::Set(d, table[k]), hn::LoadU(d, centre - k) + hn::LoadU(d, centre + k),
                       sum);
    }
    hn::StoreU(hn::Max(sum, hn::Zero(d)), d, &sharp[blur_radius + i]);
  }
  const float* blur = table + wiener_radius + 1;
  for (int64_t i = 0; i < bins; i += lanes_of(d)) {
    const float* centre = &sharp[blur_radius + i];
    auto mass = hn::LoadU(d, centre);
    auto moment = hn::Zero(d);
    for (int k = 1; k <= blur_radius; ++k) {
      const auto below = hn::LoadU(d, centre - k);
      const auto above = hn::LoadU(d, centre + k);
      mass = hn::MulAdd(hn::Set(d, blur[k]), below + above, mass);
      moment = hn::MulAdd(hn::Set(d, blur[k] * static_cast<float>(k)), below - above, moment);
    }
    hn::StoreU(hn::IfThenElseZero(hn::Gt(mass, hn::Zero(d)), moment / mass), d, &excess[i]);
  }
  return excess;
}

/// Sums the residuals of a band along y and x, for each column of control points.
void spread_residuals(const Level& level, const float* table, const float* excess, const Box& band,
                      const float* corrected, float* sums) {
  const Floats d;
  const hn::RebindToSigned<Floats> d_int;
  const int64_t pitch = level.pitch;
  const int64_t width = band.size[0];
  HWY_ALIGN std::array<float, std::size_t{most_controls} * most_samples> lines;
  std::fill_n(lines.begin(), level.controls[1] * width, 0.0F);
  for (int64_t y = band.start[1]; y < band.end(1); ++y) {
    const float* weights = table + level.weights[1] + y;
    const int64_t span = span_of(weights, pitch, level.controls[1]);
    const float* row = corrected + (band.start[2] * level.samples[1] + y) * width;
    for (int64_t x = 0; x < width; x += lanes_of(d)) {
      const auto value = hn::LoadU(d, row + x);
      const auto counts_too = hn::Eq(value, value);
      if (hn::AllFalse(d, counts_too)) continue;
      const auto place = in_bins(value);
      const auto bin = hn::ConvertTo(d_int, place);
      const auto low = hn::GatherIndex(d, excess, bin);
      const auto high = hn::GatherIndex(d, excess + 1, bin);
      const auto residual = hn::IfThenElseZero(
          counts_too, hn::MulAdd(place - hn::ConvertTo(d, bin), high - low, low));
      for (int64_t c = span; c < span + 4; ++c) {
        float* line = &lines[c * width + x];
        hn::Store(hn::MulAdd(hn::Set(d, weights[c * pitch]), residual, hn::Load(d, line)), d, line);
      }
    }
  }
  for (int64_t line = 0; line < level.controls[1]; ++line) {
    for (int64_t c = 0; c < level.controls[0]; ++c) {
      auto sum = hn::Zero(d);
      for (int64_t x = 0; x < width; x += lanes_of(d)) {
        sum = hn::MulAdd(hn::LoadU(d, table + level.weights[0] + c * pitch + x),
                         hn::Load(d, &lines[line * width + x]), sum);
      }
      *sums++ = hn::GetLane(hn::SumOfLanes(d, sum));
    }
  }
}

}  // namespace
}  // namespace voxlane::bias::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace voxlane::bias {
namespace {

HWY_EXPORT(count_logs);
HWY_EXPORT(sharpen);
HWY_EXPORT(spread_residuals);

/// The square of a grade's value, if that is at most `top`, as an integer that any device agrees
/// on.
std::uint64_t grade_weight(int grade, int top) {
  grade = std::min(grade, top);
  const std::uint64_t value = 16 + grade % 16;
  return (value * value << 24) >> std::min(2 * (top / 16 - grade / 16), 63);
}

/// The foreground's level: the median of the positive samples, each weighed by its square so that
/// a wide dark background counts for little. The brightest 0.5% are first lowered to the next.
std::optional<float> foreground_level(std::span<const float> samples) {
  std::vector<std::uint32_t> counts(grades);
  for (const float sample : samples) {
    if (sample > 0 && std::isnormal(sample)) {
      ++counts[std::bit_cast<std::uint32_t>(sample) >> grade_shift];
    }
  }
  const std::uint32_t total = std::reduce(counts.begin(), counts.end());
  if (total == 0) return std::nullopt;
  int top = grades;
  for (std::uint32_t above = 0; above < std::min(total / 200 + 2, total);) above += counts[--top];
  std::uint64_t all = 0;
  for (int grade = 0; grade < grades; ++grade) all += counts[grade] * grade_weight(grade, top);
  int grade = grades;
  for (std::uint64_t above = 0; 2 * above < all;) {
    --grade;
    above += counts[grade] * grade_weight(grade, top);
  }
  return std::bit_cast<float>(std::min(grade, top) << grade_shift);
}

/// NaN for a sample that does not count.
float log_in_bins(float value, float level, float darkest) {
  const bool counts = value > 0 && value >= darkest * level && value / brightest <= level;
  return counts ? std::log(value / level) * (1 / bin_width) + level_bin : NAN;
}

/// Gives a level's controls the spline of the coarser ones, which lie just before them.
void refine(const Level& level, float* controls) {
  constexpr std::array<float, 3> shares{0.75, 0.5, 0.125};
  const Box coarser =
      Box::whole({level.coarser_controls[0], level.coarser_controls[1], level.coarser_controls[2]});
  const Box finer{{level.shift[0], level.shift[1], level.shift[2]},
                  {level.controls[0], level.controls[1], level.controls[2]}};
  for (int64_t i = 0; i < finer.count(); ++i) {
    const auto [x0, y0, z0] = finer.block_at(i, {1, 1, 1}).start;
    float sum = 0;
    for (int64_t z = (z0 - 1) / 2; z < std::min(z0 / 2 + 2, coarser.size[2]); ++z) {
      for (int64_t y = (y0 - 1) / 2; y < std::min(y0 / 2 + 2, coarser.size[1]); ++y) {
        for (int64_t x = (x0 - 1) / 2; x < std::min(x0 / 2 + 2, coarser.size[0]); ++x) {
          sum += shares[std::abs(x0 - 2 * x)] * shares[std::abs(y0 - 2 * y)] *
                 shares[std::abs(z0 - 2 * z)] *
                 controls[coarser.offset_of({x, y, z}) - coarser.count()];
        }
      }
    }
    controls[i] = sum;
  }
}

/// Sums the bands along z, for each control point.
std::vector<float> add_bands(const Level& level, const float* table, const float* sums) {
  const int64_t plane = int64_t{level.controls[0]} * level.controls[1];
  std::vector<float> totals(level.control_count());
  for (int64_t c = 0; c < level.controls[2]; ++c) {
    for (int64_t band = 0; band < level.band_count(); ++band) {
      const float weight = table[level.weights[2] + c * level.pitch + band / level.bands];
      if (weight == 0) continue;
      for (int64_t i = 0; i < plane; ++i) totals[c * plane + i] += weight * sums[band * plane + i];
    }
  }
  return totals;
}

/// Gives the controls, less the field's mean at the samples. Samples that are all alike give zeros,
/// where the iterations leave rounding errors.
void keep_level(std::span<const float> logs, const float* corrected, const float* controls,
                const Tile& output) {
  double sum = 0;
  double count = 0;
  float low = HUGE_VALF;
  float high = -HUGE_VALF;
  for (std::size_t i = 0; i < logs.size(); ++i) {
    if (std::isnan(logs[i])) continue;
    sum += logs[i] - corrected[i];
    ++count;
    low = std::min(low, logs[i]);
    high = std::max(high, logs[i]);
  }
  auto* out = reinterpret_cast<float*>(output.host_at({0, 0, 0}));
  for (int64_t i = 0; i < output.box.count(); ++i) {
    out[i] = low < high ? static_cast<float>(controls[i] - sum / count) * bin_width : 0;
  }
}

}  // namespace

void Estimate::run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const {
  const auto* samples = reinterpret_cast<const float*>(inputs[0].host_at({0, 0, 0}));
  const auto* table = reinterpret_cast<const float*>(inputs[1].host_at({0, 0, 0}));
  auto* logs = cpu.scratch<float>(padded_samples());
  auto* corrected = cpu.scratch<float>(padded_samples());
  auto* sums = cpu.scratch<float>(band_sums());
  auto* all = cpu.scratch<float>(all_controls());
  const Box plain = Box::whole(sampling_.size);
  const Box padded =
      Box::whole({round_up(plain.size[0], sample_padding), plain.size[1], plain.size[2]});
  const Index band{padded.size[0], levels_[0].band_rows, 1};

  const auto foreground = foreground_level({samples, static_cast<std::size_t>(plain.count())});
  if (!foreground) fail_for_no_sample();
  cpu.for_each_block(padded, band, [&, level = *foreground](const Box& rows) {
    for (int64_t y = rows.start[1]; y < rows.end(1); ++y) {
      const int64_t row = padded.offset_of({0, y, rows.start[2]});
      std::fill_n(logs + row, padded.size[0], NAN);
      std::transform(samples + plain.offset_of({0, y, rows.start[2]}),
                     samples + plain.offset_of({plain.size[0], y, rows.start[2]}), logs + row,
                     [&](float value) { return log_in_bins(value, level, darkest()); });
      std::copy_n(logs + row, padded.size[0], corrected + row);
    }
  });

  for (const Level& level : levels_) {
    float* controls = all + level.first;
    const auto spread = [&](int64_t kind, const std::array<float, bins>& excess) {
      const float* weights = table + kind * level.kind_stride;
      cpu.for_each_block(padded, band, [&](const Box& rows) {
        const int64_t number = rows.start[2] * level.bands + rows.start[1] / level.band_rows;
        HWY_DYNAMIC_DISPATCH(spread_residuals)
        (level, weights, excess.data(), rows, corrected,
         sums + number * level.controls[0] * level.controls[1]);
      });
      return add_bands(level, weights, sums);
    };
    const auto count = [&] {
      std::array<std::uint32_t, bins> counts{};
      std::mutex mutex;
      cpu.for_each_block(padded, band, [&](const Box& rows) {
        std::array<std::uint32_t, bins> own{};
        HWY_DYNAMIC_DISPATCH(count_logs)(level, table, controls, rows, logs, corrected, own);
        const std::scoped_lock lock(mutex);
        for (int bin = 0; bin < bins; ++bin) counts[bin] += own[bin];
      });
      return counts;
    };

    refine(level, controls);
    std::array<float, bins> ones{};
    ones.fill(1);
    const std::vector<float> supports = spread(2, ones);
    std::array counts = count();
    for (int iteration = 0; iteration < iterations_; ++iteration) {
      const std::vector<float> totals = spread(1, HWY_DYNAMIC_DISPATCH(sharpen)(table, counts));
      for (std::size_t i = 0; i < totals.size(); ++i) {
        if (supports[i] > 1e-30F) controls[i] += totals[i] / supports[i];
      }
      counts = count();
    }
  }
  keep_level({logs, static_cast<std::size_t>(padded.count())}, corrected,
             all + levels_.back().first, output);
}

}  // namespace voxlane::bias
#endif
