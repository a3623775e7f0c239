#include <array>

#include "device/cpu/rows.hpp"
#include "ops/speckle/windows.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/speckle/windows_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace voxlane::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Result = SpeckleWindows::Result;

/// Fills a block row by row: sums over the frames, then along x into a ring, then down the ring.
/// It lives on the stack, since a stream may not allocate. Real is float for narrow sums.
template <class Real>
class WindowRows {
 public:
  WindowRows(const SpeckleWindows& op, std::span<const Tile> inputs, const Box& block)
      : op_(op),
        inputs_(inputs),
        width_(block.size[0]),
        pitch_(round_up(width_, row_padding)),
        first_x_(block.start[0] - op.radius),
        length_(width_ + op.width() - 1) {}

  /// Row y, from slice z on, takes the place of the ring's oldest.
  void take(int64_t y, int64_t z) {
    const Tile& input = inputs_[0];
    if constexpr (is_wide) load_dark(y);
    for (int frame = 0; frame < op_.frames; ++frame) {
      load_row(input, op_.border, {first_x_, y, (z + frame) % input.extent[2]}, length_,
               values_.data());
      add_frame(frame == 0);
    }
    if (is_wide && op_.border == Border::constant) clear_outside(y);
    const int64_t slot = taken_++ % op_.width() * pitch_;
    for (int64_t x = 0; x < width_; x += lanes_of(d)) {
      auto sum = hn::Zero(d);
      auto square = hn::Zero(d);
      for (int i = 0; i < op_.width(); ++i) {
        sum += hn::LoadU(d, &sums_[x + i]);
        square += hn::LoadU(d, &squares_[x + i]);
      }
      hn::Store(sum, d, &ring_sums_[slot + x]);
      hn::Store(square, d, &ring_squares_[slot + x]);
    }
  }

  /// The statistic of the ring's rows. It lasts until the next call of either kind.
  Real* finish() {
    const int64_t oldest = taken_ % op_.width() * pitch_;
    const int64_t end = op_.width() * pitch_;
    const double rounding = op_.rounding(inputs_[0].type);
    for (int64_t x = 0; x < width_; x += lanes_of(d)) {
      auto sum = hn::Zero(d);
      auto square = hn::Zero(d);
      const auto add_slots = [&](int64_t from, int64_t to) HWY_ATTR {
        for (int64_t slot = from; slot < to; slot += pitch_) {
          sum += hn::Load(d, &ring_sums_[slot + x]);
          square += hn::Load(d, &ring_squares_[slot + x]);
        }
      };
      // From the top row down, so that no rounding depends on where the block starts.
      add_slots(oldest, end);
      add_slots(0, oldest);
      hn::Store(statistic(sum, square, rounding), d, &values_[x]);
    }
    return values_.data();
  }

 private:
  static constexpr bool is_wide = std::is_same_v<Real, double>;
  static constexpr hn::ScalableTag<Real> d{};
  using Vector = hn::Vec<hn::ScalableTag<Real>>;
  using Row = std::array<Real, SpeckleWindows::max_block_width + 2 * row_padding>;

  static Vector set(double value) { return hn::Set(d, static_cast<Real>(value)); }

  void load_dark(int64_t y) {
    if (!op_.has_dark) return;
    load_row(inputs_[1], op_.border, {first_x_, y, 0}, length_, dark_mean_.data());
    load_row(inputs_[2], op_.border, {first_x_, y, 0}, length_, dark_variance_.data());
  }

  void add_frame(bool is_first) {
    const bool corrects = is_wide && op_.result == Result::squared_contrast;
    const auto saturation = set(op_.saturation);
    const auto dark_level = set(op_.dark_level);
    const auto dark_variance = set(op_.dark_variance);
    const auto dark_share = set(op_.dark_share());
    for (int64_t x = 0; x < length_; x += lanes_of(d)) {
      auto value = hn::Load(d, &values_[x]);
      auto square = value * value;
      if (corrects) {
        const auto level = dark_level + hn::Load(d, &dark_mean_[x]);
        value = hn::IfThenElse(value < saturation, value - level, hn::NaN(d));
        square = value * value - dark_share * (dark_variance + hn::Load(d, &dark_variance_[x]));
      }
      hn::Store(is_first ? value : value + hn::Load(d, &sums_[x]), d, &sums_[x]);
      hn::Store(is_first ? square : square + hn::Load(d, &squares_[x]), d, &squares_[x]);
    }
  }

  /// The zeros of a constant border are not corrected.
  void clear_outside(int64_t y) {
    const Index& extent = inputs_[0].extent;
    const int64_t end = y >= 0 && y < extent[1] ? std::min(extent[0] - first_x_, length_) : 0;
    for (Row* row : {&sums_, &squares_}) {
      std::fill_n(row->begin(), std::max<int64_t>(-first_x_, 0), Real{0});
      std::fill(row->begin() + end, row->begin() + length_, Real{0});
    }
  }

  /// The twin of windows.cl's.
  Vector statistic(Vector sum, Vector squares, double rounding) const {
    const double n = op_.count();
    const auto count = set(n);
    const auto product = sum * sum;
    const auto unbias = set(n / std::max(n - 1, 1.0));
    if constexpr (is_wide) {
      if (op_.result == Result::mean) return sum / count;
      const auto spread = hn::MulSub(count, squares, product) - hn::MulSub(sum, sum, product);
      const auto is_flat = hn::Abs(spread) <= set(rounding * n) * squares;
      const auto unbiased = hn::IfThenZeroElse(is_flat, spread) * unbias;
      if (op_.result == Result::variance) return unbiased / (count * count);
      return hn::IfThenElse(sum > hn::Zero(d), (unbiased - set(op_.gain * n) * sum) / product,
                            hn::NaN(d));
    } else {
      const hn::RebindToSigned<decltype(d)> ints;
      const hn::RebindToUnsigned<decltype(d)> words;
      const auto word = [&](Vector whole)
                            HWY_ATTR { return hn::BitCast(words, hn::ConvertTo(ints, whole)); };
      const auto spread = word(count) * word(squares) - word(sum) * word(sum);
      return hn::ConvertTo(d, hn::BitCast(ints, spread)) * unbias / product;
    }
  }

  const SpeckleWindows op_;
  std::span<const Tile> inputs_;
  const int64_t width_, pitch_, first_x_, length_;
  int64_t taken_ = 0;
  alignas(64) Row values_{}, sums_{}, squares_{}, dark_mean_{}, dark_variance_{};
  alignas(64) std::array<Real, SpeckleWindows::max_ring_values> ring_sums_, ring_squares_;
};

template <class Real>
void take_roots(Real* row, int64_t width) {
  const hn::ScalableTag<Real> d;
  for (int64_t x = 0; x < width; x += lanes_of(d)) {
    const auto value = hn::Load(d, row + x);
    hn::Store(hn::IfThenElseZero(value > hn::Zero(d), hn::Sqrt(value)), d, row + x);
  }
}

template <class Real>
void fill_with(const SpeckleWindows& op, std::span<const Tile> inputs, const Tile& output,
               const Box& block, SpeckleWindows::Turn turn) {
  const auto [x, top, z] = block.start;
  const int64_t width = block.size[0];
  WindowRows<Real> rows(op, inputs, block);
  // A stream holds K² in float32, so it is rounded before its root here too.
  alignas(64) std::array<float, SpeckleWindows::max_block_width> narrowed{};
  for (int64_t y = top - op.radius; y < block.end(1) + op.radius; ++y) {
    rows.take(y, z + turn.frame);
    if (y < top + op.radius) continue;
    const auto store = [&]<class Out>(Out* result) HWY_ATTR {
      if (op.takes_root) take_roots(result, width);
      store_row(result, width, output, {x, y - op.radius, z + turn.map});
    };
    if (output.type == pixel_type_of<Real>()) {
      store(rows.finish());
    } else {
      convert_values(rows.finish(), pixel_type_of<Real>(), narrowed.data(), output.type, width);
      store(narrowed.data());
    }
  }
}

void fill_windows(const SpeckleWindows& op, std::span<const Tile> inputs, const Tile& output,
                  const Box& block, SpeckleWindows::Turn turn) {
  if (op.is_narrow(inputs[0].type)) return fill_with<float>(op, inputs, output, block, turn);
  fill_with<double>(op, inputs, output, block, turn);
}

}  // namespace
}  // namespace voxlane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace voxlane {

HWY_EXPORT(fill_windows);

Index SpeckleWindows::cpu_block() const {
  const int64_t widest = max_ring_values / width() / row_padding * row_padding;
  return {std::min(widest, max_block_width), 128, 1};
}

void SpeckleWindows::fill_block(std::span<const Tile> inputs, const Tile& output, const Box& block,
                                Turn turn) const {
  HWY_DYNAMIC_DISPATCH(fill_windows)(*this, inputs, output, block, turn);
}

}  // namespace voxlane
#endif
