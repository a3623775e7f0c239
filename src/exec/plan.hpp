#pragma once

#include <cstddef>
#include <vector>

#include "graph/node.hpp"

namespace voxlane {

/// One node to compute, or to fetch if it holds voxels.
struct Step {
  const Node* node = nullptr;
  Box box{};
  /// Earlier steps, by their place in the plan.
  std::vector<std::size_t> inputs{};
  /// The steps whose results are dead after this one.
  std::vector<std::size_t> releases{};
  /// What it allocates on the device: nothing for voxels that are there already.
  int64_t bytes = 0;
};

/// What an evaluation will do, as plain data. The last step gives the result.
struct Plan {
  std::vector<Step> steps;
  int64_t peak_bytes = 0;
};

/// Orders the nodes so that each runs once, on no more voxels than `box` of the result needs.
Plan make_plan(const Node& result, const Box& box, const Device& device);

}  // namespace voxlane
