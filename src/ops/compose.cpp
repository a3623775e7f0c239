#include "ops/compose.hpp"

#include "graph/copy.hpp"
#include "graph/node.hpp"

namespace voxlane {
namespace {

struct Compose final : Op {
  Box input_box(int /*input*/, const Box& output, const Index& /*extent*/) const override {
    return output;
  }

  bool mixes_components() const override { return true; }
  bool takes_load_hook() const override { return false; }

  void run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const override {
    for (int c = 0; c < output.components; ++c) Copy().run(cpu, inputs.subspan(c), output.plane(c));
  }

  void run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const override {
    for (int c = 0; c < output.components; ++c) Copy().run(gpu, inputs.subspan(c), output.plane(c));
  }
};

}  // namespace

Image compose(std::string_view name, const std::vector<Image>& components) {
  const Image& first = components.front();
  return Node::computing(name,
                         {first.geometry(), first.type(), static_cast<int>(components.size())},
                         std::make_unique<Compose>(), components);
}

}  // namespace voxlane
