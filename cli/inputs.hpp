#pragma once

// What a command reads: images, and steps that may name more files.

#include <string>
#include <vector>

#include "job.hpp"
#include "voxlane/steps.hpp"

namespace voxlane::cli {

Image load(const std::string& path, const JobOptions& options);

/// `arguments` are steps, and @FILE for more of them. `options` must outlive the result.
Pipeline pipeline_of(const std::vector<std::string>& arguments, const JobOptions& options);

std::string lower_case_extension(const std::filesystem::path& path);

}  // namespace voxlane::cli
