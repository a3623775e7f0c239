#include "core/types.hpp"
#include "device/cpu/rows.hpp"
#include "ops/hessian/measure.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/hessian/measure_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "device/cpu/exponential-inl.hpp"
#include "ops/hessian/eigenvalues-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace voxlane::HWY_NAMESPACE {
namespace {

std::vector<Tile> planes_of(const Tile& tile) {
  std::vector<Tile> planes;
  planes.reserve(tile.components);
  for (int c = 0; c < tile.components; ++c) planes.push_back(tile.plane(c));
  return planes;
}

/// Measures a block, a row at a time. measure.cl has the twin of each function.
template <int Dimension, class Real>
class BlockMeasure {
 public:
  BlockMeasure(const HessianMeasure& op, std::span<const Tile> inputs, const Box& block)
      : op_(op), source_(inputs.back()), block_(block) {
    if (op.follows_best) best_ = planes_of(inputs[0]);
    if (!op.reads_range()) return;
    load_row(inputs[op.follows_best ? 1 : 0], {1, 0, 0}, 1, &per_gamma_);
    per_gamma_ = 2 / per_gamma_;
  }

  void run(const Tile& output) {
    const std::vector<Tile> outputs = planes_of(output);
    for (int64_t z = block_.start[2]; z < block_.end(2); ++z) {
      if (op_.takes_differences) load_slices_around(z);
      for (int64_t y = block_.start[1]; y < block_.end(1); ++y) {
        const Index first{block_.start[0], y, z};
        op_.takes_differences ? take_differences(y, z)
                              : load_rows(sources_, first, tensors_.data());
        load_rows(best_, first, results_.data());
        measure_row();
        for (int c = 0; c < output.components; ++c) {
          store_row(results_.data() + c * pitch_, width_, outputs[c], first);
        }
      }
    }
  }

 private:
  using Kind = HessianMeasure::Kind;
  using V = hn::Vec<hn::ScalableTag<Real>>;
  static constexpr int entries = Dimension * (Dimension + 1) / 2;
  static constexpr int most_results = 2 + Dimension;
  static constexpr hn::ScalableTag<Real> d{};
  using Tensor = std::array<V, entries>;
  using Values = std::array<V, Dimension>;
  using Results = std::array<V, most_results>;

  HWY_INLINE static V number(double value) { return hn::Set(d, static_cast<Real>(value)); }

  void load_rows(const std::vector<Tile>& planes, Index first, Real* rows) const {
    for (const Tile& plane : planes) {
      load_row(plane, first, width_, rows);
      prefetch_row(plane, {first[0], first[1] + 1, first[2]}, width_);
      rows += pitch_;
    }
  }

  Real* staged_row(int64_t y, int64_t z) const {
    return slices_.data() + ((z + 1) % 3 * (block_.size[1] + 2) + y + 1 - block_.start[1]) * pitch_;
  }

  void load_slices_around(int64_t z) {
    const int64_t reach = Dimension - 2;
    for (int64_t k = z == block_.start[2] ? z - reach : z + reach; k <= z + reach; ++k) {
      for (int64_t y = block_.start[1] - 1; y <= block_.end(1); ++y) {
        load_row(source_, Border::nearest, {block_.start[0] - 1, y, k}, width_ + 2,
                 staged_row(y, k));
        prefetch_row(source_, {block_.start[0], y + 2, k}, width_);
      }
    }
  }

  void take_differences(int64_t y, int64_t z) {
    const Real* here = staged_row(y, z) + 1;
    const int64_t row = pitch_;
    for (int64_t x = 0; x < width_; x += lanes_of(d)) {
      const auto at = [&](int64_t offset) HWY_ATTR { return hn::LoadU(d, here + x + offset); };
      const auto put = [&](int entry, V value)
                           HWY_ATTR { hn::Store(value, d, tensors_.data() + entry * row + x); };
      const auto mixed = [&](int64_t step, int64_t before, int64_t after) HWY_ATTR {
        return (at(after + step) - at(after - step)) - (at(before + step) - at(before - step));
      };
      const auto second = [&](int64_t before, int64_t after)
                              HWY_ATTR { return (at(after) - at(0)) + (at(before) - at(0)); };
      put(0, second(-1, 1));
      put(1, mixed(1, -row, row));
      put(Dimension, second(-row, row));
      if constexpr (Dimension == 3) {
        const int64_t below = staged_row(y, z - 1) + 1 - here;
        const int64_t above = staged_row(y, z + 1) + 1 - here;
        put(2, mixed(1, below, above));
        put(4, mixed(row, below, above));
        put(5, second(below, above));
      }
    }
  }

  HWY_INLINE static V rise(V x) {
    const V series =
        hn::Neg(x) * hn::MulAdd(x, hn::MulAdd(x, number(1.0 / 6), number(0.5)), number(1));
    return hn::IfThenElse(hn::Gt(x, number(sizeof(Real) == 4 ? -0.02 : -1e-4)), series,
                          number(1) - exponential(d, x));
  }

  HWY_INLINE V frangi(const Values& values, V contrast) const {
    V strength = hn::Zero(d);
    for (const V& value : values) strength = hn::MulAdd(value, value, strength);
    V measure = rise(number(-0.5) * contrast * contrast * strength);
    // Indices are constant, which keeps the values in registers.
    for (int i = 0; i < Dimension; ++i) {
      if (i >= extents_) measure = hn::IfThenElseZero(hn::Gt(values[i], hn::Zero(d)), measure);
      if (i == Dimension - 1 || (i != extents_ && i + 1 != extents_)) continue;
      const V squared_ratio = values[i] * values[i] / hn::Abs(values[i + 1] * values.back());
      const V exponent = hn::Set(d, i == extents_ ? alpha_rate_ : beta_rate_) * squared_ratio;
      measure = measure * (i == extents_ ? rise(exponent) : exponential(d, exponent));
    }
    return measure;
  }

  /// Leaves the values in rising order.
  HWY_INLINE V sato(Values& values) const {
    for (int step = 0; step < 2 * Dimension - 3; ++step) {
      const V lower = hn::Min(values[step % 2], values[step % 2 + 1]);
      values[step % 2 + 1] = hn::Max(values[step % 2], values[step % 2 + 1]);
      values[step % 2] = lower;
    }
    const V across = extents_ == 0 ? values[0] : extents_ == 1 ? values[1] : values.back();
    V exponent = hn::Zero(d);
    for (int i = 0; i < Dimension - 1 && i < extents_; ++i) {
      const V ratio = values[i] / across;
      const V rate = hn::IfThenElse(hn::Gt(ratio, hn::Zero(d)), hn::Set(d, alpha_rate_),
                                    hn::Set(d, beta_rate_));
      exponent = hn::MulAdd(ratio * ratio, rate, exponent);
    }
    return hn::IfThenElseZero(hn::Gt(across, hn::Zero(d)), across * exponential(d, exponent));
  }

  HWY_INLINE void measure(Tensor tensor, Results& results) const {
    V unit = number(least_unit);
    for (int i = 0; i < entries; ++i) {
      tensor[i] = tensor[i] * number(op_.gains[i]);
      unit = hn::Max(unit, hn::Abs(tensor[i]));
    }
    const V scale = number(op_.sign()) / unit;
    for (V& entry : tensor) entry = entry * scale;
    if (op_.kind == Kind::norm) {
      results[0] = unit * hn::Sqrt(squared_norm(tensor));
      return;
    }

    Values values = eigenvalues(d, tensor);
    if (op_.kind == Kind::eigenvalues) {
      for (int i = 0; i < Dimension; ++i) results[i] = values[i] * unit;
      return;
    }
    results[0] = op_.kind == Kind::sato ? sato(values) * unit
                                        : frangi(values, unit * hn::Set(d, per_gamma_));
    if (op_.scaled) results[0] = results[0] * (values.back() * unit);
    results[1] = number(op_.scale.value_or(0));
    if (!op_.with_direction) return;
    const Values direction =
        eigenvector(d, tensor, op_.directed() == 0 ? values[0] : values.back());
    for (int i = 0; i < Dimension; ++i) results[(op_.scale ? 2 : 1) + i] = direction[i];
  }

  /// From tensors_ to results_, which holds the best so far if there is any.
  void measure_row() {
    const int components = op_.components();
    Results results;
    for (int64_t x = 0; x < width_; x += lanes_of(d)) {
      Tensor tensor;
      for (int i = 0; i < entries; ++i) tensor[i] = hn::Load(d, tensors_.data() + i * pitch_ + x);
      measure(tensor, results);
      Real* const row = results_.data() + x;
      const auto kept = [&](int c) HWY_ATTR {
        return op_.follows_best ? hn::Load(d, row + c * pitch_) : hn::Zero(d);
      };
      const auto wins = hn::Gt(results[0], kept(0));
      for (int c = 0; c < components; ++c) {
        const bool competes = op_.kind != Kind::eigenvalues;
        hn::Store(competes ? hn::IfThenElse(wins, results[c], kept(c)) : results[c], d,
                  row + c * pitch_);
      }
    }
  }

  /// A copy, which no store to a row can be feared to change.
  const HessianMeasure op_;
  const Tile& source_;
  Box block_;
  std::vector<Tile> sources_ = planes_of(source_);
  std::vector<Tile> best_;
  int extents_ = op_.extents();
  Real alpha_rate_ = static_cast<Real>(op_.rate(op_.alpha));
  Real beta_rate_ = static_cast<Real>(op_.rate(op_.beta));
  Real per_gamma_ = 1 / static_cast<Real>(op_.gamma.value_or(1));
  int64_t width_ = block_.size[0];
  int64_t pitch_ = round_up(width_, row_padding) + 16;
  Scratch<Real> slices_{op_.takes_differences ? 3 * (block_.size[1] + 2) * pitch_ : 1};
  Scratch<Real> tensors_{entries * pitch_};
  Scratch<Real> results_{most_results * pitch_};
};

template <class Real>
void measure_as(const HessianMeasure& op, std::span<const Tile> inputs, const Tile& output,
                const Box& block) {
  if (op.dimension == 2) return BlockMeasure<2, Real>(op, inputs, block).run(output);
  BlockMeasure<3, Real>(op, inputs, block).run(output);
}

void measure_block(const HessianMeasure& op, std::span<const Tile> inputs, const Tile& output,
                   const Box& block) {
  if (output.type == PixelType::float32) return measure_as<float>(op, inputs, output, block);
  measure_as<double>(op, inputs, output, block);
}

}  // namespace
}  // namespace voxlane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace voxlane {

HWY_EXPORT(measure_block);

void HessianMeasure::run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const {
  cpu.for_each_block(output.box, {512, 32, 32}, [&](const Box& block) {
    HWY_DYNAMIC_DISPATCH(measure_block)(*this, inputs, output, block);
  });
}

}  // namespace voxlane
#endif
