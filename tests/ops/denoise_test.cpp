#include "voxlane/denoise.hpp"

#include <gmock/gmock.h>

#include <numeric>

#include "support/on_every_device.hpp"
#include "support/reference.hpp"
#include "voxlane/measure.hpp"
#include "voxlane/ops.hpp"

namespace voxlane::test {
namespace {

using testing::HasSubstr;
using enum PixelType;

Case bilateral_case(std::string name, const Volume& input, double sigma, double range_sigma) {
  const auto reference = [=](const Volume& volume) {
    const auto& h = volume.geometry.spacing;
    Index radius{};
    for (int i = 0; i < volume.geometry.dimension(); ++i)
      radius[i] = std::lround(std::ceil(2.5 * sigma / h[i]));
    Volume result = volume.map(filtered_type(volume.type), std::identity());
    volume.each([&](const Index& voxel, int component) {
      double sum = 0;
      double norm = 0;
      for_each_offset(radius, [&](const Index& by) {
        const double value = sample(volume, moved(voxel, by), component, "nearest");
        const double stair =
            std::floor(std::abs(value - volume.at(voxel, component)) * (100 / (4 * range_sigma)));
        if (!(stair < 100)) return;
        double squares = std::pow(stair / 25, 2);
        for (int i = 0; i < 3; ++i)
          squares += std::pow(static_cast<double>(by[i]) * h[i] / sigma, 2);
        sum += value * std::exp(-squares / 2);
        norm += std::exp(-squares / 2);
      });
      result.at(voxel, component) = sum / norm;
    });
    return result;
  };
  return {std::move(name), input,
          fmt::format("bilateral sigma={} range_sigma={}", sigma, range_sigma), reference};
}

const Cases bilateral_cases("bilateral", [](CaseList& list) {
  list.push_back(
      bilateral_case("on_the_stairs_edges", noise(oblique({35, 11, 7}), uint8), 0.7, 30));
  const Volume spoilt = noise(oblique({9, 7, 1}), float32, 2).map(float32, [](double v) {
    return v > 90 ? nan : std::round(v);
  });
  list.push_back(bilateral_case("small_with_nan", spoilt, 0.5, 20));
  list.push_back(bilateral_case("wider_than_the_image", noise(oblique({9, 7, 2}), float64), 4, 50));
  for (const int range_sigma : {7, 49, 77, 103}) {
    list.push_back(bilateral_case(fmt::format("extra_range_{}", range_sigma),
                                  noise({{35, 19, 1}}, uint8), 0.7, range_sigma));
  }
});

Index one_step(int axis, int sign) {
  Index by{};
  by[axis] = sign;
  return by;
}

/// Per mm, by central differences.
double central_slope(const Volume& volume, const Index& voxel, int axis) {
  return (sample(volume, moved(voxel, one_step(axis, 1)), 0, "nearest") -
          sample(volume, moved(voxel, one_step(axis, -1)), 0, "nearest")) /
         2 / volume.geometry.spacing[axis];
}

Volume squared_slopes(const Volume& volume) {
  Volume squares{volume.geometry};
  squares.each([&](const Index& voxel, int) {
    for (int axis = 0; axis < 3; ++axis)
      squares.at(voxel) += std::pow(central_slope(volume, voxel, axis), 2);
  });
  return squares;
}

double mean_value(const Volume& volume) {
  return std::reduce(volume.values.begin(), volume.values.end()) /
         static_cast<double>(volume.values.size());
}

double explicit_change(const Volume& u, const Index& voxel, double k, bool by_curvature) {
  double speed = 0;
  std::array<double, 2> upwind{};
  for (int axis = 0; axis < u.geometry.dimension(); ++axis) {
    for (const int sign : {-1, 1}) {
      const Index next = moved(voxel, one_step(axis, sign));
      const double rise = (sample(u, next, 0, "nearest") - u.at(voxel)) / u.geometry.spacing[axis];
      double squares = rise * rise;
      for (const int other : {(axis + 1) % 3, (axis + 2) % 3}) {
        squares +=
            std::pow((central_slope(u, voxel, other) + central_slope(u, next, other)) / 2, 2);
      }
      speed += rise * std::exp(-squares / k) / (by_curvature ? std::sqrt(1e-10 + squares) : 1);
      upwind[rise > 0] += rise * rise;
    }
  }
  return by_curvature ? speed * std::sqrt(upwind[speed > 0]) : speed;
}

Case explicit_case(std::string name, const Volume& input, bool by_curvature) {
  const auto reference = [=](Volume u) {
    for (int iteration = 0; iteration < 2; ++iteration) {
      const Volume old = u;
      const double k = 2 * 1.5 * 1.5 * mean_value(squared_slopes(old));
      u.each([&](const Index& voxel, int) {
        u.at(voxel) += 0.05 * explicit_change(old, voxel, k, by_curvature);
      });
    }
    u.type = filtered_type(u.type);
    return u;
  };
  return {std::move(name), input,
          fmt::format("{}_anisotropic_diffusion iterations=2 conductance=1.5 time_step=0.05",
                      by_curvature ? "curvature" : "gradient"),
          reference};
}

/// Adds the solution on the line from `first` to `sum`, by Thomas's algorithm.
void add_implicit_line(const Volume& u, const Volume& g, Index voxel, int axis, double coupling,
                       Volume& sum) {
  const std::int64_t n = u.geometry.size[axis];
  std::vector<long double> weight(n + 1), diagonal(n), side(n);
  for (std::int64_t i = 0; i < n; ++i) {
    voxel[axis] = i;
    if (i + 1 < n)
      weight[i + 1] = coupling * (g.at(voxel) + g.at(moved(voxel, one_step(axis, 1)))) / 2;
    const long double share = i > 0 ? weight[i] / diagonal[i - 1] : 0;
    diagonal[i] = 1 + weight[i] + weight[i + 1] - share * weight[i];
    side[i] = u.at(voxel) + (i > 0 ? share * side[i - 1] : 0);
  }
  long double x = 0;
  for (voxel[axis] = n - 1; voxel[axis] >= 0; --voxel[axis]) {
    x = (side[voxel[axis]] + weight[voxel[axis] + 1] * x) / diagonal[voxel[axis]];
    sum.at(voxel) += static_cast<double>(x);
  }
}

double diffusivity_at(double squared_slope, const std::string& kind) {
  if (kind == "weickert") return -std::expm1(-3.315 / std::pow(squared_slope, 4));
  if (kind == "rational") return 1 / (1 + squared_slope);
  return kind == "exponential" ? std::exp(-squared_slope) : 1;
}

/// Without a `contrast`, the default.
Case implicit_case(const std::string& name, const Volume& input, const std::string& kind,
                   double time_step, std::optional<double> contrast = {}) {
  const auto reference = [=](Volume u) {
    const int axes = u.geometry.dimension();
    const double squared_contrast =
        contrast ? *contrast * *contrast : mean_value(squared_slopes(u));
    for (int iteration = 0; iteration < 2; ++iteration) {
      const Volume g = squared_slopes(u).map(float64, [&](double squares) {
        return diffusivity_at(squares / squared_contrast, kind);
      });
      Volume sum{u.geometry};
      u.each([&](const Index& voxel, int) {
        for (int axis = 0; axis < axes; ++axis) {
          const double coupling = axes * time_step / std::pow(u.geometry.spacing[axis], 2);
          if (voxel[axis] == 0) add_implicit_line(u, g, voxel, axis, coupling, sum);
        }
      });
      u = sum.map(filtered_type(u.type), [&](double value) { return value / axes; });
    }
    return u;
  };
  return {name + '_' + kind, input,
          fmt::format("diffuse iterations=2 sigma=0 diffusivity={} time_step={} {}", kind,
                      time_step, contrast ? fmt::format("contrast={}", *contrast) : ""),
          reference};
}

const Cases diffusion_cases("diffusion", [](CaseList& list) {
  const Volume scan = noise(oblique({35, 19, 11}));
  list.push_back(explicit_case("by_gradient", scan, false));
  list.push_back(explicit_case("small_by_curvature", noise(oblique({9, 7, 1})), true));
  list.push_back(explicit_case("extra_by_curvature", noise(scan.geometry, int16), true));
  list.push_back(explicit_case("extra_in_float64", noise(oblique({35, 37, 1}), float64), false));
  const Volume flat = scan.map(float32, [](double) { return 0.75; });
  list.push_back(
      written_out("by_gradient_of_a_constant", flat, "gradient_anisotropic_diffusion", flat));

  list.push_back(implicit_case("implicit", noise(oblique({35, 19, 1})), "weickert", 2));
  list.push_back(implicit_case("extra_implicit", scan, "rational", 5));
  list.push_back(
      implicit_case("extra_implicit", noise(scan.geometry, float64), "exponential", 3, 60));
  const Volume raised =
      noise({{4200, 3, 2}}).map(float32, [](double v) { return std::round(v) + 100; });
  list.push_back(implicit_case("extra_implicit_long", raised, "rational", 1e6, 10));
  list.push_back(implicit_case("extra_implicit_long", noise({{2, 1100, 1}}), "linear", 2));
});

VOXLANE_DEVICE_SUITE(Diffuse);

TEST_P(Diffuse, KeepsTheMeanAndTheRangeAtAnyTimeStep) {
  const Image scan = (noise(oblique({35, 19, 1})).image() + 500).evaluate(context);
  const Summary before = summarize(scan, context);
  for (const double time_step : {0.01, 100.0, 1e9, 1e300}) {
    const Summary after = summarize(diffuse(scan, {.iterations = 2,
                                                   .time_step = time_step,
                                                   .sigma = 0,
                                                   .diffusivity = Diffusivity::weickert}),
                                    context);
    EXPECT_EQ(after.count, before.count);
    EXPECT_NEAR(after.mean, before.mean, before.mean * rounding(float32)) << time_step;
    EXPECT_GT(after.min, before.min);
    EXPECT_LT(after.max, before.max);
  }
}

TEST(LinearDiffusion, SpreadsAPointAsHeatDoes) {
  Volume point{{{201, 101, 1}, {0.5, 1, 1}}, float64};
  point.at({100, 50, 0}) = 1;
  const Volume spread =
      Volume::of(diffuse(point.image(),
                         {.iterations = 4, .time_step = 0.5, .diffusivity = Diffusivity::linear}),
                 Context({.device = "cpu"}));
  double variance = 0;
  spread.each([&](const Index& voxel, int) {
    variance += spread.at(voxel) * std::pow(0.5 * static_cast<double>(voxel[0] - 100), 2);
  });
  EXPECT_NEAR(variance, 2 * 4 * 0.5, 1e-9);
}

Case bessel_case(const std::string& settings, double variance, int radius) {
  const auto reference = [=](const Volume& volume) {
    std::vector<double> taps;
    for (int n = -radius; n <= radius; ++n)
      taps.push_back(static_cast<double>(std::cyl_bessel_il(std::abs(n), variance) /
                                         std::cyl_bessel_il(0, variance)));
    const double sum = std::reduce(taps.begin(), taps.end());
    for (double& tap : taps) tap /= sum;
    return convolve(volume, {taps});
  };
  return {fmt::format("of_radius_{}", radius), noise({{131, 5, 1}, {2, 1, 1}}),
          "discrete_gaussian " + settings, reference};
}

const Cases discrete_gaussian_cases("discrete_gaussian", [](CaseList& list) {
  list.push_back(bessel_case("variance=16,0", 4, 5));
  // Where ITK gives NaN.
  list.push_back(bessel_case("sigma=60,0", 900, 32));
});

const Cases unsharp_cases("unsharp", [](CaseList& list) {
  list.push_back({"adds_the_detail_over_a_threshold", noise(oblique({35, 19, 1})),
                  "unsharp sigma=2 amount=1.5 threshold=30", [](Volume volume) {
                    const Volume smooth = Volume::of(recursive_gaussian(volume.image(), {2}),
                                                     Context({.device = "cpu"}));
                    volume.each([&](const Index& voxel, int) {
                      const double detail = volume.at(voxel) - smooth.at(voxel);
                      if (std::abs(detail) > 30)
                        volume.at(voxel) += 1.5 * (detail - std::copysign(30, detail));
                    });
                    return volume;
                  }});
});

TEST(Denoising, RefusesWhatItCannotCompute) {
  const Volume fine = noise({{9, 7, 5}, {0.1, 0.1, 0.1}});
  EXPECT_THAT(error_from(fine, "gradient_anisotropic_diffusion time_step=0.0625"),
              HasSubstr("the most is 0.0166667"));
  EXPECT_THAT(error_from(fine, "diffuse time_step=0"), HasSubstr("over 0"));
  EXPECT_THAT(error_from(fine, "diffuse iterations=-1"), HasSubstr("from 0 to"));
  EXPECT_THAT(error_from(fine, "bilateral sigma=100"), HasSubstr("each voxel would take"));
  EXPECT_THAT(error_from(fine, "discrete_gaussian sigma=1 variance=1"), HasSubstr("not both"));
  EXPECT_THAT(error_from(noise({{9, 7, 5}}, uint8, 3), "diffuse"), HasSubstr("3 components"));
}

}  // namespace
}  // namespace voxlane::test
