#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include "support/cases.hpp"
#include "support/reference.hpp"

namespace voxlane::test {
namespace {

using enum PixelType;

Case median_case(std::string name, const Volume& input, const Index& radius,
                 std::string_view border = "nearest") {
  const auto reference = [=](const Volume& volume) {
    Volume result = volume;
    std::vector<double> window;
    volume.each([&](const Index& voxel, int component) {
      window.clear();
      for_each_offset(radius, [&](const Index& by) {
        window.push_back(sample(volume, moved(voxel, by), component, border));
      });
      const auto middle = window.begin() + std::ssize(window) / 2;
      std::ranges::nth_element(window, middle, [](double a, double b) {
        return a < b || (std::isnan(b) && !std::isnan(a));
      });
      result.at(voxel, component) = *middle;
    });
    return result;
  };
  return {std::move(name), input,
          fmt::format("median radius={} border={}", fmt::join(radius, ","), border), reference,
          exact};
}

const Cases median_cases("median", [](CaseList& list) {
  const Volume scan = noise(oblique({67, 19, 21}));
  list.push_back(median_case("3x3x3", scan, {1, 1, 1}));
  list.push_back(median_case("5x5x5", noise(oblique({37, 11, 9})), {2, 2, 2}));
  list.push_back(median_case("of_a_slice", noise({{71, 75, 1}}, int16, 2), {2, 1, 0}, "reflect"));
  list.push_back(median_case("7x7x7", noise({{35, 9, 7}}, uint16), {3, 3, 3}, "constant"));
  list.push_back(median_case("wider_than_the_image", noise({{9, 7, 2}}), {10, 10, 10}));
  list.push_back(median_case("of_one_voxel", noise({{1, 1, 1}}), {1, 1, 1}));
  list.push_back(median_case("of_70000x2x2", noise({{70000, 2, 2}}), {1, 1, 1}));
  list.push_back(median_case("of_2x2x70000", noise({{2, 2, 70000}}), {1, 1, 1}));
  const Volume spoilt = noise({{9, 7, 5}}).map(float32, [](double v) {
    return v > 20 ? nan : v < -80 ? -inf : std::round(v / 50);
  });
  list.push_back(median_case("small_with_nan_and_ties", spoilt, {1, 1, 1}));
  list.push_back(median_case("extra_wide_with_nan_and_ties", spoilt, {6, 6, 5}));
  for (const PixelType type : all_types) {
    const Volume input = noise({{35, 9, 6}}, type);
    list.push_back(
        median_case(fmt::format("extra_3x3x3_of_{}", name_of(type)), input, {1, 1, 1}, "mirror"));
    list.push_back(median_case(fmt::format("extra_wide_of_{}", name_of(type)),
                               noise({{9, 3, 2}}, type), {9, 4, 4}, "wrap"));
  }
  for (const Index& radius :
       {Index{0, 0, 0}, {3, 0, 0}, {0, 0, 7}, {5, 5, 0}, {1, 2, 3}, {0, 40, 0}}) {
    list.push_back(median_case(fmt::format("extra_radius_{}", fmt::join(radius, "_")),
                               noise({{35, 13, 11}}), radius));
  }
});

TEST(Median, RefusesABoxThatWouldNeverEnd) {
  EXPECT_THAT(error_from(noise({{9, 7, 5}}), "median radius=1000"),
              testing::HasSubstr("the most is"));
}

}  // namespace
}  // namespace voxlane::test
