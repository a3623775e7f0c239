#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <string>
#include <system_error>
#include <vector>

#include "blocks.hpp"
#include "formats.hpp"
#include "refuse.hpp"
#include "tiff_description.hpp"
#include "tiff_file.hpp"

namespace voxlane::io {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view prefix = "slice_";
constexpr std::string_view extension = ".tif";

/// The name alone does not tell: a microscope may have chosen the same.
bool is_own_slice(const fs::directory_entry& entry) {
  const std::string name = entry.path().filename().string();
  if (!name.starts_with(prefix) || !fs::is_regular_file(entry.symlink_status()) ||
      std::string_view(name).substr(
          std::min(name.find_first_not_of("0123456789", prefix.size()), name.size())) != extension)
    return false;
  const TiffFile file(std::make_shared<const OpenFile>(entry.path()));
  return is_slice_description(file.field<const char*>(TIFFTAG_IMAGEDESCRIPTION, ""));
}

/// The names of an earlier output's slices. Refuses a folder that holds anything else.
std::vector<fs::path> replaceable_slices(const fs::path& folder) {
  if (!fs::exists(folder)) return {};
  if (!fs::is_directory(folder)) refuse("it is not a folder");
  std::vector<fs::path> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    names.push_back(entry.path().filename());
    if (!naming_the_slice(entry.path(), folder, [&] { return is_own_slice(entry); }))
      refuse("it holds {}, which is not a slice that voxlane wrote; name a new or empty folder",
             names.back().string());
  }
  return names;
}

void check_replaceable(const fs::path& folder) {
  replaceable_slices(folder);
  struct stat own{};
  struct stat parent{};
  if (::access(folder.c_str(), W_OK) != 0 || ::stat(folder.c_str(), &own) != 0 ||
      ::stat(folder.parent_path().c_str(), &parent) != 0)
    refuse_with_errno();
  // A mount point cannot be renamed, and the current folder would vanish from under its user.
  if (own.st_dev != parent.st_dev || fs::equivalent(folder, "."))
    refuse("a mount point or the current folder cannot be replaced; name a new folder inside it");
}

class SliceFolderOutput : public Output {
 public:
  explicit SliceFolderOutput(const WriteRequest& request)
      : layout_(request.layout), target_(target_of(request.path)) {
    if (fs::exists(target_)) check_replaceable(target_);
    temporary_ = temporary_beside(target_, layout_.byte_count());
    fs::create_directory(temporary_);
    inherit_permissions(temporary_, target_);
  }

  ~SliceFolderOutput() override {
    slice_.reset();
    std::error_code ignored;
    fs::remove_all(temporary_, ignored);
  }

  void write(std::span<const std::byte> bytes) override {
    const std::int64_t length = layout_.slice_bytes();
    for_each_block(written_, bytes, length, [&](std::int64_t z, std::int64_t at, auto part) {
      if (at == 0) slice_ = start_slice(z);
      slice_->write(part);
      if (at + std::ssize(part) == length) slice_->commit();
    });
    written_ += std::ssize(bytes);
  }

  void commit() override {
    // Files may have arrived during the computation.
    const std::vector<fs::path> old_slices = replaceable_slices(target_);
    if (old_slices.empty()) return fs::rename(temporary_, target_);

    // A rename replaces only an empty folder, and network file systems cannot exchange two.
    const fs::path aside = temporary_beside(target_);
    fs::rename(target_, aside);
    std::error_code error;
    fs::rename(temporary_, target_, error);
    if (error) {
      fs::rename(aside, target_);
      refuse("{}", error.message());
    }
    for (const fs::path& name : old_slices) fs::remove(aside / name, error);
    fs::remove(aside, error);
  }

 private:
  std::unique_ptr<Output> start_slice(std::int64_t z) const {
    Layout slice = layout_;
    slice.geometry.size[2] = 1;
    slice.geometry.origin = layout_.geometry.point_at({0, 0, z});
    // Equal lengths keep the order for programs that sort names as text.
    const std::size_t digits =
        std::max<std::size_t>(4, std::to_string(layout_.geometry.size[2] - 1).size());
    return start_tiff_slice(
        {temporary_ / fmt::format("{}{:0{}}{}", prefix, z, digits, extension), slice});
  }

  Layout layout_;
  fs::path target_;
  fs::path temporary_;
  std::unique_ptr<Output> slice_;
  std::int64_t written_ = 0;
};

}  // namespace

std::unique_ptr<Output> start_slice_folder(const WriteRequest& request) {
  check_tiff(request.layout);
  return std::make_unique<SliceFolderOutput>(request);
}

}  // namespace voxlane::io
