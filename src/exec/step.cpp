#include "exec/step.hpp"

#include <algorithm>
#include <unordered_map>

namespace voxlane {

Box Step::filled_box(Box wanted, bool has_user) const {
  for (int axis = 0; axis < 3; ++axis) {
    if (!op->fills_whole(axis) && !(has_user && op->takes_notes())) continue;
    wanted.start[axis] = 0;
    wanted.size[axis] = format.geometry.size[axis];
  }
  return wanted;
}

Box Step::input_box(std::size_t input, const Box& output, const Index& extent) const {
  if (input < op_inputs) return op->input_box(static_cast<int>(input), output, extent);
  const bool by_voxel = std::ranges::any_of(after, [&](const Term& term) {
    return term.opcode == Opcode::voxel && std::cmp_equal(term.a, input);
  });
  return by_voxel ? output : Box::whole(extent);
}

Graph order(std::span<const Node* const> outputs, const Context* for_tiles,
            const StandIns* loop_results) {
  Graph graph;
  std::unordered_map<const Node*, std::size_t> place;
  // Depth first, with a stack of its own, since graphs can be deep.
  std::vector<Step> unfinished;
  const auto visit = [&](const Node* node, std::vector<std::size_t>& list) {
    if (loop_results && node->loop) node = &Node::of(loop_results->at(node));
    if (for_tiles && node->tiled_form) node = node->tiled_form.get();
    if (for_tiles && node->make_tiled_form) {
      if (!graph.made.contains(node)) {
        graph.made.emplace(node, node->make_tiled_form(node->input_images(), *for_tiles));
      }
      node = &Node::of(graph.made.at(node));
    }
    if (const auto known = place.find(node); known != place.end()) {
      list.push_back(known->second);
    } else {
      unfinished.push_back({node->op.get(), node, node->format, {node->name}});
    }
  };
  while (graph.outputs.size() < outputs.size()) {
    if (unfinished.empty()) {
      visit(outputs[graph.outputs.size()], graph.outputs);
    } else if (Step& step = unfinished.back(); step.inputs.size() < step.node->inputs.size()) {
      visit(step.node->inputs[step.inputs.size()].get(), step.inputs);
    } else {
      step.op_inputs = step.inputs.size();
      place[step.node] = graph.steps.size();
      graph.steps.push_back(std::move(step));
      unfinished.pop_back();
    }
  }
  return graph;
}

}  // namespace voxlane
