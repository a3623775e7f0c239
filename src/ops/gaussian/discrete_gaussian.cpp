// Lindeberg's discrete Gaussian, "Scale-space for discrete signals" (1990): tap n is exp(-t)
// I_n(t).

#include <cmath>

#include "ops/arguments.hpp"
#include "ops/separable/separable.hpp"
#include "ops/text/table.hpp"
#include "voxlane/denoise.hpp"

namespace voxlane {
namespace {

/// From here on ITK's Bessel functions overflow.
constexpr double itk_variance_limit = 709.78;

/// I_n(t) / I_0(t) for n up to `last`, by the downward recurrence from `start`.
std::vector<double> bessel_ratios(double t, int64_t last, int64_t start) {
  std::vector<double> ratios(last + 1, 1);
  double ratio = 0;
  for (int64_t n = start; n > 0; --n) {
    ratio = 1 / (2 * static_cast<double>(n) / t + ratio);
    if (n <= last) ratios[n] = ratio;
  }
  for (int64_t n = 1; n <= last; ++n) ratios[n] *= ratios[n - 1];
  return ratios;
}

Taps discrete_taps(double t, const DiscreteGaussianOptions& options) {
  if (t < 1e-30) return {1};
  const auto negligible = static_cast<int64_t>(9 * std::sqrt(t) + 20);
  std::vector<double> half = bessel_ratios(t, negligible, 2 * negligible);
  double all = -1;
  for (const double ratio : half) all += 2 * ratio;

  double sum = 1 + 2 * half[1];
  int64_t radius = 1;
  while (sum < (1 - options.maximum_error) * all && radius < negligible &&
         (radius == 1 || radius < options.maximum_kernel_width)) {
    const int64_t n = ++radius;
    if (t < itk_variance_limit) {
      // ITK starts here, which is too low for a sigma over 8 voxels. Its taps are the aim.
      const auto start = 2 * (n + static_cast<int64_t>(std::sqrt(40.0 * static_cast<double>(n))));
      half[n] = bessel_ratios(t, n, start).back();
    }
    sum += 2 * half[n];
  }
  Taps taps;
  for (int64_t n = -radius; n <= radius; ++n) taps.push_back(half[std::abs(n)] / sum);
  return taps;
}

}  // namespace

Image discrete_gaussian(const Image& image, const DiscreteGaussianOptions& options) {
  constexpr std::string_view name = "discrete_gaussian";
  constexpr double max_sigma = 1e5;
  if (options.sigma && options.variance) fail("{}: give sigma or variance, not both", name);
  if (!(options.maximum_error > 0 && options.maximum_error < 1)) {
    fail("{}: maximum_error must lie between 0 and 1, not at {}", name, options.maximum_error);
  }
  check_positive(name, "maximum_kernel_width", options.maximum_kernel_width);
  const Geometry& grid = image.geometry();
  const auto given = per_axis(name, options.variance ? "variance" : "sigma",
                              options.variance.value_or(options.sigma.value_or(1)), grid, 1e30);
  Filters filters;
  for (int axis = 0; axis < grid.dimension(); ++axis) {
    const double variance = options.variance ? given[axis] : given[axis] * given[axis];
    const double t = variance / (grid.spacing[axis] * grid.spacing[axis]);
    if (!(t <= max_sigma * max_sigma)) {
      fail("{}: sigma is {:g} voxels along {}, and the most is {:g}", name, std::sqrt(t),
           axis_names[axis], max_sigma);
    }
    filters[axis] = {discrete_taps(t, options)};
  }
  return separable_filter(name, image, filters, Border::nearest);
}

namespace {

const TableEntry discrete_gaussian_entry{
    {"discrete_gaussian", "ITK's discrete Gaussian, with its taps and its limits",
     "As ITK's DiscreteGaussianImageFilter, which by default smooths less than asked from a sigma "
     "of 12 voxels on; `gaussian` has no such limit. Integers are not truncated after each axis. "
     "From 26.6 voxels on, where ITK gives NaN, the taps are the exact ones. NaN and infinities "
     "spread as far as the kernel."},
    discrete_gaussian,
    {{"sigma", &DiscreteGaussianOptions::sigma, "mm", "standard deviation; by default 1"},
     {"variance", &DiscreteGaussianOptions::variance, "mm²",
      "in place of sigma, its square, as ITK takes it"},
     {"maximum_error", &DiscreteGaussianOptions::maximum_error, "",
      "the share of the kernel that may be cut off"},
     {"maximum_kernel_width", &DiscreteGaussianOptions::maximum_kernel_width, "voxels",
      "as in ITK, this limits the radius"}}};

}  // namespace
}  // namespace voxlane
