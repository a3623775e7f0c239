#include "staged_files.hpp"

#include "output_file.hpp"
#include "refuse.hpp"

namespace voxlane::io {

namespace fs = std::filesystem;

StagedFiles::StagedFiles(const fs::path& folder) : folder_(folder) {
  fs::create_directories(folder);
  staging_ = temporary_beside(folder / "any");
  fs::create_directory(staging_);
}

StagedFiles::~StagedFiles() {
  std::error_code ignored;
  fs::remove_all(staging_, ignored);
}

fs::path StagedFiles::add(std::string_view name) {
  const fs::path target = folder_ / name;
  if (fs::exists(target) && !fs::is_regular_file(target)) refuse("{} is not a regular file", name);
  return staging_ / names_.emplace_back(name);
}

void StagedFiles::add(std::string_view name, const std::string& bytes) {
  OutputFile file(add(name), std::ssize(bytes));
  file.write(std::as_bytes(std::span(bytes)));
  file.commit();
}

void StagedFiles::commit() const {
  for (const fs::path& name : names_) {
    inherit_permissions(staging_ / name, folder_ / name);
    fs::rename(staging_ / name, folder_ / name);
  }
}

}  // namespace voxlane::io
