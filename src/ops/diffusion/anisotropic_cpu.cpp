// As anisotropic.cl. A task finds the fluxes of a slice, each once, and then its voxels.

#include <cmath>

#include "ops/diffusion/anisotropic.hpp"
#include "ops/staged_block.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/diffusion/anisotropic_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "device/cpu/exponential-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace voxlane::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <class Real>
class BlockDiffusion {
 public:
  BlockDiffusion(const DiffusionStep& op, std::span<const Tile> inputs, const Box& block)
      : op_(op), block_(block), staged_(grown(block, op.radius())) {
    staged_.load(inputs[0], Border::nearest, pixel_type_of<Real>());
    Real mean_square = 0;
    load_row(inputs[1], {0, 0, 0}, 1, &mean_square);
    decay_ = -1 / (static_cast<Real>(2 * op.conductance * op.conductance) * mean_square);
  }

  void run(const Tile& output) {
    const auto [width, height, depth] = block_.size;
    const Scratch<Real> row(round_up(width, row_padding));
    const int64_t plane = (height + 1) * strides_[1] + row_padding;
    const Scratch<Real> planes(4 * plane);
    // A voxel's place in each holds the flux through its lower face. Along z the fourth has the
    // upper.
    std::array fluxes{planes.data(), planes.data() + plane, planes.data() + 2 * plane,
                      planes.data() + 3 * plane};
    const int64_t length = (height - 1) * strides_[1] + width;
    for_each_row(block_, [&](const Index& first) HWY_ATTR {
      const Real* voxels = staged_.at(first);
      if (!std::isfinite(decay_)) return store_row(voxels, width, output, first);
      if (first[1] == block_.start[1]) {
        find_fluxes(voxels, 0, length + 1, fluxes[0]);
        find_fluxes(voxels, 1, length + strides_[1], fluxes[1]);
        std::swap(fluxes[2], fluxes[3]);
        if (op_.dimension == 3 && first == block_.start) find_fluxes(voxels, 2, length, fluxes[2]);
        if (op_.dimension == 3) find_fluxes(voxels + strides_[2], 2, length, fluxes[3]);
      }
      advance(voxels, fluxes, (first[1] - block_.start[1]) * strides_[1], row.data());
      store_row(row.data(), width, output, first);
    });
  }

 private:
  static constexpr hn::ScalableTag<Real> d{};
  using Vector = hn::Vec<hn::ScalableTag<Real>>;

  static Vector all(double value) { return hn::Set(d, static_cast<Real>(value)); }

  /// Through the lower faces of `count` voxels, taken as one long row.
  HWY_NOINLINE void find_fluxes(const Real* voxels, int axis, int64_t count, Real* fluxes) const {
    const int64_t back = strides_[axis];
    // In 2D the third axis has no weight, and stays in place.
    const std::array others{(axis + 1) % 3, (axis + 2) % 3};
    const auto side_of = [&](int other) { return other < op_.dimension ? strides_[other] : 0; };
    const std::array sides{side_of(others[0]), side_of(others[1])};
    const std::array scales{all(op_.per_mm[others[0]] / 4), all(op_.per_mm[others[1]] / 4)};
    const auto per_mm = all(op_.per_mm[axis]);
    const auto decay = hn::Set(d, decay_);
    const bool by_curvature = op_.by_curvature;
    for (int64_t x = 0; x < count; x += lanes_of(d)) {
      const auto difference = [&](int64_t from, int64_t to) HWY_ATTR {
        return hn::Sub(hn::LoadU(d, voxels + x + to), hn::LoadU(d, voxels + x + from));
      };
      const auto slope = hn::Mul(difference(-back, 0), per_mm);
      auto squares = hn::Mul(slope, slope);
      for (int i = 0; i < 2; ++i) {
        const auto across = hn::Mul(hn::Add(difference(-back - sides[i], -back + sides[i]),
                                            difference(-sides[i], sides[i])),
                                    scales[i]);
        squares = hn::MulAdd(across, across, squares);
      }
      auto flow = hn::Mul(slope, exponential(d, hn::Mul(squares, decay)));
      if (by_curvature) flow = hn::Div(flow, hn::Sqrt(hn::Add(all(1e-10), squares)));
      hn::StoreU(flow, d, fluxes + x);
    }
  }

  Vector upwind_slope(const Real* voxels, Vector speed) const {
    auto squares = hn::Zero(d);
    for (int axis = 0; axis < op_.dimension; ++axis) {
      const auto scale = hn::CopySignToAbs(all(op_.per_mm[axis]), speed);
      for (const int64_t step : {-strides_[axis], strides_[axis]}) {
        const auto rise = hn::ZeroIfNegative(
            hn::Mul(hn::Sub(hn::LoadU(d, voxels + step), hn::LoadU(d, voxels)), scale));
        squares = hn::MulAdd(rise, rise, squares);
      }
    }
    return hn::Sqrt(squares);
  }

  void advance(const Real* voxels, const std::array<Real*, 4>& fluxes, int64_t place,
               Real* row) const {
    const auto time_step = all(op_.time_step);
    for (int64_t x = 0; x < block_.size[0]; x += lanes_of(d)) {
      const auto at = [&](int which, int64_t step)
                          HWY_ATTR { return hn::LoadU(d, fluxes[which] + place + x + step); };
      auto speed =
          hn::Add(hn::Add(hn::Sub(at(0, 1), at(0, 0)), hn::Sub(at(1, strides_[1]), at(1, 0))),
                  hn::Sub(at(3, 0), at(2, 0)));
      if (op_.by_curvature) speed = hn::Mul(speed, upwind_slope(voxels + x, speed));
      hn::Store(hn::MulAdd(time_step, speed, hn::LoadU(d, voxels + x)), d, row + x);
    }
  }

  const DiffusionStep& op_;
  Box block_;
  StagedBlock<Real> staged_;
  Index strides_ = staged_.strides();
  Real decay_ = 0;
};

void diffuse_block(const DiffusionStep& op, std::span<const Tile> inputs, const Tile& output,
                   const Box& block) {
  if (output.type == PixelType::float32)
    return BlockDiffusion<float>(op, inputs, block).run(output);
  BlockDiffusion<double>(op, inputs, block).run(output);
}

}  // namespace
}  // namespace voxlane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace voxlane {

HWY_EXPORT(diffuse_block);

void DiffusionStep::run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const {
  cpu.for_each_block(output.box, {512, 16, 16}, [&](const Box& block) {
    HWY_DYNAMIC_DISPATCH(diffuse_block)(*this, inputs, output, block);
  });
}

}  // namespace voxlane
#endif
