#pragma once

// The two ways of taking voxels that several formats share.

#include <filesystem>
#include <memory>
#include <span>

#include "output_file.hpp"
#include "raster.hpp"

namespace voxlane::io {

/// The header, and then the voxels as they come.
std::unique_ptr<Output> start_raw(const std::filesystem::path& path, const Layout& layout,
                                  std::span<const std::byte> header);

using Encode = void (*)(const Raster& raster, OutputFile& file);

/// Gathers all the voxels in memory, and then encodes them.
std::unique_ptr<Output> start_whole(const std::filesystem::path& path, const Layout& layout,
                                    Encode encode);

}  // namespace voxlane::io
