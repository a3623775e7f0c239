#include "ops/gvf/relaxation.hpp"

#include "core/border.hpp"
#include "core/types.hpp"
#include "graph/node.hpp"
#include "ops/march.hpp"

namespace voxlane {

Box Relaxation::input_box(int input, const Box& output, const Index& extent) const {
  return input < 3 ? stencil_box(output, halo(), Border::reflect, extent) : Box::whole(extent);
}

void Relaxation::run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const {
  // The largest tiles whose sweeps all fit in local memory. A march takes every register there is.
  const int64_t tile_x = 32;
  const int64_t rows = output.type == PixelType::float32 ? 7 : 3;
  const int groups_per_unit = dimension == 3 ? 1 : 2;
  const int64_t tile_y = group_size / tile_x * rows;
  Index groups = output.box.block_counts({tile_x - 2 * halo()[0], tile_y - 2 * halo()[1], 1});
  groups[0] *= output.components;
  const int64_t depth = march_depth(groups[2], 2 * halo()[2], groups[0] * groups[1],
                                    int64_t{gpu.units()} * groups_per_unit);
  groups[2] = divide_up(groups[2], depth);
  with_real(output.type, [&]<class Real>(Real) {
    gpu.launch(Kernel("ops/gvf/relaxation.cl", dimension == 3 ? "relax_volume" : "relax_slice")
                   .define("Real", output.type)
                   .define("BORDER", static_cast<int>(Border::reflect))
                   .define("JACOBI", kind == Kind::jacobi ? 1 : 0)
                   .define("SWEEPS", sweeps)
                   .define("TILE_X", tile_x)
                   .define("ROWS", rows)
                   .groups_per_unit(groups_per_unit),
               {groups, 12 * tile_x * tile_y * sweeps * (depth + 2 * halo()[2])}, inputs[0], output,
               inputs[1], inputs[2], inputs[3],
               std::vector<Real>(couplings.begin(), couplings.end()), output.components,
               static_cast<int>(depth));
  });
}

Image relaxed(Image field, const FlowEquation& equation, Relaxation::Kind kind, const Image& rate,
              int sweeps) {
  const Format format = Format::like(field, field.type());
  Relaxation op;
  op.kind = kind;
  op.dimension = format.geometry.dimension();
  op.couplings = couplings_of(format.geometry);
  for (; sweeps > 0; sweeps -= op.sweeps) {
    op.sweeps = std::min(sweeps, Relaxation::most_sweeps);
    field = Node::computing("gvf", format, std::make_unique<Relaxation>(op),
                            {field, equation.source, equation.weights, rate});
  }
  return field;
}

}  // namespace voxlane
