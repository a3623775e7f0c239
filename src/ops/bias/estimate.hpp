#pragma once

// Tustison et al., "N4ITK: improved N3 bias correction" (2010). An iteration
//   counts   the samples' logarithms, less the field so far, in a histogram;
//   sharpens that by Wiener deconvolution, which tells how far each value is from its likely truth;
//   spreads  those residuals to the control points, and
//   updates  them, by Lee, Wolberg and Shin's approximation (1997): control point c gains
//            Σ w³ r / S over Σ w², where w is its weight at a sample and S the sum of all w² there.
// Each of those sums factors into the three axes.
//
// ITK's bins span the values anew in each iteration. These are fixed about the foreground's level,
// so the filters are constants, and no stray voxel can widen them.

#include <array>
#include <vector>

#include "ops/bias/lattice.hpp"
#include "ops/portions.hpp"
#include "voxlane/image.hpp"

namespace voxlane::bias {

/// Until the end, logarithms and fields are measured in bins.
constexpr int bins = 256;
constexpr float bin_width = 0.02F;
constexpr int level_bin = 168;
/// A sample is shared between two bins in so many parts, since integers add up in any order.
constexpr int bin_parts = 256;

constexpr int wiener_radius = 48;
constexpr int blur_radius = 16;

/// The level is found among the top 13 bits of positive floats: 16 grades to an octave.
constexpr int grade_shift = 19;
constexpr int grades = 255 * 16;
/// Samples brighter than so many levels do not count.
constexpr float brightest = 4;

/// The CPU pads rows of samples to the widest vector.
constexpr int sample_padding = 16;

/// What a pass needs to know of one lattice; estimate.cl has its twin.
struct Level {
  std::array<int, 3> samples, controls;
  /// Where in the table each axis has its weights: a row of `pitch` for each control point. These
  /// are w, and `kind_stride` further on each are w³ / S and w².
  std::array<int, 3> weights;
  int pitch, kind_stride;
  /// A task takes a band of so many rows, and a slice has so many bands.
  int band_rows, bands;
  /// Where its control points start among those of all levels.
  int first;
  /// See Lattice. The first level has no coarser controls.
  std::array<int, 3> shift, coarser_controls;

  int control_count() const { return controls[0] * controls[1] * controls[2]; }
  int band_count() const { return bands * samples[2]; }
};

/// The finest lattice of the field's logarithm, from float32 samples and `table()`.
class Estimate final : public WholeOp {
 public:
  /// `name` starts the message if no sample is positive.
  Estimate(std::string_view name, const Sampling& sampling, const std::vector<Lattice>& lattices,
           int iterations, bool is_masked);

  /// The Wiener filter and the blur, each from its centre out, and then each level's weights.
  Image table() const;

  int64_t scratch_bytes(const Box& output, bool on_gpu) const override;
  double effort() const override { return static_cast<double>(levels_.size()) * iterations_; }
  void run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const override;
  void run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const override;

 private:
  /// Samples darker than so many levels do not count.
  float darkest() const { return is_masked_ ? 1.0F / 16 : 1.0F / 4; }

  // The sizes of the scratch arrays.
  int64_t padded_samples() const;
  int64_t band_sums() const;
  int64_t all_controls() const;

  [[noreturn]] void fail_for_no_sample() const;

  std::string_view name_;
  Sampling sampling_;
  std::vector<Lattice> lattices_;
  std::vector<Level> levels_;
  int iterations_;
  bool is_masked_;
};

}  // namespace voxlane::bias
