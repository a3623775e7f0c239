// A task filters one block, slice by slice: x into a plane, y from there into a ring of slices,
// and z from the ring to the output. All three stay in cache, so memory is crossed once.

#include <algorithm>
#include <array>
#include <vector>

#include "core/types.hpp"
#include "device/cpu/rows.hpp"
#include "ops/separable/separable.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/separable/separable_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace voxlane::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Output rows made at once along y or z. They share their input rows, so each load feeds four
/// sums.
constexpr int bundle = 4;

template <class Real>
using Tag = hn::CappedTag<Real, row_padding / 4>;

/// out[x] is the sum of weights[k] * line[x + k].
template <class Real>
void filter_line(const Real* line, std::span<const Real> weights, Real* out, int64_t width) {
  const Tag<Real> d;
  constexpr int64_t lanes = lanes_of(d);
  constexpr int vectors = std::min<int64_t>(8, row_padding / lanes);
  for (int64_t x = 0; x < width; x += vectors * lanes) {
    std::array<hn::Vec<Tag<Real>>, vectors> sums;
    sums.fill(hn::Zero(d));
    for (std::size_t k = 0; k < weights.size(); ++k) {
      const auto weight = hn::Set(d, weights[k]);
      for (int v = 0; v < vectors; ++v) {
        sums[v] = hn::MulAdd(weight, hn::LoadU(d, line + x + k + v * lanes), sums[v]);
      }
    }
    for (int v = 0; v < vectors; ++v) hn::Store(sums[v], d, out + x + v * lanes);
  }
}

/// Row i of `out` is the sum of weights[k] * rows[i + k], for i below Outputs.
template <int Outputs, class Real>
void filter_rows(Real* const* rows, std::span<const Real> weights, Real* out, int64_t pitch,
                 int64_t width) {
  const Tag<Real> d;
  constexpr int64_t lanes = lanes_of(d);
  const int64_t taps = std::ssize(weights);
  for (int64_t x = 0; x < width; x += 2 * lanes) {
    std::array<hn::Vec<Tag<Real>>, Outputs> left;
    std::array<hn::Vec<Tag<Real>>, Outputs> right;
    left.fill(hn::Zero(d));
    right.fill(hn::Zero(d));
    // Row j counts for outputs `first` to `last`. A zero weight for the others would spread NaN.
    const auto add_row = [&](int64_t j, int first, int last) HWY_ATTR
        __attribute__((always_inline)) {
          const auto a = hn::Load(d, rows[j] + x);
          const auto b = hn::Load(d, rows[j] + x + lanes);
          for (int i = first; i <= last; ++i) {
            const auto weight = hn::Set(d, weights[j - i]);
            left[i] = hn::MulAdd(weight, a, left[i]);
            right[i] = hn::MulAdd(weight, b, right[i]);
          }
        };
    for (int j = 0; j < Outputs - 1; ++j) add_row(j, 0, j);
    for (int64_t j = Outputs - 1; j < taps; ++j) add_row(j, 0, Outputs - 1);
    for (int i = 1; i < Outputs; ++i) add_row(taps - 1 + i, i, Outputs - 1);
    for (int i = 0; i < Outputs; ++i) {
      hn::Store(left[i], d, out + i * pitch + x);
      hn::Store(right[i], d, out + i * pitch + x + lanes);
    }
  }
}

/// The same for `count` output rows.
template <class Real>
void filter_rows(Real* const* rows, std::span<const Real> weights, int64_t count, Real* out,
                 int64_t pitch, int64_t width) {
  int64_t i = 0;
  for (; i + bundle <= count && weights.size() >= bundle - 1; i += bundle) {
    filter_rows<bundle>(rows + i, weights, out + i * pitch, pitch, width);
  }
  for (; i < count; ++i) filter_rows<1>(rows + i, weights, out + i * pitch, pitch, width);
}

template <class Real>
void divide_row(Real* row, Real divisor, int64_t width) {
  const Tag<Real> d;
  for (int64_t x = 0; x < width; x += lanes_of(d)) {
    hn::Store(hn::Div(hn::Load(d, row + x), hn::Set(d, divisor)), d, row + x);
  }
}

template <class Real>
class BlockFilter {
 public:
  BlockFilter(const SeparablePass& pass, const Tile& input, const Tile& output, const Box& block)
      : input_(input),
        output_(output),
        block_(block),
        border_(pass.border()),
        radius_(pass.radius()),
        divisor_(static_cast<Real>(pass.divisor())) {
    for (int axis = 0; axis < 3; ++axis) {
      weights_[axis].assign(pass.taps(axis).begin(), pass.taps(axis).end());
    }
  }

  void run() {
    const int64_t halo = 2 * radius_[2];
    int64_t filled = 0;
    for (int64_t z = 0; z < block_.size[2]; z += bundle) {
      const int64_t count = std::min<int64_t>(bundle, block_.size[2] - z);
      for (; filled < z + count + halo; ++filled) filter_slice(filled);
      finish_slices(z, count);
    }
  }

 private:
  Real* ring_slice(int64_t slice) const { return ring_.data() + slice % ring_size_ * slice_pitch_; }

  /// Filters input slice number `slice`, counted from the start of the halo, along x and y.
  void filter_slice(int64_t slice) {
    Index first{block_.start[0] - radius_[0], block_.start[1] - radius_[1],
                block_.start[2] - radius_[2] + slice};
    for (int64_t y = 0; y < plane_height_; ++y, ++first[1]) {
      rows_[y] = plane_.data() + y * pitch_;
      load_row(input_, border_, first, block_.size[0] + 2 * radius_[0], line_.data());
      prefetch_row(input_, {block_.start[0], first[1] + 2, first[2]}, block_.size[0]);
      filter_line<Real>(line_.data(), weights_[0], rows_[y], width_);
    }
    filter_rows<Real>(rows_.data(), weights_[1], block_.size[1], ring_slice(slice), pitch_, width_);
  }

  void finish_slices(int64_t z, int64_t count) {
    const int64_t needed = count + 2 * radius_[2];
    for (int64_t i = 0; i < needed; ++i) rows_[i] = ring_slice(z + i);
    for (int64_t y = 0; y < block_.size[1]; ++y) {
      for (int64_t i = 0; i < count; ++i) {
        prefetch_row(output_, {block_.start[0], block_.start[1] + y, block_.start[2] + z + i},
                     block_.size[0]);
      }
      filter_rows<Real>(rows_.data(), weights_[2], count, finished_.data(), pitch_, width_);
      for (int64_t i = 0; i < count; ++i) {
        if (divisor_ != 1) divide_row(finished_.data() + i * pitch_, divisor_, width_);
        store_row(finished_.data() + i * pitch_, block_.size[0], output_,
                  {block_.start[0], block_.start[1] + y, block_.start[2] + z + i});
      }
      for (int64_t i = 0; i < needed; ++i) rows_[i] += pitch_;
    }
  }

  const Tile& input_;
  const Tile& output_;
  Box block_;
  Border border_;
  Index radius_;
  Real divisor_;
  std::array<std::vector<Real>, 3> weights_;

  int64_t width_ = round_up(block_.size[0], row_padding);
  // Odd numbers of cache lines, so that the rows under a filter fall into different cache sets.
  static constexpr int64_t cache_line = 64 / sizeof(Real);
  int64_t pitch_ = width_ + cache_line;
  int64_t slice_pitch_ = pitch_ * (block_.size[1] | 1);
  int64_t plane_height_ = block_.size[1] + 2 * radius_[1];
  int64_t ring_size_ = 2 * radius_[2] + std::min<int64_t>(bundle, block_.size[2]);

  Scratch<Real> line_{width_ + 2 * radius_[0]};
  Scratch<Real> plane_{plane_height_ * pitch_};
  Scratch<Real> ring_{ring_size_ * slice_pitch_};
  Scratch<Real> finished_{bundle * pitch_};
  std::vector<Real*> rows_ = std::vector<Real*>(std::max(plane_height_, ring_size_));
};

void filter_block(const SeparablePass& pass, const Tile& input, const Tile& output,
                  const Box& block) {
  if (output.type == PixelType::float32)
    return BlockFilter<float>(pass, input, output, block).run();
  BlockFilter<double>(pass, input, output, block).run();
}

}  // namespace
}  // namespace voxlane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace voxlane {
namespace {

HWY_EXPORT(filter_block);

/// Tall and deep blocks repeat less of the halo; small ones stay in cache and share out evenly.
Index block_size(const Box& box, const Index& radius, int64_t value_bytes) {
  const auto even_part = [&](int axis, int64_t most) {
    return divide_up(box.size[axis], divide_up(box.size[axis], most));
  };
  constexpr int64_t ring_bytes = 1 << 20;
  const int64_t width = round_up(even_part(0, std::max<int64_t>(512, 4 * radius[0])), row_padding);
  const int64_t fitting_rows = ring_bytes / (width * value_bytes * (2 * radius[2] + 4));
  Index block{width, even_part(1, std::max({fitting_rows, 6 * radius[1], int64_t{1}})),
              box.size[2]};

  while (Box::whole(box.block_counts(block)).count() < 4 * int64_t{Cpu::threads()}) {
    // Halve the axis on which that adds the smaller share of halo.
    const int axis = (radius[1] + 1) * block[2] < (radius[2] + 1) * block[1] ? 1 : 2;
    if (block[axis] < 4 * (radius[axis] + 1) || Box::whole(block).count() < 1 << 15) break;
    block[axis] = divide_up(block[axis], 2);
  }
  return block;
}

}  // namespace

void SeparablePass::run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const {
  cpu.for_each_block(output.box, block_size(output.box, radius(), size_of(output.type)),
                     [&](const Box& block) {
                       HWY_DYNAMIC_DISPATCH(filter_block)(*this, inputs[0], output, block);
                     });
}

}  // namespace voxlane
#endif
