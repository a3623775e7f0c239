// A task takes a bundle of neighbouring lines, one in each SIMD lane. In its scratch rows, row n
// has voxel n of every line; lines along x are transposed to get there.

#include <algorithm>
#include <limits>

#include "device/cpu/rows.hpp"
#include "device/cpu/transpose.hpp"
#include "ops/recursive/recursive.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/recursive/recursive_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace voxlane::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Most lines are one chunk, and are then read only once.
constexpr int64_t chunk_length = 512;

/// The four parts of the waves' states, each a row of `width`, and then the row that came last.
constexpr int64_t state_rows = 5;

/// Waves for one direction: a row of results is `base` times another row, plus their response.
template <class Real>
struct Direction {
  Direction(const Waves& waves, double base_weight, double sign)
      : base(static_cast<Real>(base_weight)) {
    for (int k = 0; k < 2; ++k) {
      decay[k] = waves.decay[k];
      gain[k] = sign * waves.gain[k];
    }
  }

  Real base;
  std::array<std::complex<Real>, 2> decay;
  std::array<std::complex<Real>, 2> gain;
};

/// Takes the waves one voxel on, to `row`.
template <class Real>
void advance(const Direction<Real>& waves, Real* state, const Real* row, int64_t width,
             const Real* base, Real* sums) {
  const hn::ScalableTag<Real> d;
  const auto set = [&](Real value) HWY_ATTR { return hn::Set(d, value); };
  const std::array decay_re{set(waves.decay[0].real()), set(waves.decay[1].real())};
  const std::array decay_im{set(waves.decay[0].imag()), set(waves.decay[1].imag())};
  const std::array gain_re{set(waves.gain[0].real()), set(waves.gain[1].real())};
  const std::array gain_im{set(waves.gain[0].imag()), set(waves.gain[1].imag())};
  const auto base_weight = set(waves.base);
  for (int64_t x = 0; x < width; x += lanes_of(d)) {
    const auto value = hn::Load(d, row + x);
    const auto step = hn::Sub(value, hn::Load(d, state + 4 * width + x));
    hn::Store(value, d, state + 4 * width + x);
    auto response = hn::Zero(d);
    for (int64_t k = 0; k < 2; ++k) {
      Real* wave = state + 2 * k * width + x;
      const auto old_re = hn::Add(hn::Load(d, wave), step);
      const auto old_im = hn::Load(d, wave + width);
      const auto re = hn::MulAdd(decay_re[k], old_re, hn::NegMulAdd(decay_im[k], old_im, old_re));
      const auto im = hn::MulAdd(decay_re[k], old_im, hn::MulAdd(decay_im[k], old_re, old_im));
      hn::Store(re, d, wave);
      hn::Store(im, d, wave + width);
      response = hn::MulAdd(gain_re[k], re, hn::NegMulAdd(gain_im[k], im, response));
    }
    hn::Store(hn::MulAdd(base_weight, hn::Load(d, base + x), response), d, sums + x);
  }
}

/// Over a flat background the states fade into denormal numbers, which some processors take a
/// hundred times longer for.
template <class Real>
void flush_faded(Real* state, int64_t count) {
  const hn::ScalableTag<Real> d;
  const auto least = hn::Set(d, std::numeric_limits<Real>::min() * (1 << 16));
  for (int64_t i = 0; i < count; i += lanes_of(d)) {
    const auto value = hn::Load(d, state + i);
    hn::Store(hn::IfThenZeroElse(hn::Lt(hn::Abs(value), least), value), d, state + i);
  }
}

template <class Real>
class Bundle {
 public:
  Bundle(const Waves& waves, int axis, const Tile& input, const Tile& output, const Box& lines)
      : out_(waves, waves.own, 1),
        back_(waves, 1, waves.mirror),
        axis_(axis),
        input_(input),
        output_(output),
        lines_(lines) {}

  void run() {
    const int third = 3 - axis_ - across_;
    for (const int64_t end = lines_.end(third); lines_.start[third] < end; ++lines_.start[third]) {
      run_layer();
    }
  }

 private:
  void run_layer() {
    const int64_t chunks = divide_up(length_, chunk_length);
    const int64_t state_size = state_rows * width_;
    const Scratch<Real> noted((chunks + 1) * state_size);
    Real* back = noted.data() + chunks * state_size;
    for (int64_t chunk = 0; chunk < chunks; ++chunk) {
      Real* state = noted.data() + chunk * state_size;
      load(chunk);
      if (chunk == 0) std::copy_n(values(0), width_, state + 4 * width_);
      if (chunk + 1 == chunks) break;
      std::copy_n(state, state_size, state + state_size);
      go_out(state + state_size);
    }
    std::copy_n(values(count_ - 1), width_, back + 4 * width_);
    for (int64_t chunk = chunks - 1; chunk >= 0; --chunk) {
      if (chunk + 1 < chunks) load(chunk);
      go_out(noted.data() + chunk * state_size);
      go_back(back);
    }
  }

  Real* values(int64_t n) const { return values_.data() + n * pitch_; }
  Real* sums(int64_t n) const { return sums_.data() + n * pitch_; }

  Index voxel(int64_t line, int64_t n) const {
    Index index = lines_.start;
    index[across_] += line;
    index[axis_] = first_ + n;
    return index;
  }

  void load(int64_t chunk) {
    first_ = chunk * chunk_length;
    count_ = std::min(chunk_length, length_ - first_);
    for (int64_t n = 0; n < count_ && axis_ != 0; ++n) {
      prefetch_row(input_, voxel(0, n + 4), line_count_);
      load_row(input_, voxel(0, n), line_count_, values(n));
    }
    for (int64_t line = 0; line < line_count_ && axis_ == 0; line += 4) {
      for (int64_t k = 0; k < std::min<int64_t>(4, line_count_ - line); ++k) {
        load_row(input_, voxel(line + k, 0), count_, four_rows_.data() + k * chunk_length);
      }
      transpose_values(four_rows_.data(), chunk_length, values(0) + line, pitch_, count_, 4);
    }
  }

  void go_out(Real* state) {
    for (int64_t n = 0; n < count_; ++n) {
      advance(out_, state, values(n), width_, values(n), sums(n));
      if (n % 8 == 0) flush_faded(state, 4 * width_);
    }
  }

  /// Finishes the chunk, and stores it.
  void go_back(Real* state) {
    for (int64_t n = count_ - 1; n >= 0; --n) {
      if (axis_ != 0) prefetch_row(output_, voxel(0, n - 4), line_count_);
      advance(back_, state, values(n), width_, sums(n), sums(n));
      if (n % 8 == 0) flush_faded(state, 4 * width_);
      if (axis_ != 0) store_row(sums(n), line_count_, output_, voxel(0, n));
    }
    for (int64_t line = 0; line < line_count_ && axis_ == 0; line += 4) {
      transpose_values(sums(0) + line, pitch_, four_rows_.data(), chunk_length, 4, count_);
      for (int64_t k = 0; k < std::min<int64_t>(4, line_count_ - line); ++k) {
        store_row(four_rows_.data() + k * chunk_length, count_, output_, voxel(line + k, 0));
      }
    }
  }

  Direction<Real> out_;
  Direction<Real> back_;
  int axis_;
  const Tile& input_;
  const Tile& output_;
  Box lines_;
  int across_ = axis_ == 0 ? 1 : 0;
  int64_t line_count_ = lines_.size[across_];
  int64_t length_ = input_.extent[axis_];
  /// The chunk that is loaded.
  int64_t first_ = 0;
  int64_t count_ = 0;

  int64_t width_ = round_up(line_count_, 16);
  // An odd number of cache lines, so that a column falls into different cache sets.
  static constexpr int64_t cache_line = 64 / sizeof(Real);
  int64_t pitch_ = (width_ / cache_line | 1) * cache_line;
  Scratch<Real> values_{std::min(length_, chunk_length) * pitch_};
  Scratch<Real> sums_{std::min(length_, chunk_length) * pitch_};
  Scratch<Real> four_rows_{4 * chunk_length};
};

void filter_lines(const Waves& waves, int axis, const Tile& input, const Tile& output,
                  const Box& lines) {
  if (output.type == PixelType::float32)
    return Bundle<float>(waves, axis, input, output, lines).run();
  Bundle<double>(waves, axis, input, output, lines).run();
}

}  // namespace
}  // namespace voxlane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace voxlane {

HWY_EXPORT(filter_lines);

void RecursivePass::run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const {
  const int across = axis_ == 0 ? 1 : 0;
  Index bundle{1, 1, 1};
  bundle[across] = axis_ == 0 ? 64 : 256;
  bundle[axis_] = length_;
  // Several layers share the cost of setting up, if that leaves enough tasks.
  const int64_t tasks = Box::whole(output.box.block_counts(bundle)).count();
  bundle[3 - axis_ - across] = std::clamp<int64_t>(tasks / 8 / Cpu::threads(), 1, 32);
  cpu.for_each_block(output.box, bundle, [&](const Box& lines) {
    HWY_DYNAMIC_DISPATCH(filter_lines)(waves_, axis_, inputs[0], output, lines);
  });
}

}  // namespace voxlane
#endif
