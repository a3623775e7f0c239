#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <span>

#include "output_file.hpp"

namespace voxlane::io {

/// One gzip member that begins with `header`. Its bytes depend neither on `threads` nor on how
/// the rest is divided among the calls to `write`.
std::unique_ptr<Output> start_gzip(const std::filesystem::path& path,
                                   std::span<const std::byte> header, int threads);

}  // namespace voxlane::io
