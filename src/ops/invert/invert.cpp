#include <cmath>

#include "graph/node.hpp"
#include "ops/arguments.hpp"
#include "ops/displacement/field_sum.hpp"
#include "ops/displacement/grid_map.hpp"
#include "ops/invert/unwarp.hpp"
#include "voxlane/ops.hpp"

namespace voxlane {

Affine inverse_of_linear(std::string_view name, const Affine& map) {
  if (const std::optional<Affine> back = map.inverse()) return *back;
  fail("{}: the transform has no inverse, since its matrix {:g} is singular", name,
       fmt::join(map.matrix, ","));
}

Inverse invert(const Transform& transform, const Geometry& grid) {
  constexpr std::string_view name = "invert";
  check_geometry(name, grid, 4);
  const TransformParts& parts = TransformParts::of(transform);
  const double voxel =
      *std::min_element(grid.spacing.begin(), grid.spacing.begin() + grid.dimension());
  const auto is_level = [](const Matrix& m) { return m[6] == 0 && m[7] == 0; };
  bool is_flat = grid.dimension() == 2;
  Affine linear = inverse_of_linear(name, parts.after);
  std::optional<Image> found;
  for (std::size_t i = parts.warps.size(); i-- > 0;) {
    const TransformParts::Warp& warp = parts.warps[i];
    auto op =
        std::make_unique<Unwarp>(warp, voxel * std::cbrt(std::abs(determinant_of(linear.matrix))));
    const SamplePositions positions = field_sampler(name, warp, grid, linear).positions;
    op->of_index = positions.of_index();
    op->of_displacement = times(positions.to_index, linear.matrix);
    op->of_move = inverse_of_linear(name, linear).matrix;
    is_flat = is_flat && warp.field.components() == 2 && is_level(op->of_move);
    std::vector inputs{cast(warp.field, {PixelType::float32})};
    if (found) inputs.push_back(*found);
    found = Node::computing(name, {grid, PixelType::float32, 4}, std::move(op), inputs);
    linear = linear.then(inverse_of_linear(name, warp.before));
  }
  const Transform back = Transform::affine(linear.matrix, linear.offset);
  if (!found) return {back, component(sum_of_fields(name, grid, 2, {}), {0})};
  const Image field = sum_of_fields(name, grid, is_flat ? 2 : 3, {{*found}});
  return {Transform::displacement(field).then(back), component(*found, {3})};
}

}  // namespace voxlane
