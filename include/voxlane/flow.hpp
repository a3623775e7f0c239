#pragma once

// Vector fields that lead to edges; docs/operations.md is the reference.

#include <optional>

#include "voxlane/export.hpp"
#include "voxlane/image.hpp"

namespace voxlane {

struct GvfOptions {
  double mu = 0.2;  ///< in the edge map's unit, squared; higher is smoother
  /// The relative residual at which multigrid stops; by default 1e-5.
  std::optional<double> tolerance{};
  /// So many explicit steps from the gradient, in place of multigrid.
  std::optional<int> iterations{};
  /// Of each of those; by default one that is stable for the image.
  std::optional<double> time_step{};
  bool use_direction = true;  ///< as for `gradient`
};

/// Xu and Prince's gradient vector flow: the field v with mu ∇²v = |g|² (v − g). The image is an
/// edge map, best scaled to 0..1, whose gradient is g; or a vector image, which is g itself.
VOXLANE_API Image gvf(const Image& image, const GvfOptions& options = {});

}  // namespace voxlane
