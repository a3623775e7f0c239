#pragma once

#include "algorithms/render/bricks.hpp"
#include "algorithms/render/caster.hpp"
#include "exec/monitor.hpp"

namespace voxlane::rays {

/// A volume that rays pass through: the image, or its labels. Its bricks stay on the device if all
/// fit, and otherwise take turns in the room of one.
class Layer {
 public:
  /// `voxels` are float32, and `context` computes the bricks from them.
  Layer(const Image& voxels, Caster& caster, int64_t bytes, int64_t largest_buffer,
        const Context& context, Statistics& work);

  int64_t bytes() const { return bytes_; }

  /// Leaves each ray's Light in the pass. The monitor gets parts whose weights add up to `weight`.
  void cast(const Pass& pass, const Context& context, Statistics& work, Monitor& monitor,
            double weight);

 private:
  Image voxels_of(int64_t number) const;

  Image padded_;
  BrickGrid grid_;
  std::vector<std::unique_ptr<Brick>> bricks_;
  int64_t bytes_ = 0;
};

}  // namespace voxlane::rays
