#pragma once

#include <map>
#include <string_view>

namespace voxlane::viewer {

/// The text of each file in page/, by its name.
const std::map<std::string_view, std::string_view>& page_files();

}  // namespace voxlane::viewer
