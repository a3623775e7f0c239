// Points go one at a time, in float64, on the host.

#include <cmath>

#include "ops/arguments.hpp"
#include "ops/invert/search-inl.hpp"
#include "voxlane/ops.hpp"

namespace voxlane {
namespace {

using OneLane = hwy::HWY_NAMESPACE::CappedTag<double, 1>;

template <int Taps, class Stored>
void warp_points(const TransformParts::Warp& warp, bool backwards, std::vector<Point>& points,
                 const Context& context) {
  namespace hn = hwy::HWY_NAMESPACE;
  using Searcher = HWY_NAMESPACE::WarpSearcher<Taps, OneLane, Stored>;
  const Geometry& grid = warp.field.geometry();
  const int64_t components = warp.field.components();
  const std::vector voxels =
      cast(warp.field, {pixel_type_of<Stored>()}).template to_vector<Stored>(context);
  const int64_t row = components * grid.size[0];
  const Searcher searcher({warp, std::min(grid.spacing[0], grid.spacing[1])}, voxels.data(),
                          grid.size, warp.field.components(),
                          {components, row, row * grid.size[1], 1});
  const TransformParts::Domain domain = warp.domain();
  for (Point& point : points) {
    if (std::isnan(point[0] + point[1] + point[2])) continue;
    const Point position = index_at(grid, point);
    if (components == 2 && std::abs(position[2]) > 0.5) {
      fail(
          "transform_points: the transform is 2D, and the point {:g} does not lie in its plane: {}",
          fmt::join(point, ","), describe(grid));
    }
    typename Searcher::Triple whole;
    typename Searcher::Triple part;
    bool is_inside = true;
    for (int i = 0; i < 3; ++i) {
      const auto [number, rest] = searcher.split(position[i], i);
      whole[i] = hn::Set(OneLane(), number);
      part[i] = hn::Set(OneLane(), rest);
      is_inside = is_inside && position[i] >= domain.lowest[i] && position[i] < domain.beyond[i];
    }
    if (backwards) {
      const auto [move, miss, is_found] = searcher.solve(whole, part);
      for (int i = 0; i < 3; ++i)
        point[i] += hn::AllTrue(OneLane(), is_found) ? hn::GetLane(move[i]) : NAN;
    } else if (is_inside) {
      const auto move = searcher.read(whole, part, hn::FirstN(OneLane(), 1)).value;
      for (int i = 0; i < 3; ++i) point[i] += hn::GetLane(move[i]);
    }
  }
}

void warp_points(const TransformParts::Warp& warp, bool backwards, std::vector<Point>& points,
                 const Context& context) {
  if (warp.is_bspline) return warp_points<4, double>(warp, backwards, points, context);
  with_real(exact_real(warp.field.type()), [&]<class Stored>(Stored) {
    warp_points<2, Stored>(warp, backwards, points, context);
  });
}

void move_points(const Affine& map, std::vector<Point>& points) {
  std::ranges::transform(points, points.begin(), map);
}

}  // namespace

std::vector<Point> transform_points(const Transform& transform, const std::vector<Point>& points,
                                    const Context& context) {
  const TransformParts& parts = TransformParts::of(transform);
  std::vector<Point> moved = points;
  for (const TransformParts::Warp& warp : parts.warps) {
    move_points(warp.before, moved);
    warp_points(warp, false, moved, context);
  }
  move_points(parts.after, moved);
  return moved;
}

std::vector<Point> transform_points_back(const Transform& transform,
                                         const std::vector<Point>& points, const Context& context) {
  constexpr std::string_view name = "transform_points_back";
  const TransformParts& parts = TransformParts::of(transform);
  std::vector<Point> moved = points;
  move_points(inverse_of_linear(name, parts.after), moved);
  for (std::size_t i = parts.warps.size(); i-- > 0;) {
    warp_points(parts.warps[i], true, moved, context);
    move_points(inverse_of_linear(name, parts.warps[i].before), moved);
  }
  return moved;
}

}  // namespace voxlane
