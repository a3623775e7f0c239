#include "voxlane/registration.hpp"

#include "algorithms/registration/fit.hpp"
#include "algorithms/registration/frame.hpp"
#include "algorithms/registration/search.hpp"
#include "algorithms/registration/timer.hpp"
#include "algorithms/registration/verdict.hpp"
#include "core/check.hpp"
#include "ops/matching/pairs.hpp"
#include "voxlane/measure.hpp"
#include "voxlane/ops.hpp"

namespace voxlane {
namespace {

/// Between the frames, where the headers or the user put the scans.
Affine given_pose(const Scan& fixed, const Scan& moving, const std::optional<Transform>& initial) {
  const std::vector links = initial.value_or(Transform{}).links();
  const Affine map{links[0].matrix, links[0].translation};
  if (links.size() > 1 || links[0].vectors) fail("register: the initial transform must be linear");
  if (!map.inverse()) fail("register: the initial transform is singular");
  const Affine pose = fixed.to_patient().then(map).then(undone(moving.to_patient()));
  return fixed.grid().dimension() == 2 ? within_planes(pose) : pose;
}

void fit_pose(Fit& fit, TransformModel model, int levels) {
  const int first = std::max(levels - 2, 0);
  const int last = model > TransformModel::affine ? first : 0;
  if (model != TransformModel::rigid) fit.move(TransformModel::rigid, first, false);
  for (int level = first; level >= last; --level)
    fit.move(std::min(model, TransformModel::affine), level, level == 0);
}

/// A user's start, brought as near as the search's is, so that the scans can be compared there.
Affine nudged(ScanPair pair, const Affine& pose, int max_steps, const Context& context) {
  pair.narrow_to(pose);
  Fit fit(pair, pose, max_steps, context);
  fit.move(TransformModel::rigid, std::max(pair.lengths.levels - 2, 0), false);
  return fit.pose();
}

/// Keeps the corrected scans only if they tell at least as much about each other, since the
/// correction takes some anatomy for gain.
bool correction_harms(const ScanPair& corrected, const Scan& fixed, const Scan& moving,
                      const Affine& pose, const Context& context) {
  Level level = corrected.level(0, 100'000);
  level.similarity = {Metric::normalized_mutual_information, corrected.bins, 0, 1};
  const Fit fit(corrected, pose, 0, context);
  const double with = level.similarity.read(fit.pairs(level), context).metric;
  level.fixed = fixed.pyramid(level.resolution, 1)[0];
  level.moving = moving.pyramid(level.resolution, 1)[0];
  const double without = level.similarity.read(fit.pairs(level), context).metric;
  return without - 1 > (with - 1) * 1.03;
}

/// Whether the moving scan is blank under much that the fixed one shows, and not the other way
/// round, as a skull-stripped brain is beside a head. A deformation would stretch it over that.
bool is_stripped(const Image& pairs, const Context& context) {
  const Image fixed = component(pairs, {pair_fixed});
  const Image moving = component(pairs, {pair_moving});
  const auto mean_of = [&](const Image& image) { return summarize(image, context).mean; };
  const double usual = mean_of(fixed);
  const double on_blank = mean_of((fixed > usual) * (moving == 0));
  return on_blank > 0.2 * mean_of(fixed > usual) &&
         on_blank > 3 * mean_of((moving > mean_of(moving)) * (fixed < usual / 2));
}

void record(const Fit& fit, Registration& result, const Context& context) {
  result.transform = fit.transform();
  result.least_jacobian = least_jacobian(result.transform, result.fixed.geometry(), context);
}

/// Doubles the stiffness a few times while the B-spline folds.
void unfold(Fit& fit, Registration& result, const double usual, const Context& context) {
  double stiffness = usual;
  while (stiffness < 8 * usual && result.least_jacobian <= 0) {
    fit.stiffen(stiffness *= 2);
    record(fit, result, context);
  }
  if (stiffness == usual) return;
  result.options.stiffness = stiffness;
  result.warnings.push_back(fmt::format(
      "The B-spline folded at first, so its stiffness was raised to {:.3g} mm.", stiffness));
}

/// Goes on from the fit's pose, with the non-rigid model of `options`.
void deform(Fit& fit, ScanPair& pair, const RegistrationOptions& options, Registration& result,
            const Context& context) {
  const auto pairs = [&] { return fit.pairs(pair.level(0, 100'000)).evaluate(context); };
  const auto score = [&] { return pair.level(0, 100'000).similarity.read(pairs(), context).score; };
  if (is_stripped(pairs(), context)) pair.drop_blank(context);
  if (options.transform == TransformModel::diffeomorphic) {
    fit.flow();
    return record(fit, result, context);
  }
  const double linear_score = score();
  fit.bend();
  record(fit, result, context);
  if (!options.stiffness) unfold(fit, result, pair.lengths.stiffness, context);
  if (!(score() < linear_score - 0.01)) return;
  fit.straighten();
  record(fit, result, context);
  result.warnings = {"The B-spline fitted worse than the affine map alone, so it was left out."};
}

}  // namespace

Registration register_images(const Image& fixed, const Image& moving,
                             const RegistrationOptions& options, const Context& context) {
  check_request(fixed, moving, options);
  const WorkTimer timer(context);
  const Scan plain_fixed("fixed", fixed, options.fixed_mask, context);
  const Scan plain_moving("moving", moving, options.moving_mask, context);
  const Affine given = given_pose(plain_fixed, plain_moving, options.initial);
  const Lengths lengths(options, plain_fixed, plain_moving);
  Registration result{fixed, moving, {}, {}, lengths.recorded_in(options)};

  const bool corrects = options.correct_bias && options.metric != Metric::mean_squares;
  const auto prepared = [&](const Scan& scan, bool& is_corrected) {
    is_corrected = corrects && scan.can_have_gain();
    return is_corrected ? scan.without_bias(context) : scan;
  };
  ScanPair pair(prepared(plain_fixed, result.corrected_fixed_bias),
                prepared(plain_moving, result.corrected_moving_bias), options, lengths, context);
  result.preparation_seconds = timer.seconds();

  const bool is_rigid = options.transform == TransformModel::rigid;
  const Affine start = options.initial ? nudged(pair, given, options.max_steps, context)
                                       : search_start(pair, given, is_rigid, context);
  result.search_seconds = timer.seconds() - result.preparation_seconds;
  pair.narrow_to(start);
  if ((result.corrected_fixed_bias || result.corrected_moving_bias) &&
      correction_harms(pair, plain_fixed, plain_moving, start, context)) {
    result.corrected_fixed_bias = result.corrected_moving_bias = false;
    pair = ScanPair(plain_fixed, plain_moving, options, lengths, context);
    pair.narrow_to(start);
  }

  const std::optional shading = corrects ? Shading::of(pair) : std::nullopt;
  if (shading)
    (shading->is_of_fixed() ? result.corrected_fixed_bias : result.corrected_moving_bias) = true;
  ScanPair fitted = pair;
  Fit fit(fitted, start, options.max_steps, context, shading);
  fit_pose(fit, options.transform, lengths.levels);
  options.transform > TransformModel::affine ? deform(fit, fitted, options, result, context)
                                             : record(fit, result, context);
  result.stages = fit.stages();
  const Fit unmoved(pair, given, 0, context);
  result.start = unmoved.transform();
  judge(pair, unmoved, fit, result, context);
  result.seconds = timer.seconds();
  return result;
}

}  // namespace voxlane
