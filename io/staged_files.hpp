#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace voxlane::io {

/// A hidden folder within the target, whose files move up on `commit`.
class StagedFiles {
 public:
  explicit StagedFiles(const std::filesystem::path& folder);
  StagedFiles(const StagedFiles&) = delete;
  StagedFiles& operator=(const StagedFiles&) = delete;
  ~StagedFiles();

  /// A path for a file that is not kept.
  std::filesystem::path scratch(std::string_view name) const { return staging_ / name; }

  /// Where to write the file that is to have this name.
  std::filesystem::path add(std::string_view name);

  void add(std::string_view name, const std::string& bytes);

  void commit() const;

 private:
  std::filesystem::path folder_;
  std::filesystem::path staging_;
  std::vector<std::filesystem::path> names_;
};

}  // namespace voxlane::io
