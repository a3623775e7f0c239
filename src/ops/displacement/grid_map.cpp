#include "ops/displacement/grid_map.hpp"

#include <cmath>

#include "graph/node.hpp"
#include "ops/arguments.hpp"
#include "ops/displacement/field_sum.hpp"
#include "ops/displacement/spline_field.hpp"
#include "ops/summary/summary.hpp"
#include "voxlane/ops.hpp"

namespace voxlane {
namespace {

/// Interpolated displacements lie among those of their field, or are 0.
Sample::Limits limits_of_field(const Image& field, const Context& context) {
  std::vector<Image> ranges;
  ranges.reserve(field.components());
  for (int c = 0; c < field.components(); ++c) {
    ranges.push_back(cast(finite_range(component(field, {c})), {PixelType::float64}));
  }
  ranges = evaluate(ranges, context);
  Sample::Limits limits{};
  for (int c = 0; c < field.components(); ++c) {
    const std::vector range = ranges[c].to_vector<double>(context);
    const auto widened = [](double mm) { return std::clamp(mm * (1 + 1e-5), -1e100, 1e100); };
    limits[c] = {widened(std::min(range[0], 0.0)), widened(std::max(range[1], 0.0))};
  }
  return limits;
}

/// The warp's field where `map` leads.
Image field_along(std::string_view name, const GridMap& map, const TransformParts::Warp& warp) {
  const Image& field = warp.field;
  if (!warp.is_bspline && !map.displacements && map.linear == Affine{} &&
      field.geometry() == map.grid) {
    return field;
  }
  const Sample op = field_sampler(name, warp, map.grid, map.linear);
  if (warp.is_bspline && !map.displacements) {
    if (const auto spline = SplineField::along_axes(op.positions, map.grid.size))
      return spline->image(name, field, map.grid, field.components());
  }
  return sample_along(name, map, op, field, exact_real(field.type()));
}

/// Whether the grid is 2D and axial, and the transform keeps to its plane.
bool stays_in_axial_plane(const TransformParts& parts, const Geometry& grid) {
  if (grid.dimension() == 3) return false;
  const auto is_level = [](const Matrix& m) { return std::hypot(m[6], m[7]) <= 1e-6; };
  const auto is_flat = [&](const TransformParts::Warp& warp) {
    return warp.field.components() == 2 && is_level(warp.before.matrix);
  };
  const double rise = parts.linear()(grid.origin)[2] - grid.origin[2];
  return is_level(grid.direction) && is_level(parts.after.matrix) &&
         std::ranges::all_of(parts.warps, is_flat) && std::abs(rise) <= 1e-6 * grid.spacing[0];
}

}  // namespace

Sample field_sampler(std::string_view name, const TransformParts::Warp& warp, const Geometry& grid,
                     const Affine& linear) {
  const Geometry& own = warp.field.geometry();
  Sample op = sample_op(name, own, grid, linear,
                        warp.is_bspline ? Interpolation::cubic : Interpolation::linear);
  if (warp.field.components() == 2) check_in_plane(name, op, "transform", own, grid);
  const TransformParts::Domain domain = warp.domain();
  op.positions.lowest = domain.lowest;
  op.positions.beyond = domain.beyond;
  return op;
}

Image sample_along(std::string_view name, const GridMap& map, Sample op, const Image& image,
                   PixelType type) {
  const Format format{map.grid, type, image.components()};
  const auto sampled = [format, name](const Sample& sample, const std::vector<Image>& inputs) {
    return Node::computing(name, format, std::make_unique<Sample>(sample), inputs);
  };
  if (!map.displacements) return sampled(op, {image});
  op.positions.of_displacement = times(op.positions.to_index, map.turn);
  op.displacements.reset();
  return Node::with_tiled_form(sampled(op, {image, *map.displacements}),
                               [=, bounds = map.bounds.value_or(*map.displacements)](
                                   const std::vector<Image>& inputs, const Context& context) {
                                 Sample bounded = op;
                                 bounded.displacements = limits_of_field(bounds, context);
                                 return sampled(bounded, inputs);
                               });
}

GridMap map_of(std::string_view name, const Transform& transform, const Geometry& grid) {
  const TransformParts& parts = TransformParts::of(transform);
  GridMap map{grid};
  const auto follow = [&](const Affine& next) {
    map.linear = map.linear.then(next);
    map.turn = times(next.matrix, map.turn);
  };
  for (const TransformParts::Warp& warp : parts.warps) {
    follow(warp.before);
    const Image more = field_along(name, map, warp);
    if (map.displacements) {
      map.displacements = sum_of_fields(name, grid, 3, {{*map.displacements, map.turn}, {more}});
      map.bounds.reset();
    } else {
      map.displacements = more;
      map.bounds = warp.field;
    }
    map.turn = identity_matrix;
  }
  follow(parts.after);
  return map;
}

Image displacement_field(const Transform& transform, const Geometry& grid) {
  constexpr std::string_view name = "displacement_field";
  check_geometry(name, grid, 3);
  const TransformParts& parts = TransformParts::of(transform);
  const int components = stays_in_axial_plane(parts, grid) ? 2 : 3;
  const GridMap map = map_of(name, transform, grid);
  Affine shift = map.linear;
  for (std::size_t i = 0; i < 9; i += 4) shift.matrix[i] -= 1;
  const Affine ramp = index_to_point(grid).then(shift);

  // A lone B-spline takes the linear parts along in its one pass.
  if (parts.warps.size() == 1 && parts.warps[0].is_bspline) {
    const TransformParts::Warp& warp = parts.warps[0];
    const SamplePositions positions = field_sampler(name, warp, grid, warp.before).positions;
    if (auto spline = SplineField::along_axes(positions, grid.size)) {
      spline->turn = map.turn;
      spline->ramp = ramp;
      return cast(spline->image(name, warp.field, grid, components), {PixelType::float32});
    }
  }
  if (!map.displacements) return sum_of_fields(name, grid, components, {}, ramp);
  const Image& field = *map.displacements;
  const bool is_all =
      map.linear == Affine{} && map.turn == identity_matrix && field.components() == components;
  return cast(is_all ? field : sum_of_fields(name, grid, components, {{field, map.turn}}, ramp),
              {PixelType::float32});
}

}  // namespace voxlane
