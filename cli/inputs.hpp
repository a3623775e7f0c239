#pragma once

// What a command reads: images, and steps that may name more files.

#include <string>
#include <vector>

#include "job.hpp"
#include "scan_options.hpp"
#include "voxlane/steps.hpp"

namespace voxlane::cli {

Image load(const std::string& path, const ScanOptions& scan, const JobOptions& options);

/// For a file that has no options of its own, such as a mask.
Image load(const std::string& path, const JobOptions& options);

/// What a report calls the scan: its file's name, unless that has the patient's in it.
std::string name_for_report(const std::string& path, const ScanOptions& scan);

/// `arguments` are steps, and @FILE for more of them. `options` must outlive the result.
Pipeline pipeline_of(const std::vector<std::string>& arguments, const JobOptions& options);

std::string lower_case_extension(const std::filesystem::path& path);

}  // namespace voxlane::cli
