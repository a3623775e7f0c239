#pragma once

// Bertrand and Malandain, "A new characterization of three-dimensional simple points" (1994), for
// objects whose voxels touch by corners. thin.cl has the twin of each function.

#include <cstdint>

namespace voxlane {

/// A bit for each of the 3x3x3 voxels about one, with x fastest.
using Neighbourhood = std::uint32_t;

namespace topology {

constexpr Neighbourhood others = 0x7ffdfff;
constexpr Neighbourhood faces = 0x0415410;
constexpr Neighbourhood faces_and_edges = 0x2ebdeba;

// These add the neighbours along one axis.
constexpr Neighbourhood spread_x(Neighbourhood set) {
  return set | (set & 0x36db6db) << 1 | (set >> 1 & 0x36db6db);
}

constexpr Neighbourhood spread_y(Neighbourhood set) {
  return set | (set & 0x0fc7e3f) << 3 | (set >> 3 & 0x0fc7e3f);
}

constexpr Neighbourhood spread_z(Neighbourhood set) {
  return set | set << 9 | set >> 9;
}

/// Whether there are `targets`, and paths through `set` join them all.
constexpr bool are_joined(Neighbourhood targets, Neighbourhood set, bool by_corners) {
  Neighbourhood reached = targets & (0 - targets);
  for (Neighbourhood before = 0; reached != before && (targets & ~reached) != 0;) {
    before = reached;
    reached = set & (by_corners ? spread_x(spread_y(spread_z(before)))
                                : spread_x(before) | spread_y(before) | spread_z(before));
  }
  return targets != 0 && (targets & ~reached) == 0;
}

}  // namespace topology

/// Whether the middle voxel holds parts of the object together.
constexpr bool is_isthmus(Neighbourhood object) {
  object &= topology::others;
  return object != 0 && !topology::are_joined(object, object, true);
}

/// Whether it can go without changing the number of objects, tunnels or cavities.
constexpr bool is_simple(Neighbourhood object) {
  using namespace topology;
  return are_joined(object & others, object & others, true) &&
         are_joined(~object & faces, ~object & faces_and_edges, false);
}

/// Whether it has one neighbour at most.
constexpr bool is_end(Neighbourhood object) {
  object &= topology::others;
  return (object & (object - 1)) == 0;
}

}  // namespace voxlane
