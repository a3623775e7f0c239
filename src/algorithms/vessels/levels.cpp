#include "algorithms/vessels/levels.hpp"

#include <algorithm>
#include <cmath>

#include "voxlane/measure.hpp"
#include "voxlane/ops.hpp"
#include "voxlane/segment.hpp"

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

double quantile(const Image& image, const Image& where, double share, const Context& context) {
  const Image values = mask(image, {where, NAN}).evaluate(context);
  const Summary summary = summarize(values, context);
  if (summary.count == 0) return NAN;
  // Each histogram spans one bin of the last, until an outlier no longer makes the bins coarse.
  double lower = summary.min;
  double upper = summary.max;
  auto rank = static_cast<std::int64_t>(share * static_cast<double>(summary.count - 1));
  for (int round = 0; round < 3 && upper - lower > 1e-5 * std::abs(lower); ++round) {
    const auto [edges, counts] = histogram(values, {1024, lower, upper}, context);
    std::size_t bin = 0;
    while (bin + 1 < counts.size() && rank >= counts[bin]) rank -= counts[bin++];
    lower = edges[bin];
    upper = edges[bin + 1];
  }
  return lower;
}

Image mean_of_those(const Image& image, const Image& where, double sigma) {
  const Image weights = where + 1e-3;
  return smoothed(image * weights, sigma) / smoothed(weights, sigma);
}

}  // namespace voxlane
