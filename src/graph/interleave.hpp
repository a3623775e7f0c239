#pragma once

// Callers keep a voxel's components side by side; tiles keep a plane for each.

#include <cstddef>

#include "graph/node.hpp"

namespace voxlane {

void split_components(const Format& format, const void* interleaved, void* planes);
void merge_components(const Format& format, const void* planes, void* interleaved);

}  // namespace voxlane
