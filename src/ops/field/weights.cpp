#include "ops/field/weights.hpp"

#include <cmath>

#include "core/types.hpp"

namespace voxlane {

FieldCutoff::FieldCutoff(const Geometry& geometry, std::optional<double> radius) {
  // So that 0.3 mm holds three steps of 0.1 mm.
  constexpr double slack = 1 + 1e-12;
  for (int axis = 0; axis < 3; ++axis) {
    const double steps = radius.value_or(HUGE_VAL) * slack / geometry.spacing[axis];
    const auto longest = static_cast<double>(geometry.size[axis] - 1);
    reach[axis] = static_cast<int64_t>(std::min(steps, longest));
    if (reach[axis] == 0) continue;
    squares[axis] = static_cast<std::uint64_t>(static_cast<double>(limit) / (steps * steps));
  }
}

bool FieldCutoff::holds(const Index& offset) const {
  std::uint64_t sum = 0;
  for (int axis = 0; axis < 3; ++axis) sum += squares[axis] * offset[axis] * offset[axis];
  return sum <= limit;
}

FieldWeights::FieldWeights(const Geometry& geometry, const FieldCutoff& cutoff, double exponent,
                           double scale)
    : cutoff_(cutoff) {
  double unit = HUGE_VAL;
  for (int axis = 0; axis < 3; ++axis) {
    if (cutoff.reach[axis] > 0) unit = std::min(unit, geometry.spacing[axis]);
  }
  if (std::isinf(unit)) return;  // no voxel reaches another
  for (int axis = 0; axis < 3; ++axis) law_.steps[axis] = geometry.spacing[axis] / unit;
  law_.power = -exponent / 2;
  law_.scale = scale * std::pow(unit, 1 - exponent);
}

void FieldWeights::run(Gpu& gpu, std::span<const Tile> /*inputs*/, const Tile& output) const {
  const auto [x, y, z] = output.box.size;
  with_real(output.type, [&]<class Real>(Real) {
    const auto real = [](double value) { return static_cast<Real>(value); };
    const std::array law{real(law_.steps[0]), real(law_.steps[1]), real(law_.steps[2]),
                         real(law_.power), real(law_.scale)};
    gpu.launch(Kernel("ops/field/weights.cl", "field_weights").define("Real", output.type),
               {{divide_up(x * y, group_size), 1, z}}, output, output, output.components, law,
               cutoff_.squares, FieldCutoff::limit);
  });
}

}  // namespace voxlane
