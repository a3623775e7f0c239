#include "device/cpu/rows.hpp"
#include "ops/field/weights.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/field/weights_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "device/cpu/exponential-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace voxlane::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Fills a row for each component, `pitch` apart. In double, since a logarithm loses digits.
void weigh_row(const FieldWeights::Law& law, const Index& first, int64_t pitch, double* rows) {
  const hn::ScalableTag<double> d;
  const auto one = hn::Set(d, 1);
  const auto dy = hn::Set(d, static_cast<double>(first[1]) * law.steps[1]);
  const auto dz = hn::Set(d, static_cast<double>(first[2]) * law.steps[2]);
  const auto scale = hn::Set(d, law.scale * (first[1] > 0 ? 2 : 1) * (first[2] > 0 ? 2 : 1));
  for (int64_t i = 0; i < pitch; i += lanes_of(d)) {
    const auto x = hn::Iota(d, static_cast<double>(first[0] + i));
    const auto dx = hn::Mul(x, hn::Set(d, law.steps[0]));
    const auto squared = hn::Max(hn::MulAdd(dx, dx, hn::MulAdd(dy, dy, hn::Mul(dz, dz))), one);
    const auto falloff = exponential(d, hn::Mul(hn::Log(d, squared), hn::Set(d, law.power)));
    const auto mirror_images = hn::Add(hn::Min(x, one), one);
    const auto factor = hn::Mul(hn::Mul(falloff, mirror_images), scale);
    hn::Store(hn::Mul(dx, factor), d, rows + i);
    hn::Store(hn::Mul(dy, factor), d, rows + pitch + i);
    hn::Store(hn::Mul(dz, factor), d, rows + 2 * pitch + i);
  }
}

void weigh_block(const FieldWeights::Law& law, const FieldCutoff& cutoff, const Box& block,
                 const Tile& output) {
  const int64_t width = block.size[0];
  const int64_t pitch = round_up(width, row_padding);
  const Scratch<double> rows(3 * pitch);
  for (int64_t z = block.start[2]; z < block.end(2); ++z) {
    for (int64_t y = block.start[1]; y < block.end(1); ++y) {
      const Index first{block.start[0], y, z};
      weigh_row(law, first, pitch, rows.data());
      int64_t inside = width;
      while (inside > 0 && !cutoff.holds({first[0] + inside - 1, y, z})) --inside;
      for (int c = 0; c < output.components; ++c) {
        double* row = rows.data() + c * pitch;
        std::fill(row + inside, row + width, 0);
        store_row(row, width, output.plane(c), first);
      }
    }
  }
}

}  // namespace
}  // namespace voxlane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace voxlane {
namespace {

HWY_EXPORT(weigh_block);

}  // namespace

void FieldWeights::run(Cpu& cpu, std::span<const Tile> /*inputs*/, const Tile& output) const {
  cpu.for_each_block(output.box, row_blocks(output.box), [&](const Box& block) {
    HWY_DYNAMIC_DISPATCH(weigh_block)(law_, cutoff_, block, output);
  });
}

}  // namespace voxlane
#endif
