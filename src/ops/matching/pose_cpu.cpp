// pose.cl has the twin of each function.

#include "ops/matching/pairs.hpp"
#include "ops/matching/pose.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/matching/pose_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace voxlane::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<float, lattice_row_multiple> d;
constexpr int64_t lanes = lanes_of(d);

/// `rows` spans rows along x, and has one pose along y.
void sum_moments(const AdvancePoses& op, std::span<const Tile> inputs, const Box& rows,
                 float* moments) {
  const auto [width, height, depth] = op.lattice;
  const Ramp& lever = op.to_lever;
  const int64_t first = rows.start[1] * width * height * depth;
  const float* slopes = floats_of(inputs[1]) + first;
  for (int component = 0; component < 3; ++component) {
    const float* gradients = floats_of(inputs[0], pair_gradient + component) + first;
    auto along_x = hn::Zero(d);
    auto along_y = hn::Zero(d);
    auto along_z = hn::Zero(d);
    auto total = hn::Zero(d);
    for (int64_t row = rows.start[0]; row < rows.end(0); ++row) {
      auto in_row = hn::Zero(d);
      for (int64_t x = 0; x < width; x += lanes) {
        const int64_t at = row * width + x;
        const auto force = hn::LoadU(d, slopes + at) * hn::LoadU(d, gradients + at);
        const auto arm = hn::MulAdd(hn::Set(d, lever.step[0]), hn::Iota(d, static_cast<float>(x)),
                                    hn::Set(d, lever.first[0]));
        along_x = hn::MulAdd(force, arm, along_x);
        in_row = in_row + force;
      }
      along_y = hn::MulAdd(in_row, hn::Set(d, lever.at(1, row % height)), along_y);
      along_z = hn::MulAdd(in_row, hn::Set(d, lever.at(2, row / height)), along_z);
      total = total + in_row;
    }
    float* of_matrix = moments + 3L * component;
    of_matrix[0] = hn::GetLane(hn::SumOfLanes(d, along_x));
    of_matrix[1] = hn::GetLane(hn::SumOfLanes(d, along_y));
    of_matrix[2] = hn::GetLane(hn::SumOfLanes(d, along_z));
    moments[9 + component] = hn::GetLane(hn::SumOfLanes(d, total));
  }
}

}  // namespace
}  // namespace voxlane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace voxlane {

HWY_EXPORT(sum_moments);

namespace {

void advance_pose(const AdvancePoses& op, const float* moments, const float* pose, float* next) {
  std::array<float, pose_parameters> sums{};
  for (int64_t i = 0; i < op.portions() * pose_parameters; ++i)
    sums[i % pose_parameters] += moments[i];
  std::copy_n(pose, pose_width, next);
  Affine small{.matrix = {}};
  for (int i = 0; i < pose_parameters; ++i) {
    const float gradient = sums[i] - (op.is_rigid && i < 9 ? sums[i % 3 * 3 + i / 3] : 0);
    const float move =
        op.adam.move(gradient, next[pose_parameters + i], next[2 * pose_parameters + i]);
    (i < 9 ? small.matrix[i] : small.offset[i - 9]) = move / (i < 9 ? op.radius : 1);
  }
  Matrix& change = small.matrix;
  if (op.is_rigid) {
    // Cayley's rotation, less the identity.
    const Matrix squared = times(change, change);
    const double norm = -(squared[0] + squared[4] + squared[8]);
    for (int i = 0; i < 9; ++i) change[i] = (change[i] + squared[i] / 2) / (1 + norm / 8);
  }
  const Point shift = small({-op.centre[0], -op.centre[1], -op.centre[2]});
  Matrix matrix{};
  std::copy_n(pose, 9, matrix.begin());
  const Matrix matrix_gain = times(matrix, change);
  const Point offset_gain = times(matrix, shift);
  for (int i = 0; i < pose_parameters; ++i)
    next[i] += static_cast<float>(i < 9 ? matrix_gain[i] : offset_gain[i - 9]);
}

}  // namespace

void AdvancePoses::run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const {
  const int64_t poses = output.extent[1];
  auto* moments = cpu.scratch<float>(pose_parameters * portions() * poses);
  const auto moments_of = [&](int64_t pose, int64_t portion) {
    return moments + (pose * portions() + portion) * pose_parameters;
  };
  cpu.for_each_block(Box::whole({lattice[1] * lattice[2], poses, 1}), {portion_rows(), 1, 1},
                     [&](const Box& rows) {
                       HWY_DYNAMIC_DISPATCH(sum_moments)(
                           *this, inputs, rows,
                           moments_of(rows.start[1], rows.start[0] / portion_rows()));
                     });
  for (int64_t pose = 0; pose < poses; ++pose) {
    advance_pose(*this, moments_of(pose, 0), floats_of(inputs[2]) + pose * pose_width,
                 floats_of(output) + pose * pose_width);
  }
}

}  // namespace voxlane
#endif
