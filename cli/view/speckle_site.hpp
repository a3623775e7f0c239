#pragma once

#include <functional>
#include <string>
#include <vector>

#include "site.hpp"
#include "voxlane/speckle.hpp"

namespace voxlane::viewer {

/// What `voxlane view --speckle` shows.
struct FrameSource {
  using Sink = std::function<void(const void* frame)>;

  struct Landmark {
    std::string name;
    Region region;
  };

  std::string name;
  Index size;
  PixelType type;
  /// Passes frames on until there are no more, or the sink throws.
  std::function<void(const Sink&)> play;
  /// A camera sets its own pace. Other frames are played over and over, while someone watches.
  bool is_live;
  SpeckleStreamOptions options;       ///< the page may change the window and the average
  std::vector<Landmark> landmarks{};  ///< the regions that are traced at first
};

/// Live maps of flow.
Site speckle_site(const FrameSource& source, const ContextOptions& options);

}  // namespace voxlane::viewer
