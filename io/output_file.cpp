#include "output_file.hpp"

#include <cerrno>
#include <random>
#include <system_error>

#include "refuse.hpp"

namespace voxlane::io {

namespace fs = std::filesystem;

// The canonical path makes a symbolic link keep pointing at the file that is written.
OutputFile::OutputFile(const fs::path& target)
    : target_(fs::weakly_canonical(fs::absolute(target))) {
  const fs::path folder = target_.parent_path();
  if (!fs::is_directory(folder)) refuse("the folder {} does not exist", folder.string());
  const fs::file_status existing = fs::status(target_);
  if (fs::exists(existing) && !fs::is_regular_file(existing)) refuse("it is not a regular file");

  std::random_device random;
  temporary_ = folder / fmt::format(".voxlane-{:08x}{:08x}.partial", random(), random());
  stream_.open(temporary_, std::ios::binary);
  check_stream();
  // A private scan stays private when replaced. Some file systems have no permissions to set.
  std::error_code unsupported;
  if (fs::exists(existing))
    fs::permissions(temporary_, existing.permissions() | fs::perms::owner_write, unsupported);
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

void OutputFile::check_stream() const {
  if (!stream_) refuse("{}", std::generic_category().message(errno));
}

}  // namespace voxlane::io
