#pragma once

// What all filters of a process share.

#include <string_view>

#include "voxlane/itk.hpp"

namespace voxlane::detail {

/// With VOXLANE_DEVICE taken in, and an empty device for "auto".
ItkOptions itk_options();

/// Whether an environment variable is set to other than 0.
bool is_on(const char* variable);

/// Writes a line to standard error if VOXLANE_LOG is on.
void log(std::string_view subject, std::string_view news);

void count(const ItkStatistics& more);

}  // namespace voxlane::detail
