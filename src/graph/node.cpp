#include "graph/node.hpp"

#include <atomic>

#include "core/grid.hpp"

namespace voxlane {

Node::~Node() {
  // A loop may build a chain of any length, so the nodes must not be destroyed by recursion. Memory
  // may have run out, so those that wait are a list through their own `tiled_form`.
  std::shared_ptr<const Node> waiting;
  const auto let_go = [&](std::shared_ptr<const Node> node) {
    while (node.use_count() == 1) {
      std::atomic_thread_fence(std::memory_order_acquire);  // after other owners' last reads
      std::swap(node->tiled_form, waiting);
      std::swap(node, waiting);
    }
  };
  let_go(std::move(tiled_form));
  for (auto& input : inputs) let_go(std::move(input));
  while (waiting) {
    const std::shared_ptr<const Node> node = std::move(waiting);
    waiting = std::move(node->tiled_form);
    for (auto& input : node->inputs) let_go(std::move(input));
  }
}

Image Node::holding(const Format& format, Store voxels) {
  auto node = make("image", format, {});
  node->voxels = std::move(voxels);
  return Image(node);
}

Image Node::sharing(const Format& format, Device& device,
                    const std::shared_ptr<const void>& planes) {
  check_geometry("image", format.geometry, format.components);
  if (!planes) fail("image: the voxel pointer is null");
  if (reinterpret_cast<std::uintptr_t>(planes.get()) % size_of(format.type) != 0) {
    fail("image: the voxel pointer is not aligned for {}", name_of(format.type));
  }
  const Box whole = format.whole();
  return holding(
      format, {whole, {&device, std::const_pointer_cast<void>(planes), 0, format.bytes_in(whole)}});
}

Image Node::computing(std::string_view name, const Format& format, std::unique_ptr<const Op> op,
                      const std::vector<Image>& inputs) {
  auto node = make(name, format, inputs);
  node->op = std::move(op);
  return Image(node);
}

Image Node::pointwise(std::string_view name, const Format& format, Formula formula,
                      const std::vector<Image>& inputs) {
  auto node = make(name, format, inputs);
  node->formula = std::move(formula);
  return Image(node);
}

Image Node::looping(std::string_view name, const Format& format, Loop loop,
                    const std::vector<Image>& inputs) {
  auto node = make(name, format, inputs);
  node->loop = std::move(loop);
  return Image(node);
}

Image Node::with_tiled_form(const Image& image, const Image& tiled_form) {
  auto node = std::make_shared<Node>(of(image));
  node->tiled_form = tiled_form.node_;
  return Image(node);
}

Image Node::with_tiled_form(const Image& image, TiledFormMaker make) {
  auto node = std::make_shared<Node>(of(image));
  node->make_tiled_form = std::move(make);
  return Image(node);
}

std::vector<Image> Node::input_images() const {
  std::vector<Image> images;
  images.reserve(inputs.size());
  for (const auto& input : inputs) images.push_back(Image(input));
  return images;
}

std::shared_ptr<Node> Node::make(std::string_view name, const Format& format,
                                 const std::vector<Image>& inputs) {
  check_geometry(name, format.geometry, format.components);
  auto node = std::make_shared<Node>();
  node->format = format;
  node->name = name;
  for (const Image& input : inputs) node->inputs.push_back(input.node_);
  return node;
}

}  // namespace voxlane
