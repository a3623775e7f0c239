#include "voxlane/transform.hpp"

#include <gmock/gmock.h>

#include "support/mappings.hpp"
#include "support/on_every_device.hpp"
#include "voxlane/measure.hpp"

namespace voxlane::test {
namespace {

using testing::HasSubstr;
using enum PixelType;

Volume field_from(const Geometry& grid, const PointMap& map, int components = 3) {
  Volume field{grid, float32, components};
  Point moved{};
  field.each([&](const Index& voxel, int c) {
    if (c == 0) moved = map(grid.point_at(voxel));
    field.at(voxel, c) = static_cast<float>(moved[c] - grid.point_at(voxel)[c]);
  });
  return field;
}

/// Along the grid's axes, with a domain that starts at voxel `from`.
Geometry controls_on(Geometry grid, const Index& size, double step, double from) {
  for (int axis = 0; axis < 3; ++axis) {
    if (size[axis] == 1) continue;
    for (int i = 0; i < 3; ++i)
      grid.origin[i] += grid.direction[3 * i + axis] * grid.spacing[axis] * (from - step);
    grid.spacing[axis] *= step;
  }
  grid.size = size;
  return grid;
}

Mapping gentle_warp(const Geometry& grid, bool is_bspline, int components = 3) {
  const auto smaller = [](double value) { return static_cast<float>(value / 90); };
  return warp_by(noise(grid, float32, components, 3).map(float32, smaller), is_bspline);
}

Case displacement_case(std::string name, const Geometry& grid, const Mapping& mapping,
                       int components = 3) {
  return {std::move(name), row_of(float32, {0}),
          [=](const Image&, const Context&) { return displacement_field(mapping.transform, grid); },
          [=](const Volume&) { return field_from(grid, mapping.apply, components); }};
}

const Cases displacement_cases("displacement_field", [](CaseList& list) {
  const Geometry grid = oblique({35, 19, 37});
  const Mapping turn = turn_about_the_middle(grid, 20, 0);
  const Geometry controls = controls_on(grid, {7, 5, 8}, 6.3, 1.3);
  const Mapping spline = gentle_warp(controls, true);
  list.push_back(displacement_case("of_a_turn", grid, turn));
  list.push_back(displacement_case("of_a_bspline", grid, spline.then(turn)));
  list.push_back(displacement_case("extra_of_float64", grid, warp_on(controls, true).then(turn)));
  Geometry flipped = grid;
  flipped.origin = grid.point_at({34, 18, 36});
  for (double& entry : flipped.direction) entry = -entry;
  list.push_back(displacement_case("against_the_axes_of_a_bspline", flipped, spline));
  list.push_back(
      displacement_case("extra_across_a_bspline", oblique({9, 17, 15}), turn.then(spline)));
  list.push_back(displacement_case("extra_of_a_chain", grid,
                                   spline.then(turn).then(gentle_warp(controls, false))));
  const Geometry tilted = oblique({35, 19, 1});
  list.push_back(
      displacement_case("small_on_an_oblique_slice", tilted,
                        gentle_warp(controls_on(tilted, {9, 7, 1}, 6.3, -0.7), true).then(turn)));
  const Geometry axial{{35, 19, 1}, {0.7, 1.3, 1}, {5, -3, 2}};
  list.push_back(displacement_case("extra_on_an_axial_slice", axial,
                                   gentle_warp(controls_on(axial, {9, 7, 1}, 6.3, -0.7), true, 2)
                                       .then(turn_about_the_middle(axial, 30, 2)),
                                   2));
  list.push_back(displacement_case("out_of_an_axial_slice", axial, turn));
});

Volume determinants_of(const Volume& field) {
  const Geometry& grid = field.geometry;
  Volume result{grid, field.type};
  result.each([&](const Index& voxel, int) {
    std::array<double, 9> m{1, 0, 0, 0, 1, 0, 0, 0, 1};
    for (int axis = 0; axis < grid.dimension(); ++axis) {
      Index low = voxel;
      Index high = voxel;
      low[axis] = std::max<std::int64_t>(voxel[axis] - 1, 0);
      high[axis] = std::min(voxel[axis] + 1, grid.size[axis] - 1);
      const double length = static_cast<double>(high[axis] - low[axis]) * grid.spacing[axis];
      for (int i = 0; i < 3 * field.components; ++i) {
        m[i] += (field.at(high, i / 3) - field.at(low, i / 3)) / length *
                grid.direction[i % 3 * 3 + axis];
      }
    }
    result.at(voxel) = m[0] * m[4] * m[8] + m[1] * m[5] * m[6] + m[2] * m[3] * m[7] -
                       m[2] * m[4] * m[6] - m[1] * m[3] * m[8] - m[0] * m[5] * m[7];
  });
  return result;
}

const Cases jacobian_cases("jacobian_determinant", [](CaseList& list) {
  const char* step = "jacobian_determinant";
  list.push_back({"oblique", noise(oblique({67, 35, 19}), float32, 3), step, determinants_of});
  list.push_back({"small_slice", noise(oblique({35, 9, 1}), float32, 3), step, determinants_of});
  list.push_back(
      {"extra_axial", noise({{300, 19, 1}, {0.7, 1.3, 1}}, float64, 2), step, determinants_of});
  const Geometry flipped{{9, 7, 5}, {1, 2, 3}, {}, {-1, 0, 0, 0, 1, 0, 0, 0, 1}};
  list.push_back({"of_a_stretch_along_a_flipped_axis",
                  field_from(flipped, [](const Point& p) { return Point{1.1 * p[0], p[1], p[2]}; }),
                  step, [](const Volume& field) {
                    return Volume{field.geometry}.map(float32, [](double) { return 1.1; });
                  }});
});

/// By many short steps, which is enough for a gentle warp.
Point undone(const Mapping& warp, const Point& target) {
  Point point = target;
  for (int round = 0; round < 16; ++round) {
    const Point there = warp.apply(point);
    for (int i = 0; i < 3; ++i) point[i] += target[i] - there[i];
  }
  return point;
}

/// `warps` act in turn, and then a turn. The search ends within 1e-4 of a voxel for each.
Case inverse_case(std::string name, const Geometry& grid, const std::vector<Mapping>& warps,
                  int components = 3) {
  const Mapping turn = turn_about_the_middle(grid, 170, 2);
  Transform transform;
  for (const Mapping& warp : warps) transform = transform.then(warp.transform);
  const auto back = [=](const Point& target) {
    // A turn's inverse is its transpose.
    const Transform::Link link = turn.transform.links()[0];
    Point point{};
    for (int i = 0; i < 9; ++i)
      point[i % 3] += link.matrix[i] * (target[i / 3] - link.translation[i / 3]);
    for (std::size_t i = warps.size(); i-- > 0;) point = undone(warps[i], point);
    return point;
  };
  return {std::move(name), row_of(float32, {0}),
          [=](const Image&, const Context&) {
            return displacement_field(invert(transform.then(turn.transform), grid).transform, grid);
          },
          [=](const Volume&) { return field_from(grid, back, components); }, 2e-5};
}

const Cases inverse_cases("invert", [](CaseList& list) {
  const Geometry grid = oblique({11, 9, 5});
  const Geometry controls = controls_on(grid, {8, 8, 8}, 11, -23);
  list.push_back(inverse_case("linear", grid, {}));
  list.push_back(
      inverse_case("chain", grid, {gentle_warp(controls, false), gentle_warp(controls, true)}));
  list.push_back(inverse_case("small_field", grid, {gentle_warp(controls, false)}));
  const Geometry axial{{35, 19, 1}, {0.7, 1.3, 1}, {5, -3, 2}};
  list.push_back(inverse_case("extra_slice", axial,
                              {gentle_warp(controls_on(axial, {11, 9, 1}, 11, -23), true, 2)}, 2));
});

/// Stretches x by 0.2 to 5, and then twists the middle by half a turn.
Point wrung(const Point& p) {
  const double x = 0.2 * p[0] + 4.8 * 4 * std::tanh(p[0] / 4);
  const double angle = 3.2 * std::exp(-(x * x + p[1] * p[1] + p[2] * p[2]) / 250);
  return {x * std::cos(angle) - p[1] * std::sin(angle),
          x * std::sin(angle) + p[1] * std::cos(angle), p[2]};
}

double gap_between(const Point& a, const Point& b) {
  return std::hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]);
}

VOXLANE_DEVICE_SUITE(Inversion);

TEST_P(Inversion, ConvergesWhereAWarpStretchesFivefoldAndTwistsByHalfATurn) {
  const Volume field = field_from({{171, 101, 13}, {0.4, 0.5, 1}, {-34, -25, -6}}, wrung);
  const Geometry grid{{29, 31, 5}, {1.1, 1, 1.3}, {-15.2, -15.1, -2.5}};
  for (const bool is_bspline : {false, true}) {
    const Mapping warp = warp_by(field, is_bspline);
    ASSERT_FALSE(folds(warp.transform, Context({.device = "cpu"})));
    const Inverse inverse = invert(warp.transform, grid);
    const Summary misses =
        summarize(inverse.residual.evaluate(context), Context({.device = "cpu"}));
    EXPECT_EQ(misses.count, grid.voxel_count());
    EXPECT_LT(misses.max, 1e-3);
    const Volume back = Volume::of(displacement_field(inverse.transform, grid), context);
    double worst = 0;
    Volume{grid}.each([&](const Index& voxel, int) {
      Point point = grid.point_at(voxel);
      for (int c = 0; c < 3; ++c) point[c] += back.at(voxel, c);
      worst = std::max(worst, gap_between(warp.apply(point), grid.point_at(voxel)));
    });
    EXPECT_LT(worst, 1e-3);
  }
}

TEST_P(Inversion, UndoesAFieldThatHoldsALargeTurn) {
  for (const double angle : {1.6, 2.2, 3.14}) {
    for (const double far : {0, 400}) {
      const auto turned = [=](const Point& p) {
        const Point q{p[0] + 2 * std::sin(p[1] / 7), p[1] + 2 * std::cos(p[0] / 6), p[2]};
        return Point{far + q[0] * std::cos(angle) - q[1] * std::sin(angle),
                     q[0] * std::sin(angle) + q[1] * std::cos(angle), q[2] - 2 * far};
      };
      const Mapping warp =
          warp_by(field_from({{51, 47, 9}, {1, 1.1, 2}, {-25, -25, -8}}, turned), false);
      const Geometry grid{{29, 31, 5}, {1.1, 1, 1.3}, {far - 15.2, -15.1, -2.5 - 2 * far}};
      const Volume back =
          Volume::of(displacement_field(invert(warp.transform, grid).transform, grid), context);
      double worst = 0;
      std::vector<Point> targets;
      Volume{grid}.each([&](const Index& voxel, int) {
        Point point = targets.emplace_back(grid.point_at(voxel));
        for (int c = 0; c < 3; ++c) point[c] += back.at(voxel, c);
        worst = std::max(worst, gap_between(turned(point), targets.back()));
      });
      const std::vector found = transform_points_back(warp.transform, targets);
      for (std::size_t i = 0; i < found.size(); ++i)
        ASSERT_LT(gap_between(turned(found[i]), targets[i]), 0.02) << angle << ", " << far;
      // The field is linear between its voxels.
      EXPECT_LT(worst, 0.02) << angle << ", " << far;
    }
  }
}

TEST_P(Inversion, MarksTheGapThatAFieldLeavesByEnding) {
  // The field covers -0.5 to 4.5, and moves that to 1.5 to 6.5.
  const auto shifted = [](const Point& p) { return Point{p[0] + 2, p[1], p[2]}; };
  const Transform shift = Transform::displacement(field_from({{5, 2, 2}}, shifted).image());
  const Geometry grid{{10, 1, 1}, {1, 1, 1}, {-1, 0, 0}};
  const Inverse inverse = invert(shift, grid);
  expect_same(Volume::of(inverse.residual, context),
              {grid, float32, 1, {0, nan, nan, 0, 0, 0, 0, 0, 0, 0}}, exact);
  const std::vector back =
      transform_points_back(shift, {{-1, 0, 0}, {1, 0, 0}, {6, 0, 0}, {7, 0, 0}});
  EXPECT_EQ(back[0][0], -1);
  EXPECT_TRUE(std::isnan(back[1][0]));
  EXPECT_EQ(back[2][0], 4);
  EXPECT_EQ(back[3][0], 7);
}

TEST(Transforms, TakePointsThereAndBack) {
  const Geometry grid = oblique({11, 9, 5});
  const Geometry controls = controls_on(grid, {8, 8, 8}, 11, -23);
  const Mapping chain = gentle_warp(controls, true)
                            .then(turn_about_the_middle(grid, 100, 1))
                            .then(gentle_warp(controls, false));
  std::vector<Point> points{{900, 0, 0}};
  Volume{grid}.each([&](const Index& voxel, int) { points.push_back(grid.point_at(voxel)); });
  const std::vector there = transform_points(chain.transform, points);
  const std::vector back = transform_points_back(chain.transform, there);
  for (std::size_t i = 0; i < points.size(); ++i) {
    EXPECT_LT(gap_between(there[i], chain.apply(points[i])), 1e-12);
    EXPECT_LT(gap_between(back[i], points[i]), 1e-9);
  }
}

TEST(Transforms, TellAFoldAndASingularMatrix) {
  const Context cpu({.device = "cpu"});
  const Image rough = noise(oblique({7, 6, 5}), float32, 3).image();
  EXPECT_TRUE(folds(Transform::bspline(rough), cpu));
  EXPECT_TRUE(folds(Transform::displacement(rough), cpu));
  EXPECT_FALSE(folds(Transform::affine({-1, 0, 0, 0, 1, 0, 0, 0, 1}), cpu));
  EXPECT_THAT(error_from([] { invert(Transform::affine({1, 2, 3, 2, 4, 6, 0, 0, 1}), {}); }),
              HasSubstr("singular"));
  EXPECT_THAT(error_from(noise({{9, 7, 5}}), "jacobian_determinant"), HasSubstr("3 components"));
}

}  // namespace
}  // namespace voxlane::test
