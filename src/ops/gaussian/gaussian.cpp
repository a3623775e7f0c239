#include <cmath>
#include <utility>

#include "ops/arguments.hpp"
#include "ops/separable/separable.hpp"
#include "ops/text/table.hpp"
#include "voxlane/ops.hpp"

namespace voxlane {
namespace {

constexpr int max_order = 4;

/// The probabilists' Hermite polynomial: the nth derivative of exp(-t²/2) is (-1)ⁿ He(t) times it.
double hermite(int order, double t) {
  double previous = 0;
  double current = 1;
  for (int n = 0; n < order; ++n) previous = std::exchange(current, t * current - n * previous);
  return current;
}

Taps gaussian_taps(int axis, double sigma, double spacing, int order) {
  const double in_voxels = sigma / spacing;
  if (4 * in_voxels > max_filter_radius) {
    fail("gaussian: sigma={} is {:g} voxels along {}, and the most is {}", sigma, in_voxels,
         axis_names[axis], max_filter_radius / 4);
  }
  const auto radius = static_cast<int>(std::floor(4 * in_voxels + 0.5));
  if (radius == 0 && order > 0) {
    fail("gaussian: a derivative along {} needs a sigma of at least {:g}, not {}", axis_names[axis],
         spacing / 8, sigma);
  }
  if (radius == 0) return {1};

  Taps taps;
  double total = 0;
  for (int offset = -radius; offset <= radius; ++offset) {
    const double t = offset / in_voxels;
    const double bell = std::exp(-0.5 * t * t);
    total += bell;
    // Taps run against a convolution's kernel, which cancels the sign.
    taps.push_back(bell * hermite(order, t));
  }
  for (double& tap : taps) tap /= total * std::pow(sigma, order);
  return taps;
}

}  // namespace

Image gaussian(const Image& image, const GaussianOptions& options) {
  const Geometry& geometry = image.geometry();
  const auto sigma = per_axis("gaussian", "sigma", options.sigma, geometry, 1e30);
  const auto order = per_axis("gaussian", "order", options.order, geometry, max_order);
  if (geometry.dimension() == 2 && order[2] > 0) {
    fail("gaussian: a 2D image has no derivative along z");
  }
  Filters filters;
  for (int axis = 0; axis < geometry.dimension(); ++axis) {
    filters[axis].taps = gaussian_taps(axis, sigma[axis], geometry.spacing[axis], order[axis]);
  }
  return separable_filter("gaussian", image, filters, options.border);
}

namespace {

const TableEntry gaussian_entry{
    {"gaussian", "Smooth with a Gaussian, or take its derivatives",
     "The sampled Gaussian of radius int(4 sigma / spacing + 0.5), as SciPy's `gaussian_filter`. "
     "Derivatives are along the image's axes and per mm; order=1,0,0 gives d/dx. NaN and "
     "infinities spread as far as the kernel."},
    gaussian,
    {{"sigma", &GaussianOptions::sigma, "mm", "standard deviation; 0 leaves an axis alone"},
     {"order", &GaussianOptions::order, "", "of the derivative along each axis, 0 to 4"},
     border_key<GaussianOptions>()}};

}  // namespace
}  // namespace voxlane
