#pragma once

// Sharing voxels with other libraries, with no copy, on CUDA and the CPU. Here x runs fastest, and
// the components lie in one whole plane after another.

#include <memory>
#include <optional>
#include <string>

#include "voxlane/context.hpp"
#include "voxlane/export.hpp"
#include "voxlane/image.hpp"

namespace voxlane {

/// Shares `voxels`, which lie on the context's device. They must not change while this image or one
/// made from it is computed; what still writes them must be ordered before `cuda_stream`.
VOXLANE_API Image image_on_device(const std::shared_ptr<const void>& voxels, PixelType type,
                                  const Geometry& geometry, int components, const Context& context);

struct DeviceVoxels {
  /// Keeps the memory. Call `synchronize` before letting go, if work on it may still be queued.
  std::shared_ptr<void> address;
  /// "cpu" or "cuda:N".
  std::string device;
  /// Whether anything else held this memory, so that writing it could change another image.
  bool is_shared = false;
};

/// None for an image that is lazy, streamed, or on an OpenCL device.
VOXLANE_API std::optional<DeviceVoxels> device_voxels(const Image& image);

/// The same voxels, which `evaluate` then puts in memory of their own.
VOXLANE_API Image duplicate(const Image& image);

/// The CUstream that runs the device's kernels; null without CUDA.
VOXLANE_API void* cuda_stream(const Context& context);

/// Waits for all that is queued on the device, by other libraries too.
VOXLANE_API void synchronize(const Context& context);

}  // namespace voxlane
