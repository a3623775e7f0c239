#pragma once

// Arranges a folder's files into series, time points, channels and slices by their names.

#include <cstdint>
#include <string>
#include <vector>

namespace voxlane::io {

struct NamedSlice {
  std::string name;
  /// The value of the number that counts the slices.
  std::uint64_t place = 0;
  /// From 0.
  std::int64_t time = 0;
  std::int64_t channel = 0;
};

/// For each series, its files in the order of their places.
std::vector<std::vector<NamedSlice>> series_among(std::vector<std::string> names);

}  // namespace voxlane::io
