#pragma once

#include <memory>

#include "device/tile.hpp"

namespace voxlane {

/// Float32 voxels that a kernel samples through texture.cl.
class Texture {
 public:
  virtual ~Texture() = default;

  /// A kernel's argument. It holds no bytes that could be copied.
  virtual const Buffer& handle() const = 0;

  /// Queues a copy of `voxels`, which has the shape of `part`, in order with the kernels.
  virtual void write(const Buffer& voxels, const Box& part) = 0;
};

/// The side of a GpuDevice that has textures.
class TextureDevice {
 public:
  virtual ~TextureDevice() = default;

  /// Throws Error if the device has none.
  virtual Index largest_texture() const = 0;

  /// Each side must be at least 2. Throws OutOfMemory.
  virtual std::unique_ptr<Texture> new_texture(const Index& size) = 0;
};

}  // namespace voxlane
