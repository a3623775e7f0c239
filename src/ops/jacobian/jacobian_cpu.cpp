#include "core/types.hpp"
#include "ops/jacobian/jacobian.hpp"
#include "ops/staged_block.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/jacobian/jacobian_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace voxlane::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// With the edge voxel repeated, a difference on a face spans one voxel and not two.
double share_of_difference(int64_t index, int64_t extent) {
  return index > 0 && index + 1 < extent ? 0.5 : 1;
}

template <class Real>
void find_determinants(const JacobianDeterminant& op, const Tile& input, const Tile& output,
                       const Box& block) {
  const hn::ScalableTag<Real> d;
  const auto set = [&](double value) HWY_ATTR { return hn::Set(d, static_cast<Real>(value)); };
  const auto [x0, y0, z0] = block.start;
  const int64_t width = block.size[0];
  const int64_t deep = input.extent[2] > 1 ? 1 : 0;
  const Box grown{{x0 - 1, y0 - 1, z0 - deep},
                  {width + 2, block.size[1] + 2, block.size[2] + 2 * deep}};
  const std::array staged{StagedBlock<Real>(grown), StagedBlock<Real>(grown),
                          StagedBlock<Real>(grown)};
  for (int c = 0; c < input.components; ++c)
    staged[c].load(input.plane(c), Border::nearest, pixel_type_of<Real>());
  Index strides = staged[0].strides();
  strides[2] *= deep;
  const Scratch<Real> shares_along_x(round_up(width, row_padding));
  const Scratch<Real> row(round_up(width, row_padding));
  for (int64_t x = 0; x < width; ++x)
    shares_along_x.data()[x] = static_cast<Real>(share_of_difference(x0 + x, input.extent[0]));
  const auto per_volume = set(1 / determinant_of(op.edges));
  std::array<hn::Vec<decltype(d)>, 9> edges;
  for (int i = 0; i < 9; ++i) edges[i] = set(op.edges[i]);

  for_each_row(block, [&](const Index& first) HWY_ATTR {
    const std::array centres{staged[0].at(first), staged[1].at(first), staged[2].at(first)};
    std::array shares{set(0), set(share_of_difference(first[1], input.extent[1])),
                      set(share_of_difference(first[2], input.extent[2]))};
    for (int64_t x = 0; x < width; x += lanes_of(d)) {
      shares[0] = hn::Load(d, shares_along_x.data() + x);
      auto m = edges;
      for (int i = 0; i < 9; ++i) {
        const Real* here = centres[i / 3] + x;
        const auto change =
            hn::LoadU(d, here + strides[i % 3]) - hn::LoadU(d, here - strides[i % 3]);
        m[i] = hn::MulAdd(change, shares[i % 3], m[i]);
      }
      const auto volume = m[0] * (m[4] * m[8] - m[5] * m[7]) + m[1] * (m[5] * m[6] - m[3] * m[8]) +
                          m[2] * (m[3] * m[7] - m[4] * m[6]);
      hn::Store(volume * per_volume, d, row.data() + x);
    }
    store_row(row.data(), width, output, first);
  });
}

void jacobian_block(const JacobianDeterminant& op, const Tile& input, const Tile& output,
                    const Box& block) {
  if (exact_real(input.type) == PixelType::float32)
    return find_determinants<float>(op, input, output, block);
  find_determinants<double>(op, input, output, block);
}

}  // namespace
}  // namespace voxlane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace voxlane {

HWY_EXPORT(jacobian_block);

void JacobianDeterminant::run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const {
  cpu.for_each_block(output.box, {256, 16, 16}, [&](const Box& block) {
    HWY_DYNAMIC_DISPATCH(jacobian_block)(*this, inputs[0], output, block);
  });
}

}  // namespace voxlane
#endif
