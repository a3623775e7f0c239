#include <gmock/gmock.h>

#include <cmath>
#include <numeric>

#include "device/device.hpp"
#include "ops/gvf/regrid.hpp"
#include "ops/gvf/relaxation.hpp"
#include "ops/numbers.hpp"
#include "support/on_every_device.hpp"
#include "support/reference.hpp"
#include "support/streams.hpp"
#include "voxlane/voxlane.hpp"

namespace voxlane::test {
namespace {

using enum PixelType;
using testing::HasSubstr;

Volume rough_edges(const Geometry& grid, PixelType type = float32, int components = 1) {
  return noise(grid, type, components).map(type, [](double value) {
    return std::round(value + 100) / 256;
  });
}

/// A ball in a corner, and nothing in the rest of the image.
Volume lone_ball(const Geometry& grid, double height, PixelType type = float32) {
  Volume ball{grid, type};
  ball.each([&](const Index& voxel, int /*component*/) {
    const auto from_centre = [&](int axis) {
      return (static_cast<double>(voxel[axis]) + 0.5) / static_cast<double>(grid.size[axis]) - 0.35;
    };
    if (std::hypot(from_centre(0), from_centre(1), from_centre(2)) < 0.25) ball.at(voxel) = height;
  });
  return ball;
}

Volume rough_ball(const Geometry& grid, double height) {
  Volume ball = lone_ball(grid, height);
  std::ranges::transform(ball.values, rough_edges(grid).values, ball.values.begin(),
                         std::multiplies());
  return ball;
}

double difference_along(const Volume& volume, const Index& voxel, int component, int axis,
                        int step) {
  Index other = voxel;
  other[axis] = std::clamp<int64_t>(voxel[axis] + step, 0, volume.geometry.size[axis] - 1);
  return volume.at(other, component) - volume.at(voxel, component);
}

/// mu ∇²v − |g|² (v − g) = 0 for an edge map or a gradient.
struct PlainFlow {
  PlainFlow(const Volume& input, double smoothness) : g(input), mu(smoothness) {
    const Geometry& grid = input.geometry;
    for (int axis = 0; axis < 3; ++axis) {
      if (grid.size[axis] > 1) pulls[axis] = mu / grid.spacing[axis] / grid.spacing[axis];
    }
    g.type = filtered_type(input.type);
    if (input.components > 1) return;
    g = {grid, g.type, grid.dimension()};
    g.each([&](const Index& voxel, int component) {
      for (int axis = 0; axis < g.components; ++axis) {
        const double rise = difference_along(input, voxel, 0, axis, 1) -
                            difference_along(input, voxel, 0, axis, -1);
        g.at(voxel, component) +=
            grid.direction[3 * component + axis] * rise / 2 / grid.spacing[axis];
      }
    });
  }

  double squared_slope(const Index& voxel) const {
    double sum = 0;
    for (int c = 0; c < g.components; ++c) sum += g.at(voxel, c) * g.at(voxel, c);
    return sum;
  }

  double all_pulls() const { return 2 * (pulls[0] + pulls[1] + pulls[2]); }

  double residual(const Volume& field, const Index& voxel, int component) const {
    double sum = squared_slope(voxel) * (g.at(voxel, component) - field.at(voxel, component));
    for (int axis = 0; axis < 3; ++axis) {
      sum += pulls[axis] * (difference_along(field, voxel, component, axis, 1) +
                            difference_along(field, voxel, component, axis, -1));
    }
    return sum;
  }

  double residual_length(const Volume& field) const {
    double squares = 0;
    field.each([&](const Index& voxel, int component) {
      squares +=
          std::pow(residual(field, voxel, component) / (squared_slope(voxel) + all_pulls()), 2);
    });
    return std::sqrt(squares);
  }

  double default_time_step() const {
    double steepest = 0;
    g.each([&](const Index& voxel, int) { steepest = std::max(steepest, squared_slope(voxel)); });
    return 1.8 / (2 * all_pulls() + steepest);
  }

  Volume iterated(int iterations, const std::function<double(const Index&)>& time_step) const {
    Volume field = g;
    for (int i = 0; i < iterations; ++i) {
      const Volume old = field;
      field.each([&](const Index& voxel, int component) {
        field.at(voxel, component) += time_step(voxel) * residual(old, voxel, component);
      });
    }
    return field;
  }

  /// By Gaussian elimination within the band. A row's diagonal is never stored, but summed from the
  /// pulls on its voxel, so that nothing cancels however faint the edges are.
  Volume solved() const {
    const Box whole = Box::whole(g.geometry.size);
    const Index strides{1, whole.size[0], whole.size[0] * whole.size[1]};
    const int64_t band = strides[g.geometry.dimension() - 1];
    const int64_t count = whole.count();
    const int64_t width = g.components;
    // To the edges, and to each of the next `band` voxels.
    std::vector<double> own(count);
    std::vector links(count, std::vector<double>(band + 1));
    std::vector<double> values(count * width);
    g.each([&](const Index& voxel, int component) {
      const int64_t i = whole.offset_of(voxel);
      own[i] = squared_slope(voxel);
      values[i * width + component] = own[i] * g.at(voxel, component);
      for (int axis = 0; axis < 3; ++axis) {
        if (voxel[axis] + 1 < whole.size[axis]) links[i][strides[axis]] = pulls[axis];
      }
    });
    const auto diagonal = [&](int64_t i) {
      return std::reduce(links[i].begin(), links[i].end(), own[i]);
    };
    for (int64_t i = 0; i < count; ++i) {
      const double pivot = diagonal(i);
      for (int64_t j = 1; j <= band && i + j < count; ++j) {
        const double share = links[i][j] / pivot;
        own[i + j] += share * own[i];
        for (int64_t c = 0; c < width; ++c)
          values[(i + j) * width + c] += share * values[i * width + c];
        for (int64_t k = j + 1; k <= band; ++k) links[i + j][k - j] += share * links[i][k];
      }
    }
    for (int64_t place = count * width - 1; place >= 0; --place) {
      const int64_t i = place / width;
      for (int64_t j = 1; j <= band && i + j < count; ++j) {
        values[place] += links[i][j] * values[place + j * width];
      }
      values[place] /= diagonal(i);
    }
    Volume field = g;
    field.each([&](const Index& voxel, int component) {
      field.at(voxel, component) = values[whole.offset_of(voxel) * width + component];
    });
    return field;
  }

  Volume g;
  double mu;
  std::array<double, 3> pulls{};
};

Case explicit_flow(std::string name, const Volume& input, const GvfOptions& options) {
  return {std::move(name), input,
          [=](const Image& image, const Context&) { return gvf(image, options); },
          [=](const Volume& volume) {
            const PlainFlow flow(volume, options.mu);
            const double step = options.time_step.value_or(flow.default_time_step());
            return flow.iterated(options.iterations.value_or(0),
                                 [=](const Index&) { return step; });
          }};
}

Case solved_flow(std::string name, const Volume& input) {
  return {std::move(name), input,
          input.type == float64 ? "gvf tolerance=1e-15" : "gvf tolerance=1e-8",
          [](const Volume& volume) { return PlainFlow(volume, 0.2).solved(); }};
}

// Conjugate gradients would hide a fault in the parts of a cycle, so those have cases of their own.

Case jacobi_sweeps(std::string name, const Volume& slopes) {
  const auto work = [](const Image& g, const Context& /*context*/) {
    const Image weights = flow_weights(g, 1);
    return relaxed(g, {weights, weights * g}, Relaxation::Kind::jacobi, numbers({9}, g.type()),
                   Relaxation::most_sweeps);
  };
  return {std::move(name), slopes, work, [](const Volume& volume) {
            const PlainFlow flow(volume, 1);
            return flow.iterated(Relaxation::most_sweeps, [&](const Index& voxel) {
              return 1 / (flow.squared_slope(voxel) + 9);
            });
          }};
}

Case regridding(std::string name, const Volume& input, const Index& size) {
  const auto work = [=](const Image& image, const Context&) { return regridded(image, {size}); };
  const auto reference = [=](const Volume& volume) {
    const bool refines = Box::whole(size).count() > volume.geometry.voxel_count();
    Volume result{{size}, volume.type, volume.components};
    const Volume& fine = refines ? result : volume;
    const Volume& coarse = refines ? volume : result;
    const double ratio =
        static_cast<double>(coarse.values.size()) / static_cast<double>(fine.values.size());
    fine.each([&](const Index& voxel, int component) {
      for (int corner = 0; corner < 8; ++corner) {
        Index other{};
        double weight = 1;
        for (int axis = 0; axis < 3; ++axis) {
          const int64_t count = coarse.geometry.size[axis];
          const double place = static_cast<double>((2 * voxel[axis] + 1) * count) /
                                   static_cast<double>(2 * fine.geometry.size[axis]) -
                               0.5;
          const double neighbour = std::floor(place) + (corner >> axis & 1);
          weight *= 1 - std::abs(place - neighbour);
          other[axis] = std::clamp<int64_t>(static_cast<int64_t>(neighbour), 0, count - 1);
        }
        if (refines) result.at(voxel, component) += weight * volume.at(other, component);
        if (!refines) result.at(other, component) += ratio * weight * volume.at(voxel, component);
      }
    });
    return result;
  };
  return {std::move(name), input, work, reference};
}

Case flow_between_formulas(std::string name, const Volume& input, const GvfOptions& options) {
  const Case plain =
      options.iterations ? explicit_flow("", input, options) : solved_flow("", input);
  const Volume other = noise(input.geometry, int8, 3);
  const auto work = [=](const Image& image, const Context& context) {
    return plain.work.run(image / 64, context) * 128 - other.image();
  };
  return {std::move(name), input, work, [=](const Volume& volume) {
            Volume result =
                plain.reference(volume.map(float32, [](double value) { return value / 64; }));
            std::ranges::transform(result.values, other.values, result.values.begin(),
                                   [](double a, double b) { return a * 128 - b; });
            return result;
          }};
}

const Cases gvf_cases("gvf", [](CaseList& list) {
  const Geometry slice{{131, 53, 1}, {0.7, 1.1, 1}};
  list.push_back(explicit_flow("explicit", rough_edges(oblique({67, 35, 19})), {.iterations = 8}));
  list.push_back(
      explicit_flow("explicit_under_a_halo", rough_edges(oblique({7, 3, 2})), {.iterations = 4}));
  list.push_back(
      explicit_flow("explicit_slice", rough_edges(slice), {.mu = 0.05, .iterations = 12}));
  list.push_back(explicit_flow("no_steps", rough_edges(slice), {.iterations = 0}));
  for (const int iterations : {5, 6, 7}) {
    list.push_back(explicit_flow(fmt::format("extra_{}_steps", iterations),
                                 rough_edges(oblique({67, 35, 9})), {.iterations = iterations}));
  }
  list.push_back(
      explicit_flow("extra_unscaled_bytes", noise(oblique({35, 1, 9}), uint8), {.iterations = 4}));
  for (const PixelType type : {float32, float64}) {
    const std::string name = fmt::format("extra_as_itk_{}", name_of(type));
    list.push_back(explicit_flow(name, rough_edges({{67, 35, 9}}, type, 3),
                                 {.mu = 200, .iterations = 2, .time_step = 1.0 / 1600}));
    list.push_back(explicit_flow(name + "_slice", rough_edges({slice.size}, type, 2),
                                 {.mu = 3, .iterations = 4, .time_step = 1.0 / 12}));
  }
  list.push_back(flow_between_formulas("extra_explicit_fused", noise(oblique({35, 19, 9}), int8),
                                       {.iterations = 4}));

  list.push_back(jacobi_sweeps("jacobi_small", rough_edges(oblique({9, 7, 3}), float32, 3)));
  list.push_back(jacobi_sweeps("jacobi_small_slice", rough_edges({{9, 7, 1}}, float32, 2)));
  list.push_back(
      jacobi_sweeps("extra_jacobi_float64", rough_edges(oblique({35, 27, 5}), float64, 3)));
  list.push_back(regridding("coarsen_small", noise({{11, 6, 3}}, float32, 2), {6, 4, 2}));
  list.push_back(regridding("refine_small", noise({{6, 4, 1}}, float32, 2), {11, 6, 2}));
  list.push_back(regridding("coarsen", noise({{531, 35, 11}}), {266, 23, 11}));
  list.push_back(regridding("refine", noise({{266, 23, 11}}), {531, 35, 11}));
  list.push_back(regridding("extra_coarsen_float64", noise({{67, 35, 9}}, float64), {34, 35, 5}));
  list.push_back(regridding("extra_refine_float64", noise({{34, 35, 5}}, float64), {67, 35, 9}));

  list.push_back(solved_flow("extra_multigrid", lone_ball(oblique({13, 9, 11}), 1)));
  list.push_back(solved_flow("extra_multigrid_float64", lone_ball({{9, 7, 1}}, 1, float64)));
  list.push_back(flow_between_formulas("extra_multigrid_fused", noise({{5, 3, 2}}, int8), {}));
  list.push_back(solved_flow("multigrid_small_one_voxel", rough_edges({{1, 1, 1}}, float32, 2)));
  list.push_back(
      written_out("flat_small", Volume{{{9, 7, 5}}}, "gvf", Volume{{{9, 7, 5}}, float32, 3}));
});

VOXLANE_DEVICE_SUITE(Gvf);

TEST_P(Gvf, MultigridMatchesADirectSolve) {
  const std::map<std::string, Volume> edge_maps{
      {"rough", rough_edges(oblique({13, 9, 17}))},
      {"unscaled", lone_ball(oblique({13, 9, 17}), 4000)},
      {"far from scaled", rough_ball(oblique({13, 9, 17}), 0x1p26)},
      {"faint", lone_ball(oblique({13, 9, 17}), 0x1p-12)},
      {"thick slices", lone_ball({{15, 13, 5}, {0.3, 0.3, 8}}, 1)},
      {"thin", lone_ball({{2, 33, 35}}, 1)},
      {"a column", lone_ball({{1, 1, 257}}, 1)},
      {"a slice", lone_ball({{45, 131, 1}, {0.7, 1.1, 1}}, 255)}};
  for (const auto& [name, edges] : edge_maps) {
    SCOPED_TRACE(name);
    expect_same(Volume::of(gvf(edges.image(), {.tolerance = 1e-8}), context),
                PlainFlow(edges, 0.2).solved(), rounding(float32));
  }
}

TEST_P(Gvf, MultigridStopsAtItsTolerance) {
  const Volume edges = lone_ball(oblique({67, 35, 19}), 1);
  const PlainFlow flow(edges, 0.2);
  const double at_first = flow.residual_length({edges.geometry, float32, 3});
  for (const double tolerance : {1e-2, 1e-5}) {
    const Volume field = Volume::of(gvf(edges.image(), {.tolerance = tolerance}), context);
    EXPECT_THAT(flow.residual_length(field) / at_first,
                testing::AllOf(testing::Le(tolerance), testing::Gt(tolerance / 100)));
  }
}

TEST_P(Gvf, MultigridRefusesWhatItCannotSolve) {
  const auto refusal = [&](double height) {
    return error_from([&] { gvf(lone_ball({{9, 7, 5}}, height).image()).evaluate(context); });
  };
  for (const double height : {nan, inf, 1e20}) EXPECT_THAT(refusal(height), HasSubstr("NaN"));
  for (const double height : {1e-7, 1e-20}) EXPECT_THAT(refusal(height), HasSubstr("too faint"));
}

TEST_P(Gvf, DefaultStepsAreStableWhereTheUsualOnesBlowUp) {
  const Volume texture = rough_edges({{45, 31, 1}});
  const auto largest = [&](const Image& field) {
    return std::ranges::max(
        Volume::of(field, context)
            .map(float64, [](double value) { return std::isnan(value) ? inf : std::abs(value); })
            .values);
  };
  const double steepest = largest(gradient(texture.image()));
  EXPECT_LE(largest(gvf(texture.image(), {.iterations = 400})), steepest);
  EXPECT_GT(largest(gvf(texture.image(), {.iterations = 400, .time_step = 1.25})), 1e3 * steepest);
}

/// How many cycles a solve reports.
int64_t cycles_for(const Volume& edges) {
  std::set<double> heard;
  const auto hear = [&](double done) { return done >= 0.9 || (heard.insert(done), true); };
  gvf(edges.image()).evaluate(Context({.device = "cpu", .progress = hear}));
  return std::ssize(heard);
}

TEST(GvfOnTheCpu, MultigridGainsMostOfADigitInEachCycle) {
  for (const Geometry& grid :
       {Geometry{{65, 49, 33}}, Geometry{{65, 49, 33}, {0.4, 0.5, 5}}, Geometry{{513, 301, 1}}}) {
    for (const double height : {0.01, 1.0, 4000.0}) {
      EXPECT_THAT(cycles_for(lone_ball(grid, height)),
                  testing::AllOf(testing::Ge(2), testing::Le(8)));
    }
  }
}

TEST(GvfOnTheCpu, ExplicitStepsTakeNoMoreMemoryForBeingMany) {
  const auto peak = [](int iterations) {
    const Context context({.device = "cpu"});
    gvf(rough_edges({{35, 19, 9}}).image(), {.iterations = iterations}).evaluate(context);
    return context.statistics().peak_bytes;
  };
  EXPECT_EQ(peak(400), peak(12));
}

TEST(GvfOnTheCpu, MultigridKeepsToABudgetUnderTheVolumesSize) {
  const Image edges = lone_ball({{67, 65, 63}}, 1).image();
  const Context tight({.device = "cpu", .memory = edges.byte_count() - 1});
  const Image field = gvf(streamed(edges, true), {.tolerance = 0.01});
  EXPECT_TRUE(streamed_bytes_of(field, tight) == bytes_of(field, Context({.device = "cpu"})));
  EXPECT_LT(tight.statistics().peak_bytes, edges.byte_count());
}

TEST(GvfOnTheCpu, MultigridRunsInAnyBudgetOverTheOneThatItNames) {
  const Image field = gvf(lone_ball({{21, 15, 13}}, 1).image(), {.tolerance = 0.1});
  const auto bytes_in = [&](int64_t budget) {
    const Context context({.device = "cpu", .memory = budget});
    Bytes bytes = bytes_of(field, context);
    EXPECT_LE(context.statistics().peak_bytes, budget);
    return bytes;
  };
  const int64_t least = bytes_named_in(error_from([&] { bytes_in(2 * field.byte_count() - 1); }));
  const Bytes whole = bytes_in(1 << 30);
  for (int64_t budget = least; budget < 8 * least; budget += budget / 4) {
    EXPECT_TRUE(bytes_in(budget) == whole) << budget;
  }
}

TEST(GvfOnTheCpu, LoopsInAChainReportOneRisingProgress) {
  const Image edges = lone_ball({{35, 19, 9}}, 1).image();
  const Context plain({.device = "cpu"});
  std::vector<double> heard;
  const Context watched(
      {.device = "cpu", .progress = [&](double done) { return heard.push_back(done), true; }});
  const Image once = gvf(edges);
  const Image kept = once.evaluate(plain);
  EXPECT_TRUE(bytes_of(gvf(once) + once, watched) == bytes_of(gvf(kept) + kept, plain));
  EXPECT_EQ(heard.front(), 0);
  EXPECT_EQ(std::ranges::find(heard, 1), heard.end() - 1);
  EXPECT_TRUE(std::ranges::is_sorted(heard));
}

TEST(GvfOnTheCpu, MultigridCancelsAndFreesAllMemory) {
  const Image edges = lone_ball({{35, 19, 9}}, 1).image();
  const int64_t live = cpu_device().pool().live_bytes();
  double last = 0;
  const Context impatient(
      {.device = "cpu", .progress = [&](double done) { return (last = done) == 0; }});
  EXPECT_THROW(gvf(edges).evaluate(impatient), Cancelled);
  EXPECT_LT(last, 0.5);
  EXPECT_EQ(cpu_device().pool().live_bytes(), live);
}

TEST(GvfArguments, MultigridNeedsItsWholeInput) {
  const Image edges = rough_edges({{9, 7, 5}}).image();
  EXPECT_EQ(region_needed(crop(gvf(edges), {.size = 1}), edges).size, edges.geometry().size);
}

TEST(GvfArguments, WithoutDirectionComponentsLieAlongTheAxes) {
  const Context context({.device = "cpu"});
  const Geometry grid = oblique({9, 7, 5});
  EXPECT_TRUE(bytes_of(gvf(rough_edges(grid).image(), {.use_direction = false}), context) ==
              bytes_of(gvf(rough_edges({grid.size, grid.spacing}).image()), context));
}

TEST(GvfArguments, AreChecked) {
  const Volume edges = rough_edges({{9, 7, 5}});
  for (const auto& [steps, words] : std::map<std::string, std::string>{
           {"gvf mu=0", "mu must be over 0"},
           {"gvf mu=nan", "mu must be finite"},
           {"gvf iterations=-1", "iterations must be from 0"},
           {"gvf tolerance=0", "tolerance must be at least"},
           {"gvf tolerance=1", "under 1"},
           {"gvf tolerance=0.1 iterations=2", "not both"},
           {"gvf time_step=0.1", "needs iterations"},
           {"gvf iterations=2 time_step=0", "time_step must be over 0"},
           {"gvf iterations=2 time_step=0.84", "the most is 0.833333"},
           {"hessian gvf", "6 components"}}) {
    EXPECT_THAT(error_from(edges, steps), HasSubstr(words));
  }
}

}  // namespace
}  // namespace voxlane::test
