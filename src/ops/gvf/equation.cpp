#include "ops/gvf/equation.hpp"

#include "voxlane/ops.hpp"

namespace voxlane {

Image flow_weights(const Image& slopes, double mu) {
  const auto square = [&](int index) {
    const Image slope = component(slopes, {index});
    return slope * slope;
  };
  Image sum = square(0);
  for (int index = 1; index < slopes.components(); ++index) sum = sum + square(index);
  return sum / mu;
}

Image left_side(const Image& weights, const Image& field) {
  return weights * field - laplacian(field);
}

std::array<double, 3> couplings_of(const Geometry& grid) {
  std::array<double, 3> couplings{};
  for (int axis = 0; axis < 3; ++axis) {
    if (grid.size[axis] > 1) couplings[axis] = 1 / (grid.spacing[axis] * grid.spacing[axis]);
  }
  return couplings;
}

double laplacian_diagonal(const Geometry& grid) {
  const auto [x, y, z] = couplings_of(grid);
  return 2 * (x + y + z);
}

}  // namespace voxlane
