#pragma once

// Following a grid's voxels through a transform.

#include <optional>
#include <string_view>

#include "ops/resample/sample.hpp"
#include "ops/resample/transform.hpp"

namespace voxlane {

/// Where each voxel x of `grid` has got to: linear(x) + turn displacements(x).
struct GridMap {
  Geometry grid;
  Affine linear{};
  Matrix turn = identity_matrix;
  std::optional<Image> displacements{};
  /// The displacements are 0 or lie among these vectors, which may be far fewer.
  std::optional<Image> bounds{};
};

/// In each of these `name` starts any message.
GridMap map_of(std::string_view name, const Transform& transform, const Geometry& grid);

/// Reads `image` where `map` leads. `op` is made for the map's linear part.
Image sample_along(std::string_view name, const GridMap& map, Sample op, const Image& image,
                   PixelType type);

/// Reads a warp's field where `linear` takes the voxels of `grid`.
Sample field_sampler(std::string_view name, const TransformParts::Warp& warp, const Geometry& grid,
                     const Affine& linear);

}  // namespace voxlane
