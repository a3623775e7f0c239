// A task makes one block, slice by slice, from a ring of input slices that stays in cache.

#include <algorithm>
#include <array>

#include "device/cpu/rows.hpp"
#include "ops/convolve/direct.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/convolve/direct_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace voxlane::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Taps are summed in runs of about this many, so that rounding grows slowly with their number.
constexpr int64_t taps_in_a_sum = 256;

/// Adds `columns` by `rows` taps to two rows of `out`, which share their loads. `weight` is that of
/// the tap at `in`, and the others lie before it, since the kernel is flipped.
template <class Real>
void add_taps(const Real* in, const Real* weight, int64_t weight_pitch, int64_t columns,
              int64_t rows, Real* out, int64_t pitch, int64_t width) {
  constexpr int vectors = 4;
  const hn::CappedTag<Real, row_padding / vectors> d;
  constexpr int64_t lanes = lanes_of(d);
  using Vectors = std::array<hn::Vec<decltype(d)>, vectors>;
  for (int64_t x = 0; x < width; x += vectors * lanes) {
    Vectors upper;
    Vectors lower;
    Vectors values;
    for (int v = 0; v < vectors; ++v) upper[v] = lower[v] = hn::Zero(d);
    for (int64_t column = 0; column < columns; ++column) {
      const Real* from = in + x + column;
      for (int v = 0; v < vectors; ++v) values[v] = hn::LoadU(d, from + v * lanes);
      for (int64_t row = 0; row < rows; ++row) {
        const auto factor = hn::Set(d, *(weight - column - row * weight_pitch));
        from += pitch;
        for (int v = 0; v < vectors; ++v) {
          upper[v] = hn::MulAdd(factor, values[v], upper[v]);
          values[v] = hn::LoadU(d, from + v * lanes);
          lower[v] = hn::MulAdd(factor, values[v], lower[v]);
        }
      }
    }
    for (int v = 0; v < vectors; ++v) {
      Real* to = out + x + v * lanes;
      hn::Store(hn::Add(hn::Load(d, to), upper[v]), d, to);
      hn::Store(hn::Add(hn::Load(d, to + pitch), lower[v]), d, to + pitch);
    }
  }
}

template <class Real>
class BlockConvolver {
 public:
  BlockConvolver(const Tile& input, const Tile& weights, Border border, const Tile& output,
                 const Box& block)
      : input_(input),
        output_(output),
        block_(block),
        border_(border),
        taps_(weights.extent),
        last_weight_(reinterpret_cast<const Real*>(weights.host_at(weights.box.last()))) {}

  void run() {
    for (int64_t slice = 0; slice < taps_[2] - 1; ++slice) load_slice(slice);
    for (int64_t z = 0; z < block_.size[2]; ++z) {
      load_slice(z + taps_[2] - 1);
      for (int64_t y = 0; y < block_.size[1]; y += 2) make_two_rows(y, z);
    }
  }

 private:
  Real* ring_slice(int64_t slice) const { return ring_.data() + slice % taps_[2] * slice_pitch_; }

  /// `slice` is counted from the start of the halo.
  void load_slice(int64_t slice) {
    const Index before = Footprint{taps_}.before();
    Index first{block_.start[0] - before[0], block_.start[1] - before[1],
                block_.start[2] - before[2] + slice};
    for (int64_t y = 0; y < block_.size[1] + taps_[1] - 1; ++y, ++first[1]) {
      load_row(input_, border_, first, block_.size[0] + taps_[0] - 1,
               ring_slice(slice) + y * pitch_);
    }
  }

  void make_two_rows(int64_t y, int64_t z) {
    const int64_t rows = std::min(taps_[1], taps_in_a_sum);
    const int64_t columns = taps_in_a_sum / rows;
    for (int64_t row = y; row < y + 2; ++row) {
      const Index first{block_.start[0], block_.start[1] + row, block_.start[2] + z};
      prefetch_row(output_, first, block_.size[0]);
      prefetch_row(input_, {first[0], first[1], first[2] + taps_[2] / 2 + 1}, block_.size[0]);
    }
    std::fill_n(sums_.data(), 2 * pitch_, Real{0});
    for (int64_t kz = 0; kz < taps_[2]; ++kz) {
      for (int64_t ky = 0; ky < taps_[1]; ky += rows) {
        for (int64_t kx = 0; kx < taps_[0]; kx += columns) {
          add_taps(ring_slice(z + kz) + (y + ky) * pitch_ + kx,
                   last_weight_ - Box::whole(taps_).offset_of({kx, ky, kz}), taps_[0],
                   std::min(columns, taps_[0] - kx), std::min(rows, taps_[1] - ky), sums_.data(),
                   pitch_, width_);
        }
      }
    }
    for (int64_t row = y; row < std::min(y + 2, block_.size[1]); ++row) {
      store_row(sums_.data() + (row - y) * pitch_, block_.size[0], output_,
                {block_.start[0], block_.start[1] + row, block_.start[2] + z});
    }
  }

  const Tile& input_;
  const Tile& output_;
  Box block_;
  Border border_;
  Index taps_;
  const Real* last_weight_;

  int64_t width_ = round_up(block_.size[0], row_padding);
  // An odd number of cache lines, so that the rows under the kernel fall into different cache sets.
  static constexpr int64_t cache_line = 64 / sizeof(Real);
  int64_t pitch_ = (divide_up(width_ + taps_[0] - 1, cache_line) | 1) * cache_line;
  // With a spare row for the second of the last two.
  int64_t slice_pitch_ = pitch_ * (block_.size[1] + taps_[1]);

  Scratch<Real> ring_{taps_[2] * slice_pitch_};
  Scratch<Real> sums_{2 * pitch_};
};

void convolve_block(const Tile& input, const Tile& weights, Border border, const Tile& output,
                    const Box& block) {
  if (output.type == PixelType::float32) {
    return BlockConvolver<float>(input, weights, border, output, block).run();
  }
  BlockConvolver<double>(input, weights, border, output, block).run();
}

}  // namespace
}  // namespace voxlane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace voxlane {
namespace {

HWY_EXPORT(convolve_block);

/// Deep blocks load less of the halo twice. The more taps, the less that counts, and the smaller a
/// block must be for work to be shared out, and cancelled, soon.
Index direct_block_size(const Box& box, int64_t taps) {
  const int64_t voxels = std::min((int64_t{1} << 28) / taps,
                                  std::max(box.count() / 4 / Cpu::threads(), (1 << 20) / taps));
  const int64_t width = round_up(divide_up(box.size[0], divide_up(box.size[0], 512)), row_padding);
  const int64_t rows = std::clamp<int64_t>(voxels / width / 2 * 2, 2, 32);
  return {width, rows, std::max<int64_t>(voxels / (width * rows), 1)};
}

}  // namespace

void DirectConvolution::run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const {
  cpu.for_each_block(
      output.box, direct_block_size(output.box, kernel_.taps()), [&](const Box& block) {
        HWY_DYNAMIC_DISPATCH(convolve_block)(inputs[0], inputs[1], border_, output, block);
      });
}

}  // namespace voxlane
#endif
