#pragma once

#include "ops/matching/lattice.hpp"
#include "ops/portions.hpp"

namespace voxlane {

/// A part of a step of registration, which sees all of its images at once.
class MatchingOp : public WholeOp {
 public:
  bool mixes_components() const final { return true; }

 protected:
  static Kernel kernel(std::string_view file, std::string_view name) {
    return Kernel(file, name).include("ops/matching/lattice.cl");
  }

  /// An item for each of `count` values.
  static Grid items(int64_t count) { return {{divide_up(count, group_size), 1, 1}}; }
};

/// Where a component of a whole tile starts, on the CPU.
inline float* floats_of(const Tile& tile, int component = 0) {
  return reinterpret_cast<float*>(tile.host_at({})) + component * tile.plane_stride();
}

}  // namespace voxlane
