// The range, the bins' edges, their counts and the level are each a node, so that a GPU finds the
// level without the host. otsu.cl has the twin of each function.

#include <numeric>

#include "core/types.hpp"
#include "graph/node.hpp"
#include "ops/arguments.hpp"
#include "ops/expression.hpp"
#include "ops/histogram/histogram.hpp"
#include "ops/numbers.hpp"
#include "ops/summary/summary.hpp"
#include "ops/text/table.hpp"
#include "voxlane/measure.hpp"
#include "voxlane/ops.hpp"

namespace voxlane {
namespace {

constexpr int max_otsu_bins = 1 << 16;

/// The bins of ITK's OtsuThresholdImageFilter.
struct Bins {
  Bins(const Tile& range, bool pads_range, int64_t bins) : count(static_cast<double>(bins)) {
    load_row(range, {0, 0, 0}, 1, &lower);
    load_row(range, {1, 0, 0}, 1, &upper);
    if (lower > upper) lower = upper = 0;
    const double padded = upper + (upper - lower) / count / 100;
    if (pads_range && std::isfinite(padded)) upper = padded;
  }

  /// ITK finds the width in float32. That is followed while the last edge is within half a bin.
  double edge(int64_t number) const {
    const auto i = static_cast<double>(number);
    if (i == count) return upper;
    const double width = upper / count - lower / count;
    const float rough =
        (static_cast<float>(upper) - static_cast<float>(lower)) / static_cast<float>(count);
    if (std::abs((rough - width) * count) < width / 2) return lower + static_cast<float>(i) * rough;
    return std::min(std::fma(i, width, lower), upper);
  }

  /// As a share of the range.
  double middle(int64_t i) const {
    return ((edge(i) / 2 + edge(i + 1) / 2) / 2 - lower / 2) / (upper / 2 - lower / 2);
  }

  double lower = 0;
  double upper = 0;
  double count;
};

/// The last bin of the dark class; the very last if there are not two classes.
int64_t best_bin(const Bins& bins, const Tile& counts) {
  const int64_t count = counts.extent[0];
  std::vector<double> weights(count);
  std::vector<double> moments(count);
  std::vector<double> high(count);
  load_row(counts, {0, 0, 0}, count, weights.data());
  load_row(counts, {0, 1, 0}, count, high.data());
  for (int64_t i = 0; i < count; ++i) {
    weights[i] += 0x1p32 * high[i];
    moments[i] = weights[i] * bins.middle(i);
  }
  std::partial_sum(weights.begin(), weights.end(), weights.begin());
  std::partial_sum(moments.begin(), moments.end(), moments.begin());

  std::pair best(0.0, count - 1);
  for (int64_t i = 0; weights[i] < weights.back(); ++i) {
    if (weights[i] == 0) continue;
    const double rest = weights.back() - weights[i];
    const double gap = moments[i] / weights[i] - (moments.back() - moments[i]) / rest;
    const double between = weights[i] * rest * gap * gap;
    if (between > best.first) best = {between, i};
  }
  return best.second;
}

/// Its first input is the range of an image of `type`.
class OtsuOp : public WholeOp {
 public:
  explicit OtsuOp(PixelType image_type) : type(image_type) {}

 protected:
  bool pads_range() const { return size_of(type) > 1; }

  Kernel kernel(std::string_view name) const {
    return Kernel("ops/otsu/otsu.cl", name)
        .define("Real", exact_real(type))
        .define("Wide", PixelType::float64)
        .define("PADS_RANGE", pads_range() ? 1 : 0)
        .define("TRUNCATES", is_integer(type) ? 1 : 0);
  }

  PixelType type;
};

class Edges final : public OtsuOp {
 public:
  using OtsuOp::OtsuOp;

  void run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const override {
    const int64_t count = output.extent[0] - 1;
    const Bins bins(inputs[0], pads_range(), count);
    cpu.for_each_block(output.box, output.box.size, [&](const Box& /*all*/) {
      with_real(output.type, [&]<class Real>(Real) {
        auto* edges = reinterpret_cast<Real*>(output.host_at({0, 0, 0}));
        for (int64_t i = 0; i <= count; ++i) edges[i] = edge_as<Real>(bins.edge(i), i == count);
      });
    });
  }

  void run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const override {
    gpu.launch(kernel("otsu_edges"), {output.box.block_counts({group_size, 1, 1})}, inputs[0],
               output);
  }
};

/// The highest value of the dark class, given the counts as the second input.
class OtsuLevel final : public OtsuOp {
 public:
  using OtsuOp::OtsuOp;

  void run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const override {
    const Bins bins(inputs[0], pads_range(), inputs[1].extent[0]);
    cpu.for_each_block(output.box, output.box.size, [&](const Box& /*all*/) {
      double level = bins.edge(best_bin(bins, inputs[1]) + 1);
      if (is_integer(type)) level = std::trunc(level);
      store_row(&level, 1, output, {0, 0, 0});
    });
  }

  void run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const override {
    gpu.launch(kernel("otsu_level"), {{1, 1, 1}}, inputs[0], output, inputs[1]);
  }
};

const TableEntry otsu_entry{
    {"otsu", "A 0/1 uint8 mask of the voxels above Otsu's threshold",
     "The threshold is that of ITK's OtsuThresholdImageFilter, but 1 marks the bright class, where "
     "ITK's inside value marks the dark one. The bins span the finite values, or all of an 8-bit "
     "type. Infinities fall on their side. NaN gives 0, and so does an image whose values lie in "
     "one bin. All components share one threshold."},
    otsu,
    {{"bins", &OtsuOptions::bins, "", "of the histogram, 2 to 65536"}}};

void check_otsu_bins(int bins) {
  if (bins < 2 || bins > max_otsu_bins) {
    fail("otsu: bins must be 2 to {}, not {}", max_otsu_bins, bins);
  }
}

/// The bins of an 8-bit type span all of it, whatever the image holds.
Image binned_range(PixelType type, const Image& finite) {
  const auto [lowest, highest] = limits_of(type);
  return size_of(type) == 1 ? numbers({lowest - 0.5, highest + 0.5}, exact_real(type)) : finite;
}

Image binned_range(const OtsuBins& bins) {
  check_otsu_bins(bins.count);
  check_finite("otsu", "min", bins.min);
  check_finite("otsu", "max", bins.max);
  return binned_range(bins.type, numbers({bins.min, bins.max}, exact_real(bins.type)));
}

Image counts_over(const Image& range, int bins, const Image& image) {
  const Image edges = Node::computing("bin edges", {{.size = {bins + 1, 1, 1}}, range.type()},
                                      std::make_unique<Edges>(image.type()), {range});
  return count_in_bins(image, edges);
}

Image level_in(const Image& range, const Image& counts, PixelType type) {
  return Node::computing("otsu level", {{}, range.type()}, std::make_unique<OtsuLevel>(type),
                         {range, counts});
}

}  // namespace

Image otsu(const Image& image, const OtsuOptions& options) {
  check_otsu_bins(options.bins);
  const Image range = binned_range(image.type(), finite_range(image));
  const Image level = level_in(range, counts_over(range, options.bins, image), image.type());
  Expression e;
  const int value = e.convert(e.voxel(image), level.type());
  e.convert(e.apply(Opcode::greater, value, e.uniform(level, 0)), PixelType::uint8);
  return e.image("otsu");
}

std::vector<int64_t> otsu_counts(const Image& part, const OtsuBins& bins, const Context& context) {
  if (part.type() != bins.type) {
    fail("otsu: the part is {}, and the bins are for {}", name_of(part.type()), name_of(bins.type));
  }
  return read_counts(counts_over(binned_range(bins), bins.count, part), context);
}

double otsu_level(const std::vector<int64_t>& counts, const OtsuBins& bins,
                  const Context& context) {
  const Image range = binned_range(bins);
  if (std::ssize(counts) != bins.count || std::ranges::min(counts) < 0) {
    fail("otsu: {} bins need as many counts, none of them negative", bins.count);
  }
  std::vector<std::uint32_t> halves(2 * counts.size());
  for (std::size_t bin = 0; bin < counts.size(); ++bin) {
    halves[bin] = static_cast<std::uint32_t>(counts[bin]);
    halves[counts.size() + bin] = static_cast<std::uint32_t>(counts[bin] >> 32);
  }
  const Image level = level_in(range, {halves, {.size = {bins.count, 2, 1}}}, bins.type);
  return cast(level, {.type = PixelType::float64}).to_vector<double>(context)[0];
}

}  // namespace voxlane
