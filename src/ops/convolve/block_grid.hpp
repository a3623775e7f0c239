#pragma once

#include "ops/convolve/footprint.hpp"

namespace voxlane {

/// Where overlap-save puts its blocks. The sizes of the image and the kernel alone decide it, so a
/// voxel has the same bits in any tile.
///
/// The result is cut into cells, and each cell into two halves. With their halos, they are the real
/// and the imaginary part of one complex block, which a real kernel keeps apart.
struct BlockGrid {
  /// A block's size along x and y is a multiple of this, so that any SIMD vector divides it.
  static constexpr int64_t row_multiple = 16;

  Index image;
  Footprint kernel;
  Index block;
  /// Along which the two halves lie.
  int pair_axis;

  /// The grid that takes the least work, among those with small blocks.
  static BlockGrid best_for(const Index& image, const Footprint& kernel);

  /// The voxels that one part of a block makes. They lie at its end.
  Index half() const;
  Index cell() const;

  /// The positions of the cells that `box` touches.
  Box cells_of(const Box& box) const;

  /// The voxels of the cells at these positions.
  Box voxels_of(const Box& cells) const;

  int64_t cell_count() const { return cells_of(Box::whole(image)).count(); }
  int64_t block_values() const { return Box::whole(block).count(); }

  /// The blocks that a GPU transforms at once. It is the same for any tile, since a library may
  /// round differently for another number.
  int64_t batch() const;

  /// The time for the whole image, in taps of a direct convolution.
  double cost() const;
};

}  // namespace voxlane
