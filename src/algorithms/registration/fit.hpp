#pragma once

#include "algorithms/registration/shading.hpp"

namespace voxlane {

/// The map from the fixed frame to the moving one, as it is improved stage by stage: a
/// displacement, and then a pose.
class Fit {
 public:
  /// A `shading` is fitted along with it.
  Fit(const ScanPair& pair, const Affine& start, int max_steps, const Context& context,
      std::optional<Shading> shading = {})
      : pair_(pair),
        context_(context),
        max_steps_(max_steps),
        pose_(start),
        shading_(std::move(shading)) {}

  /// Fits the pose at a level. Only the last stage of all needs to be `precise`.
  void move(TransformModel model, int level, bool precise);

  /// Fits a B-spline, whose control points get twice as dense from level to level.
  void bend();

  /// Fits the finest level of that B-spline again, with more stiffness.
  void stiffen(double stiffness);

  /// Composes B-splines that are each too gentle to fold, into a dense field.
  void flow();

  /// As it matches the scans now.
  Image pairs(const Level& level) const { return pairs(level, level.sampler.lattice(-1)); }

  /// Drops the B-spline.
  void straighten() { controls_.reset(); }

  const Affine& pose() const { return pose_; }
  const std::vector<RegistrationStage>& stages() const { return stages_; }

  /// In LPS.
  Transform transform() const;

 private:
  /// Brings the shading up to date, and gives that level with it.
  Level shaded_level(int number, double samples);

  /// The level for control points that are twice as far apart, `number` times over.
  Level spline_level(int number);
  double spline_spacing(int number) const { return std::ldexp(pair_.lengths.grid_spacing, number); }
  Pace spline_pace(int number) const;
  int spline_levels() const;

  void bend_at(int number, const Image& controls, double stiffness);
  Level through_field(Level level) const;
  Image pairs(const Level& level, const Geometry& lattice) const;

  const ScanPair& pair_;
  const Context& context_;
  int max_steps_;
  Affine pose_;
  std::optional<Shading> shading_;
  /// At most one of these.
  std::optional<Image> controls_, field_;
  std::vector<RegistrationStage> stages_;
};

}  // namespace voxlane
