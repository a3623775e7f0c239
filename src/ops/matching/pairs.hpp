#pragma once

#include <optional>

#include "ops/matching/matching_op.hpp"
#include "voxlane/image.hpp"

namespace voxlane {

/// The components of the result of `sample_pairs`.
enum PairComponent : std::uint8_t { pair_fixed, pair_moving, pair_gradient, pair_components = 5 };

/// At each place p of `lattice`: fixed(p), moving(pose(p + spline(p))), and the gradient of the
/// second with respect to spline(p). Both scans are interpolated linearly. Where either has NaN or
/// ends, both values are NaN and the gradient is 0.
///
/// `poses` (see pose.hpp) may have several rows, whose results follow one another along z.
/// `controls` starts with the three components of a cubic B-spline.
Image sample_pairs(const Image& fixed, const Image& moving, const Geometry& lattice,
                   const Image& poses, const std::optional<Image>& controls = {});

/// Its inputs are those of `sample_pairs`.
struct SamplePairs final : MatchingOp {
  int64_t scratch_bytes(const Box& output, bool on_gpu) const override;
  void run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const override;
  void run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const override;

  /// From the lattice's indices.
  Ramp to_mm, to_fixed, to_controls;
  /// From mm in the moving frame.
  Ramp to_moving;
  int64_t lattice_depth = 1;
  std::optional<Index> controls;
};

}  // namespace voxlane
