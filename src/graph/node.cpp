#include "graph/node.hpp"

#include <algorithm>
#include <atomic>
#include <iterator>

#include "core/grid.hpp"

namespace voxlane {

Node::~Node() {
  // A loop may build a chain of any length, so the nodes must not be destroyed by recursion.
  std::vector<std::shared_ptr<const Node>> pending = std::move(inputs);
  while (!pending.empty()) {
    const std::shared_ptr<const Node> node = std::move(pending.back());
    pending.pop_back();
    if (node.use_count() != 1) continue;
    std::atomic_thread_fence(std::memory_order_acquire);  // after other owners' last reads
    std::ranges::move(node->inputs, std::back_inserter(pending));
    node->inputs.clear();
  }
}

Image Node::holding(const Format& format, Buffer voxels) {
  auto node = std::make_shared<Node>();
  node->format = format;
  node->voxels = std::move(voxels);
  return Image(node);
}

Image Node::computing(std::string_view name, const Format& format, std::unique_ptr<const Op> op,
                      const std::vector<Image>& inputs) {
  check_geometry(name, format.geometry, format.components);
  auto node = std::make_shared<Node>();
  node->format = format;
  node->op = std::move(op);
  for (const Image& input : inputs) node->inputs.push_back(input.node_);
  return Image(node);
}

}  // namespace voxlane
