#pragma once

#include <filesystem>
#include <string>

#include "voxlane/vessels.hpp"

namespace voxlane::io {

/// A page that needs no other file. Its pictures pass through `scratch`, a PNG file.
std::string vessel_report(const Vessels& vessels, std::string_view title,
                          const std::filesystem::path& scratch, const Context& context);

}  // namespace voxlane::io
