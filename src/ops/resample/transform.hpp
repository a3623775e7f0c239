#pragma once

#include <string_view>
#include <vector>

#include "core/linear.hpp"
#include "voxlane/transform.hpp"

namespace voxlane {

/// What a Transform points at: each of `warps` in turn, and then `after`.
struct TransformParts {
  /// A position among a field's voxels counts from `lowest` to below `beyond`.
  struct Domain {
    Point lowest, beyond;
  };

  /// y = x + field(x), where x = before(point).
  struct Warp {
    Affine before{};
    Image field;
    bool is_bspline = false;

    Domain domain() const;
  };

  static const TransformParts& of(const Transform& transform) { return *transform.parts_; }

  /// The transform if every field were 0.
  Affine linear() const;

  std::vector<Warp> warps{};
  Affine after{};
};

/// Throws Error, starting with `name`, unless the image has the components of a field.
void check_field(std::string_view name, const Image& field);

}  // namespace voxlane
