// `register_images` on scans of an egg whose true map is known in closed form.

#include "voxlane/registration.hpp"

#include <gmock/gmock.h>

#include <numbers>

#include "algorithms/registration/frame.hpp"
#include "support/marble.hpp"
#include "support/on_every_device.hpp"
#include "voxlane/ops.hpp"

namespace voxlane::test {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr std::array all_models{TransformModel::rigid, TransformModel::affine,
                                TransformModel::bspline, TransformModel::diffeomorphic};

Matrix turned_by(double degrees, int about) {
  const double angle = degrees * std::numbers::pi / 180;
  const int64_t a = (about + 1) % 3;
  const int64_t b = (about + 2) % 3;
  Matrix turn = identity_matrix;
  turn[4 * a] = turn[4 * b] = std::cos(angle);
  turn[3 * b + a] = std::sin(angle);
  turn[3 * a + b] = -std::sin(angle);
  return turn;
}

Geometry about_the_egg(const Index& size, const std::array<double, 3>& spacing,
                       const Matrix& direction) {
  return {size, spacing, times(direction, centred_grid(size, spacing).origin), direction};
}

/// A map that the model can follow, and the simpler ones cannot.
Marble::Map motion_for(TransformModel model, int dimension) {
  const double deep = dimension == 3 ? 1 : 0;
  Affine linear{times(turned_by(7, 2), turned_by(-5 * deep, 0)), {3, -2, 2.5 * deep}};
  if (model != TransformModel::rigid)
    linear.matrix = times(linear.matrix, Matrix{1.06, 0.03, 0, 0, 0.96, 0, 0, 0, 1});
  const double wave = model > TransformModel::affine ? 2 : 0;
  return [=](const Point& p) {
    return linear({p[0] + wave * std::sin(p[1] / 12), p[1] + wave * std::cos((p[0] + p[2]) / 15),
                   p[2] + deep * wave * std::sin(p[0] / 13)});
  };
}

/// On grids that are turned, mirrored and anisotropic.
struct EggScans {
  EggScans(int dimension, Marble::Map map, Marble::Contrast contrast = Marble::folded)
      : truth(std::move(map)) {
    const Matrix mirrored{0, 1, 0, 1, 0, 0, 0, 0, 1};
    const bool is_3d = dimension == 3;
    fixed = Marble().scan(is_3d ? about_the_egg({45, 51, 31}, {2, 1.7, 2.4},
                                                times(turned_by(20, 0), turned_by(-15, 2)))
                                : about_the_egg({131, 141, 1}, {0.8, 0.7, 1}, turned_by(35, 2)),
                          contrast, truth);
    moving = Marble().scan(
        is_3d ? about_the_egg({47, 43, 37}, {1.8, 2.2, 2.1}, times(turned_by(10, 1), mirrored))
              : about_the_egg({127, 113, 1}, {0.75, 0.9, 1}, mirrored),
        Marble::rising);
  }

  EggScans(int dimension, TransformModel model)
      : EggScans(dimension, motion_for(model, dimension)) {}

  Registration fit(const RegistrationOptions& options = {}, const Context& context = {}) const {
    return register_images(fixed.image(), moving.image(), options, context);
  }

  /// The mean in the egg, in mm.
  double error_of(const Registration& result) const {
    std::vector<Point> points;
    fixed.each([&](const Index& voxel, int) {
      const Point point = fixed.geometry.point_at(voxel);
      if (voxel[0] % 3 == 0 && Marble::radius(truth(point)) < 0.9) points.push_back(point);
    });
    const std::vector found =
        transform_points(result.transform, points, Context({.device = "cpu"}));
    double sum = 0;
    for (std::size_t i = 0; i < points.size(); ++i) {
      const Point right = truth(points[i]);
      sum += std::hypot(found[i][0] - shift[0] - right[0], found[i][1] - shift[1] - right[1],
                        found[i][2] - shift[2] - right[2]);
    }
    return sum / static_cast<double>(points.size());
  }

  void expect_within(double mm, const Registration& result) const {
    EXPECT_LT(error_of(result), mm);
    EXPECT_TRUE(result.improved);
    EXPECT_GT(result.least_jacobian, 0);
    EXPECT_THAT(result.warnings, IsEmpty());
  }

  Marble::Map truth;
  Volume fixed, moving;
  /// Of the moving scan's header.
  Point shift{};
};

/// A twentieth of a 3D voxel for a linear model, and a fifth for the others.
double allowed_for(TransformModel model) {
  return model > TransformModel::affine ? 0.4 : 0.1;
}

std::vector<float> bits_of(const Registration& result) {
  return displacement_field(result.transform, result.fixed.geometry())
      .to_vector<float>(Context({.device = "cpu"}));
}

class Register : public testing::Test {
 protected:
  Context cpu{{.device = "cpu"}};
};

VOXLANE_DEVICE_SUITE(RegisterOnEveryDevice);

TEST_P(RegisterOnEveryDevice, EveryModelFindsItsMotion) {
  for (const int dimension : {2, 3}) {
    for (const TransformModel model : all_models) {
      SCOPED_TRACE(testing::Message() << dimension << "D, model " << static_cast<int>(model));
      const EggScans scans(dimension, model);
      scans.expect_within(allowed_for(model), scans.fit({model}, context));
    }
  }
}

TEST_P(RegisterOnEveryDevice, EveryMetricFindsAWarp) {
  const EggScans scans(3, motion_for(TransformModel::bspline, 3), Marble::rising);
  for (const Metric metric :
       {Metric::normalized_mutual_information, Metric::local_correlation, Metric::mean_squares}) {
    SCOPED_TRACE(static_cast<int>(metric));
    const Registration result = scans.fit({.metric = metric}, context);
    scans.expect_within(0.4, result);
    EXPECT_EQ(result.metric_after < result.metric_before, metric == Metric::mean_squares);
  }
}

TEST_P(RegisterOnEveryDevice, TenRunsGiveTheSameBytes) {
  const EggScans scans(3, TransformModel::bspline);
  const RegistrationOptions brief{.initial = Transform{}, .max_steps = 5};
  const std::vector first = bits_of(scans.fit(brief, context));
  for (int run = 1; run < 10; ++run) EXPECT_TRUE(bits_of(scans.fit(brief, context)) == first);
}

TEST_F(Register, ThreadsDoNotChangeAByte) {
  const EggScans scans(3, TransformModel::bspline);
  for (const TransformModel model : {TransformModel::bspline, TransformModel::diffeomorphic}) {
    const auto bits = [&](int threads) {
      return bits_of(scans.fit({model}, Context({.device = "cpu", .threads = threads})));
    };
    const std::vector first = bits(1);
    EXPECT_TRUE(bits(2) == first);
    EXPECT_TRUE(bits(7) == first);
  }
}

TEST_F(Register, StrayVoxelsDoNotMatter) {
  EggScans scans(3, TransformModel::bspline);
  const double clean = scans.error_of(scans.fit({}, cpu));
  scans.fixed.at({22, 25, 15}) = scans.moving.at({20, 20, 20}) = 1e5;
  scans.fixed.at({12, 25, 15}) = nan;
  scans.moving.at({30, 20, 20}) = -inf;
  scans.expect_within(1.1 * clean, scans.fit({}, cpu));
}

TEST_F(Register, AScanStaysOnItself) {
  for (const int dimension : {2, 3}) {
    const Image scan = EggScans(dimension, std::identity{}).moving.image();
    for (const TransformModel model : all_models) {
      const Registration result = register_images(scan, scan, {model}, cpu);
      const auto most = std::ranges::max(bits_of(result), {}, [](float v) { return v * v; });
      EXPECT_NEAR(most, 0, 1e-5) << dimension << "D, model " << static_cast<int>(model);
      EXPECT_FALSE(result.improved);
      EXPECT_THAT(result.warnings, Contains(HasSubstr("did not improve")));
    }
  }
}

TEST_F(Register, ShadingInEitherScanIsTakenOut) {
  EggScans scans(3, TransformModel::bspline);
  for (const auto& [scan, axis] : {std::pair{&scans.fixed, 0}, {&scans.moving, 2}}) {
    scan->each([&, scan = scan, axis = axis](const Index& voxel, int) {
      scan->at(voxel) *= std::exp(0.35 * std::sin(scan->geometry.point_at(voxel)[axis] / 30));
    });
  }
  const Registration result = scans.fit({}, cpu);
  scans.expect_within(0.4, result);
  EXPECT_TRUE(result.corrected_fixed_bias && result.corrected_moving_bias);
  EXPECT_GT(scans.error_of(scans.fit({.correct_bias = false}, cpu)), 1.5 * scans.error_of(result));
}

TEST_F(Register, HounsfieldUnitsHaveNoShading) {
  EggScans scans(3, TransformModel::rigid);
  for (double& value : scans.moving.values) value -= 1000;
  const Registration result = scans.fit({TransformModel::rigid}, cpu);
  scans.expect_within(0.1, result);
  EXPECT_TRUE(result.corrected_fixed_bias);
  EXPECT_FALSE(result.corrected_moving_bias);
}

TEST_F(Register, ThePaddingOfACtDoesNotCount) {
  for (const double padding : {-2048, -32768}) {
    EggScans scans(3, motion_for(TransformModel::rigid, 3), Marble::rising);
    for (Volume* scan : {&scans.fixed, &scans.moving}) {
      scan->each([&](const Index& voxel, int) {
        const Point p = scan->geometry.point_at(voxel);
        scan->at(voxel) = std::hypot(p[0], p[1]) > 28 ? padding : scan->at(voxel) / 2 - 1000;
      });
    }
    scans.expect_within(0.1, scans.fit({TransformModel::rigid}, cpu));
  }
}

TEST_F(Register, AStrippedScanIsNotStretchedOverWhatItLacks) {
  EggScans scans(3, motion_for(TransformModel::bspline, 3), Marble::rising);
  scans.fixed.each([&](const Index& voxel, int) {
    const double radius = Marble::radius(scans.truth(scans.fixed.geometry.point_at(voxel)));
    if (radius > 1.07 && radius < 1.3) scans.fixed.at(voxel) = 900;
  });
  for (const TransformModel model : {TransformModel::bspline, TransformModel::diffeomorphic})
    scans.expect_within(0.4, scans.fit({model}, cpu));
}

TEST_F(Register, AMirrorIsNoFold) {
  const Transform mirror = Transform::affine({-1, 0, 0, 0, 1, 0, 0, 0, 1});
  for (const TransformModel model : all_models) {
    EggScans scans(2, model);
    Geometry& grid = scans.moving.geometry;
    for (double* along_l : {&grid.origin[0], &grid.direction[0], &grid.direction[1]})
      *along_l *= -1;
    Registration result = scans.fit({.transform = model, .initial = mirror}, cpu);
    result.transform = result.transform.then(mirror);
    scans.expect_within(allowed_for(model), result);
  }
}

TEST_F(Register, NoLevelIsFinerThanTheVoxels) {
  const EggScans scans(2, TransformModel::bspline);
  const Registration result = scans.fit({.resolution = 1e-300}, cpu);
  EXPECT_EQ(result.options.resolution, 0.7);
  scans.expect_within(0.4, result);
}

TEST_F(Register, TheSearchFindsFarAndTurnedScans) {
  for (const int dimension : {2, 3}) {
    for (const double degrees : {0, 70, 180}) {
      SCOPED_TRACE(testing::Message() << dimension << "D, " << degrees << " degrees");
      EggScans scans(dimension, Affine{turned_by(degrees, 2)});
      scans.shift = {200, -120, dimension == 3 ? 200.0 : 0};
      for (int axis = 0; axis < 3; ++axis) scans.moving.geometry.origin[axis] += scans.shift[axis];
      const Registration result = scans.fit({TransformModel::rigid}, cpu);
      scans.expect_within(0.1, result);
      EXPECT_TRUE(std::isnan(result.metric_before));
    }
  }
}

TEST_F(Register, ASlabOfEightSlicesFindsItsPlace) {
  const Geometry slab{{45, 41, 8}, {1.9, 1.9, 2}, {-42, -38, -7}};
  const Affine motion{turned_by(6, 0), {2, -3, 11}};
  EggScans scans(3, motion);
  scans.fixed = Marble().scan(slab, Marble::folded, motion);
  scans.expect_within(0.2, scans.fit({TransformModel::rigid}, cpu));

  // The other way round.
  Registration back =
      register_images(scans.moving.image(), scans.fixed.image(), {TransformModel::rigid}, cpu);
  back.transform = invert(back.transform, slab).transform;
  scans.expect_within(0.2, back);
}

TEST_F(Register, MasksHideWhatMovesAnotherWay) {
  for (const bool of_fixed : {true, false}) {
    EggScans scans(3, TransformModel::rigid);
    Volume& scan = of_fixed ? scans.fixed : scans.moving;
    const Volume other = Marble().scan(scan.geometry, of_fixed ? Marble::folded : Marble::rising,
                                       Affine{.offset = {0, 6, -4}});
    scan.each([&](const Index& voxel, int) {
      if (scan.geometry.point_at(voxel)[0] < 8) scan.at(voxel) = other.at(voxel);
    });
    // On a grid of its own.
    Volume mask{{{15, 33, 31}, {3, 3, 3}, {13, -48, -45}}, PixelType::uint8};
    std::ranges::fill(mask.values, 255);
    RegistrationOptions options{TransformModel::rigid};
    EXPECT_GT(scans.error_of(scans.fit(options, cpu)), 2);
    (of_fixed ? options.fixed_mask : options.moving_mask) = mask.image();
    // A cap of the egg has to place all of it.
    scans.expect_within(0.3, scans.fit(options, cpu));
  }
}

TEST_F(Register, TheDiffeomorphicModelFollowsATwist) {
  // The rim stays, and the middle turns by 50 degrees.
  const EggScans scans(
      2,
      [](const Point& p) {
        return times(turned_by(50 * std::exp(-(p[0] * p[0] + p[1] * p[1]) / 500), 2), p);
      },
      Marble::rising);
  scans.expect_within(0.4, scans.fit({TransformModel::diffeomorphic}, cpu));
}

TEST_F(Register, DoubtfulFitsSayWhy) {
  EggScans scans(2, TransformModel::bspline);
  const auto warnings = [&](const RegistrationOptions& options) {
    return scans.fit(options, cpu).warnings;
  };
  EXPECT_THAT(warnings({.max_steps = 3}), Contains(HasSubstr("did not converge")));
  const Transform far = Transform::affine(identity_matrix, {300, 0, 0});
  EXPECT_THAT(warnings({.initial = far}), Contains(HasSubstr("0% of the smaller scan")));
  EggScans inverted(2, motion_for(TransformModel::rigid, 2), Marble::rising);
  inverted.moving = Marble().scan(
      inverted.fixed.geometry, [](double vein) { return 900 - 500 * vein; }, inverted.truth);
  EXPECT_THAT(inverted.fit({.metric = Metric::mean_squares}, cpu).warnings,
              Contains(HasSubstr("may not suit")));
  scans.moving = Marble(2).scan(scans.moving.geometry, Marble::rising);
  EXPECT_THAT(warnings({.grid_spacing = 3, .stiffness = 0}), Contains(HasSubstr("folds")));
  scans.moving = noise(scans.moving.geometry);
  for (const TransformModel model : all_models)
    EXPECT_THAT(warnings({model}), Contains(HasSubstr("little in common")));
}

TEST_F(Register, BadRequestsNameTheirCause) {
  const EggScans scans(2, TransformModel::rigid);
  const Image scan = scans.fixed.image();
  const Image black = 0 * scan;
  const auto refusal = [&](const Image& moving, const RegistrationOptions& options = {}) {
    return error_from([&] { register_images(scan, moving, options, cpu); });
  };
  EXPECT_THAT(refusal(black + 7), HasSubstr("the moving image is 7 everywhere"));
  EXPECT_THAT(refusal(black / 0), HasSubstr("no finite voxel"));
  EXPECT_THAT(refusal(scan, {.fixed_mask = black}), HasSubstr("the fixed mask is empty"));
  EXPECT_THAT(refusal(scan, {.moving_mask = black}), HasSubstr("the moving mask is empty"));
  EXPECT_THAT(refusal(scan, {.fixed_mask = scan == 0}), HasSubstr("0 everywhere in its mask"));
  EXPECT_THAT(refusal(noise({{5, 6, 7}}).image()), HasSubstr("2D and the moving one 3D"));
  EXPECT_THAT(refusal(noise({{9, 1, 1}}).image()), HasSubstr("at least 2 voxels"));
  EXPECT_THAT(refusal(gradient(scan)), HasSubstr("the moving image"));
  EXPECT_THAT(refusal(scan, {.initial = Transform::affine({})}), HasSubstr("singular"));
  EXPECT_THAT(refusal(scan, {.initial = Transform::displacement(gradient(scan))}),
              HasSubstr("must be linear"));
  EXPECT_THAT(refusal(scan, {.resolution = 90}), HasSubstr("too coarse"));
  EXPECT_THAT(refusal(scan, {.grid_spacing = 1e-4}), HasSubstr("grid_spacing"));
  EXPECT_THAT(refusal(scan, {.stiffness = nan}), HasSubstr("stiffness"));
  EXPECT_THAT(refusal(scan, {.window = 0}), HasSubstr("window"));
  EXPECT_THAT(refusal(scan, {.bins = 65}), HasSubstr("bins"));
  EXPECT_THAT(refusal(scan, {.max_steps = 0}), HasSubstr("max_steps"));
}

}  // namespace
}  // namespace voxlane::test
