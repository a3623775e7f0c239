#pragma once

// A TIFF file's pages and their pixels, whatever its description makes of them.

#include <array>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "open_file.hpp"
#include "volume.hpp"

namespace voxlane::io {

struct TiffPage {
  /// Where its tags are.
  std::uint64_t offset = 0;
  bool is_thumbnail = false;
  /// Of its geometry, only the size is set.
  Layout layout{};
  /// The inverse of the resolution tags, and the millimetres in its unit if it has one.
  std::array<double, 2> pixel_size{1, 1};
  std::optional<double> unit{};
  /// The most bytes of pixels that a byte of the file can stand for.
  std::int64_t max_ratio = 1;
  /// Why it cannot be read, though other pages can.
  std::string refusal{};
};

struct TiffPages {
  std::filesystem::path path;
  std::shared_ptr<const OpenFile> file;
  /// The first page's.
  std::string description{};
  std::vector<TiffPage> pages{};
};

TiffPages scan_tiff(const std::filesystem::path& path);

/// The pages of those numbers as slices. Refuses pages that differ.
Volume volume_of(const TiffPages& tiff, const std::vector<std::int64_t>& numbers);

/// Past 4 GB, ImageJ writes the first page's tags alone, and after them every page's bare pixels.
/// Gives all `count` pages if the file is laid out so.
std::optional<Volume> bare_stack_in(const TiffPages& tiff, std::int64_t count);

}  // namespace voxlane::io
