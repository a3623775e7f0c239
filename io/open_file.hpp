#pragma once

// Voxels may be read long after their header. These make sure that both come from the same file.

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>

namespace voxlane::io {

/// Differs once a file has been written to or replaced.
struct FileState {
  std::uint64_t inode = 0;
  std::int64_t size = 0;
  std::int64_t modified_seconds = 0;
  std::int64_t modified_nanoseconds = 0;

  bool operator==(const FileState&) const = default;
};

FileState state_of(const std::filesystem::path& path);

[[noreturn]] void refuse_as_changed();

/// Files are stamped by a clock that ticks every few milliseconds. Waits until a further write to
/// a file that has only just been written would change its state.
void wait_for_next_stamp(const std::filesystem::path& path);

/// Stays the file that was opened, whatever becomes of its name. Any thread may read it.
class OpenFile {
 public:
  explicit OpenFile(const std::filesystem::path& path);
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;
  ~OpenFile();

  std::int64_t size() const { return state_.size; }

  /// Returns how many bytes were read: fewer at the end of the file, or -1 with errno set.
  std::int64_t try_read(std::int64_t offset, std::span<std::byte> destination) const noexcept;

  /// Fills `destination`, or refuses the file as truncated.
  void read(std::int64_t offset, std::span<std::byte> destination) const;

  /// Refuses a file that was written to since it was opened. Vouches for the reads before it.
  void check_unchanged() const;

 private:
  int descriptor_;
  FileState state_;
};

}  // namespace voxlane::io
