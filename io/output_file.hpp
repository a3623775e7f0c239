#pragma once

#include <cstddef>
#include <filesystem>
#include <fstream>
#include <span>

namespace voxlane::io {

/// A file that grows under a temporary name beside its target, and takes the target's place on
/// `commit`. Without a commit it leaves nothing behind. Every failed write is refused.
class OutputFile {
 public:
  explicit OutputFile(const std::filesystem::path& target);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::span<const std::byte> bytes);

  /// For a library that opens the file itself, in place of `write`.
  const std::filesystem::path& temporary_path() const { return temporary_; }

  void commit();

 private:
  void check_stream() const;

  std::filesystem::path target_;
  std::filesystem::path temporary_;
  std::ofstream stream_;
};

}  // namespace voxlane::io
