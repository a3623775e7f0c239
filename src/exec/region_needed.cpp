#include "exec/step.hpp"
#include "voxlane/stream.hpp"

namespace voxlane {

Region region_needed(const Image& result, const Image& input) {
  const Graph graph = fuse(order(std::array{&Node::of(result)}), false);
  std::vector<Box> boxes(graph.steps.size());
  boxes[graph.outputs[0]] = Node::of(result).format.whole();
  for (std::size_t i = boxes.size(); i-- > 0;) {
    const Step& step = graph.steps[i];
    if (step.node == &Node::of(input)) return {boxes[i].start, boxes[i].size};
    if (step.node->loop) {
      for (const std::size_t source : step.inputs)
        boxes[source] = graph.steps[source].format.whole();
    }
    if (!step.op) continue;
    const Box filled = step.filled_box(boxes[i], true);
    for (std::size_t k = 0; k < step.inputs.size(); ++k) {
      const std::size_t source = step.inputs[k];
      boxes[source] =
          boxes[source].hull(step.input_box(k, filled, graph.steps[source].format.geometry.size));
    }
  }
  return {};
}

}  // namespace voxlane
