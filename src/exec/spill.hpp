#pragma once

#include "graph/node.hpp"

namespace voxlane {

/// Throws OutOfMemory unless the folder for temporary files has `bytes` free.
void check_spill_room(int64_t bytes);

/// A store in a temporary file, which has no name and goes with the store's last copy.
Store spill_file(const Format& format, const Box& box);

}  // namespace voxlane
