#include "ops/displacement/spline_field.hpp"

#include <cmath>

#include "core/types.hpp"
#include "graph/node.hpp"

namespace voxlane {

std::optional<SplineField> SplineField::along_axes(const SamplePositions& positions,
                                                   const Index& size) {
  const Affine map = positions.of_index();
  SplineField op;
  for (int axis = 0; axis < 3; ++axis) {
    for (int other = 0; other < 3; ++other) {
      const double drift = map.matrix[3 * axis + other] * static_cast<double>(size[other] - 1);
      if (other != axis && std::abs(drift) > 1e-12) return {};
    }
    const double step = size[axis] > 1 ? map.matrix[3 * axis + axis] : 0;
    if (std::abs(step) > 1.001) return {};
    op.axes[axis] = {map.offset[axis], step, positions.lowest[axis], positions.beyond[axis]};
  }
  return op;
}

Image SplineField::image(std::string_view name, const Image& coefficients, const Geometry& grid,
                         int components) const {
  return Node::computing(name, {grid, exact_real(coefficients.type()), components},
                         std::make_unique<SplineField>(*this), {coefficients});
}

SplineField::Taps SplineField::taps(int axis, int64_t voxel, int64_t extent) const {
  const auto [start, step, lowest, beyond] = axes[axis];
  const double position = start + static_cast<double>(voxel) * step;
  const bool counts = position >= lowest && position < beyond;
  if (extent == 1) return {0, {counts ? 1.0 : 0.0}};
  const double cell = std::clamp(std::floor(position), 1.0, static_cast<double>(extent - 3));
  const auto first = static_cast<int64_t>(cell) - 1;
  if (!counts) return {first, {}};
  const double t = position - cell;
  const double rest = 1 - t;
  return {first,
          {rest * rest * rest / 6, (t / 2 - 1) * t * t + 2.0 / 3,
           (rest / 2 - 1) * rest * rest + 2.0 / 3, t * t * t / 6}};
}

Box SplineField::input_box(int /*input*/, const Box& output, const Index& extent) const {
  Box needed;
  for (int axis = 0; axis < 3; ++axis) {
    const int64_t one = taps(axis, output.start[axis], extent[axis]).first;
    const int64_t other = taps(axis, output.end(axis) - 1, extent[axis]).first;
    needed.start[axis] = std::min(one, other);
    needed.size[axis] = std::abs(other - one) + std::min<int64_t>(extent[axis], 4);
  }
  return needed;
}

void SplineField::run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const {
  const Index block{32, group_size / 32, 32};
  with_real(output.type, [&]<class Real>(Real) {
    std::vector<Real> factors(ramp.matrix.begin(), ramp.matrix.end());
    factors.insert(factors.end(), ramp.offset.begin(), ramp.offset.end());
    factors.insert(factors.end(), turn.begin(), turn.end());
    gpu.launch(Kernel("ops/displacement/spline_field.cl", "spline_field")
                   .define("Real", output.type)
                   .define("Position", PixelType::float64)
                   .define("IN_COMPONENTS", inputs[0].components)
                   .define("COMPONENTS", output.components)
                   .define("TILE_X", block[0])
                   .define("DEPTH", block[2])
                   .groups_per_unit(sizeof(Real) == 4 ? 3 : 2),
               {output.box.block_counts(block), 1 << 20}, inputs[0], output, axes, factors);
  });
}

}  // namespace voxlane
