#pragma once

#include "algorithms/registration/climb.hpp"
#include "ops/matching/pairs.hpp"
#include "ops/matching/pose.hpp"

namespace voxlane {

/// Rigid or affine maps between the frames. Several may climb side by side.
class LinearModel final : public Model {
 public:
  LinearModel(const std::vector<Affine>& starts, bool is_rigid, const Extent& extent)
      : poses_(poses_at_rest(starts)), freedom_{is_rigid, extent.centre(), extent.width() / 3} {}

  Image pairs(const Level& level, const Geometry& lattice) const override {
    return sample_pairs(level.fixed, level.moving, lattice, poses_);
  }

  void advance(const Image& pairs, const Image& slopes, const Adam& adam) override {
    poses_ = advance_poses(poses_, pairs, slopes, freedom_, adam);
  }

  void compute(const Context& context) override { poses_ = poses_.evaluate(context); }

  std::vector<Affine> poses(const Context& context) const { return read_poses(poses_, context); }

 private:
  Image poses_;
  PoseFreedom freedom_;
};

}  // namespace voxlane
