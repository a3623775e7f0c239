#include "ops/sections/sections.hpp"

#include <cmath>
#include <numbers>

#include "graph/node.hpp"
#include "voxlane/ops.hpp"

namespace voxlane {

Box WalkRays::input_box(int input, const Box& output, const Index& extent) const {
  return input == 0 ? Box::whole(extent) : Box{output.start, {extent[0], output.size[1], 1}};
}

std::array<float, Section::rays> WalkRays::cosines() {
  std::array<float, Section::rays> all{};
  for (int ray = 0; ray < Section::rays; ++ray) {
    all[ray] = static_cast<float>(std::cos(2 * std::numbers::pi * ray / Section::rays));
  }
  return all;
}

void WalkRays::run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const {
  const std::array all = cosines();
  gpu.launch(
      Kernel("ops/sections/sections.cl", "walk_rays").define("RAYS", Section::rays),
      {{divide_up(output.box.count(), group_size), 1, 1}, int64_t{128} * group_size * most_steps},
      inputs[0], output, inputs[1], gpu.table(std::vector(all.begin(), all.end())), most_steps);
}

Image half_widths(const Image& height, const std::vector<Section>& sections, double step,
                  double reach) {
  const Geometry& grid = height.geometry();
  std::vector<float> rows;
  rows.reserve(9 * sections.size());
  for (const Section& section : sections) {
    for (const auto& [vector, length] :
         {std::pair{section.centre, 1.0}, {section.u, step}, {section.v, step}}) {
      for (int axis = 0; axis < 3; ++axis) {
        rows.push_back(static_cast<float>(vector[axis] * length / grid.spacing[axis]));
      }
    }
  }
  const int64_t count = std::ssize(sections);
  const auto steps = static_cast<int>(std::min(std::ceil(reach / step), 1e5));
  return step * Node::computing("rays", {{.size = {Section::rays, count, 1}}, PixelType::float32},
                                std::make_unique<WalkRays>(steps),
                                {cast(height, {PixelType::float32}),
                                 Image(std::move(rows), {.size = {9, count, 1}})});
}

}  // namespace voxlane
