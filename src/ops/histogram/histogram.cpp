#include "ops/histogram/histogram.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "core/types.hpp"
#include "graph/node.hpp"
#include "ops/numbers.hpp"
#include "ops/summary/summary.hpp"
#include "voxlane/measure.hpp"

namespace voxlane {
namespace {

constexpr int max_bins = 1 << 20;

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

void CountPortions::run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const {
  constexpr int64_t local_bins = 4096;
  launch(gpu,
         Kernel("ops/histogram/histogram.cl", "count_portions")
             .include("ops/portions.cl")
             .define("Real", inputs[1].type)
             .define("LOCAL_BINS", output.extent[0] <= local_bins ? local_bins : 0),
         inputs[0], output, inputs[1]);
}

Box AddCounts::input_box(int /*input*/, const Box& output, const Index& extent) const {
  return {{output.start[0], 0, 0}, {output.size[0], extent[1], extent[2]}};
}

void AddCounts::run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const {
  constexpr int64_t columns = 8;
  gpu.launch(Kernel("ops/histogram/histogram.cl", "add_counts").define("COLUMNS", columns),
             {output.box.block_counts({columns, 2, 1})}, inputs[0], output);
}

Image count_in_bins(const Image& image, const Image& edges) {
  const int64_t bins = edges.geometry().size[0] - 1;
  // Portions are large enough that their counts weigh little beside their voxels.
  const Portions portions(image.geometry().size, std::max<int64_t>(1 << 16, 16 * bins));
  const Image each = Node::computing("histogram", {{portions.result_size(bins)}, PixelType::uint32},
                                     std::make_unique<CountPortions>(portions), {image, edges});
  return Node::computing("histogram total", {{.size = {bins, 2, 1}}, PixelType::uint32},
                         std::make_unique<AddCounts>(), {each});
}

std::vector<int64_t> read_counts(const Image& counts, const Context& context) {
  const auto halves = counts.to_vector<std::uint32_t>(context);
  std::vector<int64_t> whole(halves.size() / 2);
  for (std::size_t bin = 0; bin < whole.size(); ++bin) {
    whole[bin] = halves[bin] + (int64_t{halves[whole.size() + bin]} << 32);
  }
  return whole;
}

Histogram histogram(const Image& image, const HistogramOptions& options, const Context& context) {
  const int bins = options.bins;
  if (bins < 1 || bins > max_bins) fail("histogram: bins must be 1 to {}, not {}", max_bins, bins);
  // Finding the bounds is a second use, which must not compute or upload the image again.
  const Image source = options.lower && options.upper ? image : image.evaluate(context);
  const auto [lower, upper] = bounds_of(source, options, context);
  if (!(lower < upper) || !std::isfinite(upper - lower) || !std::isfinite(bins / (upper - lower))) {
    fail("histogram: cannot divide the range from lower={} to upper={} into bins", lower, upper);
  }

  Histogram result{std::vector<double>(bins + 1, upper), {}};
  for (int bin = 0; bin < bins; ++bin) {
    result.edges[bin] = std::min(lower + bin * ((upper - lower) / bins), upper);
  }
  const PixelType real = exact_real(image.type());
  std::vector<double> edges = result.edges;
  for (int i = 0; i <= bins && real == PixelType::float32; ++i) {
    edges[i] = edge_as<float>(edges[i], i == bins);
  }
  result.counts = read_counts(count_in_bins(source, numbers(edges, real)), context);
  return result;
}

}  // namespace voxlane
