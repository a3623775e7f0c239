#include "core/types.hpp"
#include "device/cpu/rows.hpp"
#include "ops/hessian/objectness.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/hessian/objectness_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "device/cpu/exponential-inl.hpp"
#include "ops/hessian/eigenvalues-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace voxlane::HWY_NAMESPACE {
namespace {

/// Entry i of the tensors starts at rows + i * pitch. The measures replace entry 0.
template <int Dimension, class Real>
void measure_row(const Objectness& op, Real* rows, int64_t pitch, int64_t width) {
  const hn::ScalableTag<Real> d;
  using V = hn::Vec<decltype(d)>;
  const auto number = [d](double value) HWY_ATTR { return hn::Set(d, static_cast<Real>(value)); };
  const std::array rates = op.rates();
  const int extents = op.extents();
  for (int64_t x = 0; x < width; x += lanes_of(d)) {
    std::array<V, Dimension*(Dimension + 1) / 2> tensor;
    V unit = hn::Zero(d);
    for (int64_t i = 0; i < std::ssize(tensor); ++i) {
      tensor[i] = hn::Load(d, rows + i * pitch + x);
      unit = hn::Max(unit, hn::Abs(tensor[i]));
    }
    const V scale = number(1) / unit;
    for (V& entry : tensor) entry = entry * scale;
    const auto values = eigenvalues(d, tensor);

    // Of eigenvalue `i` to the geometric mean of the larger ones.
    const auto squared_ratio = [&](int i) HWY_ATTR {
      return values[i] * values[i] / hn::Abs(values[i + 1] * values.back());
    };
    V strength = hn::Zero(d);
    for (const V& value : values) strength = hn::MulAdd(value, value, strength);
    V measure = number(1) - exponential(d, number(rates[2]) * unit * unit * strength);
    if (extents < Dimension - 1) {
      measure = measure * (number(1) - exponential(d, number(rates[0]) * squared_ratio(extents)));
    }
    if (extents > 0)
      measure = measure * exponential(d, number(rates[1]) * squared_ratio(extents - 1));
    if (op.options.scaled) measure = measure * (hn::Abs(values.back()) * unit);
    for (int i = extents; i < Dimension; ++i) {
      measure = hn::IfThenElseZero(hn::Gt(values[i] * number(op.sign()), hn::Zero(d)), measure);
    }
    hn::Store(measure, d, rows + x);
  }
}

template <class Real>
void measure(const Objectness& op, const Tile& input, const Tile& output, const Box& block) {
  const int64_t width = block.size[0];
  const int64_t pitch = round_up(width, row_padding);
  const Scratch<Real> rows(input.components * pitch);
  std::vector<Tile> planes;
  planes.reserve(input.components);
  for (int c = 0; c < input.components; ++c) planes.push_back(input.plane(c));
  for (int64_t y = block.start[1]; y < block.end(1); ++y) {
    const Index first{block.start[0], y, block.start[2]};
    for (int c = 0; c < input.components; ++c) {
      load_row(planes[c], first, width, rows.data() + c * pitch);
    }
    (op.dimension == 2 ? measure_row<2, Real> : measure_row<3, Real>)(op, rows.data(), pitch,
                                                                      width);
    store_row(rows.data(), width, output, first);
  }
}

void measure_block(const Objectness& op, const Tile& input, const Tile& output, const Box& block) {
  if (output.type == PixelType::float32) return measure<float>(op, input, output, block);
  measure<double>(op, input, output, block);
}

}  // namespace
}  // namespace voxlane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace voxlane {

HWY_EXPORT(measure_block);

void Objectness::run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const {
  cpu.for_each_block(output.box, {512, 32, 1}, [&](const Box& block) {
    HWY_DYNAMIC_DISPATCH(measure_block)(*this, inputs[0], output, block);
  });
}

}  // namespace voxlane
#endif
