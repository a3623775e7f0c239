#include "voxlane/measure.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>

#include "support/cases.hpp"

namespace voxlane::test {
namespace {

using testing::HasSubstr;
using enum PixelType;

std::vector<double> finite_values(const Volume& volume) {
  std::vector<double> values = volume.values;
  std::erase_if(values, [](double value) { return !std::isfinite(value); });
  return values;
}

Image summary_row(const Image& image, const Context& context) {
  const auto [min, max, mean, variance, count] = summarize(image, context);
  return row_of(float64, {min, max, mean, variance, static_cast<double>(count)}).image();
}

/// Each figure over its reference, so that all five are held to one relative tolerance.
Case summary_case(std::string name, const Volume& input) {
  const std::vector<double> values = finite_values(input);
  const auto count = static_cast<double>(values.size());
  long double mean = 0;
  long double scatter = 0;
  for (const double value : values) mean += value;
  mean /= count;
  for (const double value : values) scatter += (value - mean) * (value - mean);
  const std::vector expected{std::ranges::min(values), std::ranges::max(values),
                             static_cast<double>(mean), static_cast<double>(scatter / (count - 1)),
                             count};
  return {std::move(name), input,
          [=](const Image& image, const Context& context) {
            Volume row = Volume::of(summary_row(image, context), context);
            for (int i = 0; i < 5; ++i)
              row.values[i] = row.values[i] == expected[i] ? 1 : row.values[i] / expected[i];
            return row.image();
          },
          [](const Volume&) { return row_of(float64, {1, 1, 1, 1, 1}); }, 1e-10};
}

const Cases summaries("summarize", [](CaseList& list) {
  for (const PixelType type : all_types) {
    list.push_back(summary_case(fmt::format("of_{}", name_of(type)), noise({{67, 35, 31}}, type)));
  }
  list.push_back(summary_case("of_wide_slices", noise({{401, 311, 2}}, float32, 2)));
  list.push_back(summary_case("of_70000x2x2", noise({{70000, 2, 2}})));
  list.push_back(summary_case("of_2x2x70000", noise({{2, 2, 70000}})));
  list.push_back(
      summary_case("of_a_slight_variance_about_a_large_mean",
                   noise({{67, 35, 3}}, uint8).map(uint32, [](double v) { return v + 4e7; })));
  list.push_back(written_out("small_leaves_out_nan_and_infinity",
                             row_of(float32, {nan, 1, inf, 3, -inf}), summary_row,
                             row_of(float64, {1, 3, 2, 2, 2})));
  list.push_back(written_out("of_one_value", row_of(float32, {5}), summary_row,
                             row_of(float64, {5, 5, 5, 0, 1})));
  list.push_back(written_out("of_no_value", row_of(float32, {nan}), summary_row,
                             row_of(float64, {nan, nan, nan, nan, 0})));
});

/// The counts, then the outer edges.
Work histogram_row(const HistogramOptions& options) {
  return [=](const Image& image, const Context& context) {
    const auto [edges, counts] = histogram(image, options, context);
    std::vector<double> row(counts.begin(), counts.end());
    row.insert(row.end(), {edges.front(), edges.back()});
    return row_of(float64, row).image();
  };
}

Case histogram_case(std::string name, const Volume& input, const HistogramOptions& options) {
  const std::vector<double> values = finite_values(input);
  const double lower = options.lower.value_or(std::ranges::min(values));
  const double upper = options.upper.value_or(std::ranges::max(values));
  std::vector<double> starts(options.bins);
  for (int bin = 0; bin < options.bins; ++bin)
    starts[bin] = lower + bin * ((upper - lower) / options.bins);
  std::vector<double> row(options.bins);
  for (const double value : values) {
    if (value < lower || value > upper) continue;
    ++row[std::ranges::upper_bound(starts, value) - starts.begin() - 1];
  }
  row.insert(row.end(), {lower, upper});
  return written_out(std::move(name), input, histogram_row(options), row_of(float64, row));
}

const Cases histograms("histogram", [](CaseList& list) {
  for (const PixelType type : {uint8, int16, uint32, float32, float64}) {
    list.push_back(
        histogram_case(fmt::format("of_{}", name_of(type)), noise({{67, 35, 31}}, type, 2), {}));
  }
  list.push_back(histogram_case("small_within_bounds", noise({{67, 9, 2}}), {7, -20, 55.5}));
  list.push_back(
      histogram_case("small_with_many_bins", noise({{67, 9, 2}}, uint16), {5000, 0, 65536}));
  list.push_back(histogram_case("with_a_bin_for_each_value", noise({{401, 311, 11}}, uint16),
                                {65536, 0, 65536}));
  Volume tenths{{.size = {101, 1, 1}}};
  for (int i = 0; i <= 100; ++i) tenths.values[i] = static_cast<float>(i / 10.0);
  list.push_back(histogram_case("of_values_beside_the_edges", tenths, {97, 0.1, 9.8}));
  list.push_back(written_out("leaves_out_nan_and_infinity", row_of(float32, {nan, 1, inf, 3, 3}),
                             histogram_row({2}), row_of(float64, {1, 2, 1, 3})));
  list.push_back(written_out("of_a_constant", row_of(uint8, {4, 4}), histogram_row({1}),
                             row_of(float64, {2, 3.5, 4.5})));
});

TEST(Histogram, NamesABadArgument) {
  const Image image = row_of(uint8, {1, 2}).image();
  const Context cpu({.device = "cpu"});
  EXPECT_THAT(error_from([&] { histogram(image, {0}, cpu); }), HasSubstr("bins must be"));
  EXPECT_THAT(error_from([&] { histogram(image, {4, 3, 1}, cpu); }),
              HasSubstr("lower=3 to upper=1"));
  EXPECT_THAT(error_from([&] { histogram(image, {4, 0, inf}, cpu); }), HasSubstr("upper=inf"));
}

}  // namespace
}  // namespace voxlane::test
