#pragma once

// Callers keep a voxel's components side by side; tiles keep a plane for each. The tile is in host
// memory, and its box an unbroken stretch of its buffer.

#include "device/tile.hpp"

namespace voxlane {

void split_components(const void* interleaved, const Tile& planes);
void merge_components(const Tile& planes, void* interleaved);

}  // namespace voxlane
