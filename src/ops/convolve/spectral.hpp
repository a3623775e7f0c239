#pragma once

// Convolution by overlap-save. Only the forward transform is used: the inverse is the same, between
// two swaps of the real and imaginary parts.

#include "graph/op.hpp"
#include "ops/convolve/block_grid.hpp"

namespace voxlane {

/// The transform of the weights at the start of a block of zeros. It has two reals for each value
/// of a block, in an order that is the device's own.
class KernelSpectrum final : public Op {
 public:
  KernelSpectrum(const BlockGrid& grid, PixelType real) : grid_(grid), real_(real) {}

  Box input_box(int /*input*/, const Box& /*output*/, const Index& extent) const override {
    return Box::whole(extent);
  }

  bool fills_whole(int /*axis*/) const override { return true; }
  bool takes_load_hook() const override { return false; }
  bool takes_store_hook() const override { return false; }
  int64_t scratch_bytes(const Box& output, bool on_gpu) const override;
  double effort() const override { return 8; }

  void run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const override;
  void run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const override;

 private:
  BlockGrid grid_;
  PixelType real_;
};

/// The inputs are the image and the kernel's spectrum.
class SpectralConvolution final : public Op {
 public:
  /// The image may come padded, with its first voxel at `margin`.
  SpectralConvolution(const BlockGrid& grid, PixelType real, Border border, const Index& margin)
      : grid_(grid), real_(real), border_(border), margin_(margin) {}

  Box input_box(int input, const Box& output, const Index& extent) const override;
  int64_t scratch_bytes(const Box& output, bool on_gpu) const override;
  double effort() const override;

  void run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const override;
  void run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const override;

 private:
  /// Where the first cell's block starts in the input.
  Index origin() const;
  /// Where the input that any voxel needs ends. Blocks hold zeros from there on.
  Index limit() const;

  BlockGrid grid_;
  PixelType real_;
  Border border_;
  Index margin_;
};

/// The CPU pads a block's rows and slices, so that a column does not fall into a few cache sets.
constexpr Index padded_block(const Index& block) {
  return {block[0] + BlockGrid::row_multiple, block[1] + (block[2] > 1 ? 1 : 0), block[2]};
}

/// The CPU's threads have a block each.
inline int64_t blocks_on_cpu(const Box& cells) {
  return std::min<int64_t>(cells.count(), Cpu::threads());
}

}  // namespace voxlane
