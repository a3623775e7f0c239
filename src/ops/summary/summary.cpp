#include "ops/summary/summary.hpp"

#include <cmath>
#include <limits>

#include "core/types.hpp"
#include "graph/node.hpp"
#include "ops/expression.hpp"
#include "voxlane/measure.hpp"
#include "voxlane/ops.hpp"

namespace voxlane {
namespace {

Kernel kernel_for(std::string_view name, const Tile& output) {
  return Kernel("ops/summary/summary.cl", name)
      .include("ops/portions.cl")
      .define("Real", output.type)
      .define("MOMENTS", output.extent[0] == tally_width ? 1 : 0);
}

Image tally(const Image& image, int width, PixelType real) {
  const Portions portions(image.geometry().size, 1 << 16);
  const std::string name = width == range_width ? "range" : "summary";
  const Image each = Node::computing(name, {{portions.result_size(width)}, real},
                                     std::make_unique<TallyPortions>(portions), {image});
  return Node::computing(name + " total", {{.size = {width, 1, 1}}, real},
                         std::make_unique<MergeTallies>(), {each});
}

}  // namespace

void TallyPortions::run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const {
  launch(gpu, kernel_for("tally_portions", output), inputs[0], output);
}

void MergeTallies::run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const {
  gpu.launch(kernel_for("merge_tallies", output), {{1, 1, 1}}, inputs[0], output);
}

Image finite_range(const Image& image) {
  return tally(image, range_width, exact_real(image.type()));
}

Image finite_mean(const Image& image, PixelType real) {
  const Image all = tally(image, tally_width, PixelType::float64);
  Expression e;
  const int count = e.voxel(crop(all, {.start = {2, 0}, .size = 1}));
  e.convert(e.apply(Opcode::divide, e.uniform(all, 3), count), real);
  return e.image("mean");
}

Summary summarize(const Image& image, const Context& context) {
  const auto row = tally(image, tally_width, PixelType::float64).to_vector<double>(context);
  const Tally all{row[0], row[1], row[2], row[3], row[4]};
  constexpr double nan = std::numeric_limits<double>::quiet_NaN();
  if (all.count == 0) return {nan, nan, nan, nan, 0};
  // Rounding must not take the mean out of the range, nor give a constant image a variance.
  const double variance = all.min == all.max ? 0 : std::max(all.scatter, 0.0) / (all.count - 1);
  const double mean = all.sum / all.count;
  return {all.min, all.max, std::isfinite(mean) ? std::clamp(mean, all.min, all.max) : mean,
          variance, static_cast<int64_t>(all.count)};
}

}  // namespace voxlane
