#pragma once

#include <functional>
#include <vector>

#include "exec/monitor.hpp"
#include "exec/plan.hpp"

namespace voxlane {

/// What the stages of one plan share while it runs.
struct Execution {
  const Plan& plan;
  Device& device;
  std::function<Buffer(int64_t bytes)> allocate;
  Monitor& monitor;
  /// Where each step's voxels are, between the stage that makes them and the last that reads them.
  std::vector<Store> stores{};
  std::vector<std::any> notes = std::vector<std::any>(plan.graph.steps.size());
  Statistics counts{};
};

/// Runs a stage to its end. Its results go to `destination` if that is given, and otherwise to new
/// stores.
void run_stage(const Stage& stage, const Store* destination, Execution& execution);

/// Adds all but the peak.
void add_counts(const Statistics& more, Statistics& totals);

}  // namespace voxlane
