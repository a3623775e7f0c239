#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "job.hpp"

namespace voxlane::cli {

/// Makes a command's OUTDIR. Throws Error, before any work is done, if the files in `results`
/// cannot be written there or would replace one of `inputs`. If the command fails, a folder
/// that it made and left empty is removed.
void make_results_folder(const std::filesystem::path& folder,
                         const std::vector<std::string>& results,
                         const std::vector<std::string>& inputs, const JobOptions& options);

}  // namespace voxlane::cli
