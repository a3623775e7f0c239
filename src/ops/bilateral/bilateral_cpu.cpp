#include "core/types.hpp"
#include "ops/bilateral/bilateral.hpp"
#include "ops/staged_block.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/bilateral/bilateral_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace voxlane::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// As bilateral.cl, for a vector of voxels.
template <class Real>
void smooth_vector(const Bilateral& op, const StagedBlock<Real>& staged, const Real* voxel,
                   const Real* weights, Real* out) {
  const hn::ScalableTag<Real> d;
  const auto [rx, ry, rz] = op.radius;
  const Real* along_x = weights + Bilateral::stairs + 1 + rx;
  const Real* along_y = along_x + rx + 1 + ry;
  const Real* along_z = along_y + ry + 1 + rz;
  const auto per_unit = hn::Set(d, static_cast<Real>(op.stairs_per_unit));
  const auto beyond = hn::Set(d, Bilateral::stairs);
  const auto centre = hn::LoadU(d, voxel);
  auto sum = hn::Zero(d);
  auto norm = hn::Zero(d);
  for (int64_t z = -rz; z <= rz; ++z) {
    for (int64_t y = -ry; y <= ry; ++y) {
      const Real* row = voxel + staged.step({0, y, z});
      auto row_sum = hn::Zero(d);
      auto row_norm = hn::Zero(d);
      for (int64_t x = -rx; x <= rx; ++x) {
        const auto difference = hn::Sub(hn::LoadU(d, row + x), centre);
        const auto stair = hn::Mul(hn::Abs(difference), per_unit);
        const auto counts = hn::Lt(stair, beyond);
        const auto place =
            hn::ConvertTo(hn::RebindToSigned<decltype(d)>(), hn::IfThenElse(counts, stair, beyond));
        const auto weight = hn::Mul(hn::GatherIndex(d, weights, place), hn::Set(d, along_x[x]));
        row_sum = hn::MulAdd(weight, hn::IfThenElseZero(counts, difference), row_sum);
        row_norm = hn::Add(row_norm, weight);
      }
      const auto weight = hn::Set(d, along_y[y] * along_z[z]);
      sum = hn::MulAdd(weight, row_sum, sum);
      norm = hn::MulAdd(weight, row_norm, norm);
    }
  }
  hn::Store(hn::IfThenElse(hn::Gt(norm, hn::Zero(d)), hn::Add(centre, hn::Div(sum, norm)), centre),
            d, out);
}

template <class Real>
void smooth(const Cpu& cpu, const Bilateral& op, const Tile& input, const Tile& output,
            const Box& block) {
  const StagedBlock<Real> staged(grown(block, op.radius));
  staged.load(input, Border::nearest, op.real);
  const std::vector<Real> weights(op.weights.begin(), op.weights.end());
  const Scratch<Real> row(round_up(block.size[0], row_padding));
  const bool takes_long = op.window_count() > 4096;
  for_each_row(block, [&](const Index& first) HWY_ATTR {
    for (int64_t x = 0; x < block.size[0]; x += lanes_of(hn::ScalableTag<Real>())) {
      if (takes_long) cpu.poll();
      smooth_vector(op, staged, staged.at(first) + x, weights.data(), row.data() + x);
    }
    store_row(row.data(), block.size[0], output, first);
  });
}

void bilateral_block(const Cpu& cpu, const Bilateral& op, const Tile& input, const Tile& output,
                     const Box& block) {
  (op.real == PixelType::float32 ? smooth<float> : smooth<double>)(cpu, op, input, output, block);
}

}  // namespace
}  // namespace voxlane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace voxlane {

HWY_EXPORT(bilateral_block);

void Bilateral::run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const {
  const Index block = radius[2] > 0 ? Index{128, 8, 8} : Index{256, 32, 1};
  cpu.for_each_block(output.box, block, [&](const Box& part) {
    HWY_DYNAMIC_DISPATCH(bilateral_block)(cpu, *this, inputs[0], output, part);
  });
}

}  // namespace voxlane
#endif
