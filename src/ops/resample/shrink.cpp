// shrink and pyramid.

#include "ops/arguments.hpp"
#include "ops/gather/gather.hpp"
#include "ops/text/table.hpp"
#include "voxlane/denoise.hpp"
#include "voxlane/resample.hpp"

namespace voxlane {

Image shrink(const Image& image, const ShrinkOptions& options) {
  const Geometry& old = image.geometry();
  auto factors = per_axis("shrink", "factor", options.factor, old, 1 << 16);
  if (old.dimension() == 2) factors[2] = 1;
  Selection picked{old};
  Geometry& grid = picked.geometry;
  std::array<double, 3> sigma{};
  for (int axis = 0; axis < 3; ++axis) {
    check_positive("shrink", "factor", factors[axis]);
    const int64_t factor = std::min<int64_t>(factors[axis], old.size[axis]);
    grid.size[axis] /= factor;
    grid.spacing[axis] *= static_cast<double>(factor);
    sigma[axis] = factor > 1 ? grid.spacing[axis] / 2 : 0;
    // Twice the index of the first voxel. ITK's pyramid keeps the corner, and its shrinking the
    // centre.
    const int64_t twice = factor - 1 + (options.anti_alias ? 0 : old.size[axis] % factor);
    picked.sources[axis].index = [=](int64_t i) { return (twice + 1) / 2 + i * factor; };
    for (int i = 0; i < 3; ++i) {
      grid.origin[i] +=
          old.direction[3 * i + axis] * old.spacing[axis] * static_cast<double>(twice) / 2;
    }
  }
  if (!options.anti_alias) return gather("shrink", image, picked);
  return resample(
      discrete_gaussian(image,
                        {.sigma = sigma, .maximum_error = 0.1, .maximum_kernel_width = 1 << 16}),
      {.like = grid});
}

std::vector<Image> pyramid(const Image& image, const PyramidOptions& options) {
  if (options.levels < 1 || options.levels > 16) {
    fail("pyramid: levels must be from 1 to 16, not {}", options.levels);
  }
  std::vector levels{image};
  for (int level = 1; level < options.levels; ++level)
    levels.push_back(shrink(image, {1 << level}));
  return levels;
}

namespace {

const TableEntry shrink_entry{
    {"shrink", "Fewer voxels by a whole factor, smoothed first",
     "As a level of ITK's MultiResolutionPyramidImageFilter: `discrete_gaussian` with a sigma of "
     "half the new spacing, then linear interpolation. Unlike there, an axis of factor 1 is not "
     "smoothed, a factor is at most its axis's size, and the kernel's width has no limit. Of two "
     "voxels that are equally near, `anti_alias=false` picks the later; ITK's rounding may pick "
     "either. NaN and infinities spread as far as the smoothing."},
    shrink,
    {{"factor", &ShrinkOptions::factor, "", "by which the spacing grows"},
     {"anti_alias", &ShrinkOptions::anti_alias, "",
      "false picks voxels and keeps the type, as ITK's ShrinkImageFilter"}}};

}  // namespace
}  // namespace voxlane
