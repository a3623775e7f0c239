#include "algorithms/registration/frame.hpp"

#include <cmath>

#include "core/check.hpp"
#include "core/grid.hpp"
#include "ops/compose.hpp"
#include "voxlane/ops.hpp"
#include "voxlane/resample.hpp"

namespace voxlane {
namespace {

Geometry in_patient(const Geometry& grid, const Affine& frame) {
  return {grid.size, grid.spacing, frame(grid.origin), frame.matrix};
}

}  // namespace

Matrix nearest_orthogonal(Matrix matrix) {
  // Newton's iteration for the polar decomposition.
  for (int round = 0; round < 40; ++round) {
    const Matrix inverse = undone({matrix}).matrix;
    for (int i = 0; i < 9; ++i) matrix[i] = (matrix[i] + inverse[i % 3 * 3 + i / 3]) / 2;
  }
  return matrix;
}

Affine undone(const Affine& map) {
  const std::optional inverse = map.inverse();
  if (!inverse) fail("register: the fit has flattened the scan; try a rigid one");
  return *inverse;
}

Affine frame_of(const Geometry& grid) {
  const auto middle = [&](int axis) { return static_cast<double>(grid.size[axis] - 1) / 2; };
  return {nearest_orthogonal(grid.direction),
          index_to_point(grid)({middle(0), middle(1), middle(2)})};
}

Geometry centred_grid(const Index& size, const std::array<double, 3>& spacing) {
  Geometry grid{size, spacing};
  for (int axis = 0; axis < 3; ++axis)
    grid.origin[axis] = -static_cast<double>(size[axis] - 1) / 2 * spacing[axis];
  return grid;
}

Image into_frame(const Image& image, const Affine& frame, const Geometry& grid, double beyond) {
  const Geometry placed = in_patient(grid, frame);
  if (same_grid(image.geometry(), placed)) return with_geometry(image, grid);
  return with_geometry(resample(image, {.like = placed, .value = beyond}), grid);
}

Image vectors_in_patient(const Image& vectors, const Affine& frame) {
  const int axes = vectors.geometry().dimension();
  const bool is_axial = axes == 2 && frame.matrix[6] == 0 && frame.matrix[7] == 0;
  std::vector<Image> parts;
  for (int row = 0; row < (is_axial ? 2 : 3); ++row) {
    const auto term = [&](int axis) {
      return frame.matrix[3 * row + axis] * component(vectors, {axis});
    };
    parts.push_back(axes == 2 ? term(0) + term(1) : term(0) + term(1) + term(2));
  }
  return with_geometry(compose("register", parts), in_patient(vectors.geometry(), frame));
}

Affine within_planes(const Affine& pose) {
  const Matrix& m = pose.matrix;
  const double side = m[8] < 0 ? -1 : 1;
  const Matrix flat{m[0], m[1], 0, m[3], m[4], 0, 0, 0, side};
  const Point offset{pose.offset[0], pose.offset[1], 0};
  if (std::hypot(m[6], m[7]) < 1e-9) return {flat, offset};
  // Of planes at a steep angle, the headers say nothing.
  return std::abs(m[8]) < 0.5 ? Affine{} : Affine{nearest_orthogonal(flat), offset};
}

}  // namespace voxlane
