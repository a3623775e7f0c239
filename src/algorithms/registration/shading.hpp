#pragma once

#include <optional>

#include "algorithms/registration/pair.hpp"

namespace voxlane {

/// The smooth gain in one scan under which two aligned scans tell most about each other. N4 sees
/// one scan, and takes some anatomy for gain; this takes out what it left or added.
///
/// Only one scan gets a gain: two would raise their information with a slope that both share.
class Shading {
 public:
  /// Nothing unless a scan's values can have a gain, and the metric can be misled by one.
  static std::optional<Shading> of(const ScanPair& pair);

  /// Or else of the moving scan.
  bool is_of_fixed() const { return is_of_fixed_; }

  /// Where `refine` needs pairs.
  const Geometry& lattice() const { return lattice_; }

  /// Climbs the mutual information of `pairs`, which were sampled without the gain.
  void refine(const Image& pairs, const Context& context);

  /// With the gain in its scan. `pose` aligns the two.
  Level applied_to(Level level, const Affine& pose, const Context& context) const;

 private:
  Shading(const ScanPair& pair, bool is_of_fixed);

  Image scaled(const Image& values, const Image& gain) const;

  bool is_of_fixed_;
  /// How far below 0, on the scale of the levels, the scan's own 0 lies.
  double depth_;
  double sigma_;
  Geometry lattice_;
  std::optional<Image> gain_;
};

}  // namespace voxlane
