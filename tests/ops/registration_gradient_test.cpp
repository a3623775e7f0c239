// Every gradient that registration climbs, against finite differences of what it measures.

#include "algorithms/registration/frame.hpp"
#include "algorithms/registration/spline_model.hpp"
#include "ops/matching/pairs.hpp"
#include "ops/matching/pose.hpp"
#include "ops/matching/pull.hpp"
#include "support/marble.hpp"
#include "support/on_every_device.hpp"
#include "voxlane/ops.hpp"

namespace voxlane::test {
namespace {

constexpr std::array all_metrics{Metric::mutual_information, Metric::normalized_mutual_information,
                                 Metric::local_correlation, Metric::mean_squares};

/// Two scans that are a few mm apart. The moving one holds all samples, wherever they are nudged;
/// the fixed one has a hole in its mask.
struct Misaligned {
  explicit Misaligned(int dimension) : depth(dimension == 3 ? 1 : 0) {
    const auto unit = [](double vein) { return 0.5 + 0.4 * vein; };
    const auto other = [](double vein) { return 0.3 + 0.3 * vein + 0.2 * vein * vein; };
    const double mm = dimension == 3 ? 2 : 0.7;
    const auto grid = [&](double x, double y, double z) {
      return centred_grid(
          {std::llround(x / mm), std::llround(y / mm), 1 + depth * std::llround(z / mm)},
          {mm, 1.1 * mm, 1.2 * mm});
    };
    Volume holed = Marble().scan(grid(70, 62, 44), other);
    holed.each([&](const Index& voxel, int) {
      if (voxel[0] > 20 && voxel[1] < 9) holed.at(voxel) = nan;
    });
    fixed = holed;
    moving = Marble().scan(grid(98, 86, 68), unit);
    extent = Extent::of(holed.geometry);
    lattice = Sampler(extent, holed.geometry, 20'000).lattice(3);
    if (depth) pose.offset[2] = 0.9;
  }

  Image pairs(const Affine& map, const std::optional<Image>& controls = {}) const {
    return sample_pairs(fixed.image(), moving.image(), lattice, poses_at_rest({map}), controls);
  }

  int64_t depth;
  Volume fixed, moving;
  Extent extent;
  Geometry lattice;
  Affine pose{{1.01, 0.03, 0, -0.04, 0.98, 0, 0, 0, 1}, {1.5, -1.1, 0}};
};

/// What turns a sum of slopes into the derivative of the score.
double per_slope(Metric metric, const Image& pairs, const Context& context) {
  const auto read = [&](Metric which) { return Similarity(which, 24, 9, 1).read(pairs, context); };
  const Similarity::Reading own = read(metric);
  if (metric != Metric::normalized_mutual_information) return 1 / own.pairs;
  const double joint_entropy = read(Metric::mutual_information).metric / (own.metric - 1);
  return own.score / own.metric / joint_entropy / own.pairs;
}

double dot_of(const Volume& a, const Volume& b) {
  return std::inner_product(a.values.begin(), a.values.end(), b.values.begin(), 0.0);
}

VOXLANE_DEVICE_SUITE(RegistrationGradient);

TEST_P(RegistrationGradient, OfEveryMetricByControlPoints) {
  for (const int dimension : {2, 3}) {
    const Misaligned scans(dimension);
    const Geometry grid = control_grid(scans.extent, 17);
    const auto random = [&](unsigned seed) {
      Volume controls = noise(grid, PixelType::float32, 3, seed);
      controls.each(
          [&](const Index& at, int c) { controls.at(at, c) *= c < dimension ? 0.02 : 0; });
      return controls;
    };
    const Image controls = random(1).image();
    const Image pairs = scans.pairs(scans.pose, controls).evaluate(context);
    for (const Metric metric : all_metrics) {
      SCOPED_TRACE(testing::Message() << dimension << "D, metric " << static_cast<int>(metric));
      const Similarity similarity(metric, 24, 9, 1);
      const Image slopes = similarity.slopes(pairs, similarity.read(pairs, context));
      const Volume gradient = Volume::of(pull_on_controls(pairs, slopes, grid), context);
      const double scale = per_slope(metric, pairs, context);
      const double length = std::sqrt(dot_of(gradient, gradient));
      // Along itself, which shows a wrong scale, and at random, which shows a missing term.
      const Volume own = gradient.map(PixelType::float32, [&](double v) { return 8 * v / length; });
      for (const Volume& way : {own, random(2), random(3)}) {
        const auto score = [&](double by) {
          const Image nudged = (controls + by * way.image()).evaluate(context);
          return similarity.read(scans.pairs(scans.pose, nudged), context).score;
        };
        EXPECT_NEAR((score(0.02) - score(-0.02)) / 0.04, scale * dot_of(gradient, way),
                    0.005 * scale * dot_of(gradient, own));
      }
    }
  }
}

TEST_P(RegistrationGradient, OfEveryMetricByPoses) {
  const Misaligned scans(3);
  const Image pairs = scans.pairs(scans.pose).evaluate(context);
  constexpr double radius = 20;
  for (const Metric metric : all_metrics) {
    const Similarity similarity(metric, 24, 9, 1);
    const Image slopes = similarity.slopes(pairs, similarity.read(pairs, context));
    const double scale = per_slope(metric, pairs, context);
    for (const bool is_rigid : {true, false}) {
      // A mean that keeps nothing is the gradient.
      const std::vector row = advance_poses(poses_at_rest({scans.pose}), pairs, slopes,
                                            {is_rigid, {}, radius}, {0, 0, 0, 1})
                                  .to_vector<float>(context);
      const std::span gradient(&row[pose_parameters], pose_parameters);
      const double most = std::abs(std::ranges::max(gradient, {}, [](float v) { return v * v; }));
      for (int i = 0; i < pose_parameters; ++i) {
        const auto score = [&](double by) {
          Affine nudge;
          if (i >= 9) nudge.offset[i - 9] = by;
          if (i < 9) nudge.matrix[i] += by / radius;
          if (i < 9 && is_rigid) nudge.matrix[i % 3 * 3 + i / 3] -= by / radius;
          return similarity.read(scans.pairs(nudge.then(scans.pose)), context).score;
        };
        EXPECT_NEAR((score(0.01) - score(-0.01)) / 0.02, scale * gradient[i], 0.005 * scale * most)
            << "metric " << static_cast<int>(metric) << ", rigid " << is_rigid << ", entry " << i;
      }
    }
  }
}

TEST(SplineParts, SubdividingKeepsTheSpline) {
  for (const Index& size : {Index{37, 29, 19}, Index{41, 33, 1}}) {
    const Geometry scan = centred_grid(size, {1.3, 1.7, 2.1});
    const Extent extent = Extent::of(scan);
    Volume coarse = noise(control_grid(extent, 14), PixelType::float32, 3);
    if (size[2] == 1) coarse.each([&](const Index& at, int) { coarse.at(at, 2) = 0; });
    const auto field = [&](const Image& controls) {
      return Volume::of(displacement_field(Transform::bspline(controls), scan), {});
    };
    expect_same(field(subdivided(coarse.image(), control_grid(extent, 7))), field(coarse.image()),
                1e-5);
  }
}

}  // namespace
}  // namespace voxlane::test
