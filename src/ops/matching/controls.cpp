#include "ops/matching/controls.hpp"

#include "graph/node.hpp"
#include "ops/compose.hpp"
#include "voxlane/ops.hpp"

namespace voxlane {
namespace {

std::vector<Image> first_three(const Image& image) {
  return {component(image, {0}), component(image, {1}), component(image, {2})};
}

}  // namespace

Image controls_at_rest(const Image& controls) {
  std::vector parts = first_three(controls);
  parts.resize(control_state_components, 0 * parts[0]);
  return compose("controls at rest", parts);
}

Image controls_of(const Image& state) {
  return compose("controls", first_three(state));
}

void AdvanceControls::run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const {
  gpu.launch(kernel("ops/matching/controls.cl", "advance_controls"), items(3 * output.box.count()),
             inputs[0], output, inputs[1], inputs.back(), inputs.size() > 2 ? 1 : 0, weights, adam,
             limit);
}

Image advance_controls(const Image& state, const Image& pull, double weight,
                       const Restraint& restraint, const Adam& adam) {
  const Geometry& grid = state.geometry();
  ensure(std::min(grid.size[0], grid.size[1]) >= 4, "too few control points");
  const double per_area = 1 / (grid.spacing[0] * grid.spacing[0]);
  const double bending = 2 * std::pow(restraint.stiffness * per_area, 2);
  auto op = std::make_unique<AdvanceControls>();
  // The Laplacian of the Laplacian weighs the neighbours by -12, 2 and 1.
  op->weights = {static_cast<float>(weight),
                 static_cast<float>(12 * bending + 2 * restraint.tension * per_area),
                 static_cast<float>(-2 * bending), static_cast<float>(-bending)};
  op->adam = adam;
  op->limit = restraint.limit;
  std::vector inputs{state, pull};
  if (restraint.earlier) inputs.push_back(*restraint.earlier);
  return Node::computing("advance controls", Format::like(state, PixelType::float32), std::move(op),
                         inputs);
}

}  // namespace voxlane
