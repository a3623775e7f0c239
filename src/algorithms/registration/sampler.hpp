#pragma once

#include "algorithms/registration/extent.hpp"
#include "ops/matching/lattice.hpp"

namespace voxlane {

/// Cuts an extent into cells, and gives each step one place in every cell. The places of
/// successive steps fill a cell evenly, so nothing is aliased and voxel centres are not favoured.
class Sampler {
 public:
  /// At most about `count` cells, which are no finer than the voxels of `grid`.
  Sampler(const Extent& extent, const Geometry& grid, double count) : low_(extent.low) {
    // An axis that cannot use its share of the cells leaves it to the others.
    for (double side = extent.cell_side(count) / 8;
         cells_.voxel_count() == 1 || static_cast<double>(cells_.voxel_count()) > count;
         side *= 1.02) {
      for (int axis = 0; axis < extent.dimension(); ++axis) {
        const int64_t least = axis == 0 ? lattice_row_multiple : 1;
        const double cells = extent.length(axis) / std::max(side, grid.spacing[axis]);
        cells_.size[axis] = std::max<int64_t>(
            least * std::llround(cells / static_cast<double>(least)), std::max<int64_t>(least, 2));
        cells_.spacing[axis] = extent.length(axis) / static_cast<double>(cells_.size[axis]);
      }
    }
  }

  Geometry lattice(int step) const {
    // Roberts's sequence: the inverse powers of the root of x⁴ = x + 1.
    constexpr std::array stride{0.8191725133961645, 0.6710436067037893, 0.5497004779019703};
    Geometry places = cells_;
    for (int axis = 0; axis < places.dimension(); ++axis) {
      places.origin[axis] =
          low_[axis] + std::fmod(0.5 + (step + 1) * stride[axis], 1) * places.spacing[axis];
    }
    return places;
  }

  double cell_volume() const { return voxel_volume(cells_); }

 private:
  Point low_;
  Geometry cells_;
};

}  // namespace voxlane
