#pragma once

#include <cstddef>
#include <initializer_list>
#include <span>

#include "output_file.hpp"

namespace voxlane::io {

/// Writes the parts, end to end, as one gzip member. The bytes do not depend on `threads`.
void write_gzip(OutputFile& file, std::initializer_list<std::span<const std::byte>> parts,
                int threads);

}  // namespace voxlane::io
