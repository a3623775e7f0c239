#include "ops/displacement/field_sum.hpp"

#include "core/types.hpp"
#include "graph/node.hpp"

namespace voxlane {

Image sum_of_fields(std::string_view name, const Geometry& grid, int components,
                    const std::vector<TurnedField>& terms, const Affine& ramp) {
  ensure(terms.size() <= 2, "too many fields in a sum");
  auto op = std::make_unique<FieldSum>();
  op->ramp = ramp;
  Format format{grid, PixelType::float32, components};
  std::vector<Image> inputs;
  for (const auto& [field, turn] : terms) {
    inputs.push_back(field);
    op->turns.push_back(turn);
    if (exact_real(field.type()) == PixelType::float64) format.type = PixelType::float64;
  }
  if (terms.empty()) inputs.emplace_back(std::vector<float>(1), Geometry{});
  return Node::computing(name, format, std::move(op), inputs);
}

void FieldSum::run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const {
  const Index block{64, group_size / 64, 4};
  const auto used = [&](std::size_t i) {
    return i < turns.size() ? std::min(inputs[i].components, 3) : 0;
  };
  with_real(output.type, [&]<class Real>(Real) {
    std::vector<Real> factors(ramp.matrix.begin(), ramp.matrix.end());
    factors.insert(factors.end(), ramp.offset.begin(), ramp.offset.end());
    for (const Matrix& turn : turns) factors.insert(factors.end(), turn.begin(), turn.end());
    factors.resize(12 + 2 * 9);
    gpu.launch(Kernel("ops/displacement/field_sum.cl", "field_sum")
                   .define("Real", output.type)
                   .define("Second", inputs.back().stored_type)
                   .define("FIRST_COMPONENTS", used(0))
                   .define("SECOND_COMPONENTS", used(1))
                   .define("COMPONENTS", output.components)
                   .define("TILE_X", block[0])
                   .define("DEPTH", block[2]),
               {output.box.block_counts(block)}, inputs[0], output, inputs.back(), factors);
  });
}

}  // namespace voxlane
