#pragma once

#include <filesystem>
#include <optional>

#include "voxlane/transform.hpp"

namespace voxlane::io {

/// Nothing, if the extension is not that of one of ITK's transform files.
std::optional<Transform> read_transform_file(const std::filesystem::path& path);

}  // namespace voxlane::io
