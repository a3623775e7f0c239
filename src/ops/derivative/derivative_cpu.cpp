#include <array>

#include "core/types.hpp"
#include "device/cpu/rows.hpp"
#include "ops/derivative/derivative.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/derivative/derivative_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace voxlane::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Kind = Derivative::Kind;

/// A row of voxels, and the rows of their neighbours along each axis.
template <class Real>
struct Neighbours {
  const Real* centre;
  std::array<const Real*, 3> before, after;
};

/// Component c of the result goes to out + c * pitch.
template <Kind Result, class Real>
void derive_row(const Derivative& op, const Neighbours<Real> rows, int64_t width, Real* out,
                int64_t pitch) {
  const hn::ScalableTag<Real> d;
  const auto set = [&](double value) HWY_ATTR { return hn::Set(d, static_cast<Real>(value)); };
  const auto scale_x = set(op.scale[0]);
  const auto scale_y = set(op.scale[1]);
  const auto scale_z = set(op.scale[2]);
  const bool flat = op.dimension == 2;
  for (int64_t x = 0; x < width; x += lanes_of(d)) {
    const auto difference = [&](int axis) HWY_ATTR {
      const auto before = hn::LoadU(d, rows.before[axis] + x);
      const auto after = hn::LoadU(d, rows.after[axis] + x);
      if (Result != Kind::laplacian) return hn::Sub(after, before);
      const auto centre = hn::LoadU(d, rows.centre + x);
      return hn::Add(hn::Sub(after, centre), hn::Sub(before, centre));
    };
    const auto dx = hn::Mul(scale_x, difference(0));
    const auto dy = hn::Mul(scale_y, difference(1));
    const auto dz = flat ? hn::Zero(d) : hn::Mul(scale_z, difference(2));
    if (Result == Kind::laplacian) {
      hn::Store(hn::Add(hn::Add(dx, dy), dz), d, out + x);
    } else if (Result == Kind::magnitude) {
      // Scaled down where the squares would overflow, as beside the far value of a distance map.
      const auto is_huge = hn::Gt(hn::Abs(dx) + hn::Abs(dy) + hn::Abs(dz), set(0x1p60));
      const auto down = hn::IfThenElse(is_huge, set(0x1p-70), set(1));
      const auto [a, b, c] = std::array{dx * down, dy * down, dz * down};
      const auto length = hn::Sqrt(hn::MulAdd(c, c, hn::MulAdd(b, b, a * a)));
      hn::Store(hn::IfThenElse(is_huge, length * set(0x1p70), length), d, out + x);
    } else if (op.rotates) {
      for (int64_t c = 0; c < 3; ++c) {
        const double* row = &op.rotation[3 * c];
        hn::Store(
            hn::MulAdd(set(row[2]), dz, hn::MulAdd(set(row[1]), dy, hn::Mul(set(row[0]), dx))), d,
            out + c * pitch + x);
      }
    } else {
      hn::Store(dx, d, out + x);
      hn::Store(dy, d, out + pitch + x);
      hn::Store(dz, d, out + 2 * pitch + x);
    }
  }
}

/// Keeps three slices of the block, with their halo, so that each row is loaded once.
template <class Real>
void derive(const Derivative& op, const Tile& input, const Tile& output, const Box& block) {
  const auto [width, height, depth] = block.size;
  const auto [x0, y0, z0] = block.start;
  const int64_t pitch = round_up(width + 2, row_padding);
  const int64_t slice_pitch = (height + 2) * pitch;
  const Scratch<Real> ring(3 * slice_pitch + row_padding);
  const Scratch<Real> result(3 * pitch);
  const auto slice = [&](int64_t z) { return ring.data() + (z + 1) % 3 * slice_pitch; };
  const auto load = [&](int64_t z) {
    for (int64_t y = 0; y < height + 2; ++y) {
      load_row(input, op.border, {x0 - 1, y0 - 1 + y, z0 + z}, width + 2, slice(z) + y * pitch);
    }
  };
  auto* derive_one = derive_row<Kind::gradient, Real>;
  if (op.kind == Kind::magnitude) derive_one = derive_row<Kind::magnitude, Real>;
  if (op.kind == Kind::laplacian) derive_one = derive_row<Kind::laplacian, Real>;
  std::vector<Tile> planes;
  planes.reserve(output.components);
  for (int c = 0; c < output.components; ++c) planes.push_back(output.plane(c));

  if (op.dimension == 3) load(-1);
  load(0);
  for (int64_t z = 0; z < depth; ++z) {
    if (op.dimension == 3) load(z + 1);
    for (int64_t y = 0; y < height; ++y) {
      const int64_t at = (y + 1) * pitch + 1;
      const Real* centre = slice(z) + at;
      derive_one(op,
                 {centre,
                  {centre - 1, centre - pitch, slice(z - 1) + at},
                  {centre + 1, centre + pitch, slice(z + 1) + at}},
                 width, result.data(), pitch);
      for (int c = 0; c < output.components; ++c) {
        store_row(result.data() + c * pitch, width, planes[c], {x0, y0 + y, z0 + z});
      }
    }
  }
}

void derive_block(const Derivative& op, const Tile& input, const Tile& output, const Box& block) {
  if (exact_real(input.type) == PixelType::float32) return derive<float>(op, input, output, block);
  derive<double>(op, input, output, block);
}

}  // namespace
}  // namespace voxlane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace voxlane {

HWY_EXPORT(derive_block);

void Derivative::run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const {
  cpu.for_each_block(output.box, {1024, 32, 32}, [&](const Box& block) {
    HWY_DYNAMIC_DISPATCH(derive_block)(*this, inputs[0], output, block);
  });
}

}  // namespace voxlane
#endif
