#include "algorithms/vessels/levels.hpp"

#include <algorithm>
#include <cmath>

#include "voxlane/measure.hpp"
#include "voxlane/ops.hpp"

namespace voxlane {

Image magnitude(const Image& image) {
  return clamp(image, {.lower = 0}) - clamp(image, {.upper = 0});
}

Image smoothed(const Image& image, double sigma) {
  return gaussian(image, {sigma, 0, Border::reflect});
}

MorphologyOptions box_of(double mm, const Geometry& grid) {
  std::array<int, 3> radius{};
  for (int axis = 0; axis < grid.dimension(); ++axis) {
    const auto most = static_cast<double>(grid.size[axis]);
    radius[axis] = static_cast<int>(std::clamp(std::round(mm / grid.spacing[axis]), 1.0, most));
  }
  return {radius, Shape::box};
}

double share_in(const Image& region, const Context& context) {
  return summarize(region, context).mean;
}

Image mean_of_those(const Image& image, const Image& where, double sigma) {
  const Image weights = where + 1e-3;
  return smoothed(image * weights, sigma) / smoothed(weights, sigma);
}

}  // namespace voxlane
