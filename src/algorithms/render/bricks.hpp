#pragma once

#include <vector>

#include "algorithms/render/scene.hpp"

namespace voxlane::rays {

/// How many cells cover a brick of `size`, which counts its apron.
inline Index cells_in(const Index& size) {
  return Box::whole(size).block_counts({cell_side, cell_side, cell_side});
}

/// What a brick of `size` takes on a device.
inline int64_t bytes_of_brick(const Index& size) {
  return Box::whole(size).count() * int64_t{sizeof(float)} +
         Box::whole(cells_in(size)).count() * int64_t{sizeof(CellRange)};
}

/// A volume cut into blocks, which are numbered with x fastest.
class BrickGrid {
 public:
  /// As few as keep each within `bytes` and `largest`. Throws OutOfMemory.
  BrickGrid(const Index& size, int64_t bytes, const Index& largest);

  int64_t count() const { return Box::whole(volume_.block_counts(core_)).count(); }

  /// A brick with its apron, in the voxels of the volume with its own. Brick 0 is the largest.
  Box box(int64_t number) const;

  BrickPlace place(int64_t number, bool is_first) const;

  /// Those in the clipping box, in an order in which every ray meets them.
  std::vector<int64_t> front_to_back(const Viewpoint& view) const;

 private:
  Box volume_;
  Index core_;
};

}  // namespace voxlane::rays
