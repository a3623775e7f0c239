#include "core/types.hpp"
#include "device/cpu/rows.hpp"
#include "ops/displacement/field_sum.hpp"
#include "ops/staged_block.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/displacement/field_sum_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace voxlane::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <class Real>
void sum_rows(const FieldSum& op, std::span<const Tile> inputs, const Tile& output,
              const Box& block) {
  const hn::ScalableTag<Real> d;
  const auto set = [&](auto value) HWY_ATTR { return hn::Set(d, static_cast<Real>(value)); };
  std::vector<Tile> sources;
  std::vector<Point> factors;
  for (std::size_t term = 0; term < op.turns.size(); ++term) {
    const Matrix& turn = op.turns[term];
    for (int i = 0; i < std::min(inputs[term].components, 3); ++i) {
      sources.push_back(inputs[term].plane(i));
      factors.push_back({turn[i], turn[3 + i], turn[6 + i]});
    }
  }
  const std::array planes{output.plane(0), output.plane(1), output.plane(output.components - 1)};
  const int64_t width = block.size[0];
  const int64_t pitch = round_up(width, row_padding);
  const int64_t count = std::ssize(sources);
  const Scratch<Real> rows((count + 1) * pitch);
  Real* const sums = rows.data() + count * pitch;

  for_each_row(block, [&](const Index& first) HWY_ATTR {
    for (int64_t i = 0; i < count; ++i) load_row(sources[i], first, width, rows.data() + i * pitch);
    const Point start = op.ramp({0, static_cast<double>(first[1]), static_cast<double>(first[2])});
    for (int64_t c = 0; c < output.components; ++c) {
      for (int64_t x = 0; x < width; x += lanes_of(d)) {
        auto sum = hn::MulAdd(set(op.ramp.matrix[3 * c]),
                              hn::Iota(d, static_cast<Real>(first[0] + x)), set(start[c]));
        for (int64_t i = 0; i < count; ++i)
          sum = hn::MulAdd(set(factors[i][c]), hn::Load(d, rows.data() + i * pitch + x), sum);
        hn::Store(sum, d, sums + x);
      }
      store_row(sums, width, planes[c], first);
    }
  });
}

void sum_block(const FieldSum& op, std::span<const Tile> inputs, const Tile& output,
               const Box& block) {
  if (output.type == PixelType::float32) return sum_rows<float>(op, inputs, output, block);
  sum_rows<double>(op, inputs, output, block);
}

}  // namespace
}  // namespace voxlane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace voxlane {

HWY_EXPORT(sum_block);

void FieldSum::run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const {
  cpu.for_each_block(output.box, {1024, 256, 1}, [&](const Box& block) {
    HWY_DYNAMIC_DISPATCH(sum_block)(*this, inputs, output, block);
  });
}

}  // namespace voxlane
#endif
