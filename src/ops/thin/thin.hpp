#pragma once

// Thinning peels a packed mask from each of its six sides in turn. Voxels whose indices have the
// same parities never touch, so each such subfield loses its simple voxels at once.
//
// A voxel that has been an isthmus is kept, as in Németh and Palágyi, "3D parallel thinning
// algorithms based on isthmuses" (2012): far fewer spurs grow than where every end is kept.

#include "ops/portions.hpp"
#include "voxlane/image.hpp"

namespace voxlane {

/// Curves one voxel wide within a mask, with its objects, tunnels and cavities, in uint8.
Image thin(const Image& mask);

class Thinning final : public WholeOp {
 public:
  /// A peeling from one side.
  struct Turn {
    /// The neighbour that must be background lies this way, 1 or -1, along this axis.
    int axis, way;
    /// At first isthmuses stay, and what leaves the image is not peeled from there. To finish, only
    /// ends stay.
    int finishes;
  };

  explicit Thinning(const Geometry& grid) : grid_(grid) {}

  int64_t scratch_bytes(const Box& output, bool on_gpu) const override;
  double effort() const override { return 64; }
  void run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const override;
  void run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const override;

 private:
  Geometry grid_;
};

}  // namespace voxlane
