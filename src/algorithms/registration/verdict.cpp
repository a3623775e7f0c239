#include "algorithms/registration/verdict.hpp"

#include <fmt/format.h>

#include "ops/matching/pairs.hpp"
#include "ops/matching/pose.hpp"
#include "voxlane/measure.hpp"
#include "voxlane/ops.hpp"

namespace voxlane {
namespace {

constexpr double judged_samples = 500'000;

/// Of the score. A scan gains less than this by sliding off itself.
constexpr double least_gain = 1e-3;

/// In nats. Scans of one thing have several tenths, and a scan and noise a hundredth.
constexpr double least_information = 0.05;

/// Of the smaller scan.
constexpr double least_overlap = 0.25;

constexpr double usual_least_jacobian = 0.1;

/// Along any direction.
constexpr double most_stretch = 1.6;

double most_stretch_in(const Matrix& matrix) {
  double most = 1;
  for (int i = 14; i < 27; ++i) {
    const std::array step{i / 9 - 1, i / 3 % 3 - 1, i % 3 - 1};
    const Point from{1.0 * step[0], 1.0 * step[1], 1.0 * step[2]};
    const Point to = times(matrix, from);
    const double stretch = std::hypot(to[0], to[1], to[2]) / std::hypot(from[0], from[1], from[2]);
    most = std::max({most, stretch, 1 / stretch});
  }
  return most;
}

/// Mutual information, less what so many pairs show by chance.
double information_in(const Image& pairs, const Context& context) {
  constexpr int bins = 16;
  const auto reading = Similarity(Metric::mutual_information, bins, 0, 1).read(pairs, context);
  return reading.metric - bins * bins / 4.0 / std::max(reading.pairs, 1.0);
}

}  // namespace

double least_jacobian(const Transform& transform, const Geometry& grid, const Context& context) {
  double least = 1;
  for (const Transform::Link& link : transform.links()) {
    least *= std::abs(determinant_of(link.matrix));
    if (!link.vectors) continue;
    const Transform warp =
        (link.is_bspline ? Transform::bspline : Transform::displacement)(*link.vectors);
    least *= summarize(jacobian_determinant(displacement_field(warp, grid)), context).min;
  }
  return least;
}

void judge(const ScanPair& pair, const Fit& given, const Fit& fit, Registration& result,
           const Context& context) {
  Level level = pair.level(0, judged_samples);
  level.sampler = {pair.fixed.extent(), level.fixed.geometry(), judged_samples};
  const Similarity::Reading before = level.similarity.read(given.pairs(level), context);
  Similarity::Reading after = level.similarity.read(fit.pairs(level), context);
  const auto warn = [&]<class... Args>(fmt::format_string<Args...> text, Args&&... args) {
    result.warnings.push_back(fmt::format(text, std::forward<Args>(args)...));
  };

  // A small overlap may score well by chance, or by showing nothing but air.
  result.improved = after.score > before.score + least_gain || 2 * before.pairs < after.pairs;
  if (!result.improved || after.pairs < 1) {
    result.warnings = {"The fit did not improve on its start, so the scans were left there."};
    result.improved = false;
    result.transform = result.start;
    result.least_jacobian = least_jacobian(result.transform, result.fixed.geometry(), context);
    after = before;
  }
  const Fit& kept = result.improved ? fit : given;
  result.metric_before = before.pairs < 1 ? NAN : before.metric;
  result.metric_after = after.pairs < 1 ? NAN : after.metric;

  const Image all =
      sample_pairs(level.fixed, level.fixed, level.sampler.lattice(-1), poses_at_rest({{}}));
  const auto possible = static_cast<double>(summarize(component(all, {pair_fixed}), context).count);
  result.overlap = std::min(after.pairs / std::max(possible, 1.0), 1.0);
  const double larger = std::max(pair.fixed.volume() / pair.moving.volume(), 1.0);
  if (result.overlap * larger < least_overlap) {
    warn("Only {:.0f}% of the smaller scan lies in the other, so the fit may be wrong.",
         100 * result.overlap * larger);
  }
  const double information = information_in(kept.pairs(level), context);
  if (information < least_information && after.pairs >= 1) {
    warn("The scans have little in common where they were put, so the fit may be wrong.");
  } else if (pair.metric >= Metric::local_correlation && 2 * before.pairs > after.pairs &&
             information < 0.98 * information_in(given.pairs(level), context)) {
    warn("The fit lowered the scans' mutual information, so its metric may not suit them.");
  }
  if (result.least_jacobian <= 0) {
    warn(
        "The transform folds: its least Jacobian is {:.2g}. Raise the stiffness, or mask what "
        "only one scan shows.",
        result.least_jacobian);
  } else if (result.least_jacobian < usual_least_jacobian && result.improved &&
             result.options.grid_spacing) {
    warn("The transform nearly folds: its least Jacobian is {:.2g}, so it may be wrong there.",
         result.least_jacobian);
  }
  if (const double stretch =
          most_stretch_in(given.pose().inverse().value_or(Affine{}).then(kept.pose()).matrix);
      stretch > most_stretch) {
    warn(
        "The fit changes some lengths by a factor of {:.2g}, so it may be wrong, or a scan's "
        "spacing may be.",
        stretch);
  }
  if (!result.stages.back().converged) {
    warn("The last stage did not converge in {} steps.", result.options.max_steps);
  }
}

}  // namespace voxlane
