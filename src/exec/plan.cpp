#include "exec/plan.hpp"

#include <ranges>
#include <unordered_map>

#include "core/check.hpp"

namespace voxlane {
namespace {

/// Inputs before their users, depth first. It keeps its own stack, since graphs can be deep.
std::vector<Step> order(const Node& result) {
  std::vector<Step> steps;
  std::unordered_map<const Node*, std::size_t> place;
  std::vector<Step> unfinished{{.node = &result}};
  while (!unfinished.empty()) {
    Step& step = unfinished.back();
    if (step.inputs.size() == step.node->inputs.size()) {
      place[step.node] = steps.size();
      steps.push_back(std::move(step));
      unfinished.pop_back();
      continue;
    }
    const Node* input = step.node->inputs[step.inputs.size()].get();
    if (const auto known = place.find(input); known != place.end()) {
      step.inputs.push_back(known->second);
    } else {
      unfinished.push_back({.node = input});
    }
  }
  return steps;
}

/// Pushes the result's box backwards. A step with several users covers what all of them need.
void assign_boxes(std::vector<Step>& steps, const Box& box) {
  steps.back().box = box;
  for (Step& step : steps | std::views::reverse) {
    for (int i = 0; i < std::ssize(step.inputs); ++i) {
      Step& input = steps[step.inputs[i]];
      const Format& format = input.node->format;
      const Box needed = step.node->op->input_box(i, step.box, format.geometry.size);
      ensure(needed.count() > 0 && format.whole().contains(needed), "a box leaves its image");
      if (input.box.count() == 0) step.releases.push_back(step.inputs[i]);
      input.box = input.box.hull(needed);
    }
  }
}

void assign_memory(Step& step, const Device& device) {
  const Format& format = step.node->format;
  if (step.node->voxels.device == &device) {
    step.box = format.whole();
    return;
  }
  if (!step.node->op) {
    // Whole slices cross the bus in one piece.
    step.box.start = {0, 0, step.box.start[2]};
    step.box.size = {format.geometry.size[0], format.geometry.size[1], step.box.size[2]};
  }
  step.bytes = format.bytes_in(step.box);
}

}  // namespace

Plan make_plan(const Node& result, const Box& box, const Device& device) {
  Plan plan{order(result)};
  assign_boxes(plan.steps, box);
  int64_t live_bytes = 0;
  for (Step& step : plan.steps) {
    assign_memory(step, device);
    live_bytes += step.bytes;
    plan.peak_bytes = std::max(plan.peak_bytes, live_bytes);
    for (const std::size_t dead : step.releases) live_bytes -= plan.steps[dead].bytes;
  }
  return plan;
}

}  // namespace voxlane
