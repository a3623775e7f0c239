// A task marches along z with each sweep one slice behind the sweep before, so all stay in cache.

#include "core/types.hpp"
#include "ops/gvf/relaxation.hpp"
#include "ops/staged_block.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/gvf/relaxation_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#if HWY_ARCH_X86
#include <pmmintrin.h>
#endif

HWY_BEFORE_NAMESPACE();
namespace voxlane::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// A field that spreads into flat ground has a wide front of subnormal values, and on those an x86
/// core is four times as slow. While this lives, they count as 0.
class SubnormalsAsZero {
#if HWY_ARCH_X86
 public:
  SubnormalsAsZero() { _mm_setcsr(before_ | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON); }
  ~SubnormalsAsZero() { _mm_setcsr(before_); }

 private:
  unsigned before_ = _mm_getcsr();
#endif
};

/// The last few slices of something.
template <class Real>
class SliceRing {
 public:
  SliceRing(int64_t slices, int64_t cells)
      : slices_(slices), stride_(cells + row_padding), values_(slices * stride_) {}

  Real* operator[](int64_t z) const { return values_.data() + z % slices_ * stride_; }

 private:
  int64_t slices_, stride_;
  Scratch<Real> values_;
};

template <class Real>
class BlockRelaxation {
 public:
  BlockRelaxation(const Relaxation& op, std::span<const Tile> inputs, const Box& block)
      : op_(op), inputs_(inputs), block_(block) {
    load_row(inputs[3], {0, 0, 0}, 1, &rate_);
    for (int done = 0; done < op.sweeps; ++done) values_.emplace_back(1 + 2 * lag_, cells_);
    values_.emplace_back(1, cells_);
  }

  void run(int component, const Tile& output) const {
    const Tile field = inputs_[0].plane(component);
    const Tile source = inputs_[1].plane(component);
    for (int64_t z = 0; z < staged_.size[2]; ++z) {
      load(field, z, values_[0][z]);
      if (z < 2 * lag_) continue;
      load(source, z - lag_, sources_[z - lag_]);
      load(inputs_[2], z - lag_, factors_[z - lag_]);
      if (is_jacobi_) invert(factors_[z - lag_]);
      for (int number = 1; number <= op_.sweeps && z >= 2 * lag_ * number; ++number) {
        sweep(number, z - lag_ * number);
      }
      if (z >= 2 * lag_ * op_.sweeps) store(z - lag_ * op_.sweeps, output);
    }
  }

 private:
  static constexpr hn::ScalableTag<Real> d{};

  static auto all(double value) { return hn::Set(d, static_cast<Real>(value)); }

  void load(const Tile& tile, int64_t z, Real* slice) const {
    for_each_row(staged_.block_at({0, 0, z}, {staged_.size[0], staged_.size[1], 1}),
                 [&](const Index& first) {
                   prefetch_row(tile, {first[0], first[1] + rows_ahead, first[2]}, staged_.size[0]);
                   load_row(tile, Border::reflect, first, staged_.size[0], slice);
                   slice += pitch_;
                 });
  }

  void store(int64_t z, const Tile& output) const {
    const Real* row = values_.back()[z] + op_.sweeps * (pitch_ + 1);
    for (int64_t y = block_.start[1]; y < block_.end(1); ++y, row += pitch_) {
      store_row(row, block_.size[0], output, {block_.start[0], y, staged_.start[2] + z});
    }
  }

  /// Turns weights into 1 / (weight + rate).
  void invert(Real* weights) const {
    const auto rate = all(rate_);
    for (int64_t i = 0; i < cells_; i += lanes_of(d)) {
      hn::Store(hn::Div(all(1), hn::Add(hn::Load(d, weights + i), rate)), d, weights + i);
    }
  }

  /// Over the rows of a slice that the sweeps so far have not spoiled, taken as one long row.
  HWY_NOINLINE void sweep(int number, int64_t z) const {
    [[maybe_unused]] const SubnormalsAsZero for_speed;
    const SliceRing<Real>& before = values_[number - 1];
    const Real* values = before[z];
    const Real* below = before[z - lag_];
    const Real* above = before[z + lag_];
    const Real* sources = sources_[z];
    const Real* factors = factors_[z];
    Real* results = values_[number][z];
    const std::array couplings{all(op_.couplings[0]), all(op_.couplings[1]), all(op_.couplings[2])};
    const auto rate = all(rate_);
    const bool is_jacobi = is_jacobi_;
    const int64_t pitch = pitch_;
    const int64_t end = cells_ - number * pitch;
    for (int64_t i = number * pitch; i < end; i += lanes_of(d)) {
      const auto value = hn::Load(d, values + i);
      const auto factor = hn::Load(d, factors + i);
      auto sum = hn::MulAdd(is_jacobi ? rate : hn::Neg(factor), value, hn::Load(d, sources + i));
      const auto add_axis = [&](int axis, const Real* one, const Real* other) HWY_ATTR {
        const auto both = hn::Add(hn::LoadU(d, one + i), hn::LoadU(d, other + i));
        sum = hn::MulAdd(couplings[axis], hn::MulAdd(all(-2), value, both), sum);
      };
      add_axis(0, values - 1, values + 1);
      add_axis(1, values - pitch, values + pitch);
      add_axis(2, below, above);
      hn::Store(is_jacobi ? hn::Mul(factor, sum) : hn::MulAdd(rate, sum, value), d, results + i);
    }
  }

  const Relaxation& op_;
  std::span<const Tile> inputs_;
  Box block_;
  Box staged_ = grown(block_, op_.halo());
  bool is_jacobi_ = op_.kind == Relaxation::Kind::jacobi;
  /// In 2D a slice is its own neighbour along z.
  int64_t lag_ = op_.dimension - 2;
  int64_t pitch_ = round_up(staged_.size[0], lanes_of(d));
  int64_t cells_ = pitch_ * staged_.size[1];
  Real rate_ = 0;
  /// After each number of sweeps.
  std::vector<SliceRing<Real>> values_;
  SliceRing<Real> sources_{1 + lag_ * (op_.sweeps - 1), cells_};
  SliceRing<Real> factors_{1 + lag_ * (op_.sweeps - 1), cells_};
};

template <class Real>
void relax(const Relaxation& op, std::span<const Tile> inputs, const Tile& output,
           const Box& block) {
  const BlockRelaxation<Real> relaxation(op, inputs, block);
  for (int c = 0; c < output.components; ++c) relaxation.run(c, output.plane(c));
}

void relax_block(const Relaxation& op, std::span<const Tile> inputs, const Tile& output,
                 const Box& block) {
  if (output.type == PixelType::float32) return relax<float>(op, inputs, output, block);
  relax<double>(op, inputs, output, block);
}

}  // namespace
}  // namespace voxlane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace voxlane {

HWY_EXPORT(relax_block);

void Relaxation::run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const {
  const Index size{1024 / size_of(output.type), dimension == 3 ? 32 : 64, 64};
  cpu.for_each_block(output.box, size, [&](const Box& block) {
    HWY_DYNAMIC_DISPATCH(relax_block)(*this, inputs, output, block);
  });
}

}  // namespace voxlane
#endif
