#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "voxlane/vessels.hpp"

namespace voxlane::test {

/// The measure of these eigenvalues, as the papers write it.
inline double frangi(std::vector<double> values, const ObjectnessOptions& options) {
  std::ranges::sort(values, {}, [](double value) { return std::abs(value); });
  const auto small = static_cast<std::size_t>(options.structure);
  double squares = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (i >= small && (values[i] > 0) != options.dark) return 0;
    squares += values[i] * values[i];
  }
  const auto bell = [](double x, double width) { return std::exp(-x * x / (2 * width * width)); };
  const auto ratio = [&](std::size_t i) {
    double product = 1;
    for (std::size_t k = i + 1; k < values.size(); ++k) product *= std::abs(values[k]);
    return values[i] / std::pow(product, 1.0 / static_cast<double>(values.size() - i - 1));
  };
  return (1 - bell(std::sqrt(squares), options.gamma)) *
         (small + 1 < values.size() ? 1 - bell(ratio(small), options.alpha) : 1) *
         (small > 0 ? bell(ratio(small - 1), options.beta) : 1) *
         (options.scaled ? std::abs(values.back()) : 1);
}

}  // namespace voxlane::test
