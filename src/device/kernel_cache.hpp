#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace voxlane {

/// Compiled kernels on disk. A cache that is missing, read-only or damaged only costs time.
class KernelCache {
 public:
  /// VOXLANE_CACHE_DIR, or else `voxlane` in the user's cache folder.
  KernelCache();
  explicit KernelCache(std::filesystem::path folder) : folder_(std::move(folder)) {}

  /// `key` is all that decides the binary: source, options, compiler and device.
  std::optional<std::string> find(std::string_view key) const;
  void store(std::string_view key, std::string_view binary) const;

 private:
  std::filesystem::path folder_;
};

}  // namespace voxlane
