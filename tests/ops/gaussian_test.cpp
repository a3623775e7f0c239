#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "support/cases.hpp"
#include "support/reference.hpp"
#include "voxlane/ops.hpp"

namespace voxlane::test {
namespace {

using testing::HasSubstr;

/// The derivatives of the bell, written out.
std::vector<double> gaussian_kernel(double sigma, double spacing, int order) {
  const auto radius = static_cast<int>(std::floor(4 * sigma / spacing + 0.5));
  if (radius == 0) return {1};
  std::vector<double> kernel;
  double total = 0;
  for (int i = -radius; i <= radius; ++i) {
    const double x = i * spacing;
    const double v = sigma * sigma;
    const std::array factors{1.0, -x / v, (x * x - v) / (v * v),
                             (3 * v * x - x * x * x) / (v * v * v),
                             (x * x * x * x - 6 * v * x * x + 3 * v * v) / (v * v * v * v)};
    total += std::exp(-x * x / (2 * v));
    kernel.push_back(std::exp(-x * x / (2 * v)) * factors.at(order));
  }
  for (double& weight : kernel) weight /= total;
  return kernel;
}

struct Settings {
  std::array<double, 3> sigma;
  std::string_view border = "nearest";
  std::array<int, 3> order{};
};

Case gaussian_case(std::string name, Volume input, const Settings& settings) {
  const auto& [sigma, border, order] = settings;
  return {std::move(name), std::move(input),
          fmt::format("gaussian sigma={} order={} border={}", fmt::join(sigma, ","),
                      fmt::join(order, ","), border),
          [settings](const Volume& volume) {
            std::array<std::vector<double>, 3> kernels;
            for (int axis = 0; axis < 3; ++axis) {
              kernels[axis] = gaussian_kernel(settings.sigma[axis], volume.geometry.spacing[axis],
                                              settings.order[axis]);
            }
            return convolve(volume, kernels, settings.border);
          }};
}

/// Noise about a mean that smoothing leaves, so that the tolerance keeps its scale.
Volume bright(const Geometry& geometry, PixelType type = PixelType::float32) {
  return noise(geometry, type).map(type, [](double value) { return std::abs(value); });
}

void add_shapes(CaseList& cases) {
  Volume impulse{{.size = {9, 7, 5}}};
  impulse.at({8, 6, 4}) = 1;
  cases.push_back(gaussian_case("small_impulse_in_a_corner", impulse, {{0.5, 0.5, 0.5}}));
  cases.push_back(gaussian_case("of_one_voxel", noise({}), {{2, 2, 2}}));
  cases.push_back(gaussian_case("in_2d", noise(oblique({301, 77, 1})), {{1.2, 2, 5}, "constant"}));
  cases.push_back(gaussian_case("of_vectors", noise(oblique({67, 35, 9}), PixelType::float32, 3),
                                {{0.7, 0.7, 0.7}}));
  cases.push_back(gaussian_case("along_z_alone", noise(oblique({67, 35, 29})), {{0, 0, 2}}));
  cases.push_back(gaussian_case("of_sigma_0", noise({{67, 35, 3}}, PixelType::int16), {{0, 0, 0}}));
  for (const Index& size : {Index{70000, 2, 2}, Index{2, 70000, 2}, Index{2, 2, 70000}}) {
    const std::string name = fmt::format("of_{}", fmt::join(size, "x"));
    cases.push_back(gaussian_case(name, noise({size}), {{0.25, 0.25, 0.25}}));
    cases.push_back(gaussian_case(name + "_long", bright({size}), {{3.5, 3.5, 3.5}}));
  }
}

void add_radii(CaseList& cases) {
  for (const double sigma : {0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 3.25, 8.0}) {
    cases.push_back(gaussian_case(fmt::format("of_radius_{}", 4 * sigma), bright({{133, 71, 43}}),
                                  {{sigma, sigma, sigma}}));
  }
  cases.push_back(gaussian_case("of_mixed_radii", bright(oblique({67, 135, 21})), {{1, 9, 1.5}}));
  cases.push_back(gaussian_case("small_long_x", bright({{140, 3, 1}}), {{26, 0, 0}, "reflect"}));
  cases.push_back(gaussian_case("small_long_y", bright({{35, 30, 1}}), {{0, 4, 0}, "constant"}));
  cases.push_back(gaussian_case("small_long_z", bright({{5, 1, 30}}), {{0, 0, 4}, "wrap"}));
  for (const PixelType type : {PixelType::float32, PixelType::float64}) {
    cases.push_back(gaussian_case(fmt::format("of_hundreds_of_taps_in_{}", name_of(type)),
                                  bright({{261, 259, 1}}, type), {{40, 55, 0}}));
  }
  cases.push_back(gaussian_case("of_radius_12_in_float64",
                                bright({{67, 35, 29}}, PixelType::float64), {{3, 3, 3}}));
}

void add_borders(CaseList& cases) {
  for (const std::string_view border : all_borders) {
    const auto name = [&](const char* what) { return fmt::format("{}_{}", border, what); };
    cases.push_back(
        gaussian_case(name("border"), noise(oblique({131, 37, 19})), {{1, 1, 1}, border}));
    cases.push_back(
        gaussian_case(name("long_border"), bright({{141, 37, 35}}), {{4, 4, 4}, border}));
    cases.push_back(
        gaussian_case(name("wider_than_the_image"), bright({{7, 2, 3}}), {{30, 30, 30}, border}));
  }
}

void add_derivatives(CaseList& cases) {
  for (const std::array<int, 3> order : {std::array{1, 0, 0}, {0, 1, 2}, {2, 3, 1}, {4, 0, 0}}) {
    cases.push_back(gaussian_case(fmt::format("order_{}", fmt::join(order, "")),
                                  noise(oblique({67, 35, 19})), {{1, 1, 1}, "nearest", order}));
  }
  // An odd kernel, folded over a short axis, must keep its sign.
  for (const std::string_view border : all_borders) {
    cases.push_back(gaussian_case(fmt::format("{}_derivative_wider_than_the_image", border),
                                  noise({{5, 67, 1}}, PixelType::float64),
                                  {{2, 0, 0}, border, {1, 0, 0}}));
  }

  Volume blob{{.size = {81, 81, 1}}, PixelType::uint16};
  blob.each([&](const Index& voxel, int) {
    const double distance = std::hypot(voxel[0] - 40, voxel[1] - 40);
    blob.at(voxel) = std::round(40000 * std::exp(-distance * distance / 200));
  });
  cases.push_back(
      gaussian_case("curvature_of_a_uint16_blob", blob, {{10, 10, 0}, "nearest", {2, 0, 0}}));

  // Independent of the kernel's formula: 3 per mm is the slope whatever the spacing.
  Volume ramp{oblique({67, 5, 4}), PixelType::float64};
  ramp.each(
      [&](const Index& voxel, int) { ramp.at(voxel) = 3 * 0.8 * static_cast<double>(voxel[0]); });
  cases.push_back({"slope_of_a_ramp", ramp,
                   "gaussian sigma=1.5,0,0 order=1,0,0 crop start=10,0,0 size=40,5,4",
                   [](const Volume& volume) {
                     Volume slope{volume.geometry, PixelType::float64, 1, std::vector(800, 3.0)};
                     slope.geometry.size[0] = 40;
                     slope.geometry.origin = volume.geometry.point_at({10, 0, 0});
                     return slope;
                   },
                   1e-3});  // what cutting the kernel at 4 sigma loses
}

const Cases gaussian_cases("gaussian", [](CaseList& list) {
  add_shapes(list);
  add_radii(list);
  add_borders(list);
  add_derivatives(list);
  for (const PixelType type : all_types) {
    list.push_back(gaussian_case(fmt::format("of_{}", name_of(type)),
                                 noise(oblique({67, 35, 11}), type), {{0.7, 0.7, 0.7}}));
  }
  list.push_back(
      gaussian_case("of_uint8_long", noise({{67, 35, 31}}, PixelType::uint8), {{4, 4, 4}}));

  list.push_back(gaussian_case("of_thousands_of_taps",
                               noise({{4001, 1, 1}}, PixelType::uint8)
                                   .map(PixelType::uint16, [](double v) { return v + 1000; }),
                               {{5000, 0, 0}}));

  Volume holed = noise({{67, 35, 31}});
  holed.at({30, 17, 15}) = nan;
  list.push_back(gaussian_case("spreads_nan_by_its_radius", holed, {{1, 1, 1}}));
  list.push_back(gaussian_case("spreads_nan_by_its_long_radius", holed, {{4.3, 3.3, 3.5}}));

  std::mt19937 engine(7);
  const auto below = [&](unsigned limit) { return static_cast<std::int64_t>(engine() % limit); };
  for (int i = 0; i < 8; ++i) {
    const Index size{1 + below(150), 1 + below(70), 1 + below(30)};
    const auto sigma = [&] { return static_cast<double>(below(40)) / 10; };
    list.push_back(gaussian_case(fmt::format("random_{}", i), bright(oblique(size)),
                                 {{sigma(), sigma(), sigma()}, all_borders[below(5)]}));
  }
});

TEST(Gaussian, KeepsTheInsideOfAMaskAtExactlyOne) {
  const Context cpu({.device = "cpu"});
  const Image ones(std::vector<std::uint8_t>(400, 1), {{400, 1, 1}});
  for (int step = 1; step <= 2000; ++step) {
    const double sigma = step / 25.0;
    ASSERT_THAT(gaussian(ones, {.sigma = sigma}).to_vector<float>(cpu), testing::Each(1.0F))
        << sigma;
  }
}

TEST(Gaussian, NamesABadArgument) {
  const Volume volume{{.size = {4, 4, 4}}};
  EXPECT_THAT(error_from(volume, "gaussian sigma=-1"), HasSubstr("sigma cannot be negative: -1"));
  EXPECT_THAT(error_from(volume, "gaussian sigma=nan"), HasSubstr("not nan"));
  EXPECT_THAT(error_from(volume, "gaussian sigma=1e9"), HasSubstr("voxels along x"));
  EXPECT_THAT(error_from(volume, "gaussian sigma=1,5"), HasSubstr("write decimals with a point"));
  EXPECT_THAT(error_from(volume, "gaussian order=5"), HasSubstr("order must be at most 4"));
  EXPECT_THAT(error_from(volume, "gaussian sigma=0 order=0,1,0"), HasSubstr("derivative along y"));
  EXPECT_THAT(error_from({{.size = {4, 4, 1}}}, "gaussian order=0,0,1"), HasSubstr("2D image"));
}

}  // namespace
}  // namespace voxlane::test
