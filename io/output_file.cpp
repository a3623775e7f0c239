#include "output_file.hpp"

#include <random>
#include <system_error>
#include <utility>

#include "refuse.hpp"

namespace voxlane::io {

namespace fs = std::filesystem;

fs::path target_of(const fs::path& path) {
  fs::path target = fs::weakly_canonical(fs::absolute(path));
  if (!target.has_filename()) target = target.parent_path();
  const fs::path folder = target.parent_path();
  if (!fs::is_directory(folder)) refuse("the folder {} does not exist", folder.string());
  return target;
}

fs::path temporary_beside(const fs::path& target, std::int64_t bytes) {
  // Some network file systems report no size at all.
  std::error_code unknown;
  const fs::space_info space = fs::space(target.parent_path(), unknown);
  if (space.capacity > 0 && std::cmp_greater(bytes, space.available))
    refuse("it needs {} bytes, and the disk has space for {}", bytes, space.available);
  std::random_device random;
  return target.parent_path() / fmt::format(".voxlane-{:08x}{:08x}.partial", random(), random());
}

void inherit_permissions(const fs::path& temporary, const fs::path& target) {
  // Some file systems have no permissions to set.
  std::error_code unsupported;
  const fs::file_status existing = fs::status(target, unsupported);
  if (fs::exists(existing))
    fs::permissions(temporary, existing.permissions() | fs::perms::owner_write, unsupported);
}

OutputFile::OutputFile(const fs::path& path, std::int64_t bytes) : target_(target_of(path)) {
  const fs::file_status existing = fs::status(target_);
  if (fs::exists(existing) && !fs::is_regular_file(existing)) refuse("it is not a regular file");

  temporary_ = temporary_beside(target_, bytes);
  stream_.open(temporary_, std::ios::binary);
  check_stream();
  inherit_permissions(temporary_, target_);
}

OutputFile::~OutputFile() {
  stream_.close();
  std::error_code ignored;
  fs::remove(temporary_, ignored);
}

void OutputFile::write(std::span<const std::byte> bytes) {
  stream_.write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));
  check_stream();
}

void OutputFile::commit() {
  stream_.close();
  check_stream();
  fs::rename(temporary_, target_);
}

void OutputFile::seek(std::int64_t offset) {
  stream_.seekp(offset);
  check_stream();
}

void OutputFile::check_stream() const {
  if (!stream_) refuse_with_errno();
}

}  // namespace voxlane::io
