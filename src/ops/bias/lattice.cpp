#include "ops/bias/lattice.hpp"

#include <cmath>

namespace voxlane::bias {
namespace {

/// Of a span. A header's spacing is rounded to float32, which must not add a span or a level.
constexpr double span_slack = 1e-5;

double side_along(const Geometry& grid, int axis) {
  return static_cast<double>(grid.size[axis] - 1) * grid.spacing[axis];
}

}  // namespace

double longest_side(const Geometry& grid) {
  return std::max({side_along(grid, 0), side_along(grid, 1), side_along(grid, 2)});
}

Sampling::Sampling(const Geometry& grid, double grid_spacing) {
  const auto count_at = [&](double pitch) {
    for (int axis = 0; axis < 3; ++axis) {
      const int64_t voxels = grid.size[axis];
      const double wanted = std::min(pitch / grid.spacing[axis], static_cast<double>(voxels));
      step[axis] = std::max(int64_t{std::llround(wanted)}, divide_up(voxels, most_samples));
      size[axis] = divide_up(voxels, step[axis]);
      first[axis] = (voxels - 1) % step[axis] / 2;
    }
    return Box::whole(size).count();
  };
  // A head gets a sample every 4 mm, as is usual with N4. A fine lattice gets about four to a span.
  constexpr int64_t enough = 1 << 17;
  double pitch = longest_side(grid) / most_samples;
  while (count_at(pitch) > enough && pitch < grid_spacing / 4) {
    pitch = std::min(pitch * 1.02, grid_spacing / 4);
  }
}

std::vector<Lattice> lattices_over(const Geometry& grid, double grid_spacing) {
  int finest = 0;
  while (longest_side(grid) > std::ldexp(grid_spacing, finest) * (1 + span_slack)) ++finest;
  std::vector<Lattice> lattices(finest + 1);
  for (int axis = 0; axis < 3; ++axis) {
    int64_t coarser_first = 0;
    for (int level = 0; level <= finest; ++level) {
      // In spans from the start of the coarsest. Those that hold no voxel are left out.
      const double span = std::ldexp(grid_spacing, finest - level);
      const double middle = std::ldexp(0.5, level);
      const double reach = side_along(grid, axis) / span / 2;
      const double slack = std::ldexp(span_slack, level);
      const auto first = static_cast<int64_t>(middle - reach + slack);
      const auto last = std::max(static_cast<int64_t>(middle + reach - slack), first);
      Lattice& lattice = lattices[level];
      lattice.size[axis] = last - first + 4;
      lattice.start[axis] = middle - reach - static_cast<double>(first);
      lattice.rate[axis] = grid.spacing[axis] / span;
      lattice.shift[axis] = first - 2 * coarser_first + 1;
      coarser_first = first;
    }
  }
  return lattices;
}

}  // namespace voxlane::bias
