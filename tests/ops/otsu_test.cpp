#include <gmock/gmock.h>

#include <cmath>

#include "support/cases.hpp"

namespace voxlane::test {
namespace {

using enum PixelType;

/// Tries every level of uint8, and keeps the one with the least variance within the two classes.
Volume split_bytes(const Volume& volume) {
  std::pair best(inf, 0);
  for (int level = 0; level < 255; ++level) {
    std::array<std::array<double, 3>, 2> powers{};
    for (const double value : volume.values) {
      auto& [count, sum, squares] = powers[value > level ? 1 : 0];
      count += 1;
      sum += value;
      squares += value * value;
    }
    double within = 0;
    for (const auto& [count, sum, squares] : powers) within += squares - sum * sum / count;
    if (within < best.first) best = {within, level};
  }
  return volume.map(uint8, [&](double value) { return value > best.second; });
}

const Cases otsu_cases("otsu", [](CaseList& list) {
  const auto skewed = [](double v) { return std::floor(v * v / 300) + 20; };
  list.push_back(
      {"of_uint8", noise({{67, 35, 31}}, uint8).map(uint8, skewed), "otsu", split_bytes, exact});
  list.push_back({"of_a_vector_image", noise({{37, 21, 3}}, uint8, 3).map(uint8, skewed), "otsu",
                  split_bytes, exact});
  const auto add = [&](const char* name, const Volume& input, const std::vector<double>& mask) {
    list.push_back(written_out(name, input, "otsu", row_of(uint8, mask)));
  };
  add("small_passes_over_nan_and_infinity", row_of(float32, {1, nan, 9, inf, 2, 10, -inf}),
      {0, 0, 1, 1, 0, 1, 0});
  add("of_a_constant", row_of(float32, {4, 4, 4}), {0, 0, 0});
  add("of_a_constant_byte", row_of(uint8, {4, 4, 4}), {0, 0, 0});
  add("of_no_value", row_of(float32, {nan, nan}), {0, 0});
  add("of_all_float32", row_of(float32, {-3e38, 3e38, -2e38, 2.5e38}), {0, 1, 0, 1});
  add("of_all_float64", row_of(float64, {-1.7e308, 1.7e308, -1e308, 1e308}), {0, 1, 0, 1});
  add("of_a_slight_range_far_from_zero", row_of(float64, {1e9, 1e9 + 1, 1e9 + 0.1, 1e9 + 0.8}),
      {0, 1, 0, 1});
});

TEST(Otsu, RefusesTooFewBins) {
  EXPECT_THAT(error_from(row_of(uint8, {1}), "otsu bins=1"), testing::HasSubstr("2 to 65536"));
}

}  // namespace
}  // namespace voxlane::test
