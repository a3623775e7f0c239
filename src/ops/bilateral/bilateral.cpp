#include "ops/bilateral/bilateral.hpp"

#include <cmath>

#include "core/border.hpp"
#include "graph/node.hpp"
#include "ops/arguments.hpp"
#include "ops/staged_block.hpp"
#include "ops/staging.hpp"
#include "ops/text/table.hpp"
#include "voxlane/denoise.hpp"

namespace voxlane {
namespace {

/// A float that puts every difference of 16-bit integers on the stair where `exact` does. Such
/// differences often lie right on an edge.
std::optional<float> float_with_same_stairs(double exact) {
  const auto agrees = [&](float factor) {
    for (int stair = 1; stair <= Bilateral::stairs; ++stair) {
      const double edge = std::round(stair / exact);
      if (edge > 0xffff) break;
      if ((edge * exact >= stair) !=
          (static_cast<float>(edge) * factor >= static_cast<float>(stair)))
        return false;
    }
    return true;
  };
  if (exact < 1e-30 || exact > 1e30) return {};
  const auto nearest = static_cast<float>(exact);
  for (const float factor :
       {nearest, std::nextafter(nearest, HUGE_VALF), std::nextafter(nearest, 0.0F)}) {
    if (agrees(factor)) return factor;
  }
  return {};
}

}  // namespace

Box Bilateral::input_box(int /*input*/, const Box& output, const Index& extent) const {
  return stencil_box(output, radius, Border::nearest, extent);
}

void Bilateral::run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const {
  const int64_t depth = radius[2] > 0 ? 2 : 1;
  const Index block{32, group_size / 32 / depth, depth};
  const int64_t staged_bytes =
      (grown(Box::whole(block), radius).count() + stairs + 1) * size_of(real);
  with_real(real, [&]<class Real>(Real) {
    gpu.launch(
        with_staging({"ops/bilateral/bilateral.cl", "bilateral"}, block, radius, Border::nearest)
            .define("Real", real)
            .define("Staged", real)
            .define("to_staged", "")
            .define("STAGES", staged_bytes + 64 <= max_local_bytes ? 1 : 0)
            .define("STAIRS", stairs),
        {output.box.block_counts(block), 16 * group_size * window_count()}, inputs[0], output,
        gpu.table(std::vector<Real>(weights.begin(), weights.end())),
        static_cast<Real>(stairs_per_unit));
  });
}

Image bilateral(const Image& image, const BilateralOptions& options) {
  constexpr std::string_view name = "bilateral";
  // How many sigmas ITK's weights reach.
  constexpr double range_reach = 4;
  constexpr double domain_reach = 2.5;
  constexpr double max_window = 1 << 24;
  check_positive(name, "range_sigma", options.range_sigma);
  const Geometry& grid = image.geometry();
  const auto sigma = per_axis(name, "sigma", options.sigma, grid, 1e30);
  auto op = std::make_unique<Bilateral>();
  for (int stair = 0; stair < Bilateral::stairs; ++stair) {
    op->weights.push_back(std::exp(-0.5 * std::pow(stair * range_reach / Bilateral::stairs, 2)));
  }
  op->weights.push_back(0);
  double window = 1;
  for (int axis = 0; axis < 3; ++axis) {
    const double radius =
        axis < grid.dimension() ? std::ceil(domain_reach * sigma[axis] / grid.spacing[axis]) : 0;
    if ((window *= 2 * radius + 1) > max_window) {
      fail("{}: at this sigma and spacing, each voxel would take over {} others", name, max_window);
    }
    op->radius[axis] = static_cast<int64_t>(radius);
    for (int64_t i = -op->radius[axis]; i <= op->radius[axis]; ++i) {
      const double sigmas = i == 0 ? 0 : static_cast<double>(i) * grid.spacing[axis] / sigma[axis];
      op->weights.push_back(std::exp(-0.5 * sigmas * sigmas));
    }
  }
  op->stairs_per_unit = Bilateral::stairs / (range_reach * options.range_sigma);
  check_finite(name, "1 / range_sigma", op->stairs_per_unit);
  const auto narrow = float_with_same_stairs(op->stairs_per_unit);
  op->real = narrow ? exact_real(image.type()) : PixelType::float64;
  if (narrow && op->real == PixelType::float32) op->stairs_per_unit = *narrow;
  return Node::computing(name, Format::like(image, filter_real(image.type())), std::move(op),
                         {image});
}

namespace {

const TableEntry bilateral_entry{
    {"bilateral", "Smooth with less weight for unlike values, which keeps edges",
     "As ITK's BilateralImageFilter: the box reaches 2.5 sigma, and the weight for unlike values "
     "falls in 100 stairs, to 0 at 4 range_sigma. The time grows with the box's voxels. In a "
     "float32 image, a difference within rounding of a stair's edge may get the next stair's "
     "weight; whole numbers and float64 never do. NaN and infinities stay, and do not spread."},
    bilateral,
    {{"sigma", &BilateralOptions::sigma, "mm", "ITK's domain sigma"},
     {"range_sigma", &BilateralOptions::range_sigma, "", "in the image's values"}}};

}  // namespace
}  // namespace voxlane
