#pragma once

// What OME-XML says of images, and of the TIFF pages that hold their planes.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "hyperstack.hpp"

namespace voxlane::io {

/// A TiffData element: planes that follow one another, in pages that do.
struct OmeRun {
  std::int64_t first_plane = 0;
  std::int64_t first_page = 0;
  /// Empty for as many as the file has.
  std::optional<std::int64_t> count{};
  std::string file_name{};
  std::string file_uuid{};
};

struct OmeImage {
  std::string name{};
  std::vector<std::string> channel_names{};
  std::int64_t width = 0;
  std::int64_t height = 0;
  /// Its channels are planes: a colour's three samples are one.
  Hyperstack stack{};
  /// In the order of their planes.
  std::vector<OmeRun> runs{};
};

struct Ome {
  /// Of the file that it came from.
  std::string uuid{};
  /// Set by a file that has pixels only.
  std::string metadata_file{};
  std::vector<OmeImage> images{};
};

/// `samples` are those to a pixel of the first page.
Ome parse_ome(std::string_view xml, int samples);

}  // namespace voxlane::io
