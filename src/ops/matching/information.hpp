#pragma once

// Mutual information after Mattes et al., IEEE TMI 22:120 (2003): a pair counts in one bin of fixed
// values, and is spread over four of moving ones by a cubic B-spline. The weights are summed as
// integers, so their order does not matter. Values lie from 0 to 1.

#include "ops/matching/matching_op.hpp"
#include "voxlane/image.hpp"

namespace voxlane {

constexpr int min_information_bins = 8;
constexpr int max_information_bins = 64;

/// A slice for each of the `poses` in the result of `sample_pairs`. Its first `bins` rows say what
/// a pair gains in each bin. The last row starts with the metric, and the number of pairs.
///
/// `normalized` gives Studholme's ratio. Its gains are multiplied by the joint entropy, which puts
/// them on the scale of the plain ones.
Image information_table(const Image& pairs, int64_t poses, int bins, bool normalized);

/// For each pair, the derivative by its moving value of the metric times the number of pairs.
Image information_slopes(const Image& pairs, const Image& table);

struct InformationTable final : MatchingOp {
  /// What a pair adds in all.
  static constexpr int unit = 1 << 16;

  /// How many pairs one histogram of 32-bit counts takes.
  static int64_t portion(bool on_gpu) { return on_gpu ? 2048 : 16384; }

  int64_t scratch_bytes(const Box& output, bool on_gpu) const override;
  void run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const override;
  void run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const override;

  int64_t pairs_per_pose = 0;
  bool normalized = false;
};

struct InformationSlopes final : MatchingOp {
  void run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const override;
  void run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const override;
};

}  // namespace voxlane
