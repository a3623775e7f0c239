#pragma once

// The cases of Lorensen and Cline's marching cubes (1987).
//
// A corner's number has its x, y and z as bits 0, 1 and 2. Edge 4a + k runs along axis a, and k has
// its place on the next two axes, in turn, as bits.

#include <cstdint>
#include <vector>

namespace voxlane {

/// Where an edge starts.
constexpr int edge_corner(int edge) {
  const int axis = edge / 4;
  return (edge & 1) << (axis + 1) % 3 | (edge >> 1 & 1) << (axis + 2) % 3;
}

/// For each set of inside corners: the edges of its triangles in four bits each, counterclockwise
/// from outside, and the number of triangles in the top four.
const std::vector<std::uint64_t>& cube_cases();

}  // namespace voxlane
