#include <gmock/gmock.h>

#include <functional>

#include "support/cases.hpp"
#include "voxlane/ops.hpp"

namespace voxlane::test {
namespace {

using testing::HasSubstr;
using enum PixelType;

/// `apply` serves for images and, as the reference, for doubles.
template <class Apply>
void add_operator(CaseList& list, const std::string& name, PixelType result_type, Apply apply) {
  const Geometry grid = oblique({67, 35, 3});
  Volume left = noise(grid).map(float32, [](double value) { return static_cast<int>(value / 10); });
  left.values[5] = nan;
  left.values[6] = inf;
  const Volume right =
      noise(grid, int8, 1, 2).map(int8, [](double v) { return static_cast<int>(v / 12); });
  const auto rounded = [=](double a, double b) -> double {
    return static_cast<float>(apply(a, b));
  };

  list.push_back({name + "_two_images", left,
                  [=](const Image& image, const Context&) { return apply(image, right.image()); },
                  [=](const Volume& volume) {
                    Volume result{grid, result_type};
                    result.each([&](const Index& v, int) {
                      result.at(v) = rounded(volume.at(v), right.at(v));
                    });
                    return result;
                  },
                  exact});
  list.push_back(
      written_out(name + "_a_number", left, name + " value=3",
                  left.map(result_type, [=](double value) { return rounded(value, 3); })));
}

const Cases arithmetic_cases("arithmetic", [](CaseList& list) {
  add_operator(list, "add", float32, std::plus());
  add_operator(list, "subtract", float32, std::minus());
  add_operator(list, "multiply", float32, std::multiplies());
  add_operator(list, "divide", float32, std::divides());
  add_operator(list, "equal", uint8, std::equal_to());
  add_operator(list, "not_equal", uint8, std::not_equal_to());
  add_operator(list, "less", uint8, std::less());
  add_operator(list, "less_equal", uint8, std::less_equal());
  add_operator(list, "greater", uint8, std::greater());
  add_operator(list, "greater_equal", uint8, std::greater_equal());

  list.push_back(written_out(
      "small_with_the_number_first", row_of(uint8, {1, 4}),
      [](const Image& image, const Context&) { return 10 - 8 / -image; },
      row_of(float32, {18, 12})));
  list.push_back(written_out(
      "does_not_wrap", row_of(uint8, {200, 0}),
      [](const Image& image, const Context&) { return image + image - 1; },
      row_of(float32, {399, -1})));
  list.push_back(written_out("keeps_32_bit_integers_whole", row_of(int32, {2147483647}),
                             "add value=2", row_of(float64, {2147483649})));
  list.push_back(written_out("compares_integers_exactly", row_of(uint16, {60000, 60001}),
                             "less value=60000.0001", row_of(uint8, {1, 0})));

  list.push_back(written_out("square_root", row_of(float32, {6.25, 0, inf, -1}), "square_root",
                             row_of(float32, {2.5, 0, inf, nan})));
  list.push_back(written_out("extra_square_root_of_a_large_integer", row_of(uint32, {4294836225}),
                             "square_root", row_of(float64, {65535})));
  list.push_back(written_out("truncates", row_of(float32, {-1.9, -0.5, 2.99, 1e9, nan}),
                             "cast type=int8 truncate=true", row_of(int8, {-1, 0, 2, 127, 0})));

  const Volume weights = noise(oblique({67, 35, 3}), uint8, 1, 2);
  list.push_back({"scales_vectors_by_a_scalar_image", noise(weights.geometry, int16, 3),
                  [=](const Image& image, const Context&) { return weights.image() * image; },
                  [=](const Volume& volume) {
                    Volume result{volume.geometry, float32, 3};
                    result.each([&](const Index& v, int c) {
                      result.at(v, c) = volume.at(v, c) * weights.at(v);
                    });
                    return result;
                  },
                  exact});
});

TEST(Arithmetic, RefusesDifferentGridsAndNamesBoth) {
  const Image image = Volume{oblique({4, 5, 6})}.image();
  Geometry moved = image.geometry();
  moved.origin[0] = -12;
  EXPECT_THAT(error_from([&] { image + Volume{moved}.image(); }),
              testing::AllOf(HasSubstr("origin -12.5,"), HasSubstr("origin -12,")));
  EXPECT_THAT(error_from([&] { image + Volume{oblique({4, 5, 7})}.image(); }), HasSubstr("4x5x7"));
}

TEST(Arithmetic, AcceptsAGridRoundedByAFileHeader) {
  const Geometry exact_grid = oblique({512, 4, 4});
  Geometry rounded = exact_grid;
  for (double& value : rounded.direction) value = static_cast<float>(value);
  for (double& value : rounded.spacing) value = static_cast<float>(value);
  EXPECT_EQ((Volume{exact_grid}.image() - Volume{rounded}.image()).geometry(), exact_grid);
}

TEST(Arithmetic, NamesABadOperand) {
  EXPECT_THAT(error_from([] { add(1, 2); }), HasSubstr("must be an image"));
  EXPECT_THAT(error_from([] { Volume{{}, uint8, 2}.image() + Volume{{}, uint8, 3}.image(); }),
              HasSubstr("2 and 3 components"));
  EXPECT_THAT(error_from({}, "multiply value=1e39"), HasSubstr("beyond float32"));
  EXPECT_THAT(error_from({}, "add"), HasSubstr("either value= or with="));
}

}  // namespace
}  // namespace voxlane::test
