// A task copies a strip of lines to a sheet, where they lie side by side, transforms as many at
// once as a vector has lanes, and copies them out.

#include "device/cpu/rows.hpp"
#include "ops/field/line_transform.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/field/line_transform_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "device/cpu/fft-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace voxlane::HWY_NAMESPACE {
namespace {

/// Lines along one axis, as the columns of a table.
template <class Real>
class LineSheet {
 public:
  using Lanes = RealLanes<Real>;
  static constexpr int64_t lanes = lanes_of(FftTag<Real>());

  LineSheet(int axis, int64_t length, int64_t lines)
      : axis_(axis),
        height_(round_up(length, lanes)),
        columns_(divide_up(lines, lanes) | 1),
        table_(height_ * columns_ * lanes),
        rows_(axis == 0 ? height_ * lanes : 1) {}

  Lanes& at(int64_t j, int64_t column) const { return lanes_in(table_)[j * columns_ + column]; }

  /// Takes the lines that start in `strip`. Along x, `source` may give another row for each.
  template <class Source = std::identity>
  void load(const Tile& tile, const Box& strip, const Source& source = {}) const {
    const int64_t count = tile.extent[axis_];
    if (axis_ != 0) {
      for (int64_t j = 0; j < count; ++j) {
        prefetch_row(tile, moved(strip.start, axis_, j + rows_ahead), strip.size[0]);
        load_row(tile, moved(strip.start, axis_, j), strip.size[0], table_row(j));
      }
      return;
    }
    for (int64_t i = 0; i < strip.size[1]; ++i) {
      load_row(tile, source(moved(strip.start, 1, i)), count, rows_.data() + i * height_);
    }
    for (int64_t j = 0; j < count; j += lanes) {
      transpose(lanes_in(rows_) + j / lanes, height_ / lanes, &at(j, 0), 1);
    }
  }

  void store(const Tile& tile, const Box& strip) const {
    const int64_t count = tile.extent[axis_];
    if (axis_ != 0) {
      for (int64_t j = 0; j < count; ++j) {
        prefetch_row(tile, moved(strip.start, axis_, j + rows_ahead), strip.size[0]);
        store_row(table_row(j), strip.size[0], tile, moved(strip.start, axis_, j));
      }
      return;
    }
    for (int64_t j = 0; j < count; j += lanes) {
      transpose(&at(j, 0), 1, lanes_in(rows_) + j / lanes, height_ / lanes);
    }
    for (int64_t i = 0; i < strip.size[1]; ++i) {
      store_row(rows_.data() + i * height_, count, tile, moved(strip.start, 1, i));
    }
  }

 private:
  static constexpr int64_t rows_ahead = 2;

  static Index moved(Index voxel, int axis, int64_t steps) {
    voxel[axis] += steps;
    return voxel;
  }

  static Lanes* lanes_in(const Scratch<Real>& values) {
    return reinterpret_cast<Lanes*>(values.data());
  }

  Real* table_row(int64_t j) const { return table_.data() + j * columns_ * lanes; }

  int axis_;
  int64_t height_;
  /// Odd, so that a column does not fall into a few cache sets.
  int64_t columns_;
  Scratch<Real> table_;
  /// Lines along x, before and after they are transposed.
  Scratch<Real> rows_;
};

/// One task's memory, and its work on a strip.
template <class Real>
class StripTransform {
 public:
  StripTransform(const LineTransform& op, const LineFft<Real>& fft, std::span<const Tile> inputs,
                 const Tile& output, int64_t lines)
      : op_(op), fft_(fft), inputs_(inputs), output_(output), sheet_(op.axis, 2 * m_, lines) {}

  void run(const Box& strip) const {
    sheet_.load(inputs_[0], strip);
    if (op_.kind == Kind::filter) return filter_rows(strip);
    for (int64_t column = 0; column * Sheet::lanes < strip.count(); ++column) {
      op_.kind == Kind::back ? from_spectrum(column) : to_spectrum(column);
    }
    sheet_.store(output_, strip);
  }

 private:
  using Kind = LineTransform::Kind;
  using Sheet = LineSheet<Real>;
  using Value = ComplexLanes<Real>;

  /// The forward transform of a conjugate is the conjugate of the inverse.
  HWY_INLINE static Value for_the_way_back(const Value& value, bool is_odd) {
    return is_odd ? Value(value.im, value.re) : Value(value.re, -value.im);
  }

  HWY_INLINE Value twist(int64_t j) const { return {twists_[2 * j], twists_[2 * j + 1]}; }

  void go_forward(int64_t column, Value* spectrum) const {
    const int64_t count = inputs_[0].extent[op_.axis];
    const auto padded = [&](int64_t j) HWY_ATTR {
      return j < count ? sheet_.at(j, column) : RealLanes<Real>::of(0);
    };
    for (int64_t j = 0; j < m_; ++j) before_[j] = Value(padded(j), padded(j + m_)) * twist(j);
    fft_(before_, 1, spectrum);
  }

  /// From `before_`.
  void go_back(int64_t column) const {
    const int64_t count = output_.extent[op_.axis];
    fft_(before_, 1, after_);
    for (int64_t j = 0; j < m_; ++j) {
      const Value halves = after_[j] * twist(j);
      sheet_.at(j, column).all = halves.re.all;
      if (j + m_ < count) sheet_.at(j + m_, column).all = (-halves.im).all;
    }
  }

  void to_spectrum(int64_t column) const {
    go_forward(column, after_);
    for (int64_t k = 0; k < m_; ++k) {
      if (op_.kind == Kind::weights) {
        sheet_.at(k, column).all = is_odd_ ? after_[k].im.all : after_[k].re.all;
      } else {
        sheet_.at(2 * k, column).all = after_[k].re.all;
        sheet_.at(2 * k + 1, column).all = after_[k].im.all;
      }
    }
  }

  void from_spectrum(int64_t column) const {
    for (int64_t k = 0; k < m_; ++k) {
      const Value value(sheet_.at(2 * k, column), sheet_.at(2 * k + 1, column));
      before_[k] = for_the_way_back(value, is_odd_);
    }
    go_back(column);
  }

  void filter_rows(const Box& strip) const {
    const Tile& weights = inputs_[2];
    Value* spectrum = after_ + m_;
    go_forward(0, spectrum);
    for (int c = 0; c < output_.components; ++c) {
      sheet_.load(weights.plane(c), strip, [&](const Index& row) {
        return LineTransform::weights_row(row, weights.extent);
      });
      for (int64_t k = 0; k < m_; ++k) {
        before_[k] = for_the_way_back(spectrum[k], c == 0);
        before_[k] *= sheet_.at(k, 0);
      }
      go_back(0);
      sheet_.store(output_.plane(c), strip);
    }
  }

  const LineTransform& op_;
  const LineFft<Real>& fft_;
  std::span<const Tile> inputs_;
  const Tile& output_;
  int64_t m_ = op_.length;
  bool is_odd_ = output_.component == op_.axis;
  const Real* twists_ = reinterpret_cast<const Real*>(inputs_[1].host_at({0, 0, 0}));
  Sheet sheet_;
  Scratch<Value> lines_{3 * m_};
  Value* before_ = lines_.data();
  Value* after_ = before_ + m_;
};

template <class Real>
void transform_lines_as(Cpu& cpu, const LineTransform& op, std::span<const Tile> inputs,
                        const Tile& output) {
  // A sheet stays in a core's cache, and a task has enough of them to be worth its memory.
  constexpr int64_t sheet_values = 1 << 17;
  constexpr int64_t task_values = 1 << 20;
  constexpr int64_t lanes = LineSheet<Real>::lanes;
  const Box starts = op.starts_in(output.box);
  const int64_t width =
      std::min(starts.size[0], round_up(divide_up(sheet_values, 2 * op.length), lanes));
  const Index strip = op.axis == 0 ? Index{1, lanes, 1} : Index{width, 1, 1};
  const Box strips = Box::whole(starts.block_counts(strip));
  const int64_t lines = Box::whole(strip).count();
  const int64_t strips_in_a_task =
      std::min(task_values / (2 * op.length * lines), strips.count() / Cpu::threads());

  const LineFft<Real> fft(op.length);
  cpu.for_each_block(strips, strips.stretch(strips_in_a_task), [&](const Box& task) HWY_ATTR {
    const StripTransform<Real> transform(op, fft, inputs, output, lines);
    for (int64_t i = 0; i < task.count(); ++i) {
      transform.run(starts.block_at(task.block_at(i, {1, 1, 1}).start, strip));
    }
  });
}

void transform_lines(Cpu& cpu, const LineTransform& op, std::span<const Tile> inputs,
                     const Tile& output) {
  const bool is_single = op.real == PixelType::float32;
  (is_single ? transform_lines_as<float> : transform_lines_as<double>)(cpu, op, inputs, output);
}

}  // namespace
}  // namespace voxlane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace voxlane {
namespace {

HWY_EXPORT(transform_lines);

}  // namespace

void LineTransform::run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const {
  HWY_DYNAMIC_DISPATCH(transform_lines)(cpu, *this, inputs, output);
}

}  // namespace voxlane
#endif
