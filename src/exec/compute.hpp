#pragma once

#include <functional>
#include <span>

#include "exec/step.hpp"

namespace voxlane {

/// Where a step runs.
struct Workplace {
  Device& device;
  Statistics& counts;
  Buffer scratch;
  /// Hears from any of the CPU's threads the share that is done, and may throw.
  std::function<void(double)> on_progress;
};

/// Runs a step's op, with its formulas as hooks. On a GPU it is only queued.
void compute(const Step& step, std::span<const Tile> inputs, Tile output, const Workplace& where);

}  // namespace voxlane
