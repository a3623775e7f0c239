#include "algorithms/registration/search.hpp"

#include <fmt/ranges.h>
#include <numbers>

#include "algorithms/registration/frame.hpp"
#include "algorithms/registration/linear_model.hpp"
#include "ops/matching/information.hpp"

namespace voxlane {
namespace {

constexpr int search_bins = 16;

/// A guess must be this many times as good as the headers' to be taken if it keeps their
/// orientation, and the square of it if it does not.
constexpr double doubt = 1.05;

struct Guess {
  Affine pose;
  double merit = 0;
};

Matrix rotation_of(double w, double x, double y, double z) {
  const double s = 2 / (w * w + x * x + y * y + z * z);
  return {1 - s * (y * y + z * z), s * (x * y - w * z),     s * (x * z + w * y),
          s * (x * y + w * z),     1 - s * (x * x + z * z), s * (y * z - w * x),
          s * (x * z - w * y),     s * (y * z + w * x),     1 - s * (x * x + y * y)};
}

/// In 3D, the turns of a cube onto itself and those halfway between them. The first is none.
std::vector<Matrix> turns(int dimension) {
  std::vector<Matrix> all;
  if (dimension == 2) {
    for (int i = 0; i < 16; ++i) {
      const double half = std::numbers::pi * i / 16;
      all.push_back(rotation_of(std::cos(half), 0, 0, std::sin(half)));
    }
    return all;
  }
  all.push_back(identity_matrix);
  // The quaternions of -1, 0 and 1 whose first part that is not 0 is positive.
  for (int i = 41; i < 81; ++i) {
    const std::array part{i / 27 - 1, i / 9 % 3 - 1, i / 3 % 3 - 1, i % 3 - 1};
    if (part != std::array{1, 0, 0, 0})
      all.push_back(rotation_of(part[0], part[1], part[2], part[3]));
  }
  for (int i = 0; i < 27; ++i) {
    const std::array part{i / 9 - 1, i / 3 % 3 - 1, i % 3 - 1};
    if (std::ranges::count(part, 0) % 2 == 0)
      all.push_back(rotation_of(2.5, part[0], part[1], part[2]));
  }
  return all;
}

Affine taking(const Matrix& matrix, const Point& from, const Point& to) {
  return Affine{.offset = {-from[0], -from[1], -from[2]}}.then({matrix, to});
}

std::vector<Guess> first_guesses(const ScanPair& pair, const Affine& headers,
                                 const Context& context) {
  const Scan& fixed = pair.fixed;
  const Scan& moving = pair.moving;
  std::vector<Guess> all{{headers}};
  const Point from = fixed.centroid(pair.fixed_levels.back(), context);
  const Point to = moving.centroid(pair.moving_levels.back(), context);
  for (const Matrix& turn : turns(fixed.grid().dimension()))
    all.push_back({taking(times(headers.matrix, turn), from, to)});

  // A smaller scan may lie anywhere in a larger one, and two of a size may overlap in part.
  const Extent& room = moving.extent();
  const Extent own = fixed.extent().mapped(headers);
  const double stride = room.width() / 10;
  Index counts{1, 1, 1};
  Point play{};
  for (int axis = 0; axis < room.dimension(); ++axis) {
    play[axis] = std::max(std::abs(room.length(axis) - own.length(axis)), room.length(axis) / 2);
    counts[axis] = 1 + 2 * std::clamp<int64_t>(std::llround(play[axis] / stride / 2), 1, 8);
  }
  while (Box::whole(counts).count() > 100) {
    int densest = 0;
    const auto gap = [&](int axis) {
      return counts[axis] > 3 ? play[axis] / static_cast<double>(counts[axis] - 3) : HUGE_VAL;
    };
    for (int axis = 1; axis < 3; ++axis) densest = gap(axis) < gap(densest) ? axis : densest;
    counts[densest] -= 2;
  }
  for (int64_t i = 0; i < Box::whole(counts).count(); ++i) {
    const Index at = Box::whole(counts).block_at(i, {1, 1, 1}).start;
    Point place = room.centre();
    for (int axis = 0; axis < room.dimension(); ++axis)
      place[axis] += play[axis] *
                     (static_cast<double>(at[axis]) / static_cast<double>(counts[axis] - 1) - 0.5);
    all.push_back({taking(headers.matrix, fixed.extent().centre(), place)});
  }
  return all;
}

/// How far two poses put a corner of `extent` apart, at most.
double furthest_apart(const Affine& a, const Affine& b, const Extent& extent) {
  double most = 0;
  for (int corner = 0; corner < 8; ++corner) {
    const Point p = a(extent.corner(corner));
    const Point q = b(extent.corner(corner));
    most = std::max(most, std::hypot(p[0] - q[0], p[1] - q[1], p[2] - q[2]));
  }
  return most;
}

/// Moves each guess uphill, with steps that shrink from `rate` mm, and judges it.
std::vector<Guess> improved(std::vector<Guess> guesses, bool is_rigid, const Level& level,
                            const Extent& extent, double rate, const Context& context) {
  constexpr int steps = 24;
  std::vector<Affine> poses(guesses.size());
  std::ranges::transform(guesses, poses.begin(), &Guess::pose);
  LinearModel model(poses, is_rigid, extent);
  const auto table_of = [&](const Image& pairs) {
    return information_table(pairs, std::ssize(guesses), search_bins, false);
  };
  for (int step = 0; step < steps; ++step) {
    const Image pairs = model.pairs(level, level.sampler.lattice(step));
    model.advance(pairs, information_slopes(pairs, table_of(pairs)),
                  adam_at(step, rate * (steps - step) / steps));
  }
  model.compute(context);
  poses = model.poses(context);
  const std::vector tables =
      table_of(model.pairs(level, level.sampler.lattice(-1))).to_vector<float>(context);
  for (std::size_t i = 0; i < guesses.size(); ++i) {
    const float* last_row = &tables[(i * (search_bins + 1) + search_bins) * search_bins];
    const double pairs = std::max(last_row[1], 1.0F);
    // Few pairs show information by chance, and a small overlap is less likely.
    const double by_chance = search_bins * search_bins / 4.0 / pairs;
    guesses[i] = {poses[i], std::max(last_row[0] - by_chance, 0.0) * std::pow(pairs, 0.5)};
  }
  return guesses;
}

/// Keeps the headers' guess first, and then the best others that differ.
void shortlist(std::vector<Guess>& guesses, std::size_t count, const Extent& extent) {
  std::stable_sort(guesses.begin() + 1, guesses.end(),
                   [](const Guess& a, const Guess& b) { return a.merit > b.merit; });
  std::vector<Guess> kept;
  for (const Guess& guess : guesses) {
    const auto is_like = [&](const Guess& other) {
      return furthest_apart(guess.pose, other.pose, extent) < extent.width() / 16;
    };
    if (kept.size() < count && std::ranges::none_of(kept, is_like)) kept.push_back(guess);
  }
  guesses = kept;
}

}  // namespace

Affine search_start(const ScanPair& pair, const Affine& headers, bool is_rigid,
                    const Context& context) {
  // Samples are taken in the smaller scan, where most of them count.
  if (2 * pair.moving.extent().volume() < pair.fixed.extent().volume())
    return undone(search_start(pair.swapped(), undone(headers), is_rigid, context));

  const Extent& extent = pair.extent;
  const int level = pair.lengths.levels - 1;
  std::vector guesses = improved(first_guesses(pair, headers, context), true,
                                 pair.level(level, 3000), extent, extent.width() / 30, context);
  shortlist(guesses, 7, extent);
  // The coarsest level may show only an outline, which can lead away from headers that were right.
  guesses.insert(guesses.begin(), {headers});
  const Level finer = pair.level(level - 1, 16000);
  guesses = improved(guesses, true, finer, extent, extent.width() / 80, context);
  if (!is_rigid) {
    // Where the scans differ in shape, a wrong turn may fit as well until they are stretched.
    const std::vector stretched =
        improved(guesses, false, finer, extent, extent.width() / 80, context);
    for (std::size_t i = 0; i < guesses.size(); ++i) guesses[i].merit = stretched[i].merit;
  }

  const auto standing = [&](const Guess& guess) {
    if (&guess == guesses.data()) return guess.merit;
    const Matrix turn = times(undone(headers).matrix, guess.pose.matrix);
    const bool is_turned = turn[0] + turn[4] + turn[8] < 2.7;  // by over 30 degrees
    return guess.merit / (is_turned ? doubt * doubt : doubt);
  };
  return std::ranges::max_element(guesses, {}, standing)->pose;
}

}  // namespace voxlane
