#pragma once

#include <string>
#include <vector>

namespace voxlane::viewer {

/// The line for a POSIX shell that applies `steps` to the file or folder `input`.
std::string run_command(const std::string& input, const std::vector<std::string>& steps);

}  // namespace voxlane::viewer
