#include "results_folder.hpp"

#include <fmt/format.h>

#include "voxlane/error.hpp"

namespace voxlane::cli {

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
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error)
    throw Error(fmt::format("cannot make the folder {}: {}", folder.string(), error.message()));
  check_can_write(folder / results.back());
}

}  // namespace voxlane::cli
