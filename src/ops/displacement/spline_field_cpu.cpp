// A task spreads its control points along x, which leaves few rows. For each slice it then blends
// those along z, and for each row along y.

#include "core/types.hpp"
#include "device/cpu/rows.hpp"
#include "ops/displacement/spline_field.hpp"
#include "ops/staged_block.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/displacement/spline_field_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace voxlane::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Blends four rows that lie `stride` apart, and adds the line `start` + `slope` (`first_x` + x).
template <class Real>
void blend_rows(const Real* rows, int64_t stride, const SplineField::Taps& taps, int64_t count,
                Real* out, double start = 0, double slope = 0, int64_t first_x = 0) {
  const hn::ScalableTag<Real> d;
  const auto set = [&](double value) HWY_ATTR { return hn::Set(d, static_cast<Real>(value)); };
  const auto [a, b, c, e] = taps.weights;
  const std::array weights{set(a), set(b), set(c), set(e)};
  for (int64_t x = 0; x < count; x += lanes_of(d)) {
    auto sum = hn::Mul(weights[0], hn::Load(d, rows + x));
    for (int k = 1; k < 4; ++k)
      sum = hn::MulAdd(weights[k], hn::Load(d, rows + k * stride + x), sum);
    const auto line =
        hn::MulAdd(set(slope), hn::Iota(d, static_cast<Real>(first_x + x)), set(start));
    hn::Store(hn::Add(sum, line), d, out + x);
  }
}

/// One component of the turned control points in `controls`, at each x of the block.
template <class Real>
void spread_along_x(const SplineField& op, const Tile& input, const Box& controls,
                    int64_t component, std::span<const SplineField::Taps> taps, Real* rows,
                    int64_t pitch) {
  std::vector<double> loaded(controls.size[0]);
  std::vector<double> turned(controls.size[0]);
  for_each_row(controls, [&](const Index& first) HWY_ATTR {
    std::ranges::fill(turned, 0);
    for (int i = 0; i < input.components; ++i) {
      const double factor = op.turn[3 * component + i];
      if (factor == 0) continue;
      load_row(input.plane(i), first, controls.size[0], loaded.data());
      for (int64_t x = 0; x < controls.size[0]; ++x) turned[x] += factor * loaded[x];
    }
    for (std::size_t x = 0; x < taps.size(); ++x) {
      const double* at = &turned[taps[x].first - first[0]];
      const auto& w = taps[x].weights;
      rows[x] = static_cast<Real>((w[0] * at[0] + w[1] * at[1]) + (w[2] * at[2] + w[3] * at[3]));
    }
    rows += pitch;
  });
}

template <class Real>
void fill_spline(const SplineField& op, const Tile& input, const Tile& output, const Box& block) {
  std::array<std::vector<SplineField::Taps>, 3> taps;
  for (int axis = 0; axis < 3; ++axis) {
    for (int64_t i = block.start[axis]; i < block.end(axis); ++i)
      taps[axis].push_back(op.taps(axis, i, input.extent[axis]));
  }
  const Box controls = op.input_box(0, block, input.extent);
  const int64_t pitch = round_up(block.size[0], row_padding);
  const int64_t sheet = controls.size[1] * pitch;
  const Scratch<Real> spread(controls.size[2] * sheet);
  const Scratch<Real> slice(sheet);
  const Scratch<Real> row(pitch);
  for (int64_t c = 0; c < output.components; ++c) {
    const Tile plane = output.plane(static_cast<int>(c));
    spread_along_x(op, input, controls, c, taps[0], spread.data(), pitch);
    for_each_row(block, [&](const Index& first) HWY_ATTR {
      const auto& along_y = taps[1][first[1] - block.start[1]];
      const auto& along_z = taps[2][first[2] - block.start[2]];
      if (first[1] == block.start[1]) {
        blend_rows(spread.data() + (along_z.first - controls.start[2]) * sheet,
                   input.extent[2] > 1 ? sheet : 0, along_z, sheet, slice.data());
      }
      const Point start =
          op.ramp({0, static_cast<double>(first[1]), static_cast<double>(first[2])});
      blend_rows(slice.data() + (along_y.first - controls.start[1]) * pitch, pitch, along_y,
                 block.size[0], row.data(), start[c], op.ramp.matrix[3 * c], first[0]);
      store_row(row.data(), block.size[0], plane, first);
    });
  }
}

void spline_block(const SplineField& op, const Tile& input, const Tile& output, const Box& block) {
  if (output.type == PixelType::float32) return fill_spline<float>(op, input, output, block);
  fill_spline<double>(op, input, output, block);
}

}  // namespace
}  // namespace voxlane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace voxlane {

HWY_EXPORT(spline_block);

void SplineField::run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const {
  cpu.for_each_block(output.box, {256, 64, 32}, [&](const Box& block) {
    HWY_DYNAMIC_DISPATCH(spline_block)(*this, inputs[0], output, block);
  });
}

}  // namespace voxlane
#endif
