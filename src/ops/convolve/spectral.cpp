#include "ops/convolve/spectral.hpp"

namespace voxlane {
namespace {

/// A GPU needs its batch, and as much again for the library to work in.
int64_t spectral_scratch_bytes(const BlockGrid& grid, PixelType real, bool on_gpu,
                               int64_t cpu_blocks) {
  const int64_t values = on_gpu ? 2 * grid.batch() * grid.block_values()
                                : cpu_blocks * Box::whole(padded_block(grid.block)).count();
  return 2 * values * size_of(real);
}

}  // namespace

int64_t KernelSpectrum::scratch_bytes(const Box& /*output*/, bool on_gpu) const {
  return spectral_scratch_bytes(grid_, real_, on_gpu, 1);
}

Box SpectralConvolution::input_box(int input, const Box& output, const Index& extent) const {
  if (input == 1) return Box::whole(extent);
  Box covered = grid_.voxels_of(grid_.cells_of(output));
  for (int axis = 0; axis < 3; ++axis) covered.start[axis] += margin_[axis];
  return grid_.kernel.reach(covered, border_, extent);
}

int64_t SpectralConvolution::scratch_bytes(const Box& output, bool on_gpu) const {
  return spectral_scratch_bytes(grid_, real_, on_gpu, blocks_on_cpu(grid_.cells_of(output)));
}

double SpectralConvolution::effort() const {
  constexpr double passes = 8;
  return passes * 2 * static_cast<double>(grid_.block_values()) /
         static_cast<double>(Box::whole(grid_.cell()).count());
}

Index SpectralConvolution::origin() const {
  const Index before = grid_.kernel.before();
  return {margin_[0] - before[0], margin_[1] - before[1], margin_[2] - before[2]};
}

Index SpectralConvolution::limit() const {
  Index end = grid_.kernel.after();
  for (int axis = 0; axis < 3; ++axis) end[axis] += margin_[axis] + grid_.image[axis];
  return end;
}

}  // namespace voxlane
