#include "results_folder.hpp"

#include <fmt/format.h>

#include <mutex>
#include <set>

#include "voxlane/error.hpp"

namespace voxlane::cli {
namespace {

/// When the command ends, those that it left empty go again.
class MadeFolders {
 public:
  ~MadeFolders() {
    std::error_code has_results;
    for (const auto& folder : deepest_first_) std::filesystem::remove(folder, has_results);
  }

  void note_missing(std::filesystem::path folder) {
    const std::scoped_lock lock(mutex_);
    std::error_code error;
    for (; std::filesystem::symlink_status(folder, error).type() ==
           std::filesystem::file_type::not_found;
         folder = folder.parent_path()) {
      deepest_first_.insert(folder);
    }
  }

 private:
  std::mutex mutex_;
  std::set<std::filesystem::path, std::greater<>> deepest_first_;
};

}  // namespace

void make_results_folder(const std::filesystem::path& folder,
                         const std::vector<std::string>& results,
                         const std::vector<std::string>& inputs, const JobOptions& options) {
  if (folder.empty()) throw Error("the folder's name is empty");
  // `out/new/..` names what is in `out` only once `new` is made.
  const auto real = std::filesystem::weakly_canonical(std::filesystem::absolute(folder));
  for (const std::string& name : results) {
    protect_from_stats(folder / name, options);
    for (const std::string& input : inputs) {
      std::error_code is_missing;
      if (!std::filesystem::equivalent(input, real / name, is_missing)) continue;
      throw Error(fmt::format("the results would replace {}; choose another folder", input));
    }
  }
  static MadeFolders made;
  made.note_missing(real);
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error)
    throw Error(fmt::format("cannot make the folder {}: {}", folder.string(), error.message()));
  check_can_write(folder / results.back());
}

}  // namespace voxlane::cli
