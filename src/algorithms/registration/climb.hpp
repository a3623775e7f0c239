#pragma once

#include "algorithms/registration/sampler.hpp"
#include "algorithms/registration/similarity.hpp"
#include "ops/matching/adam.hpp"

namespace voxlane {

/// What one stage matches.
struct Level {
  Image fixed, moving;
  double resolution;
  Sampler sampler;
  Similarity similarity;
};

/// The parameters that a stage fits. They stay on the device.
class Model {
 public:
  virtual ~Model() = default;

  virtual Image pairs(const Level& level, const Geometry& lattice) const = 0;

  /// Adds a step to those that are still to be computed.
  virtual void advance(const Image& pairs, const Image& slopes, const Adam& adam) = 0;

  virtual void compute(const Context& context) = 0;
};

/// How far a step moves a parameter, in mm.
struct Pace {
  double first, last;
  /// The gain of score in a round of steps that is worth going on at one pace.
  double tolerance;
};

Adam adam_at(int step, double rate);

/// Climbs the score in rounds of steps. The host looks only between rounds, and slows the steps
/// when they no longer gain. It continues the curve of `stage`, up to `max_steps`, and gives the
/// score that it gained.
double climb(Model& model, const Level& level, const Pace& pace, int max_steps,
             RegistrationStage& stage, const Context& context);

}  // namespace voxlane
