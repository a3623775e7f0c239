#pragma once

// Cutting a graph into stages, where it does not fit in one or runs slowly as one.

#include <optional>

#include "exec/plan.hpp"
#include "exec/tiling.hpp"

namespace voxlane {

/// All of the graph as one stage, whose results go to `to`. Task i is step i.
Stage whole_stage(const Graph& graph, const Device& device, Place to);

struct CutOptions {
  Room room;
  Delivery delivery;
  /// The most that images kept between stages may take on the device, and in host memory. The rest
  /// goes to temporary files.
  int64_t device_bytes = 0;
  int64_t host_bytes = 0;
  /// Cut after every step, and take the smallest tiles: the plan that needs least memory.
  bool leanest = false;
  std::function<void()> poll = [] {};
};

/// A plan with no graph of its own, if one fits. Throws Error if the disk has no room for it.
std::optional<Plan> cut_into_stages(const Graph& graph, const Stage& whole,
                                    const CutOptions& options);

}  // namespace voxlane
