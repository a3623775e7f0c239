// cast, threshold, clamp and rescale.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>

#include "core/types.hpp"
#include "support/cases.hpp"

namespace voxlane::test {
namespace {

using testing::HasSubstr;
using enum PixelType;

Case cast_case(const Volume& input, PixelType to) {
  return {fmt::format("{}_to_{}", name_of(input.type), name_of(to)), input,
          fmt::format("cast type={}", name_of(to)),
          [to](const Volume& volume) {
            return volume.map(to, [to](double value) -> double {
              if (to == float32) return static_cast<float>(value);
              if (to == float64) return value;
              if (std::isnan(value)) return 0;
              return std::clamp(std::nearbyint(value), limits_of(to).first, limits_of(to).second);
            });
          },
          exact};
}

/// Noise that starts with the values at which a cast can go wrong.
Volume awkward(PixelType type) {
  Volume volume = noise(oblique({67, 35, 3}), type);
  std::ranges::copy(
      std::vector{nan,     inf,          -inf,          0.5,          1.5,          2.5,    -0.5,
                  -1.5,    0.50000001,   127.5,         254.5,        255.5,        -128.5, 32767.5,
                  65535.5, 2147483647.0, -2147483649.0, 4294967295.0, 4294967296.0, 1e30,   -1e30},
      volume.values.begin());
  return volume.map(
      type, [=](double value) { return type == float32 ? static_cast<float>(value) : value; });
}

const Cases casts("cast", [](CaseList& list) {
  for (const PixelType type : all_types) {
    if (type != float32) list.push_back(cast_case(awkward(float32), type));
    if (type != float64) list.push_back(cast_case(awkward(float64), type));
    if (is_integer(type)) list.push_back(cast_case(noise(oblique({67, 35, 3}), type), float32));
  }
  for (const auto& [from, to] : {std::pair{uint32, int32},
                                 {int32, uint32},
                                 {int32, int8},
                                 {int16, uint8},
                                 {uint8, int8},
                                 {int8, uint32},
                                 {uint32, float64}}) {
    list.push_back(cast_case(noise(oblique({67, 35, 3}), from), to));
  }
});

const Cases thresholds("threshold", [](CaseList& list) {
  list.push_back(
      {"small_on_noise", noise(oblique({67, 35, 2}), int8), "threshold lower=-20 upper=55",
       [](const Volume& volume) {
         return volume.map(uint8, [](double value) { return value >= -20 && value <= 55; });
       },
       exact});
  list.push_back(written_out("takes_its_bounds_as_float32",
                             row_of(float32, {0.09, 0.1, 0.7, 0.71, nan}),
                             "threshold lower=0.1 upper=0.7", row_of(uint8, {0, 1, 1, 0, 0})));
  list.push_back(written_out("with_an_upper_bound", row_of(float64, {-inf, 3, 4, nan}),
                             "threshold upper=3", row_of(uint8, {1, 1, 0, 0})));
  list.push_back(written_out("with_huge_bounds", row_of(float32, {-inf, 2, inf}),
                             "threshold lower=-1e300 upper=1e300", row_of(uint8, {0, 1, 0})));
  list.push_back(written_out("with_one_bound", row_of(float32, {-inf, 2, 3, inf, nan}),
                             "threshold lower=3", row_of(uint8, {0, 0, 1, 1, 0})));
  list.push_back(written_out("tells_large_integers_apart",
                             row_of(int32, {16777216, 16777217, 16777218}),
                             "threshold lower=16777217 upper=16777217", row_of(uint8, {0, 1, 0})));
  list.push_back(written_out("just_past_an_integer", row_of(uint16, {60000, 60001, 60002}),
                             "threshold lower=60000.0001 upper=60001.9999",
                             row_of(uint8, {0, 1, 0})));
});

const Cases clamps("clamp", [](CaseList& list) {
  list.push_back(
      {"on_vectors", noise(oblique({67, 35, 9}), int16, 2), "clamp lower=-1000 upper=3000",
       [](const Volume& volume) {
         return volume.map(int16, [](double v) { return std::clamp(v, -1000.0, 3000.0); });
       },
       exact});
  list.push_back(written_out("keeps_nan", row_of(float32, {-inf, 1, nan, inf}), "clamp lower=0",
                             row_of(float32, {0, 1, nan, inf})));
  list.push_back(written_out("stays_within_fractional_bounds", row_of(uint8, {0, 5, 255}),
                             "clamp lower=1.2 upper=9.9", row_of(uint8, {2, 5, 9})));
  list.push_back(written_out("beyond_the_type", row_of(uint32, {0, 4294967295}),
                             "clamp lower=-5 upper=1e20", row_of(uint32, {0, 4294967295})));
});

const Cases rescales("rescale", [](CaseList& list) {
  for (const PixelType type : {int16, uint32, float32, float64}) {
    list.push_back({fmt::format("of_{}", name_of(type)), noise(oblique({131, 71, 19}), type, 2),
                    "rescale lower=-1 upper=3", [](const Volume& volume) {
                      const double low = std::ranges::min(volume.values);
                      const double high = std::ranges::max(volume.values);
                      return volume.map(exact_real(volume.type), [&](double value) {
                        return -1 + 4 * (value - low) / (high - low);
                      });
                    }});
  }
  list.push_back(written_out("small_passes_over_nan_and_infinity",
                             row_of(float32, {nan, -inf, 2, 4, 6, inf}), "rescale",
                             row_of(float32, {nan, 0, 0, 0.5, 1, 1})));
  list.push_back(written_out("of_the_widest_range", row_of(float32, {-3e38, 0, 3e38}), "rescale",
                             row_of(float32, {0, 0.5, 1})));
  list.push_back(written_out("of_values_above_the_only_bound", row_of(uint8, {10, 20}),
                             "rescale from_upper=10", row_of(float32, {1, 1})));
  list.push_back(written_out("of_values_below_the_only_bound", row_of(uint8, {10, 20}),
                             "rescale from_lower=20", row_of(float32, {0, 0})));
  list.push_back(written_out("of_a_constant", row_of(uint8, {7, 7}), "rescale lower=2 upper=5",
                             row_of(float32, {2, 2})));
  list.push_back(written_out("through_a_window", row_of(int16, {-1000, 0, 25, 900}),
                             "rescale from_lower=0 from_upper=100 upper=8",
                             row_of(float32, {0, 0, 2, 8})));
});

TEST(Intensity, NamesABadArgument) {
  const Volume bytes = row_of(uint8, {1});
  EXPECT_THAT(error_from(bytes, "threshold"), HasSubstr("give lower, upper or both"));
  EXPECT_THAT(error_from(bytes, "threshold lower=3 upper=2"), HasSubstr("lower=3 is not"));
  EXPECT_THAT(error_from(bytes, "threshold lower=nan"), HasSubstr("lower=nan"));
  EXPECT_THAT(error_from(bytes, "clamp lower=300"), HasSubstr("no uint8 lies within"));
  EXPECT_THAT(error_from(bytes, "rescale upper=inf"), HasSubstr("upper must be finite"));
  EXPECT_THAT(error_from(bytes, "rescale from_lower=1 from_upper=1"), HasSubstr("must be below"));
}

}  // namespace
}  // namespace voxlane::test
