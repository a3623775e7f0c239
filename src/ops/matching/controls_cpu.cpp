// The control points are copied into a grid with a mirrored rim, so that every neighbour lies at a
// fixed distance.

#include "ops/matching/controls.hpp"

#ifndef VOXLANE_CONTROLS_ONCE
#define VOXLANE_CONTROLS_ONCE
namespace voxlane {
namespace {

constexpr int64_t control_rim = 2;

/// Its rows have room for whole vectors.
Index rimmed_size(const Index& size) {
  return {round_up(size[0], lattice_row_multiple) + 2 * control_rim, size[1] + 2 * control_rim,
          size[2] + 2 * control_rim};
}

/// The point that lies at `index` of a rimmed axis.
int64_t behind_rim(int64_t index, int64_t size) {
  index -= control_rim;
  return std::clamp<int64_t>(std::min(std::max(index, -1 - index), 2 * size - 1 - index), 0,
                             size - 1);
}

}  // namespace
}  // namespace voxlane
#endif

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/matching/controls_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace voxlane::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<float, lattice_row_multiple> d;
constexpr int64_t lanes = lanes_of(d);

/// How the penalty pushes a row of `points`, in a rimmed grid. It writes whole vectors.
void restrain_row(const AdvanceControls::Weights& weights, const float* points, const Index& rimmed,
                  int64_t width, float* push) {
  const Index stride{1, rimmed[0], rimmed[0] * rimmed[1]};
  for (int64_t x = 0; x < width; x += lanes) {
    const auto own = hn::LoadU(d, points + x);
    const auto excess = [&](int64_t way) HWY_ATTR { return hn::LoadU(d, points + x + way) - own; };
    auto next = hn::Zero(d);
    auto across = hn::Zero(d);
    auto beyond = hn::Zero(d);
    for (int axis = 0; axis < 3; ++axis) {
      const int64_t aside = stride[(axis + 1) % 3];
      for (const int64_t near : {-stride[axis], stride[axis]}) {
        next = next + excess(near);
        across = across + excess(near - aside) + excess(near + aside);
        beyond = beyond + excess(2 * near);
      }
    }
    hn::StoreU(hn::Set(d, weights.next) * next + hn::Set(d, weights.across) * across +
                   hn::Set(d, weights.beyond) * beyond,
               d, push + x);
  }
}

/// Moves `count` values of the state, whose means and squares are `apart` from them and each other.
void move_controls(const AdvanceControls& op, const float* state, const float* pull,
                   const float* push, int64_t count, int64_t apart, float* moved) {
  const auto blend = [](float keep, auto old, auto fresh)
                         HWY_ATTR { return hn::Set(d, keep) * old + hn::Set(d, 1 - keep) * fresh; };
  for (int64_t first = 0; first < count; first += lanes) {
    const int64_t i = std::min(first, count - lanes);  // the last vector overlaps the one before
    const auto gradient =
        hn::Set(d, op.weights.pull) * hn::LoadU(d, pull + i) + hn::LoadU(d, push + i);
    const auto mean = blend(op.adam.keep_mean, hn::LoadU(d, state + apart + i), gradient);
    const auto square =
        blend(op.adam.keep_square, hn::LoadU(d, state + 2 * apart + i), gradient * gradient);
    const auto move =
        hn::Set(d, op.adam.rate) * mean / (hn::Sqrt(square) + hn::Set(d, op.adam.floor));
    hn::StoreU(
        hn::Clamp(hn::LoadU(d, state + i) + move, hn::Set(d, -op.limit), hn::Set(d, op.limit)), d,
        moved + i);
    hn::StoreU(mean, d, moved + apart + i);
    hn::StoreU(square, d, moved + 2 * apart + i);
  }
}

}  // namespace
}  // namespace voxlane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace voxlane {

HWY_EXPORT(restrain_row);
HWY_EXPORT(move_controls);

int64_t AdvanceControls::scratch_bytes(const Box& output, bool on_gpu) const {
  return on_gpu ? 0 : 3 * Box::whole(rimmed_size(output.size)).count() * int64_t{sizeof(float)};
}

void AdvanceControls::run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const {
  const Index& size = output.extent;
  const int64_t width = size[0];
  const Index rimmed = rimmed_size(size);
  auto* whole = cpu.scratch<float>(3 * Box::whole(rimmed).count());
  const auto rimmed_row = [&](int64_t y, int64_t z, int64_t component) {
    return whole + ((component * rimmed[2] + z) * rimmed[1] + y) * rimmed[0];
  };

  cpu.for_each_block(Box::whole({rimmed[2], 3, 1}), {1, 1, 1}, [&](const Box& block) {
    const auto [z, component, zero] = block.start;
    for (int64_t y = 0; y < rimmed[1]; ++y) {
      const int64_t from = component * output.plane_stride() +
                           output.offset_of({0, behind_rim(y, size[1]), behind_rim(z, size[2])});
      float* row = rimmed_row(y, z, component);
      float* inner = row + control_rim;
      std::fill(std::copy_n(floats_of(inputs[0]) + from, width, inner), row + rimmed[0], 0.0F);
      if (inputs.size() > 2)
        std::transform(inner, inner + width, floats_of(inputs[2]) + from, inner, std::plus());
      std::reverse_copy(inner, inner + control_rim, row);
      std::reverse_copy(inner + width - control_rim, inner + width, inner + width);
    }
  });

  const int64_t slice = output.slice_stride();
  cpu.for_each_block(Box::whole({size[2], 3, 1}), {1, 1, 1}, [&](const Box& block) {
    const auto [z, component, zero] = block.start;
    const Scratch<float> push(slice + lattice_row_multiple);
    for (int64_t y = 0; y < size[1]; ++y) {
      HWY_DYNAMIC_DISPATCH(restrain_row)(
          weights, rimmed_row(y + control_rim, z + control_rim, component) + control_rim, rimmed,
          width, push.data() + y * width);
    }
    const int64_t first = component * output.plane_stride() + z * slice;
    HWY_DYNAMIC_DISPATCH(move_controls)(*this, floats_of(inputs[0]) + first,
                                        floats_of(inputs[1]) + first, push.data(), slice,
                                        3 * output.plane_stride(), floats_of(output) + first);
  });
}

}  // namespace voxlane
#endif
