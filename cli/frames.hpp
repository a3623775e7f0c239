#pragma once

// Where `voxlane speckle` gets its frames.

#include <array>
#include <functional>
#include <optional>

#include "job.hpp"
#include "voxlane/speckle.hpp"

namespace voxlane::cli {

using FrameSize = std::array<std::int64_t, 2>;

/// A recording that is gone through once, and never held whole.
struct Frames {
  using Sink = std::function<void(const void* frame)>;

  Geometry geometry;  ///< of one frame
  PixelType type;
  std::optional<std::int64_t> count;  ///< if it is known beforehand
  std::function<void(const Sink&)> play;
};

/// For moving frames from or to a file: its budget holds a few, however many there are.
Context streaming_context(std::int64_t frame_bytes, int threads);

/// The slices of `image`, or with a `size`, the frames that stand one above another in them.
Frames frames_in(const Image& image, const std::string& name, const std::optional<FrameSize>& size,
                 int threads);

/// A last frame that is cut short is left out, with a warning.
Frames frames_on_standard_input(const FrameSize& size, PixelType type);

Frames simulated_frames(const SpeckleCameraOptions& camera, std::int64_t count);

/// All of them, in memory.
Image recording_of(const Frames& frames);

}  // namespace voxlane::cli
