#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <vector>

#include "core/types.hpp"
#include "graph/node.hpp"
#include "ops/portions.hpp"
#include "ops/summary/summary.hpp"
#include "voxlane/measure.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/histogram/histogram.cpp"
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
  for (int64_t i = 0; i < count; i += lanes_of(d)) {
    const auto value = hn::Load(d, values + i);
    const auto guess = hn::Min(hn::Mul(hn::Sub(value, lower), scale), hn::Set(d, bins - 1));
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

constexpr int max_bins = 1 << 20;

/// Edges that sort every Real as the given ones do: each rounded up, but the last, which is
/// inclusive.
template <class Real>
std::vector<Real> edges_as(const std::vector<double>& edges) {
  constexpr Real most = std::numeric_limits<Real>::max();
  constexpr Real infinity = std::numeric_limits<Real>::infinity();
  std::vector<Real> rounded;
  for (const double edge : edges) {
    const auto near = static_cast<Real>(std::clamp<double>(edge, -most, most));
    if (rounded.size() + 1 < edges.size()) {
      rounded.push_back(near < edge ? std::nextafter(near, infinity) : near);
    } else {
      rounded.push_back(near > edge ? std::nextafter(near, -infinity) : near);
    }
  }
  return rounded;
}

/// A row of counts for each portion.
class CountPortions final : public Op {
 public:
  CountPortions(const Portions& portions, std::vector<double> edges)
      : portions_(portions), edges_(std::move(edges)) {}

  Box input_box(int /*input*/, const Box& output, const Index& /*extent*/) const override {
    return portions_.behind(output);
  }

  bool mixes_components() const override { return true; }

  void run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const override {
    const int64_t bins = output.extent[0];
    cpu.for_each_block(output.box, {bins, 1, 1}, [&](const Box& result) {
      auto* counts = reinterpret_cast<std::uint32_t*>(output.host_at(result.start));
      std::fill_n(counts, bins, 0);
      std::vector<std::int32_t> guesses;
      const Box portion = portions_.portion(result.start[1], result.start[2]);
      for_each_stretch<double>(inputs[0], portion, [&](const double* values, int64_t count) {
        guesses.resize(count);
        HWY_DYNAMIC_DISPATCH(guess_bins)(values, count, edges_, guesses.data());
        for (int64_t i = 0; i < count; ++i) {
          int64_t bin = guesses[i];
          if (bin == bins) continue;
          while (values[i] < edges_[bin]) --bin;
          while (values[i] >= edges_[bin + 1] && bin < bins - 1) ++bin;
          ++counts[bin];
        }
      });
    });
  }

  void run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const override {
    constexpr int64_t local_bins = 4096;
    const Tile& input = inputs[0];
    const int64_t bins = output.extent[0];
    const Index& size = portions_.size();
    with_real(exact_real(input.type), [&]<class Real>(Real) {
      const double scale = static_cast<double>(bins) / (edges_.back() - edges_.front());
      gpu.launch(Kernel("ops/histogram/histogram.cl", "histogram")
                     .define("In", input.type)
                     .define("Real", pixel_type_of<Real>())
                     .define("LOCAL_BINS", bins <= local_bins ? local_bins : 0),
                 {{1, output.box.size[1], output.box.size[2]},
                  32 * Box::whole(size).count() * input.components},
                 input, output, static_cast<int>(size[1]), static_cast<int>(size[2]),
                 input.components, gpu.table(edges_as<Real>(edges_)),
                 static_cast<Real>(std::min<double>(scale, std::numeric_limits<Real>::max())));
    });
  }

 private:
  Portions portions_;
  std::vector<double> edges_;
};

/// Fills in the bounds that were left out. An image with one value gets a width of 1, as in NumPy.
std::pair<double, double> bounds_of(const Image& image, const HistogramOptions& options,
                                    const Context& context) {
  if (options.lower && options.upper) return {*options.lower, *options.upper};
  const auto ends = with_real(exact_real(image.type()), [&]<class Real>(Real) {
    const std::vector<Real> range = finite_range(image).to_vector<Real>(context);
    return std::array<double, 2>{range[0], range[1]};
  });
  const bool empty = ends[0] > ends[1];
  const double lower = options.lower.value_or(empty ? options.upper.value_or(0) : ends[0]);
  const double upper = options.upper.value_or(empty ? lower : ends[1]);
  if (lower != upper) return {lower, upper};
  const double margin = std::max(0.5, std::abs(lower) * 1e-9);
  return {lower - margin, upper + margin};
}

}  // namespace

Histogram histogram(const Image& image, const HistogramOptions& options, const Context& context) {
  const int bins = options.bins;
  if (bins < 1 || bins > max_bins) fail("histogram: bins must be 1 to {}, not {}", max_bins, bins);
  // Finding the bounds is a second use, which must not compute or upload the image again.
  const Image source = options.lower && options.upper ? image : image.evaluate(context);
  const auto [lower, upper] = bounds_of(source, options, context);
  if (!(lower < upper) || !std::isfinite(upper - lower) || !std::isfinite(bins / (upper - lower))) {
    fail("histogram: cannot divide the range from lower={} to upper={} into bins", lower, upper);
  }

  Histogram result{std::vector<double>(bins + 1, upper), std::vector<int64_t>(bins)};
  for (int bin = 0; bin < bins; ++bin) {
    result.edges[bin] = std::min(lower + bin * ((upper - lower) / bins), upper);
  }
  // Portions are large enough that their counts weigh little beside their voxels.
  const Portions portions(image.geometry().size, std::max(1 << 16, 16 * bins));
  const auto counts =
      Node::computing("histogram", {{portions.result_size(bins)}, PixelType::uint32},
                      std::make_unique<CountPortions>(portions, result.edges), {source})
          .to_vector<std::uint32_t>(context);
  for (std::size_t row = 0; row < counts.size(); row += bins) {
    for (int bin = 0; bin < bins; ++bin) result.counts[bin] += counts[row + bin];
  }
  return result;
}

}  // namespace voxlane
#endif
