#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cmath>

#include "support/cases.hpp"
#include "support/reference.hpp"

namespace voxlane::test {
namespace {

/// `weights` of the voxel before, the voxel and the one after, along one axis.
Volume stencil(const Volume& volume, int axis, std::vector<double> weights,
               std::string_view border) {
  std::array<std::vector<double>, 3> kernels;
  kernels[axis] = {weights[2], weights[1], weights[0]};
  return convolve(volume, kernels, border);
}

Volume slope(const Volume& volume, int axis, std::string_view border) {
  const double h = volume.geometry.spacing[axis];
  return stencil(volume, axis, {-0.5 / h, 0, 0.5 / h}, border);
}

Volume magnitude(const Volume& volume, std::string_view border) {
  Volume result{volume.geometry, filtered_type(volume.type), volume.components};
  for (int axis = 0; axis < volume.geometry.dimension(); ++axis) {
    const Volume part = slope(volume, axis, border);
    result.each([&](const Index& v, int c) {
      result.at(v, c) = std::hypot(result.at(v, c), part.at(v, c));
    });
  }
  return result;
}

Volume curvature(const Volume& volume, std::string_view border) {
  Volume result{volume.geometry, filtered_type(volume.type), volume.components};
  for (int axis = 0; axis < volume.geometry.dimension(); ++axis) {
    const double w = std::pow(volume.geometry.spacing[axis], -2);
    const Volume part = stencil(volume, axis, {w, -2 * w, w}, border);
    result.each([&](const Index& v, int c) { result.at(v, c) += part.at(v, c); });
  }
  return result;
}

Volume slopes(const Volume& volume, const std::array<double, 9>& direction, int components) {
  Volume result{volume.geometry, filtered_type(volume.type), components};
  for (int axis = 0; axis < volume.geometry.dimension(); ++axis) {
    const Volume part = slope(volume, axis, "nearest");
    result.each(
        [&](const Index& v, int c) { result.at(v, c) += direction[3 * c + axis] * part.at(v); });
  }
  return result;
}

Case gradient_case(std::string name, Volume input, int components) {
  return {std::move(name), std::move(input), "gradient", [=](const Volume& volume) {
            return slopes(volume, volume.geometry.direction, components);
          }};
}

const Cases gradients("gradient", [](CaseList& list) {
  list.push_back(gradient_case("small_in_lps", noise(oblique({67, 6, 10})), 3));
  list.push_back(gradient_case("of_float64", noise(oblique({67, 35, 19}), PixelType::float64), 3));
  list.push_back(gradient_case("in_2d", noise({{131, 35, 1}}, PixelType::uint8), 2));
  list.push_back(gradient_case("of_an_oblique_slice", noise(oblique({67, 35, 1})), 3));
  list.push_back(
      gradient_case("of_a_turned_2d_image",
                    noise({.size = {67, 35, 1}, .direction = {0, -1, 0, 1, 0, 0, 0, 0, 1}}), 2));
  list.push_back(gradient_case(
      "in_ras", noise({.size = {67, 9, 5}, .direction = {-1, 0, 0, 0, -1, 0, 0, 0, 1}}), 3));
  list.push_back(
      gradient_case("of_a_nearly_axial_slice",
                    noise({.size = {67, 9, 1}, .direction = {1, 0, 0, 0, 1, 0, 1e-17, 0, 1}}), 2));
  list.push_back({"along_the_axes", noise(oblique({67, 35, 19})), "gradient use_direction=false",
                  [](const Volume& volume) { return slopes(volume, Geometry{}.direction, 3); }});
});

const Cases magnitudes("gradient_magnitude", [](CaseList& list) {
  const auto add = [&](const std::string& name, const Volume& input, std::string_view border) {
    list.push_back({name, input, fmt::format("gradient_magnitude border={}", border),
                    [=](const Volume& volume) { return magnitude(volume, border); }});
  };
  for (const std::string_view border : all_borders) {
    add(fmt::format("{}_border", border), noise(oblique({67, 35, 37})), border);
  }
  for (const PixelType type : all_types) {
    add(fmt::format("of_{}", name_of(type)), noise(oblique({67, 9, 11}), type), "nearest");
  }
  add("of_small_steps_in_large_integers",
      noise({{67, 9, 11}}, PixelType::uint8)
          .map(PixelType::int32, [](double v) { return v + 0x1p30; }),
      "nearest");
  add("of_one_voxel", noise({}), "nearest");
  add("of_70000x2x2", noise({{70000, 2, 2}}), "nearest");
  add("of_2x2x70000", noise({{2, 2, 70000}}), "nearest");
  add("of_colours_in_2d", noise({{1031, 35, 1}}, PixelType::uint8, 3), "constant");
});

const Cases laplacians("laplacian", [](CaseList& list) {
  for (const std::string_view border : {"nearest", "constant"}) {
    for (const std::int64_t depth : {1, 19}) {
      list.push_back({fmt::format("{}_border_at_depth_{}", border, depth),
                      noise(oblique({67, 35, depth}), PixelType::int16),
                      fmt::format("laplacian border={}", border),
                      [=](const Volume& volume) { return curvature(volume, border); }});
    }
  }
});

TEST(Gradient, RefusesAVectorImage) {
  EXPECT_THAT(error_from({{}, PixelType::uint8, 3}, "gradient"),
              testing::HasSubstr("3 components"));
}

}  // namespace
}  // namespace voxlane::test
