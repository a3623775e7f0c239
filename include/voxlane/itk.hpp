#pragma once

// voxlane inside ITK's pipelines; docs/itk.md is the manual. This header needs none of
// ITK's, and only C++14.

#include <cstdint>
#include <string>

#include "voxlane/export.hpp"

namespace voxlane {

/// From now on, `New()` of the ITK filters that voxlane has gives voxlane's.
VOXLANE_API void register_itk_filters();

/// Undoes it. Filters that exist stay as they are.
VOXLANE_API void unregister_itk_filters();

struct ItkOptions {
  /// As a Context's. A device that is named, here or in VOXLANE_DEVICE, also gets small images.
  std::string device{};
  std::int64_t memory = 0;
};

/// Applies to every later update of any of voxlane's ITK filters.
VOXLANE_API void configure_itk(const ItkOptions& options);

/// Totals over all of voxlane's ITK filters in this process.
struct ItkStatistics {
  std::int64_t runs = 0;       ///< updates that voxlane computed
  std::int64_t handovers = 0;  ///< those whose result went to the next filter on the device
  std::int64_t fallbacks = 0;  ///< updates that were left to ITK's code
  std::int64_t uploaded_bytes = 0;
  std::int64_t downloaded_bytes = 0;
};

VOXLANE_API ItkStatistics itk_statistics();

}  // namespace voxlane
