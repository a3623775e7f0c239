#include <gmock/gmock.h>

#include <cmath>

#include "ops/field/line_transform.hpp"
#include "support/on_every_device.hpp"
#include "support/reference.hpp"
#include "support/streams.hpp"
#include "voxlane/voxlane.hpp"

namespace voxlane::test {
namespace {

using FieldOptions = VectorFieldConvolutionOptions;
using testing::HasSubstr;

/// What the operation promises at any size.
constexpr double promised_field_error = 1e-5;

/// The pull on the voxel `at` of a value of 1 at `from`.
std::array<double, 3> unit_pull(const Geometry& geometry, const Index& at, const Index& from,
                                const FieldOptions& options) {
  std::array<double, 3> d{};
  for (int axis = 0; axis < 3; ++axis) {
    d[axis] = static_cast<double>(from[axis] - at[axis]) * geometry.spacing[axis];
  }
  const double distance = std::sqrt(d[0] * d[0] + d[1] * d[1] + d[2] * d[2]);
  if (from == at || distance > options.cutoff.value_or(inf)) return {};
  const double falloff = std::pow(distance, -options.exponent);
  return {d[0] * falloff, d[1] * falloff, d[2] * falloff};
}

/// The direct sum, at each of `voxels`.
std::vector<std::array<double, 3>> summed_pulls(const Volume& volume,
                                                const std::vector<Index>& voxels,
                                                const FieldOptions& options) {
  std::vector<std::array<double, 3>> sums(voxels.size());
  volume.each([&](const Index& from, int) {
    const double value = volume.at(from);
    for (std::size_t i = 0; value != 0 && i < voxels.size(); ++i) {
      const std::array pull = unit_pull(volume.geometry, voxels[i], from, options);
      for (int c = 0; c < 3; ++c) sums[i][c] += value * pull[c];
    }
  });
  return sums;
}

Volume direct_field(const Volume& volume, const FieldOptions& options) {
  std::vector<Index> voxels;
  volume.each([&](const Index& voxel, int) { voxels.push_back(voxel); });
  const std::vector sums = summed_pulls(volume, voxels, options);
  Volume field{volume.geometry, filtered_type(volume.type), volume.geometry.dimension()};
  for (std::size_t i = 0; i < voxels.size(); ++i) {
    for (int c = 0; c < field.components; ++c) field.at(voxels[i], c) = sums[i][c];
  }
  return field;
}

Case field_case(std::string name, const Volume& input, const FieldOptions& options = {}) {
  return {
      std::move(name), input,
      [=](const Image& image, const Context&) { return vector_field_convolution(image, options); },
      [=](const Volume& volume) { return direct_field(volume, options); }};
}

/// Mostly zeros, so that the direct sum is quick.
Volume few_sources(const Index& size, PixelType type = PixelType::float32) {
  Volume volume = noise(oblique(size), type);
  const std::size_t gap = volume.values.size() / 7;
  for (std::size_t i = 0; i + 1 < volume.values.size(); ++i) volume.values[i] *= i % gap == 0;
  return volume;
}

Volume with_large_mean(const Volume& volume) {
  return volume.map(volume.type, [](double value) { return std::round(value) + 30000; });
}

/// With a formula before it, and after it one that reads another image.
Case fused_field_case(std::string name, const Volume& input) {
  const Volume other = noise(input.geometry, PixelType::int8, input.geometry.dimension());
  return {std::move(name), input,
          [=](const Image& image, const Context&) {
            return vector_field_convolution(image * 0.25 + 3) * 2 - other.image();
          },
          [=](const Volume& volume) {
            const auto before = [](double value) { return value * 0.25 + 3; };
            Volume field = direct_field(volume.map(PixelType::float32, before), {});
            field.each([&](const Index& at, int c) {
              field.at(at, c) += field.at(at, c) - other.at(at, c);
            });
            return field;
          }};
}

const Cases field_cases("field", [](CaseList& list) {
  using enum PixelType;
  const auto add = [&](std::string name, const Volume& input, const FieldOptions& options = {}) {
    list.push_back(field_case(std::move(name), input, options));
  };
  const Volume scan = noise(oblique({19, 11, 5}));
  add("primes", scan);
  add("small", noise(oblique({5, 3, 2})));
  add("in_2d", noise(oblique({47, 31, 1})));
  add("one_voxel", noise({{1, 1, 1}}));
  add("one_column", noise(oblique({1, 1, 23})));
  add("one_row_in_each_slice", noise(oblique({25, 1, 9})));
  for (const double exponent : {0.0, 1.0, 2.5, 4.0}) {
    const std::string name = fmt::format("exponent_{}_tenths", 10 * exponent);
    add(name, scan, {.exponent = exponent});
    add(name + "_with_a_large_mean", with_large_mean(scan), {.exponent = exponent});
  }
  add("cutoff", scan, {.cutoff = 4.3});
  add("cutoff_on_voxels", noise({{13, 11, 9}}), {.exponent = 1, .cutoff = 5});
  add("cutoff_within_a_slice", noise({{9, 8, 3}, {1, 1, 5}}), {.cutoff = 3});
  add("cutoff_within_a_voxel", scan, {.cutoff = 0.01});
  add("cutoff_beyond_the_image", scan, {.cutoff = 1e300});
  add("microns", noise({{9, 8, 3}, {1e-4, 1e-4, 5e-4}}), {.exponent = 10});
  add("float64", noise(scan.geometry, float64), {.exponent = 2.5, .cutoff = 9.1});
  add("extra_integers", noise(scan.geometry, uint16));
  add("of_2x2x70000_turned_to_x", few_sources({70000, 2, 2}));
  add("of_2x2x70000", few_sources({2, 2, 70000}));
  add("extra_long_lines_in_float64", few_sources({1100, 3, 1}, float64));
  list.push_back(fused_field_case("fused", scan));
  list.push_back(fused_field_case("extra_fused_in_one_row", noise({{37, 1, 1}})));
});

VOXLANE_DEVICE_SUITE(Field);

TEST_P(Field, PointsAtAnImpulseAndIsZeroOnIt) {
  Volume impulse{{.size = {9, 7, 5}, .spacing = {0.5, 1, 2}}};
  impulse.at({4, 3, 2}) = 1;
  const Volume field = Volume::of(vector_field_convolution(impulse.image()), context);
  constexpr double error = 1e-6;
  EXPECT_NEAR(field.at({3, 3, 2}, 0), 2, error);
  EXPECT_NEAR(field.at({4, 5, 2}, 1), -0.5, error);
  EXPECT_NEAR(field.at({4, 3, 0}, 2), 0.25, error);
  field.each([&](const Index& at, int c) {
    EXPECT_NEAR(field.at(at, c), -field.at({8 - at[0], 6 - at[1], 4 - at[2]}, c), error);
  });
}

TEST_P(Field, ReachesACutoffThatIsRoundedDown) {
  Volume impulse{{.size = {6, 1, 1}, .spacing = {0.1, 1, 1}}};
  impulse.at({0, 0, 0}) = 1;
  const Pipeline steps = parse_steps({"vector_field_convolution", "exponent=1", "cutoff=0.3"});
  const Volume field = Volume::of(steps(impulse.image()), context);
  EXPECT_NEAR(field.at({3, 0, 0}), -1, 1e-6);
  EXPECT_NEAR(field.at({4, 0, 0}), 0, 1e-6);
}

TEST_P(Field, SpreadsNanEverywhere) {
  Volume scan = noise({{5, 4, 3}});
  scan.at({1, 2, 1}) = nan;
  EXPECT_THAT(Volume::of(vector_field_convolution(scan.image()), context).values,
              testing::Each(testing::IsNan()));
}

void expect_direct_sums(const Volume& scan, double exponent, const Context& context) {
  const auto [x, y, z] = Box::whole(scan.geometry.size).last();
  const std::vector<Index> voxels{
      {0, 0, 0}, {x, y, z}, {x / 2, y / 2, z / 2}, {x, y / 2, z / 3}, {5, y - 9, 0}};
  const Volume field = Volume::of(vector_field_convolution(scan.image(), {exponent}), context);
  const double largest = std::ranges::max(field.values);
  const std::vector sums = summed_pulls(scan, voxels, {exponent});
  for (std::size_t i = 0; i < voxels.size(); ++i) {
    for (int c = 0; c < field.components; ++c) {
      EXPECT_NEAR(field.at(voxels[i], c), sums[i][c], promised_field_error * largest);
    }
  }
}

TEST_P(Field, EqualsTheDirectSumInALargerVolume) {
  const Volume scan = with_large_mean(noise(oblique({127, 90, 61})));
  for (const double exponent : {0, 2, 4}) expect_direct_sums(scan, exponent, context);
}

// A GPU takes these rows through scratch memory, in more than one launch.
TEST_P(Field, EqualsTheDirectSumWithManyLongRows) {
  expect_direct_sums(noise(oblique({2100, 260, 1})), 2, context);
}

TEST_P(Field, RunsInLessMemoryThanItsInput) {
  for (const Index& size : {Index{64, 60, 50}, Index{500, 400, 1}}) {
    const Image scan = noise(oblique(size)).image();
    const Context tight({.device = GetParam(), .memory = scan.byte_count() / 2});
    EXPECT_EQ(streamed_bytes_of(vector_field_convolution(streamed(scan, true)), tight),
              bytes_of(vector_field_convolution(scan), context));
    EXPECT_LE(tight.statistics().peak_bytes, scan.byte_count() / 2);
  }
}

TEST(FieldLines, ArePaddedByAtMostAFifth) {
  for (int64_t values = 20; values < 5000; values += 2) {
    EXPECT_GE(2 * line_length_for(values), values);
    EXPECT_LE(2 * line_length_for(values), values * 6 / 5);
  }
}

TEST(FieldArguments, AreNamedWhenBad) {
  const auto refusal = [](const FieldOptions& options) {
    return error_from([&] { vector_field_convolution(noise({{4, 4, 1}}).image(), options); });
  };
  EXPECT_THAT(refusal({.exponent = -1}), HasSubstr("exponent must be at least 0"));
  EXPECT_THAT(refusal({.exponent = nan}), HasSubstr("exponent must be finite"));
  EXPECT_THAT(refusal({.cutoff = 0}), HasSubstr("cutoff must be over 0"));
  EXPECT_THAT(refusal({.cutoff = nan}), HasSubstr("cutoff must be finite"));
  EXPECT_THAT(error_from(noise({{4, 4, 1}}, PixelType::uint8, 3), "vector_field_convolution"),
              HasSubstr("has 3 components"));
  EXPECT_THAT(error_from(noise({{1, 1, 1}}), "pad after=5000000,0,0 vector_field_convolution"),
              HasSubstr("along x, the image and the field's reach come to 10000001 voxels"));
}

}  // namespace
}  // namespace voxlane::test
