#include "ops/resample/sample.hpp"

#include <cmath>

#include "core/border.hpp"
#include "core/grid.hpp"
#include "core/types.hpp"

namespace voxlane {

Point SamplePositions::at(const Index& voxel) const {
  const auto [x, y, z] =
      transform(to_point({static_cast<double>(voxel[0]), static_cast<double>(voxel[1]),
                          static_cast<double>(voxel[2])}));
  return times(to_index, Point{x - origin[0], y - origin[1], z - origin[2]});
}

Affine SamplePositions::of_index() const {
  return {times(to_index, times(transform.matrix, to_point.matrix)), at({0, 0, 0})};
}

std::pair<int64_t, int64_t> Sample::taps(double low, double high, int64_t extent) const {
  const auto before = [&](double position) {
    const double inside = std::clamp(position, -0.5, static_cast<double>(extent) - 0.5);
    return static_cast<int64_t>(std::floor(inside));
  };
  if (interpolation == Interpolation::cubic) return {before(low) - 1, before(high) + 2};
  // Beside an edge the CPU reads the outer two voxels, and picks one.
  return {std::min(before(low), std::max<int64_t>(extent - 2, 0)),
          std::max<int64_t>(before(high), 0) + 1};
}

Sample::Limits Sample::spans_of(const Box& output, const Limits& displaced_by) const {
  // Far more than rounding moves a position.
  constexpr double margin = 0.125;
  const Affine map = positions.of_index();
  Limits spans;
  for (int axis = 0; axis < 3; ++axis) {
    spans[axis] = {map.offset[axis] - margin, map.offset[axis] + margin};
    const auto add = [&](double factor, double least, double most) {
      spans[axis].first += std::min(factor * least, factor * most);
      spans[axis].second += std::max(factor * least, factor * most);
    };
    for (int i = 0; i < 3; ++i) {
      add(map.matrix[3 * axis + i], static_cast<double>(output.start[i]),
          static_cast<double>(output.end(i) - 1));
      add(positions.of_displacement[3 * axis + i], displaced_by[i].first, displaced_by[i].second);
    }
  }
  return spans;
}

Box Sample::input_box(int input, const Box& output, const Index& extent) const {
  if (input > 0) return output;
  if (!displacements) return Box::whole(extent);
  const Limits spans = spans_of(output, *displacements);
  Box needed;
  for (int axis = 0; axis < 3; ++axis) {
    const auto [first_tap, last_tap] = taps(spans[axis].first, spans[axis].second, extent[axis]);
    const auto [first, last] = border_span(border(), first_tap, last_tap, extent[axis]);
    needed.start[axis] = first;
    needed.size[axis] = last - first + 1;
  }
  return needed;
}

Sample sample_op(std::string_view name, const Geometry& from, const Geometry& to,
                 const Affine& transform, Interpolation interpolation) {
  Sample op;
  op.positions = {index_to_point(to), transform, from.origin, point_to_index(from), {}, {}, {}};
  for (int axis = 0; axis < 3; ++axis) {
    op.positions.lowest[axis] = -0.5;
    op.positions.beyond[axis] = static_cast<double>(from.size[axis]) - 0.5;
  }
  op.interpolation = interpolation;
  op.displacements.emplace();
  for (const auto& [low, high] : op.spans_of(Box::whole(to.size), {})) {
    if (!(std::abs(low) + std::abs(high) < 1e12))
      fail("{}: the grid lies absurdly far from the image", name);
  }
  return op;
}

void check_in_plane(std::string_view name, const Sample& op, std::string_view what,
                    const Geometry& plane, const Geometry& grid) {
  if (const auto [low, high] = op.spans_of(Box::whole(grid.size), {})[2];
      low < -0.5 || high > 0.5) {
    fail(
        "{}: the {} is 2D, and the result, after any transform, does not lie in its plane: {}; and "
        "{}",
        name, what, describe(plane), describe(grid));
  }
}

bool needs_no_copy(const Sample& op, const Tile& input, const Tile& output) {
  return op.interpolation != Interpolation::cubic && !input.hook &&
         input.type == exact_real(output.type) && input.extent[0] > 1 && input.extent[1] > 1;
}

}  // namespace voxlane
