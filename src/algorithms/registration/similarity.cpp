#include "algorithms/registration/similarity.hpp"

#include <cmath>

#include "ops/matching/information.hpp"
#include "ops/matching/pairs.hpp"
#include "voxlane/measure.hpp"
#include "voxlane/ops.hpp"
#include "voxlane/segment.hpp"

namespace voxlane {
namespace {

/// Noise of a hundredth of the window is assumed, so that flat places and perfect fits stay calm.
constexpr double least_variance = 1e-4;

constexpr double correlation_weight = 2;

/// In nats, about.
constexpr double usual_joint_entropy = 4;

/// The moments of the pairs that count, in a box around each.
struct LocalMoments {
  LocalMoments(const Image& pairs, double window)
      : counts(component(pairs, {pair_fixed}) >= 0),
        fixed(mask(component(pairs, {pair_fixed}), {counts})),
        moving(mask(component(pairs, {pair_moving}), {counts})),
        box(box_for(pairs.geometry(), window)),
        share(clamp(mean(counts, box), {.lower = 1e-6})),
        fixed_mean(average(fixed)),
        moving_mean(average(moving)),
        covariance(average(fixed * moving) - fixed_mean * moving_mean),
        fixed_variance(average(fixed * fixed) - fixed_mean * fixed_mean + least_variance),
        moving_variance(average(moving * moving) - moving_mean * moving_mean + least_variance) {}

  static MeanOptions box_for(const Geometry& lattice, double window) {
    std::array<int, 3> radius{};
    for (int axis = 0; axis < lattice.dimension(); ++axis) {
      radius[axis] = static_cast<int>(std::clamp(std::floor(window / 2 / lattice.spacing[axis]),
                                                 1.0, static_cast<double>(lattice.size[axis])));
    }
    return {radius, Border::constant};
  }

  Image average(const Image& values) const { return mean(values, box) / share; }
  Image squared_correlation() const {
    return covariance * covariance / (fixed_variance * moving_variance);
  }

  /// A pair changes the correlation in every box that holds it.
  Image slopes() const {
    const Image of_fixed =
        mask(2 * covariance / (fixed_variance * moving_variance * share), {counts});
    const Image of_moving = of_fixed * covariance / moving_variance;
    return fixed * mean(of_fixed, box) - moving * mean(of_moving, box) +
           mean(of_moving * moving_mean - of_fixed * fixed_mean, box);
  }

  Image counts, fixed, moving;
  MeanOptions box;
  Image share, fixed_mean, moving_mean, covariance, fixed_variance, moving_variance;
};

Image differences(const Image& pairs) {
  return component(pairs, {pair_fixed}) - component(pairs, {pair_moving});
}

}  // namespace

Similarity::Reading Similarity::read(const Image& pairs, const Context& context) const {
  if (metric_ == Metric::mean_squares) {
    const Image difference = differences(pairs);
    const Summary squares = summarize(difference * difference, context);
    return {squares.mean * unit_ * unit_, -std::log(squares.mean + least_variance) / 2,
            static_cast<double>(squares.count)};
  }
  if (metric_ == Metric::local_correlation) {
    const LocalMoments moments(pairs, window_);
    const Summary squares =
        summarize(mask(moments.squared_correlation(), {moments.counts, NAN}), context);
    return {squares.mean, correlation_weight * squares.mean, static_cast<double>(squares.count)};
  }
  const bool normalized = metric_ == Metric::normalized_mutual_information;
  const std::vector table =
      information_table(pairs, 1, bins_, normalized).to_vector<float>(context);
  const float* last_row = &table[table.size() - bins_];
  return {last_row[0], last_row[0] * (normalized ? usual_joint_entropy : 1), last_row[1]};
}

Image Similarity::slopes(const Image& pairs, const Reading& last) const {
  if (metric_ == Metric::mean_squares) {
    const Image difference = differences(pairs);
    return mask(difference * std::exp(2 * last.score), {difference == difference});
  }
  if (metric_ == Metric::local_correlation)
    return correlation_weight * LocalMoments(pairs, window_).slopes();
  return information_slopes(
      pairs, information_table(pairs, 1, bins_, metric_ == Metric::normalized_mutual_information));
}

}  // namespace voxlane
