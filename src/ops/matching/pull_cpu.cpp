#include "ops/matching/cubic.hpp"
#include "ops/matching/pairs.hpp"
#include "ops/matching/pull.hpp"

#ifndef VOXLANE_PULL_ONCE
#define VOXLANE_PULL_ONCE
namespace voxlane {
namespace {

/// The run of samples along one axis that reach a control point.
struct Reach {
  int64_t first = 0;
  std::vector<float> weights{};
};

std::vector<Reach> reaches_along(const PullOnControls& op, int axis, int64_t points) {
  std::vector<Reach> all(points);
  for (int64_t i = 0; i < op.lattice[axis]; ++i) {
    const CubicTaps taps(op.to_controls.at(axis, i), points);
    for (int tap = 0; tap < 4; ++tap) {
      Reach& reach = all[taps.points[tap]];
      if (reach.weights.empty()) reach.first = i;
      reach.weights.resize(i - reach.first + 1);
      reach.weights.back() += taps.weights[tap];
    }
  }
  return all;
}

/// Pads each run with zeros to whole vectors, within a row of `width`.
void pad_to_vectors(std::vector<Reach>& all, int64_t width) {
  for (auto& [first, weights] : all) {
    const int64_t length = round_up(std::ssize(weights), lattice_row_multiple);
    const int64_t before = std::max<int64_t>(first + length - width, 0);
    weights.insert(weights.begin(), before, 0.0F);
    weights.resize(length);
    first -= before;
  }
}

}  // namespace
}  // namespace voxlane
#endif

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/matching/pull_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace voxlane::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<float, lattice_row_multiple> d;
constexpr int64_t lanes = lanes_of(d);

/// Sums the rows of one slice that reach a row of control points. Planes are components.
void pull_along_y(const Reach& reach, int64_t width, const float* slopes, const float* gradients,
                  int64_t plane, float* sums, int64_t sums_plane) {
  for (int64_t x = 0; x < width; x += lanes) {
    auto along_x = hn::Zero(d);
    auto along_y = hn::Zero(d);
    auto along_z = hn::Zero(d);
    int64_t at = reach.first * width + x;
    for (const float weight : reach.weights) {
      const auto factor = hn::Set(d, weight) * hn::LoadU(d, slopes + at);
      along_x = hn::MulAdd(factor, hn::LoadU(d, gradients + at), along_x);
      along_y = hn::MulAdd(factor, hn::LoadU(d, gradients + plane + at), along_y);
      along_z = hn::MulAdd(factor, hn::LoadU(d, gradients + 2 * plane + at), along_z);
      at += width;
    }
    hn::StoreU(along_x, d, sums + x);
    hn::StoreU(along_y, d, sums + sums_plane + x);
    hn::StoreU(along_z, d, sums + 2 * sums_plane + x);
  }
}

void pull_along_z(const Reach& reach, int64_t slice, const float* values, float* sums) {
  std::fill_n(sums, slice, 0.0F);
  values += reach.first * slice;
  for (const float weight : reach.weights) {
    for (int64_t i = 0; i < slice; i += lanes) {
      hn::StoreU(hn::MulAdd(hn::Set(d, weight), hn::LoadU(d, values + i), hn::LoadU(d, sums + i)),
                 d, sums + i);
    }
    values += slice;
  }
}

void pull_along_x(const std::vector<Reach>& reaches, const float* row, float* sums) {
  for (const auto& [first, weights] : reaches) {
    auto sum = hn::Zero(d);
    for (int64_t i = 0; i < std::ssize(weights); i += lanes)
      sum = hn::MulAdd(hn::LoadU(d, &weights[i]), hn::LoadU(d, row + first + i), sum);
    *sums++ = hn::GetLane(hn::SumOfLanes(d, sum));
  }
}

}  // namespace
}  // namespace voxlane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace voxlane {

HWY_EXPORT(pull_along_y);
HWY_EXPORT(pull_along_z);
HWY_EXPORT(pull_along_x);

void PullOnControls::run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const {
  const Index& points = output.extent;
  std::array<std::vector<Reach>, 3> reaches;
  for (int axis = 0; axis < 3; ++axis) reaches[axis] = reaches_along(*this, axis, points[axis]);
  const int64_t width = lattice[0];
  pad_to_vectors(reaches[0], width);

  const int64_t slice = width * points[1];
  const int64_t plane = slice * lattice[2];
  auto* along_y = cpu.scratch<float>(3 * plane);
  cpu.for_each_block(Box::whole({1, points[1], lattice[2]}), {1, 32, 1}, [&](const Box& block) {
    const int64_t z = block.start[2];
    const int64_t first = z * inputs[0].slice_stride();
    for (int64_t y = block.start[1]; y < block.end(1); ++y) {
      HWY_DYNAMIC_DISPATCH(pull_along_y)(reaches[1][y], width, floats_of(inputs[1]) + first,
                                         floats_of(inputs[0], pair_gradient) + first,
                                         inputs[0].plane_stride(), along_y + z * slice + y * width,
                                         plane);
    }
  });

  auto* along_z = cpu.scratch<float>(3 * slice * points[2]);
  cpu.for_each_block(Box::whole({points[2], 3, 1}), {1, 1, 1}, [&](const Box& block) {
    const auto [z, component, zero] = block.start;
    const int64_t number = component * points[2] + z;
    float* sums = along_z + number * slice;
    HWY_DYNAMIC_DISPATCH(pull_along_z)(reaches[2][z], slice, along_y + component * plane, sums);
    for (int64_t y = 0; y < points[1]; ++y) {
      HWY_DYNAMIC_DISPATCH(pull_along_x)(reaches[0], sums + y * width,
                                         floats_of(output) + (number * points[1] + y) * points[0]);
    }
  });
}

}  // namespace voxlane
#endif
