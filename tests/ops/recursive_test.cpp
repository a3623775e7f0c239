#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <cmath>

#include "support/cases.hpp"
#include "support/reference.hpp"

namespace voxlane::test {
namespace {

using testing::HasSubstr;
using enum PixelType;

/// Deriche's approximation of the Gaussian, sampled until it is negligible.
std::vector<double> deriche_kernel(double sigma) {
  std::vector<double> kernel;
  double sum = 0;
  const int radius = static_cast<int>(28 * sigma);
  for (int n = -radius; n <= radius; ++n) {
    const double t = std::abs(n) / sigma;
    kernel.push_back(
        (1.3530 * std::cos(0.6681 * t) + 1.8151 * std::sin(0.6681 * t)) * std::exp(-1.3932 * t) +
        (-0.3531 * std::cos(2.0787 * t) + 0.0902 * std::sin(2.0787 * t)) * std::exp(-1.3732 * t));
    sum += kernel.back();
  }
  for (double& weight : kernel) weight /= sum;
  return kernel;
}

Case smoothing(std::string name, const Volume& input, const std::array<double, 3>& sigma) {
  const auto reference = [=](const Volume& volume) {
    std::array<std::vector<double>, 3> kernels;
    for (int axis = 0; axis < 3; ++axis) {
      if (sigma[axis] > 0)
        kernels[axis] = deriche_kernel(sigma[axis] / volume.geometry.spacing[axis]);
    }
    return convolve(volume, kernels);
  };
  return {std::move(name), input, fmt::format("recursive_gaussian sigma={}", fmt::join(sigma, ",")),
          reference};
}

/// A parabola along `axis`, in a volume long enough for its middle to forget the edges.
Case parabola_derivative(int axis, int order) {
  Geometry grid{.size = {3, 3, 3}, .spacing = {0.5, 2, 0.7}};
  grid.size[axis] = 201;
  Volume parabola{grid, float64};
  parabola.each([&](const Index& voxel, int) {
    const double mm = static_cast<double>(voxel[axis] - 100) * grid.spacing[axis];
    parabola.at(voxel) = 5 + 3 * mm + 0.25 * mm * mm;
  });
  Index middle{1, 1, 1};
  middle[axis] = 100;
  std::array orders{0, 0, 0};
  orders[axis] = order;
  grid.origin = grid.point_at(middle);
  grid.size = {1, 1, 1};
  return {fmt::format("derivative_{}_per_mm_along_{}", order, axis), parabola,
          fmt::format("recursive_gaussian sigma=1.5 order={} crop start={} size=1",
                      fmt::join(orders, ","), fmt::join(middle, ",")),
          [=](const Volume&) { return Volume{grid, float64, 1, {order == 1 ? 3 : 0.5}}; }, 1e-12};
}

const Cases recursive_cases("recursive_gaussian", [](CaseList& list) {
  list.push_back(smoothing("small", noise(oblique({19, 17, 18})), {1, 2, 1.5}));
  list.push_back(smoothing("of_a_vector_image", noise({{37, 21, 3}}, float32, 2), {1, 1, 1}));
  list.push_back(smoothing("in_float64", noise({{37, 21, 9}}, float64), {2, 0.7, 1}));
  list.push_back(smoothing("of_one_voxel", noise({{1, 1, 1}}), {1, 1, 1}));
  list.push_back(smoothing("wider_than_the_image", noise({{9, 7, 2}}), {20, 20, 20}));
  list.push_back(smoothing("of_70000x2x2", noise({{70000, 2, 2}}), {1, 0, 1}));
  list.push_back(smoothing("of_2x2x70000", noise({{2, 2, 70000}}), {0, 1, 1}));
  list.push_back(
      smoothing("keeps_float32_exact_at_a_sigma_of_200",
                noise({{1500, 2, 1}}).map(float32, [](double v) { return std::round(v) + 200; }),
                {200, 0, 0}));
  const Volume flat = noise({{37, 21, 9}}).map(float32, [](double) { return 0.7F; });
  list.push_back(written_out("keeps_a_constant", flat, "recursive_gaussian sigma=3", flat));
  list.push_back(parabola_derivative(0, 1));
  list.push_back(parabola_derivative(1, 2));
  list.push_back(parabola_derivative(2, 1));
});

TEST(RecursiveGaussian, RefusesWhatItCannotCompute) {
  const Volume slice = noise({{9, 7, 1}});
  EXPECT_THAT(error_from(slice, "recursive_gaussian order=3"), HasSubstr("at most 2"));
  EXPECT_THAT(error_from(slice, "recursive_gaussian order=0,0,1"), HasSubstr("2D image"));
  EXPECT_THAT(error_from(slice, "recursive_gaussian sigma=0 order=1"), HasSubstr("at least 0.125"));
  EXPECT_THAT(error_from(slice, "recursive_gaussian sigma=1e9"), HasSubstr("the most is"));
}

}  // namespace
}  // namespace voxlane::test
