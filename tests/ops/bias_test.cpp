#include "voxlane/bias.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "support/on_every_device.hpp"
#include "voxlane/ops.hpp"

namespace voxlane::test {
namespace {

using enum PixelType;
using testing::HasSubstr;

/// N4 as the paper has it: a sample at a time, and a spline of its own for each level.
class PlainN4 {
 public:
  struct Settings {
    double grid_spacing;
    int iterations;
    Index step{1, 1, 1};
    std::optional<Volume> mask{};
  };

  static Volume field_of(const Volume& image, const Settings& settings) {
    PlainN4 n4(image, settings);
    const Geometry& grid = image.geometry;
    double longest = 0;
    for (int axis = 0; axis < 3; ++axis) longest = std::max(longest, side(grid, axis));
    Volume field{grid};
    const int finest =
        std::max(0, static_cast<int>(std::ceil(std::log2(longest / settings.grid_spacing))));
    for (int level = 0; level <= finest; ++level) {
      const Spline spline{grid, std::ldexp(settings.grid_spacing, finest - level), level};
      const std::vector<double> controls = n4.fit(spline, settings.iterations);
      field.each([&](const Index& voxel, int) {
        for (const auto& [point, weight] : spline.terms(voxel)) {
          field.at(voxel) += weight * controls[point];
        }
      });
    }
    double mean = 0;
    for (const Index& voxel : n4.voxels_) mean += field.at(voxel);
    mean /= static_cast<double>(n4.voxels_.size());
    return field.map(float32, [&](double value) { return std::exp((value - mean) * width); });
  }

 private:
  static constexpr double width = 0.02;
  static constexpr int room = 40;
  using Terms = std::vector<std::pair<int, double>>;

  static double side(const Geometry& grid, int axis) {
    return static_cast<double>(grid.size[axis] - 1) * grid.spacing[axis];
  }

  struct Spline {
    Geometry grid;
    double span;
    int level;

    Terms terms(const Index& voxel) const {
      Terms all{{0, 1.0}};
      for (int axis = 0; axis < 3; ++axis) {
        const double mm = static_cast<double>(voxel[axis]) * grid.spacing[axis];
        const double place = (mm - side(grid, axis) / 2) / span + std::ldexp(0.5, level) + 2;
        Terms more;
        for (int c = static_cast<int>(place) - 1; c < place + 2; ++c) {
          const double d = std::abs(place - c);
          const double w = d < 1 ? 2.0 / 3 - d * d + d * d * d / 2 : std::pow(2 - d, 3) / 6;
          for (const auto& [point, weight] : all) more.emplace_back(point * room + c, weight * w);
        }
        all = more;
      }
      return all;
    }
  };

  PlainN4(const Volume& image, const Settings& settings) {
    std::vector<Index> positive;
    std::vector<double> graded;
    image.each([&](const Index& voxel, int) {
      for (int axis = 0; axis < 3; ++axis) {
        const int64_t step = settings.step[axis];
        if (voxel[axis] % step != (image.geometry.size[axis] - 1) % step / 2) return;
      }
      const double value = image.at(voxel);
      if (!(value > 0 && value < inf) || (settings.mask && settings.mask->at(voxel) == 0)) return;
      positive.push_back(voxel);
      const double unit = std::ldexp(1, std::ilogb(value) - 4);
      graded.push_back(std::floor(value / unit) * unit);
    });
    const double level = level_of(graded);
    for (const Index& voxel : positive) {
      const double ratio = image.at(voxel) / level;
      if (ratio > 4 || ratio < (settings.mask ? 1.0 / 16 : 1.0 / 4)) continue;
      voxels_.push_back(voxel);
      logs_.push_back(std::log(ratio) / width + 168);
    }
  }

  static double level_of(std::vector<double> values) {
    std::ranges::sort(values, std::greater());
    std::fill_n(values.begin(), values.size() / 200 + 1, values[values.size() / 200 + 1]);
    double rest = 0;
    for (const double value : values) rest += value * value / 2;
    return *std::ranges::find_if(values,
                                 [&](double value) { return (rest -= value * value) <= 0; });
  }

  /// The expected true value at each bin.
  std::vector<double> sharpened() const {
    const double variance = std::pow(0.15 / width, 2) / (8 * std::numbers::ln2);
    static const std::vector<double> wiener = [&] {
      std::vector<double> taps(256);
      for (int i = 0; i < 256; ++i) {
        for (int k = -256; k < 256; ++k) {
          const double frequency = std::numbers::pi * k / 256;
          const double blur = std::exp(-variance * frequency * frequency / 2);
          taps[i] += blur / (blur * blur + 0.01) * std::cos(frequency * i);
        }
      }
      return taps;
    }();
    std::vector<double> counts(256);
    for (const double exact_value : logs_) {
      const double value = std::round(exact_value * 256) / 256;
      counts.at(static_cast<int>(value)) += 1 - (value - std::floor(value));
      counts.at(static_cast<int>(value) + 1) += value - std::floor(value);
    }
    std::vector<double> sharp(256);
    std::vector<double> expected(256);
    for (int i = 0; i < 256; ++i) {
      for (int j = 0; j < 256; ++j) sharp[i] += wiener[std::abs(i - j)] * counts[j];
    }
    for (int i = 0; i < 256; ++i) {
      double mass = 1e-300;
      for (int j = 0; j < 256; ++j) {
        const double share =
            std::max(sharp[j], 0.0) * std::exp(-(i - j) * (i - j) / (2 * variance));
        mass += share;
        expected[i] += share * j;
      }
      expected[i] /= mass;
    }
    return expected;
  }

  std::vector<double> fit(const Spline& spline, int iterations) {
    std::vector<Terms> terms(voxels_.size());
    std::ranges::transform(voxels_, terms.begin(), [&](const Index& v) { return spline.terms(v); });
    std::vector<double> controls(std::size_t{room} * room * room);
    for (int iteration = 0; iteration < iterations; ++iteration) {
      const std::vector<double> expected = sharpened();
      std::vector<double> steps(controls.size());
      std::vector<double> supports(controls.size(), 1e-300);
      for (std::size_t i = 0; i < terms.size(); ++i) {
        const auto bin = static_cast<int>(logs_[i]);
        const double residual =
            logs_[i] - std::lerp(expected[bin], expected[bin + 1], logs_[i] - bin);
        double squares = 0;
        for (const auto& [point, w] : terms[i]) squares += w * w;
        for (const auto& [point, w] : terms[i]) {
          steps[point] += w * w * w * residual / squares;
          supports[point] += w * w;
        }
      }
      for (std::size_t c = 0; c < steps.size(); ++c) controls[c] += steps[c] /= supports[c];
      for (std::size_t i = 0; i < terms.size(); ++i) {
        for (const auto& [point, w] : terms[i]) logs_[i] -= w * steps[point];
      }
    }
    return controls;
  }

  std::vector<Index> voxels_;
  std::vector<double> logs_;
};

/// A ball of two noisy tissues on a dark ground, under a smooth gain.
Volume shaded_ball(const Geometry& grid, PixelType type = float32) {
  Volume ball = noise(grid);
  ball.type = type;
  ball.each([&](const Index& voxel, int) {
    Point p{};
    for (int axis = 0; axis < 3; ++axis) {
      p[axis] = static_cast<double>(2 * voxel[axis] + 1) / static_cast<double>(grid.size[axis]) - 1;
    }
    const double tissue = (voxel[0] / 3 + voxel[1] / 2 + voxel[2]) % 3 == 0 ? 140 : 90;
    const double gain = std::exp(0.12 * p[0] - 0.1 * p[1] * p[1] + 0.08 * p[0] * p[2]);
    const bool inside = std::hypot(p[0], p[1], p[2]) < 1.1;
    const double value = (inside ? tissue * gain : 4) + ball.at(voxel) / 25;
    ball.at(voxel) = type == float32 ? static_cast<float>(value) : std::round(value);
  });
  return ball;
}

Volume with_stray_voxels(Volume volume) {
  std::size_t place = volume.values.size() / 2;
  for (const double value : {1e5, 3e38, nan, inf, -inf, 0.0, -90.0}) {
    volume.values[place += 3] = static_cast<float>(value);
  }
  return volume;
}

/// Unless it `gives_spacing`, the default must come to that of the settings.
Case against_plain_n4(std::string name, const Volume& input, const PlainN4::Settings& settings,
                      bool gives_spacing = true) {
  const auto work = [=](const Image& image, const Context& /*context*/) {
    return bias_field(image, {settings.mask ? std::optional(settings.mask->image()) : std::nullopt,
                              gives_spacing ? std::optional(settings.grid_spacing) : std::nullopt,
                              settings.iterations});
  };
  return {std::move(name), input, work,
          [=](const Volume& volume) { return PlainN4::field_of(volume, settings); },
          rounding(float32)};
}

const Cases bias_cases("bias", [](CaseList& list) {
  list.push_back(against_plain_n4("small_with_stray_voxels",
                                  with_stray_voxels(shaded_ball(oblique({13, 9, 2}))), {7, 1}));
  list.push_back(against_plain_n4("of_a_volume", shaded_ball(oblique({37, 21, 19})), {9, 3}));
  // Every other column is sampled, and the rows come in bands.
  list.push_back(against_plain_n4("of_a_wide_slice",
                                  shaded_ball({.size = {301, 67, 1}, .spacing = {1, 2, 1}}),
                                  {75, 2, {2, 1, 1}}, false));
  list.push_back(
      against_plain_n4("extra_of_the_finest_lattice", shaded_ball({{67, 66, 5}}), {66.0 / 32, 1}));
  list.push_back(against_plain_n4("extra_of_a_long_column", shaded_ball({{1, 1, 70001}}),
                                  {70000.0 / 16, 2, {1, 1, 274}}, false));
  const Volume bytes = shaded_ball(oblique({23, 17, 7}), uint8);
  const Volume some = noise(bytes.geometry).map(uint8, [](double v) { return v > 0 ? 7 : 0; });
  list.push_back(against_plain_n4("extra_of_bytes_in_a_mask", bytes, {10, 3, {1, 1, 1}, some}));

  const Volume ball = with_stray_voxels(shaded_ball(oblique({19, 11, 7})));
  list.push_back({"is_divided_out",
                  ball.map(float32, [](double v) { return v > 999 && v < inf ? 1 : v; }),
                  "correct_bias grid_spacing=30 iterations=4", [](const Volume& input) {
                    Volume result = PlainN4::field_of(input, {30, 4});
                    result.each([&](const Index& voxel, int) {
                      result.at(voxel) = input.at(voxel) / result.at(voxel);
                    });
                    return result;
                  }});
  const auto unchanged = [&](const char* name, const Volume& input) {
    list.push_back(written_out(name, input, "correct_bias iterations=3", input));
  };
  unchanged("leaves_a_constant", ball.map(float32, [](double) { return 77.25; }));
  unchanged("leaves_one_voxel", row_of(float32, {5}));
  unchanged("extra_leaves_float64", row_of(float64, {0, 0.1, 0.1, -3, 0.1}));
});

VOXLANE_DEVICE_SUITE(Bias);

TEST_P(Bias, NeedsAPositiveVoxel) {
  const Image dark = row_of(float32, {0, -1, nan, inf}).image();
  EXPECT_EQ(error_from([&] { correct_bias(dark).evaluate(context); }),
            "correct_bias: the image has no positive voxel");
  const Image bright = row_of(float32, {1, 2, 3, 4}).image();
  const Image empty = row_of(float32, {0, 0, 0, 0}).image();
  EXPECT_THAT(error_from([&] { bias_field(bright, {empty}).evaluate(context); }),
              HasSubstr("bias_field: the mask is empty"));
}

TEST(BiasArguments, AreChecked) {
  const Volume ball = shaded_ball({{65, 5, 3}});
  EXPECT_THAT(error_from(ball, "correct_bias grid_spacing=1.9"), HasSubstr("at least 2,"));
  EXPECT_THAT(error_from(ball, "correct_bias grid_spacing=nan"), HasSubstr("finite"));
  EXPECT_THAT(error_from(ball, "correct_bias iterations=0"), HasSubstr("1 to 1000"));
  EXPECT_THAT(error_from(noise({{5, 4, 3}}, uint8, 3), "bias_field"), HasSubstr("3 components"));
  EXPECT_THAT(error_from([&] { correct_bias(ball.image(), {row_of(uint8, {1}).image()}); }),
              HasSubstr("different grids"));
}

}  // namespace
}  // namespace voxlane::test
