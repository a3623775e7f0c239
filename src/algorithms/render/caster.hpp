#pragma once

#include <functional>
#include <memory>

#include "algorithms/render/scene.hpp"
#include "device/gpu_device.hpp"

namespace voxlane::rays {

/// One mode's rays through some rows of the picture.
struct Pass {
  RenderMode mode;
  Viewpoint view;
  Look look;
  Buffer table;
  /// Has a Light for each pixel of its box.
  Tile lights;
};

/// Room on a device for a brick's voxels and the ranges of its cells.
class Brick {
 public:
  virtual ~Brick() = default;

  /// Computes `voxels`, which are float32 and no larger than the room.
  virtual void fill(const Image& voxels, const Context& context, Statistics& work) = 0;

  /// `on_progress` hears the share that is done, from any thread, and may throw.
  virtual void cast(const Pass& pass, const BrickPlace& place, Statistics& work,
                    const std::function<void(double)>& on_progress) = 0;
};

/// The part of the ray caster that differs between the CPU and a GPU, where it only queues work.
class Caster {
 public:
  virtual ~Caster() = default;

  virtual Index largest_brick() const = 0;
  virtual std::unique_ptr<Brick> new_brick(const Index& size) = 0;

  /// From the Light of the volume and of the labels to uint32 pixels.
  virtual void develop(const Tile& lights, const Tile& labels, const Backdrop& backdrop,
                       const Tile& pixels, Statistics& work) = 0;
};

std::unique_ptr<Caster> cpu_caster(int threads);
std::unique_ptr<Caster> gpu_caster(GpuDevice& device);

}  // namespace voxlane::rays
