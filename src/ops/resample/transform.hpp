#pragma once

#include <optional>

#include "core/linear.hpp"
#include "voxlane/transform.hpp"

namespace voxlane {

/// What a Transform points at: y = after(x + field(x)), where x = before(point).
struct TransformParts {
  static const TransformParts& of(const Transform& transform) { return *transform.parts_; }

  /// The identity if there is no field.
  Affine before{};
  std::optional<Image> field{};
  bool is_bspline = false;
  Affine after{};
};

}  // namespace voxlane
