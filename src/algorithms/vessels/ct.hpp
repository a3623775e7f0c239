#pragma once

// What Hounsfield units tell about an angiogram.

#include <optional>

#include "voxlane/ops.hpp"

namespace voxlane {

bool is_ct(const Image& grey, const Context& context);

/// The heart and the great vessels.
struct BloodPool {
  Image mask;
  /// In HU.
  double level;
};

/// Only where there is a large one that cannot be bone.
std::optional<BloodPool> find_blood_pool(const Image& ct, const Context& context);

/// Below it, organs would look like vessels; above it, metal and calcium would
/// outshine blood.
std::pair<double, double> contrast_window(const std::optional<BloodPool>& pool);

}  // namespace voxlane
