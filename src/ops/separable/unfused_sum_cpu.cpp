#include "device/cpu/rows.hpp"
#include "ops/separable/unfused_sum.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/separable/unfused_sum_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace voxlane::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// out[x] is the sum of taps[k] * values[x + k * stride].
void sum_taps(const Taps& taps, const double* values, int64_t stride, double* out, int64_t width) {
  const hn::CappedTag<double, row_padding / 8> d;
  constexpr int64_t lanes = lanes_of(d);
  for (int64_t x = 0; x < width; x += 8 * lanes) {
    std::array<hn::Vec<decltype(d)>, 8> sums;
    sums.fill(hn::Zero(d));
    for (int64_t k = 0; k < std::ssize(taps); ++k) {
      for (int v = 0; v < 8; ++v) {
        const auto value = hn::LoadU(d, values + x + k * stride + v * lanes);
        sums[v] = hn::Add(sums[v], hn::Mul(hn::Set(d, taps[k]), value));
      }
    }
    for (int v = 0; v < 8; ++v) hn::Store(sums[v], d, out + x + v * lanes);
  }
}

/// The block is one voxel thick along y or z.
void sum_block(const UnfusedSum& op, const Tile& input, const Tile& output, const Box& block) {
  const int across = op.axis == 2 ? 2 : 1;
  const Index radius = op.radius();
  const int64_t width = block.size[0];
  const int64_t rows = block.size[across] + 2 * radius[across];
  const int64_t pitch = round_up(width, row_padding) + 2 * radius[0];
  const Scratch<double> values(rows * pitch);
  const Scratch<double> sums(pitch);
  for (int64_t row = 0; row < rows; ++row) {
    Index first = block.start;
    first[op.axis] -= radius[op.axis];
    first[across] += row;
    load_row(input, op.border, first, width + 2 * radius[0], values.data() + row * pitch);
  }
  for (int64_t row = 0; row < block.size[across]; ++row) {
    Index first = block.start;
    first[across] += row;
    sum_taps(op.taps, values.data() + row * pitch, op.axis == 0 ? 1 : pitch, sums.data(), width);
    store_row(sums.data(), width, output, first);
  }
}

}  // namespace
}  // namespace voxlane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace voxlane {

HWY_EXPORT(sum_block);

void UnfusedSum::run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const {
  const Index block = axis == 2 ? Index{256, 1, 128} : Index{256, 128, 1};
  cpu.for_each_block(output.box, block, [&](const Box& part) {
    HWY_DYNAMIC_DISPATCH(sum_block)(*this, inputs[0], output, part);
  });
}

}  // namespace voxlane
#endif
