#pragma once

// Numbers about an image. These compute at once, over the finite values of all components.

#include <cstdint>
#include <optional>
#include <vector>

#include "voxlane/context.hpp"
#include "voxlane/export.hpp"
#include "voxlane/image.hpp"

namespace voxlane {

/// With no finite value, `count` is 0 and the rest are NaN.
struct Summary {
  double min = 0;
  double max = 0;
  double mean = 0;
  double variance = 0;  ///< over count - 1, as ITK's; 0 for a single value
  std::int64_t count = 0;
};

VOXLANE_API Summary summarize(const Image& image, const Context& context = {});

struct HistogramOptions {
  int bins = 256;
  std::optional<double> lower{};  ///< by default, the smallest value
  std::optional<double> upper{};  ///< by default, the largest
};

/// Bin i counts edges[i] <= value < edges[i + 1]; the last bin holds its upper edge too, as
/// NumPy's.
struct Histogram {
  std::vector<double> edges;
  std::vector<std::int64_t> counts;
};

VOXLANE_API Histogram histogram(const Image& image, const HistogramOptions& options = {},
                                const Context& context = {});

/// For `otsu` of an image that is held in parts. The whole image decides all but the bins.
struct OtsuBins {
  PixelType type = PixelType::float32;
  double min = 0;  ///< of the finite values
  double max = 0;
  int count = 256;
};

/// How many of a part's values lie in each bin.
VOXLANE_API std::vector<std::int64_t> otsu_counts(const Image& part, const OtsuBins& bins,
                                                  const Context& context = {});

/// From the sums of all parts' counts: `otsu` gives 1 where the image is greater than this.
VOXLANE_API double otsu_level(const std::vector<std::int64_t>& counts, const OtsuBins& bins,
                              const Context& context = {});

}  // namespace voxlane
