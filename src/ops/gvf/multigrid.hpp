#pragma once

#include <vector>

#include "graph/loop.hpp"

namespace voxlane {

/// The left side of a FlowEquation on ever coarser grids, down to one voxel.
class Multigrid {
 public:
  Multigrid(const Image& weights, Rounds& rounds);

  /// One V-cycle from 0: a rough solution for `source`, by a linear map that is symmetric and
  /// positive, as conjugate gradients need.
  Image cycle(const Image& source, std::size_t level = 0) const;

 private:
  /// Of each level, from the finest.
  std::vector<Image> weights_;
};

}  // namespace voxlane
