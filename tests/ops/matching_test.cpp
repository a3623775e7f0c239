// The parts of a step of registration, against plain loops in double.

#include <gmock/gmock.h>

#include <cmath>

#include "ops/matching/controls.hpp"
#include "ops/matching/information.hpp"
#include "ops/matching/pairs.hpp"
#include "ops/matching/pose.hpp"
#include "ops/matching/pull.hpp"
#include "support/cases.hpp"
#include "voxlane/ops.hpp"

namespace voxlane::test {
namespace {

double cubic_bell(double x) {
  x = std::abs(x);
  return x < 1 ? (4 - 6 * x * x + 3 * x * x * x) / 6 : x < 2 ? std::pow(2 - x, 3) / 6 : 0;
}

/// How much a voxel of `grid` counts at a point, with `bell` along each axis.
double weight_at(const Geometry& grid, const Index& voxel, const Point& point,
                 double (*bell)(double)) {
  double weight = 1;
  for (int axis = 0; axis < grid.dimension(); ++axis)
    weight *= bell((point[axis] - grid.point_at(voxel)[axis]) / grid.spacing[axis]);
  return weight;
}

double linear_at(const Volume& volume, Point point) {
  const Geometry& grid = volume.geometry;
  Index low{};
  for (int axis = 0; axis < grid.dimension(); ++axis) {
    const double index = (point[axis] - grid.origin[axis]) / grid.spacing[axis];
    const double within = std::clamp(index, 0.0, static_cast<double>(grid.size[axis] - 1));
    if (std::abs(index - within) > 0.5) return nan;
    point[axis] = grid.origin[axis] + within * grid.spacing[axis];
    low[axis] = static_cast<int64_t>(within);
  }
  double sum = 0;
  for (int corner = 0; corner < 1 << grid.dimension(); ++corner) {
    const Index voxel{low[0] + corner % 2, low[1] + corner / 2 % 2, low[2] + corner / 4};
    const double weight =
        weight_at(grid, voxel, point, [](double x) { return std::max(1 - std::abs(x), 0.0); });
    if (weight > 1e-12) sum += weight * volume.at(voxel);
  }
  return sum;
}

Volume unit_noise(const Geometry& grid, int components, unsigned seed) {
  return noise(grid, PixelType::float32, components, seed).map(PixelType::float32, [](double v) {
    return static_cast<float>(v / 200 + 0.5);
  });
}

/// What `sample_pairs` takes but the fixed scan.
struct Sampled {
  Volume moving;
  Geometry lattice;
  std::vector<Affine> poses;
  std::optional<Volume> controls{};

  Image operator()(const Image& fixed, const Context& /*context*/) const {
    return sample_pairs(fixed, moving.image(), lattice, poses_at_rest(poses),
                        controls ? std::optional(controls->image()) : std::nullopt);
  }

  Point displaced(const Point& place) const {
    Point point = place;
    if (!controls) return point;
    controls->each([&](const Index& voxel, int c) {
      point[c] += controls->at(voxel, c) * weight_at(controls->geometry, voxel, place, cubic_bell);
    });
    return point;
  }

  Volume expected(const Volume& fixed) const {
    Geometry all = lattice;
    all.size[2] *= std::ssize(poses);
    Volume pairs{all, PixelType::float32, pair_components};
    Volume{all}.each([&](const Index& at, int) {
      const Affine& pose = poses[at[2] / lattice.size[2]];
      const Point place = lattice.point_at({at[0], at[1], at[2] % lattice.size[2]});
      const Point point = displaced(place);
      const auto moving_at = [&](int axis, double nudge) {
        Point nudged = point;
        nudged[axis] += nudge;
        return linear_at(moving, pose(nudged));
      };
      const bool counts = !std::isnan(linear_at(fixed, place) + moving_at(0, 0));
      pairs.at(at, pair_fixed) = counts ? linear_at(fixed, place) : nan;
      pairs.at(at, pair_moving) = counts ? moving_at(0, 0) : nan;
      for (int axis = 0; axis < 3 && counts; ++axis)
        pairs.at(at, pair_gradient + axis) =
            (moving_at(axis, 1e-7) - moving_at(axis, -1e-7)) / 2e-7;
    });
    return pairs;
  }
};

const Affine skewed{{0.91, 0.23, -0.11, -0.19, 1.07, 0.13, 0.08, -0.16, 0.97}, {0.7, -1.3, 0.4}};
const Affine skewed_in_plane{{0.91, 0.23, 0, -0.19, 1.07, 0, 0, 0, 1}, {0.7, -1.3, 0}};

const Geometry volume_lattice{{32, 11, 7}, {0.613, 1.37, 1.71}, {-9.47, -7.03, -5.21}};
const Geometry volume_controls{{8, 6, 7}, {4.5, 5, 3}, {-14, -12.5, -8.5}};
const Geometry slice_lattice{{48, 13, 1}, {0.413, 1.07, 1}, {-9.47, -7.03, 0}};
const Geometry slice_controls{{8, 6, 1}, {4.5, 5, 1}, {-14, -12.5, 0}};

const Cases pair_cases("sample_pairs", [](CaseList& list) {
  const auto add = [&](const char* name, int64_t depth, Sampled sampled) {
    const double z = depth > 1 ? -5 : 0;
    Volume fixed = unit_noise({{19, 13, depth}, {1, 1.2, 1.5}, {-9, -7, z}}, 1, 1);
    sampled.moving = unit_noise({{15, 17, depth}, {1.3, 0.9, 1.4}, {-8, -8, z}}, 1, 2);
    fixed.at({5, 5, depth / 2}) = sampled.moving.at({9, 8, depth / 2}) = nan;
    list.push_back(
        {name, fixed, sampled, [=](const Volume& input) { return sampled.expected(input); }, 2e-5});
  };
  add("small_through_a_spline", 8,
      {{}, volume_lattice, {skewed}, unit_noise(volume_controls, 3, 3)});
  add("of_two_poses", 8, {{}, volume_lattice, {skewed, skewed.then(skewed)}});
  add("of_a_slice", 1, {{}, slice_lattice, {skewed_in_plane}, unit_noise(slice_controls, 3, 3)});
});

/// Related values, some of which do not count, and any gradients.
Volume related_pairs(const Geometry& lattice) {
  Volume pairs = unit_noise(lattice, pair_components, 4);
  Volume{lattice}.each([&](const Index& at, int) {
    double& moving = pairs.at(at, pair_moving);
    moving =
        static_cast<float>(std::clamp(std::sin(3 * pairs.at(at)) + (moving - 0.6) / 3, 0.0, 1.0));
    if ((at[0] + at[1]) % 11 == 0) moving = pairs.at(at) = nan;
  });
  return pairs;
}

class JointHistogram {
 public:
  explicit JointHistogram(int bins) : bins_(bins), counts_(int64_t{bins} * bins) {}

  void add(double fixed, double moving, double weight) {
    if (std::isnan(fixed)) return;
    const int row = std::min(static_cast<int>(fixed * bins_), bins_ - 1);
    for (int column = 0; column < bins_; ++column)
      counts_[row * bins_ + column] += weight * cubic_bell(1 + moving * (bins_ - 3) - column);
    total += weight;
  }

  double entropy(int (*bin_of)(int cell, int bins)) const {
    std::vector<double> shares(counts_.size());
    for (int cell = 0; cell < bins_ * bins_; ++cell)
      shares[bin_of(cell, bins_)] += counts_[cell] / total;
    double sum = 0;
    for (const double share : shares) sum -= share > 1e-15 ? share * std::log(share) : 0;
    return sum;
  }

  double joint_entropy() const {
    return entropy([](int cell, int) { return cell; });
  }

  double metric(bool normalized) const {
    const double margins = entropy([](int cell, int bins) { return cell / bins; }) +
                           entropy([](int cell, int bins) { return cell % bins; });
    return normalized ? margins / joint_entropy() : margins - joint_entropy();
  }

  double total = 0;

 private:
  int bins_;
  std::vector<double> counts_;
};

std::vector<JointHistogram> histograms_of(const Volume& pairs, int64_t poses, int bins) {
  std::vector all(poses, JointHistogram(bins));
  Volume{pairs.geometry}.each([&](const Index& at, int) {
    all[at[2] * poses / pairs.geometry.size[2]].add(pairs.at(at), pairs.at(at, pair_moving), 1);
  });
  return all;
}

const Cases information_cases("information", [](CaseList& list) {
  for (const bool normalized : {false, true}) {
    const std::string kind = normalized ? "normalized" : "small";
    for (const int bins : {13, 64}) {
      list.push_back({fmt::format("{}_in_{}_bins",
                                  normalized   ? "normalized"
                                  : bins == 13 ? "small"
                                               : "plain",
                                  bins),
                      related_pairs({.size = {48, 19, bins == 13 ? 6 : 40}}),
                      [=](const Image& pairs, const Context&) {
                        return crop(information_table(pairs, 2, bins, normalized),
                                    {{0, bins, 0}, {{1, 1, 2}}});
                      },
                      [=](const Volume& pairs) {
                        const std::vector all = histograms_of(pairs, 2, bins);
                        return Volume{{.size = {1, 1, 2}, .origin = {0, 1.0 * bins, 0}},
                                      PixelType::float32,
                                      1,
                                      {all[0].metric(normalized), all[1].metric(normalized)}};
                      },
                      1e-4});
    }
    list.push_back({kind + "_slopes", related_pairs({.size = {16, 19, 6}}),
                    [=](const Image& pairs, const Context&) {
                      return information_slopes(pairs, information_table(pairs, 2, 8, normalized));
                    },
                    [=](const Volume& pairs) {
                      const std::vector all = histograms_of(pairs, 2, 8);
                      Volume slopes{pairs.geometry};
                      slopes.each([&](const Index& at, int) {
                        const JointHistogram& own = all[at[2] / 3];
                        const auto nudged = [&](double by) {
                          JointHistogram other = own;
                          other.add(pairs.at(at), pairs.at(at, pair_moving), -1);
                          other.add(pairs.at(at), pairs.at(at, pair_moving) + by, 1);
                          return other.metric(normalized);
                        };
                        slopes.at(at) = (nudged(1e-5) - nudged(-1e-5)) / 2e-5 * own.total *
                                        (normalized ? own.joint_entropy() : 1);
                      });
                      return slopes;
                    },
                    // The histogram's weights have 16 bits.
                    2e-3});
  }
});

const Cases pull_cases("pull_on_controls", [](CaseList& list) {
  const auto add = [&](const char* name, const Geometry& lattice, const Geometry& controls) {
    const Volume slopes = noise(lattice);
    list.push_back({name, unit_noise(lattice, pair_components, 5),
                    [=](const Image& pairs, const Context&) {
                      return pull_on_controls(pairs, slopes.image(), controls);
                    },
                    [=](const Volume& pairs) {
                      Volume pull{controls, PixelType::float32, 3};
                      pull.each([&](const Index& point, int c) {
                        slopes.each([&](const Index& at, int) {
                          pull.at(point, c) +=
                              slopes.at(at) * pairs.at(at, pair_gradient + c) *
                              weight_at(controls, point, lattice.point_at(at), cubic_bell);
                        });
                      });
                      return pull;
                    },
                    1e-5});
  };
  add("small", volume_lattice, volume_controls);
  add("of_a_slice", slice_lattice, slice_controls);
  add("beyond_sparse_samples", {{16, 3, 2}, {0.5, 6, 7}, {-3.1, -7.2, -4.9}}, volume_controls);
});

/// The terms of the penalty that the point `at` is the middle of.
double penalty_at(const Volume& controls, const Index& at, int c, const Restraint& restraint) {
  const Geometry& grid = controls.geometry;
  double bend = 0;
  double stretch = 0;
  for (int side = 0; side < 6; ++side) {
    Index next = at;
    next[side / 2] =
        std::clamp<int64_t>(at[side / 2] + (side % 2 ? 1 : -1), 0, grid.size[side / 2] - 1);
    const double slope = (controls.at(next, c) - controls.at(at, c)) / grid.spacing[0];
    bend += slope / grid.spacing[0];
    stretch += slope * slope / 2;
  }
  return std::pow(restraint.stiffness * bend, 2) + restraint.tension * stretch;
}

/// By central differences, which are exact for a sum of squares.
double penalty_slope(Volume& controls, const Index& at, int c, const Restraint& restraint) {
  const auto nudged = [&](double by) {
    controls.at(at, c) += by;
    double sum = 0;
    for (int i = 0; i < 27; ++i) {
      const Index near{at[0] + i % 3 - 1, at[1] + i / 3 % 3 - 1, at[2] + i / 9 - 1};
      if (Box::whole(controls.geometry.size).contains({near, {1, 1, 1}}))
        sum += penalty_at(controls, near, c, restraint);
    }
    controls.at(at, c) -= by;
    return sum;
  };
  return (nudged(1) - nudged(-1)) / 2;
}

const Cases control_cases("advance_controls", [](CaseList& list) {
  const auto add = [&](const char* name, const Index& size, bool has_earlier) {
    static constexpr Adam adam{0.25F, 0.5F, 0.3F, 0.4F};
    const Geometry grid{size, {3, 3, 3}};
    const Volume pull = unit_noise(grid, 3, 7);
    const Volume earlier = unit_noise(grid, 3, 8);
    Restraint restraint{2.5, 0.7};
    if (has_earlier) restraint = {2.5, 0.7, earlier.image(), 0.9F};
    const auto expected = [=](Volume state) {
      Volume whole{grid, PixelType::float32, 3};
      whole.each([&](const Index& at, int c) {
        whole.at(at, c) = state.at(at, c) + (has_earlier ? earlier.at(at, c) : 0);
      });
      whole.each([&](const Index& at, int c) {
        const double gradient = 0.6 * pull.at(at, c) - penalty_slope(whole, at, c, restraint);
        const double mean = state.at(at, 3 + c) = 0.25 * state.at(at, 3 + c) + 0.75 * gradient;
        const double square = state.at(at, 6 + c) = (state.at(at, 6 + c) + gradient * gradient) / 2;
        state.at(at, c) =
            std::clamp<double>(state.at(at, c) + 0.3 * mean / (std::sqrt(square) + 0.4),
                               -restraint.limit, restraint.limit);
      });
      return state;
    };
    list.push_back({name, unit_noise(grid, control_state_components, 9),
                    [=](const Image& state, const Context&) {
                      return advance_controls(state, pull.image(), 0.6, restraint, adam);
                    },
                    expected});
  };
  add("small", {7, 6, 5}, false);
  add("after_earlier_ones", {19, 4, 7}, true);
  add("of_a_slice", {4, 5, 1}, false);
});

using PoseGradient = std::array<double, pose_parameters>;

PoseGradient pose_gradient(const Volume& pairs, const Volume& slopes, int64_t number,
                           const PoseFreedom& freedom) {
  PoseGradient gradient{};
  Volume{volume_lattice, PixelType::float32, 3}.each([&](const Index& place, int c) {
    const Index at{place[0], place[1], place[2] + number * volume_lattice.size[2]};
    const double force = slopes.at(at) * pairs.at(at, pair_gradient + c);
    gradient[9 + c] += force;
    for (int axis = 0; axis < 3; ++axis) {
      const double arm = (volume_lattice.point_at(place)[axis] - freedom.centre[axis]) / 6;
      gradient[3 * c + axis] += force * arm;
      if (freedom.is_rigid) gradient[3 * axis + c] -= force * arm;
    }
  });
  return gradient;
}

/// Adam's first step, with the numbers of the cases below.
Affine pose_step(const PoseGradient& gradient, const PoseFreedom& freedom) {
  Affine half;
  Affine half_back;
  Affine small;
  for (int i = 0; i < pose_parameters; ++i) {
    const double mean = 0.75 * gradient[i];
    const double move = 0.3 * mean / (std::abs(gradient[i]) / std::sqrt(2.0) + 40);
    if (i >= 9) small.offset[i - 9] = move + freedom.centre[i - 9];
    if (i >= 9) continue;
    small.matrix[i] += move / 6;
    half.matrix[i] += move / 12;
    half_back.matrix[i] -= move / 12;
  }
  if (freedom.is_rigid) small.matrix = half.then(half_back.inverse().value_or(Affine{})).matrix;
  return Affine{.offset = {-1, 2, -0.5}}.then(small);
}

const Cases pose_cases("advance_poses", [](CaseList& list) {
  static constexpr Adam adam{0.25F, 0.5F, 0.3F, 40};
  static const std::vector starts{skewed, Affine{}};
  for (const bool is_rigid : {true, false}) {
    const PoseFreedom freedom{is_rigid, {1, -2, 0.5}, 6};
    Geometry both = volume_lattice;
    both.size[2] *= 2;
    const Volume slopes = noise(both);
    const auto expected = [=](const Volume& pairs) {
      Volume rows{{.size = {pose_parameters, 2, 1}}};
      rows.each([&](const Index& at, int) {
        const auto [i, number, zero] = at;
        const Affine next =
            pose_step(pose_gradient(pairs, slopes, number, freedom), freedom).then(starts[number]);
        rows.at(at) = i < 9 ? next.matrix[i] : next.offset[i - 9];
      });
      return rows;
    };
    list.push_back(
        {is_rigid ? "small_rigid" : "affine", unit_noise(both, pair_components, 6),
         [=](const Image& pairs, const Context&) {
           return crop(advance_poses(poses_at_rest(starts), pairs, slopes.image(), freedom, adam),
                       {0, {{pose_parameters, 2, 1}}});
         },
         expected, 1e-5});
  }
});

}  // namespace
}  // namespace voxlane::test
