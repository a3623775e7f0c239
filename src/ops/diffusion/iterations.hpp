#pragma once

#include <string_view>

#include "core/check.hpp"

namespace voxlane {

/// Each iteration adds nodes to the graph.
inline void check_iterations(std::string_view op, int iterations) {
  constexpr int most = 10000;
  if (iterations < 0 || iterations > most) {
    fail("{}: iterations must be from 0 to {}, not {}", op, most, iterations);
  }
}

}  // namespace voxlane
