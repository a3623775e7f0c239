#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <span>

namespace voxlane::io {

/// An output that grows under a temporary name beside its target, and takes the target's place on
/// `commit`. Without a commit it leaves nothing behind. Every failed write is refused.
class Output {
 public:
  Output() = default;
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;
  virtual ~Output() = default;

  virtual void write(std::span<const std::byte> bytes) = 0;
  virtual void commit() = 0;
};

/// Where an output for `path` goes. A symbolic link keeps pointing at what is written.
std::filesystem::path target_of(const std::filesystem::path& path);

/// An unused name beside `target`. Refuses if the disk has no room for `bytes`.
std::filesystem::path temporary_beside(const std::filesystem::path& target, std::int64_t bytes = 0);

/// Keeps a private scan private when it is replaced.
void inherit_permissions(const std::filesystem::path& temporary,
                         const std::filesystem::path& target);

class OutputFile final : public Output {
 public:
  /// `bytes` is the least that will be written.
  explicit OutputFile(const std::filesystem::path& path, std::int64_t bytes = 0);
  ~OutputFile() override;

  void write(std::span<const std::byte> bytes) override;
  void commit() override;

  /// Sets where the next write goes.
  void seek(std::int64_t offset);

  /// For a library that opens the file itself, in place of `write`.
  const std::filesystem::path& temporary_path() const { return temporary_; }

 private:
  void check_stream() const;

  std::filesystem::path target_;
  std::filesystem::path temporary_;
  std::ofstream stream_;
};

}  // namespace voxlane::io
