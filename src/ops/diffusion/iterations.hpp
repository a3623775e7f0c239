#pragma once

#include <string_view>

#include "core/check.hpp"

namespace voxlane {

/// Each iteration adds nodes to the graph.
constexpr int max_solver_iterations = 10000;

inline void check_iterations(std::string_view op, int iterations) {
  if (iterations < 0 || iterations > max_solver_iterations) {
    fail("{}: iterations must be from 0 to {}, not {}", op, max_solver_iterations, iterations);
  }
}

}  // namespace voxlane
