#pragma once

// Images that come from, or go to, something other than memory, a part at a time. Voxels are laid
// out as in the caller's memory: x fastest, with their components side by side.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>

#include "voxlane/context.hpp"
#include "voxlane/export.hpp"
#include "voxlane/image.hpp"

namespace voxlane {

/// One pass over a source. Its calls come one at a time, on any thread. What they throw reaches the
/// caller who asked for voxels.
class VOXLANE_API VoxelReader {
 public:
  virtual ~VoxelReader() = default;

  /// Fills `voxels`, a whole number of them, from voxel number `first` on.
  virtual void read(std::int64_t first, std::span<std::byte> voxels) = 0;

  /// Follows the last read, which need not have reached the end: the place to verify a checksum.
  virtual void finish() {}

  /// Set by voxlane. A call that can take seconds should call it often: it keeps the progress
  /// callback going, and throws Cancelled if the work is to stop.
  std::function<void()> poll = [] {};
};

struct VoxelSource {
  /// Starts a pass. Several may be under way at once, and all must give the same voxels.
  std::function<std::unique_ptr<VoxelReader>()> open;
  /// Whether a pass can only go forwards, as through gzip. It may still be asked to skip voxels.
  bool in_order = false;
};

/// An image whose voxels are read when they are needed, and again each time they are.
VOXLANE_API Image stream_in(const VoxelSource& source, PixelType type, const Geometry& geometry,
                            int components = 1);

/// The voxels of `input` that `result` is made from; none if it is not made from `input`.
VOXLANE_API Region region_needed(const Image& result, const Image& input);

/// Receives the next voxels, a whole number of them. Calls come one at a time, on any thread.
using VoxelSink = std::function<void(std::span<const std::byte> voxels)>;

/// Computes the image, and passes all of it to `sink` in order while later parts are computed.
VOXLANE_API void stream_out(const Image& image, const VoxelSink& sink, const Context& context = {});

}  // namespace voxlane
