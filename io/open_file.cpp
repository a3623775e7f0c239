#include "open_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <thread>

#include "refuse.hpp"

namespace voxlane::io {
namespace {

FileState state_in(const struct stat& status) {
  return {status.st_ino, status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
}

}  // namespace

FileState state_of(const std::filesystem::path& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) refuse_with_errno();
  return state_in(status);
}

void refuse_as_changed() {
  refuse("it changed while it was being read");
}

void wait_for_next_stamp(const std::filesystem::path& path) {
  constexpr std::chrono::milliseconds longest_tick{10};
  const auto written = std::filesystem::last_write_time(path);
  const auto now = std::chrono::file_clock::now();
  if (written <= now && written > now - longest_tick) std::this_thread::sleep_for(longest_tick);
}

OpenFile::OpenFile(const std::filesystem::path& path)
    : descriptor_(::open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (descriptor_ < 0) refuse_with_errno();
  struct stat status{};
  if (::fstat(descriptor_, &status) != 0) {
    ::close(descriptor_);
    refuse_with_errno();
  }
  state_ = state_in(status);
}

OpenFile::~OpenFile() {
  ::close(descriptor_);
}

std::int64_t OpenFile::try_read(std::int64_t offset,
                                std::span<std::byte> destination) const noexcept {
  std::int64_t done = 0;
  while (done < std::ssize(destination)) {
    const std::int64_t count =
        ::pread(descriptor_, &destination[done], destination.size() - done, offset + done);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) return -1;
    if (count > 0) done += count;
  }
  return done;
}

void OpenFile::read(std::int64_t offset, std::span<std::byte> destination) const {
  const std::int64_t count = try_read(offset, destination);
  if (count < 0) refuse_with_errno();
  check_unchanged();
  if (count < std::ssize(destination)) refuse("it is truncated");
}

void OpenFile::check_unchanged() const {
  struct stat status{};
  if (::fstat(descriptor_, &status) != 0) refuse_with_errno();
  if (state_in(status) != state_) refuse_as_changed();
}

}  // namespace voxlane::io
