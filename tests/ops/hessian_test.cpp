// hessian and objectness. tests/itk compares both with ITK's filters.

#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "support/cases.hpp"
#include "support/frangi.hpp"
#include "support/reference.hpp"
#include "voxlane/vessels.hpp"

namespace voxlane::test {
namespace {

using testing::HasSubstr;
using enum PixelType;

/// Smoothing leaves a quadric's second derivatives as they are, away from the border.
Case quadric_case(std::string name, const Index& size, bool recursive, double tolerance) {
  const std::array<Point, 3> curvature{{{2, -3, 5}, {-3, 7, 1}, {5, 1, -4}}};
  Volume quadric{oblique(size), float64};
  const auto& spacing = quadric.geometry.spacing;
  quadric.each([&](const Index& voxel, int) {
    for (int a = 0; a < 3; ++a) {
      for (int b = 0; b < 3; ++b) {
        const auto from_middle = [&](int axis) {
          return static_cast<double>(2 * voxel[axis] + 1 - size[axis]) / 2 * spacing[axis];
        };
        quadric.at(voxel) += curvature[a][b] * from_middle(a) * from_middle(b) / 2;
      }
    }
  });
  const bool is_flat = size[2] == 1;
  const Index start{size[0] / 2, size[1] / 2, size[2] / 2};
  const std::vector entries =
      is_flat ? std::vector{2.0, -3.0, 7.0} : std::vector{2.0, -3.0, 5.0, 7.0, 1.0, -4.0};
  Volume middle{quadric.geometry, float64, static_cast<int>(entries.size()), entries};
  middle.geometry.origin = quadric.geometry.point_at(start);
  middle.geometry.size = {1, 1, 1};
  return {std::move(name), quadric,
          fmt::format("hessian sigma=2.5 recursive={} crop start={} size=1", recursive,
                      fmt::join(start, ",")),
          [=](const Volume& /*input*/) { return middle; }, tolerance};
}

/// Tensors made from chosen eigenvalues, of which two or all three often meet, mirrored in a random
/// plane.
Case objectness_case(std::string name, const Index& size, PixelType type,
                     const ObjectnessOptions& options) {
  const int axes = size[2] == 1 ? 2 : 3;
  Volume tensors{oblique(size), type, axes * (axes + 1) / 2};
  Volume measures{tensors.geometry, type};
  std::mt19937 random(7);
  measures.each([&](const Index& voxel, int) {
    std::vector<double> values(axes);
    std::vector<double> normal(axes);
    double length = 0;
    for (int i = 0; i < axes; ++i) {
      // No two of these differ by their sign alone.
      values[i] = std::array{-9.0, -8.999, -4.0, -0.5, 0.25, 3.0, 7.0}[random() % 7];
      normal[i] = static_cast<double>(random() % 9) - 4 + (i == 0 ? 0.5 : 0);
      length += normal[i] * normal[i];
    }
    const auto mirror = [&](int a, int b) { return (a == b) - 2 * normal[a] * normal[b] / length; };
    for (int a = 0, entry = 0; a < axes; ++a) {
      for (int b = a; b < axes; ++b, ++entry) {
        double sum = 0;
        for (int i = 0; i < axes; ++i) sum += mirror(a, i) * values[i] * mirror(b, i);
        tensors.at(voxel, entry) = type == float32 ? static_cast<float>(sum) : sum;
      }
    }
    measures.at(voxel) = frangi(values, options);
  });
  return {std::move(name), tensors,
          [=](const Image& image, const Context&) { return objectness(image, options); },
          [=](const Volume& /*input*/) { return measures; }};
}

const Cases hessian_cases("hessian", [](CaseList& list) {
  // The sampled Gaussian ends at 4 sigma; ITK's recurrence has a long tail.
  list.push_back(quadric_case("of_a_quadric", {67, 45, 19}, false, 1e-2));
  list.push_back(quadric_case("extra_recursive", {131, 101, 41}, true, 1e-4));
  list.push_back(quadric_case("extra_of_a_slice", {131, 101, 1}, true, 1e-4));
});

const Cases objectness_cases("objectness", [](CaseList& list) {
  list.push_back(objectness_case("small", {67, 7, 3}, float32, {}));
  list.push_back(objectness_case("in_float64", {67, 19, 5}, float64, {.alpha = 0.3, .beta = 2}));
  list.push_back(objectness_case("extra_of_dark_sheets", {67, 19, 5}, float32,
                                 {.structure = Structure::sheet, .dark = true, .scaled = false}));
  list.push_back(objectness_case("extra_of_blobs", {67, 19, 5}, float32,
                                 {.structure = Structure::blob, .gamma = 9}));
  list.push_back(objectness_case("in_a_slice", {67, 35, 1}, float32, {}));
  list.push_back(objectness_case("extra_of_spots", {67, 35, 1}, float64,
                                 {.structure = Structure::blob, .dark = true}));
  list.push_back(written_out("of_nothing_or_no_number",
                             {{.size = {3, 1, 1}}, float32, 3, {0, 0, 0, -9, nan, 0, -inf, 0, 0}},
                             "objectness", row_of(float32, {0, 0, 0})));
});

TEST(Hessian, NamesABadArgument) {
  const Volume flat{{.size = {8, 8, 1}}};
  EXPECT_THAT(error_from(flat, "hessian sigma=0"), HasSubstr("must be at least 0.125"));
  EXPECT_THAT(error_from(flat, "objectness"), HasSubstr("that `hessian` gives, not 1"));
  EXPECT_THAT(error_from(flat, "hessian objectness structure=sheet"), HasSubstr("has no sheets"));
  EXPECT_THAT(error_from(flat, "hessian objectness beta=0"), HasSubstr("beta must be from"));
}

}  // namespace
}  // namespace voxlane::test
