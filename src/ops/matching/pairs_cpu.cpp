// A vector's lanes are samples of one row. pairs.cl has the twin of `interpolate`.

#include "ops/matching/cubic.hpp"
#include "ops/matching/pairs.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/matching/pairs_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace voxlane::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<float, lattice_row_multiple> d;
constexpr hn::RebindToSigned<decltype(d)> ints;
constexpr int64_t lanes = lanes_of(d);
using Floats = hn::Vec<decltype(d)>;
using Ints = hn::Vec<decltype(ints)>;

struct Vectors {
  Floats x, y, z;
};

/// Where positions lie between two voxels of one axis.
struct Between {
  Ints offset, next;
  Floats share;
  hn::Mask<decltype(d)> is_inside;
};

HWY_INLINE Between between(Floats position, int64_t size, int64_t stride) {
  const Floats last = hn::Set(d, static_cast<float>(size - 1));
  const Floats within = hn::Min(hn::IfThenElseZero(position > hn::Zero(d), position), last);
  const Ints low = hn::ConvertTo(ints, within);
  const Ints strides = hn::Set(ints, static_cast<std::int32_t>(stride));
  const auto has_next = hn::And(position >= hn::Zero(d), position < last);
  return {low * strides, hn::IfThenElseZero(hn::RebindMask(ints, has_next), strides),
          within - hn::ConvertTo(d, low), hn::Abs(position - within) <= hn::Set(d, 0.5F)};
}

HWY_INLINE Floats mix(Floats share, Floats low, Floats high) {
  return hn::MulAdd(share, high - low, low);
}

HWY_INLINE Floats interpolate(const float* voxels, const Index& size, const Vectors& position,
                              Vectors& slope) {
  const Between x = between(position.x, size[0], 1);
  const Between y = between(position.y, size[1], size[0]);
  const Between z = between(position.z, size[2], size[0] * size[1]);
  const auto along_x = [&](Ints first, Floats& rise) HWY_ATTR {
    const Floats low = hn::GatherIndex(d, voxels, first);
    rise = hn::GatherIndex(d, voxels, first + x.next) - low;
    return hn::MulAdd(x.share, rise, low);
  };
  const auto along_y = [&](Ints first, Vectors& rise) HWY_ATTR {
    Floats high_rise;
    const Floats low = along_x(first, rise.x);
    rise.y = along_x(first + y.next, high_rise) - low;
    rise.x = mix(y.share, rise.x, high_rise);
    return hn::MulAdd(y.share, rise.y, low);
  };
  const Ints first = x.offset + y.offset + z.offset;
  Vectors high_slope;
  const Floats low = along_y(first, slope);
  slope.z = along_y(first + z.next, high_slope) - low;
  slope.x = mix(z.share, slope.x, high_slope.x);
  slope.y = mix(z.share, slope.y, high_slope.y);
  return hn::IfThenElse(hn::And(x.is_inside, hn::And(y.is_inside, z.is_inside)),
                        hn::MulAdd(z.share, slope.z, low), hn::Set(d, NAN));
}

HWY_INLINE Floats ramp_at(const Ramp& ramp, int axis, Floats index) {
  return hn::Set(d, ramp.first[axis]) + hn::Set(d, ramp.step[axis]) * index;
}

HWY_INLINE Vectors ramp_at(const Ramp& ramp, const Vectors& index) {
  return {ramp_at(ramp, 0, index.x), ramp_at(ramp, 1, index.y), ramp_at(ramp, 2, index.z)};
}

/// The spline along x at each sample, for some rows of control points.
void spread_rows(const SamplePairs& op, const Tile& controls, int64_t width, float* spread,
                 const Box& block) {
  const int64_t points = controls.extent[0];
  for (int64_t x = 0; x < width; x += lanes) {
    std::array<std::array<std::int32_t, lanes>, 4> indices{};
    std::array<std::array<float, lanes>, 4> weights{};
    for (int64_t lane = 0; lane < lanes; ++lane) {
      const CubicTaps taps(op.to_controls.at(0, x + lane), points);
      for (int tap = 0; tap < 4; ++tap) {
        indices[tap][lane] = static_cast<std::int32_t>(taps.points[tap]);
        weights[tap][lane] = taps.weights[tap];
      }
    }
    const float* first = floats_of(controls);
    for (int64_t row = block.start[0]; row < block.end(0); ++row) {
      Floats sum = hn::Zero(d);
      for (int tap = 0; tap < 4; ++tap) {
        sum = hn::MulAdd(
            hn::LoadU(d, weights[tap].data()),
            hn::GatherIndex(d, first + row * points, hn::LoadU(ints, indices[tap].data())), sum);
      }
      hn::StoreU(sum, d, spread + row * width + x);
    }
  }
}

/// The 16 rows of `spread` that one row of samples blends.
class SplineRow {
 public:
  SplineRow(const SamplePairs& op, const float* spread, int64_t width, int64_t y, int64_t z) {
    if (!op.controls) return;
    const Index& size = *op.controls;
    const CubicTaps rows(op.to_controls.at(1, y), size[1]);
    const CubicTaps slices(op.to_controls.at(2, z), size[2]);
    plane_ = width * size[1] * size[2];
    for (int i = 0; i < 16; ++i) {
      rows_[i] = spread + (slices.points[i / 4] * size[1] + rows.points[i % 4]) * width;
      weights_[i] = slices.weights[i / 4] * rows.weights[i % 4];
    }
  }

  HWY_INLINE Vectors added_to(const Vectors& point, int64_t x) const {
    if (plane_ == 0) return point;
    Vectors sum{hn::Zero(d), hn::Zero(d), hn::Zero(d)};
    for (int i = 0; i < 16; ++i) {
      const Floats weight = hn::Set(d, weights_[i]);
      sum.x = hn::MulAdd(weight, hn::LoadU(d, rows_[i] + x), sum.x);
      sum.y = hn::MulAdd(weight, hn::LoadU(d, rows_[i] + plane_ + x), sum.y);
      sum.z = hn::MulAdd(weight, hn::LoadU(d, rows_[i] + 2 * plane_ + x), sum.z);
    }
    return {point.x + sum.x, point.y + sum.y, point.z + sum.z};
  }

 private:
  int64_t plane_ = 0;
  std::array<const float*, 16> rows_{};
  std::array<float, 16> weights_{};
};

/// Adds three numbers of `matrix`, `stride` apart, times a vector.
HWY_INLINE Floats add_product(const float* matrix, int64_t stride, const Vectors& v, Floats sum) {
  sum = hn::MulAdd(hn::Set(d, matrix[0]), v.x, sum);
  sum = hn::MulAdd(hn::Set(d, matrix[stride]), v.y, sum);
  return hn::MulAdd(hn::Set(d, matrix[2 * stride]), v.z, sum);
}

void sample_row(const SamplePairs& op, std::span<const Tile> inputs, const Tile& output,
                const float* spread, int64_t y, int64_t slice) {
  const int64_t z = slice % op.lattice_depth;
  const int64_t width = output.extent[0];
  const int64_t plane = output.plane_stride();
  const float* fixed = floats_of(inputs[0]);
  const float* moving = floats_of(inputs[1]);
  const float* pose = floats_of(inputs[2]) + slice / op.lattice_depth * inputs[2].row_stride();
  float* row = floats_of(output) + output.offset_of({0, y, slice});
  const SplineRow spline(op, spread, width, y, z);
  for (int64_t x = 0; x < width; x += lanes) {
    const Vectors index{hn::Iota(d, static_cast<float>(x)), hn::Set(d, static_cast<float>(y)),
                        hn::Set(d, static_cast<float>(z))};
    Vectors slope;
    const Floats fixed_value =
        interpolate(fixed, inputs[0].extent, ramp_at(op.to_fixed, index), slope);
    const Vectors point = spline.added_to(ramp_at(op.to_mm, index), x);
    const Vectors moved{add_product(pose, 1, point, hn::Set(d, pose[9])),
                        add_product(pose + 3, 1, point, hn::Set(d, pose[10])),
                        add_product(pose + 6, 1, point, hn::Set(d, pose[11]))};
    const Floats moving_value =
        interpolate(moving, inputs[1].extent, ramp_at(op.to_moving, moved), slope);
    const auto [x_step, y_step, z_step] = op.to_moving.step;
    slope = {slope.x * hn::Set(d, x_step), slope.y * hn::Set(d, y_step),
             slope.z * hn::Set(d, z_step)};

    const Floats both = fixed_value + moving_value;
    const auto counts = hn::Not(hn::IsNaN(both));
    hn::StoreU(hn::IfThenElse(counts, fixed_value, both), d, row + x);
    hn::StoreU(hn::IfThenElse(counts, moving_value, both), d, row + plane + x);
    for (int axis = 0; axis < 3; ++axis) {
      hn::StoreU(hn::IfThenElseZero(counts, add_product(pose + axis, 3, slope, hn::Zero(d))), d,
                 row + (pair_gradient + axis) * plane + x);
    }
  }
}

}  // namespace
}  // namespace voxlane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace voxlane {

HWY_EXPORT(spread_rows);
HWY_EXPORT(sample_row);

void SamplePairs::run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const {
  const int64_t width = output.extent[0];
  float* spread = nullptr;
  if (controls) {
    const int64_t rows = 3 * (*controls)[1] * (*controls)[2];
    spread = cpu.scratch<float>(rows * width);
    cpu.for_each_block(Box::whole({rows, 1, 1}), {128, 1, 1}, [&](const Box& block) {
      HWY_DYNAMIC_DISPATCH(spread_rows)(*this, inputs[3], width, spread, block);
    });
  }
  const Index block_size = output.box.stretch(std::max<int64_t>(4096, width));
  cpu.for_each_block(output.box, block_size, [&](const Box& block) {
    for (int64_t z = block.start[2]; z < block.end(2); ++z) {
      for (int64_t y = block.start[1]; y < block.end(1); ++y)
        HWY_DYNAMIC_DISPATCH(sample_row)(*this, inputs, output, spread, y, z);
    }
  });
}

}  // namespace voxlane
#endif
