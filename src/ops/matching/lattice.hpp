#pragma once

// The parts of one step of registration share these conventions. Every image is float32 and lies
// in a frame: its direction is the identity. The fixed scan, the lattice of places at which it is
// sampled, and the control points share one frame; the moving scan has its own.

#include <array>

#include "core/box.hpp"
#include "voxlane/geometry.hpp"

namespace voxlane {

/// A lattice's rows are whole SIMD vectors: its width is a multiple of this.
constexpr int64_t lattice_row_multiple = 16;

/// first + step * index along each axis. lattice.cl has its twin.
struct Ramp {
  std::array<float, 3> first{};
  std::array<float, 3> step{};

  float at(int axis, int64_t index) const {
    return first[axis] + step[axis] * static_cast<float>(index);
  }

  /// From the indices of `from` to those of `to`. An axis on which `to` has one voxel is ignored.
  static Ramp between(const Geometry& from, const Geometry& to) {
    Ramp ramp;
    for (int axis = 0; axis < to.dimension(); ++axis) {
      ramp.first[axis] =
          static_cast<float>((from.origin[axis] - to.origin[axis]) / to.spacing[axis]);
      ramp.step[axis] = static_cast<float>(from.spacing[axis] / to.spacing[axis]);
    }
    return ramp;
  }

  /// From the indices of `grid` to mm, and back.
  static Ramp to_mm(const Geometry& grid) { return between(grid, {.size = grid.size}); }
  static Ramp from_mm(const Geometry& grid) { return between({}, grid); }
};

}  // namespace voxlane
