#include <bit>

#include "ops/arguments.hpp"
#include "ops/separable/separable.hpp"
#include "ops/text/table.hpp"
#include "voxlane/ops.hpp"

namespace voxlane {

Image mean(const Image& image, const MeanOptions& options) {
  const auto radius =
      per_axis("mean", "radius", options.radius, image.geometry(), max_filter_radius);
  Filters filters;
  for (int axis = 0; axis < 3; ++axis) {
    const unsigned width = 2 * radius[axis] + 1;
    // A power of two rounds nothing, and keeps the sum from overflowing.
    const double weight = 1.0 / std::bit_ceil(width);
    filters[axis] = {Taps(width, weight), width * weight};
  }
  return separable_filter("mean", image, filters, options.border);
}

namespace {

const TableEntry mean_entry{
    {"mean", "Average over a box",
     "As ITK's MeanImageFilter, but an integer image is not truncated. NaN and infinities spread "
     "as far as the kernel."},
    mean,
    {{"radius", &MeanOptions::radius, "voxels", "the box is 2 radius + 1 wide"},
     border_key<MeanOptions>()}};

}  // namespace
}  // namespace voxlane
