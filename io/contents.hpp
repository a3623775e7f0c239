#pragma once

// All the images that a file or folder holds, and the choice of one.

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "volume.hpp"
#include "voxlane/io.hpp"

namespace voxlane::io {

/// Within the series' counts.
struct Choice {
  /// Empty if none was asked for, which takes the only one, or all if the series stacks them.
  std::optional<std::int64_t> time{};
  std::int64_t channel = 0;
};

struct StoredSeries : Series {
  std::function<Volume(const Choice&)> open{};
  /// Whether 2D frames in time can be read together, as slices.
  bool stacks_time = false;
  /// Comes first in the refusal that asks for a time point or a channel.
  std::string remark{};
};

struct Contents {
  std::vector<StoredSeries> series{};
  /// Ends "it holds several series", as in "that differ in size".
  std::string remark{};
};

/// One image.
Contents contents_of(const Volume& volume);

/// A series of one channel. `open` gives the volume of a time point.
Contents contents_of(const Index& size, std::int64_t time_points,
                     const std::function<Volume(std::int64_t time)>& open);

/// Refuses options that leave a choice open, or ask for what is not there, and says what is.
Volume chosen(const Contents& contents, const ReadOptions& options);

/// Of a file, or of a folder that may end in a separator.
inline std::string last_name_of(const std::filesystem::path& path) {
  return (path.has_filename() ? path : path.parent_path()).filename().string();
}

}  // namespace voxlane::io
