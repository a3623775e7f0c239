#include "algorithms/quantile.hpp"

#include <cmath>

#include "voxlane/measure.hpp"
#include "voxlane/segment.hpp"

namespace voxlane {

double quantile(const Image& image, const Image& where, double share, const Context& context) {
  const Image values = mask(image, {where, NAN}).evaluate(context);
  const Summary summary = summarize(values, context);
  if (summary.count == 0) return NAN;
  // Each histogram spans one bin of the last, until an outlier no longer makes the bins coarse.
  double lower = summary.min;
  double upper = summary.max;
  auto rank = static_cast<std::int64_t>(share * static_cast<double>(summary.count - 1));
  for (int round = 0; round < 3 && upper - lower > 1e-5 * std::abs(lower); ++round) {
    const auto [edges, counts] = histogram(values, {1024, lower, upper}, context);
    std::size_t bin = 0;
    while (bin + 1 < counts.size() && rank >= counts[bin]) rank -= counts[bin++];
    lower = edges[bin];
    upper = edges[bin + 1];
  }
  return lower;
}

}  // namespace voxlane
