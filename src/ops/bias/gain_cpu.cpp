#include <algorithm>
#include <vector>

#include "device/cpu/rows.hpp"
#include "ops/bias/gain.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/bias/gain_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// After Highway itself.
#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace voxlane::bias::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

struct Span {
  int64_t first;
  std::array<float, 4> weights;
};

std::vector<Span> spans_along(int axis, const Gain::Places& places, const Box& block,
                              const Index& controls) {
  std::vector<Span> spans;
  for (int64_t i = block.start[axis]; i < block.end(axis); ++i) {
    const float place = places.start[axis] + static_cast<float>(i) * places.rate[axis];
    const int64_t first = std::clamp<int64_t>(static_cast<int64_t>(place), 0, controls[axis] - 4);
    spans.push_back({first, cubic_weights(place - static_cast<float>(first))});
  }
  return spans;
}

/// Weighs four rows, which lie `stride` apart from the span's first on.
template <bool Exponentiates>
void blend_rows(const Span span, const float* rows, int64_t stride, int64_t count, float* out) {
  const hn::ScalableTag<float> d;
  rows += span.first * stride;
  for (int64_t x = 0; x < count; x += lanes_of(d)) {
    auto sum = hn::Set(d, span.weights[0]) * hn::Load(d, rows + x);
    for (int64_t k = 1; k < 4; ++k) {
      sum = hn::MulAdd(hn::Set(d, span.weights[k]), hn::Load(d, rows + k * stride + x), sum);
    }
    hn::Store(Exponentiates ? hn::Exp(d, sum) : sum, d, out + x);
  }
}

/// Sums the block's control points along x once, along z for each slice, and along y for each row.
void gain_block(const Gain::Places& places, const Tile& controls, const Tile& output,
                const Box& block) {
  const std::vector<Span> xs = spans_along(0, places, block, controls.extent);
  const std::vector<Span> ys = spans_along(1, places, block, controls.extent);
  const std::vector<Span> zs = spans_along(2, places, block, controls.extent);
  const int64_t width = block.size[0];
  const int64_t pitch = round_up(width, row_padding);
  const int64_t rows = ys.back().first + 4 - ys[0].first;
  const int64_t layers = zs.back().first + 4 - zs[0].first;
  const Scratch<float> lines(layers * rows * pitch);
  const Scratch<float> plane(rows * pitch);
  const Scratch<float> result(pitch);
  for (int64_t line = 0; line < layers * rows; ++line) {
    const auto* points = reinterpret_cast<const float*>(
        controls.host_at({0, ys[0].first + line % rows, zs[0].first + line / rows}));
    for (int64_t x = 0; x < width; ++x) {
      const auto& [first, w] = xs[x];
      lines.data()[line * pitch + x] = w[0] * points[first] + w[1] * points[first + 1] +
                                       w[2] * points[first + 2] + w[3] * points[first + 3];
    }
  }
  for (int64_t z = 0; z < block.size[2]; ++z) {
    blend_rows<false>({zs[z].first - zs[0].first, zs[z].weights}, lines.data(), rows * pitch,
                      rows * pitch, plane.data());
    for (int64_t y = 0; y < block.size[1]; ++y) {
      blend_rows<true>({ys[y].first - ys[0].first, ys[y].weights}, plane.data(), pitch, width,
                       result.data());
      store_row(result.data(), width, output,
                {block.start[0], block.start[1] + y, block.start[2] + z});
    }
  }
}

}  // namespace
}  // namespace voxlane::bias::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace voxlane::bias {

HWY_EXPORT(gain_block);

void Gain::run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const {
  cpu.for_each_block(output.box, {1024, 128, 16}, [&](const Box& block) {
    HWY_DYNAMIC_DISPATCH(gain_block)(places_, inputs[0], output, block);
  });
}

}  // namespace voxlane::bias
#endif
