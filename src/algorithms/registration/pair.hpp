#pragma once

#include "algorithms/registration/climb.hpp"
#include "algorithms/registration/settings.hpp"

namespace voxlane {

/// The two scans, ready to be matched at any level.
struct ScanPair {
  ScanPair(Scan fixed_scan, Scan moving_scan, const RegistrationOptions& options,
           const Lengths& chosen, const Context& context);

  /// Level 0 is the finest. About `samples` places in `extent` are matched in a step.
  Level level(int number, double samples) const;

  /// Samples only where `pose` brings the moving scan near.
  void narrow_to(const Affine& pose);

  /// Masks the moving scan's blank background.
  void drop_blank(const Context& context);

  /// With the scans' roles exchanged.
  ScanPair swapped() const;

  Scan fixed, moving;
  Lengths lengths;
  Metric metric;
  int bins;
  Extent extent;
  std::vector<Image> fixed_levels, moving_levels;
};

}  // namespace voxlane
