// A vector's lanes are rays of one section. sections.cl has the twin of each function.

#include "device/cpu/rows.hpp"
#include "ops/sections/sections.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/sections/sections_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace voxlane::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<float, Section::rays> d;
constexpr int64_t lanes = lanes_of(d);
using Floats = hn::Vec<decltype(d)>;

Floats height_at(const Tile& height, const std::array<Floats, 3>& position) {
  std::array<std::array<float, lanes>, 3> low;
  std::array<Floats, 3> share;
  auto is_inside = hn::FirstN(d, lanes);
  for (int axis = 0; axis < 3; ++axis) {
    const Floats last = hn::Set(d, static_cast<float>(height.extent[axis] - 1));
    const Floats within = hn::Min(hn::Max(position[axis], hn::Zero(d)), last);
    is_inside = hn::And(is_inside, hn::Le(hn::Abs(position[axis] - within), hn::Set(d, 0.5F)));
    hn::StoreU(hn::Floor(within), d, low[axis].data());
    share[axis] = within - hn::Floor(within);
  }
  // A gather would be no quicker, and its offsets have only 32 bits.
  std::array<std::array<float, lanes>, 8> corners;
  for (int64_t lane = 0; lane < lanes; ++lane) {
    Index voxel{};
    Index next{1, height.row_stride(), height.slice_stride()};
    for (int axis = 0; axis < 3; ++axis) {
      voxel[axis] = static_cast<int64_t>(low[axis][lane]);
      if (voxel[axis] + 1 == height.extent[axis]) next[axis] = 0;
    }
    const float* first =
        reinterpret_cast<const float*>(height.buffer.host()) + height.offset_of(voxel);
    for (int i = 0; i < 8; ++i)
      corners[i][lane] = first[i % 2 * next[0] + i / 2 % 2 * next[1] + i / 4 * next[2]];
  }
  std::array<Floats, 8> v;
  for (int i = 0; i < 8; ++i) v[i] = hn::LoadU(d, corners[i].data());
  for (int axis = 0; axis < 3; ++axis) {
    for (int64_t i = 0; i < 4 >> axis; ++i)
      v[i] = hn::MulAdd(share[axis], v[2 * i + 1] - v[2 * i], v[2 * i]);
  }
  return hn::IfThenElseZero(is_inside, v[0]);
}

Floats walk(const Tile& height, const std::array<float, 9>& section, Floats cosine, Floats sine,
            int most_steps) {
  const auto after = [&](int steps) HWY_ATTR {
    std::array<Floats, 3> position;
    for (int axis = 0; axis < 3; ++axis) {
      const Floats step =
          hn::MulAdd(cosine, hn::Set(d, section[3 + axis]), sine * hn::Set(d, section[6 + axis]));
      position[axis] =
          hn::MulAdd(hn::Set(d, static_cast<float>(steps)), step, hn::Set(d, section[axis]));
    }
    return height_at(height, position);
  };
  Floats before = after(0);
  const Floats level = before * hn::Set(d, 0.5F);
  Floats walked = hn::Zero(d);
  auto goes_on = hn::Gt(level, hn::Zero(d));
  for (int steps = 1; steps <= most_steps && !hn::AllFalse(d, goes_on); ++steps) {
    const Floats value = after(steps);
    const auto is_high = hn::Gt(value, level);
    const Floats gain = hn::IfThenElse(is_high, hn::Set(d, 1), (before - level) / (before - value));
    walked = walked + hn::IfThenElseZero(goes_on, gain);
    goes_on = hn::And(goes_on, is_high);
    before = value;
  }
  return walked;
}

void walk_block(const WalkRays& op, std::span<const Tile> inputs, const Tile& output,
                const Box& block) {
  const std::array cosines = WalkRays::cosines();
  std::array sines = cosines;
  std::ranges::rotate(sines, sines.end() - Section::rays / 4);
  for (int64_t number = block.start[1]; number < block.end(1); ++number) {
    std::array<float, 9> section{};
    load_row(inputs[1], {0, number, 0}, 9, section.data());
    std::array<float, Section::rays> walked{};
    for (int64_t ray = 0; ray < Section::rays; ray += lanes) {
      hn::StoreU(walk(inputs[0], section, hn::LoadU(d, &cosines[ray]), hn::LoadU(d, &sines[ray]),
                      op.most_steps),
                 d, &walked[ray]);
    }
    store_row(walked.data(), Section::rays, output, {0, number, 0});
  }
}

}  // namespace
}  // namespace voxlane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace voxlane {

HWY_EXPORT(walk_block);

void WalkRays::run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const {
  cpu.for_each_block(output.box, {Section::rays, 256, 1}, [&](const Box& block) {
    HWY_DYNAMIC_DISPATCH(walk_block)(*this, inputs, output, block);
  });
}

}  // namespace voxlane
#endif
