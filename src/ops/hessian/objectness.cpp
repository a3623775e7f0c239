#include "ops/hessian/objectness.hpp"

#include "graph/node.hpp"
#include "ops/arguments.hpp"
#include "ops/text/table.hpp"

namespace voxlane {

void Objectness::run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const {
  constexpr int64_t tile_x = 64;
  with_real(output.type, [&]<class Real>(Real) {
    const auto [a, b, c] = rates();
    const std::array settings{a, b, c, sign(), options.scaled ? 1.0 : 0};
    gpu.launch(Kernel("ops/hessian/objectness.cl", "objectness")
                   .include("ops/hessian/eigenvalues.cl")
                   .define("Real", output.type)
                   .define("DIMENSION", dimension)
                   .define("EXTENTS", extents())
                   .define("TILE_X", tile_x),
               {output.box.block_counts({tile_x, group_size / tile_x, 1}), 512 * group_size},
               inputs[0], output, std::vector<Real>(settings.begin(), settings.end()));
  });
}

Image objectness(const Image& hessian, const ObjectnessOptions& options) {
  constexpr std::string_view name = "objectness";
  if (hessian.components() != 3 && hessian.components() != 6) {
    fail("{}: it takes the 3 or 6 components that `hessian` gives, not {}", name,
         hessian.components());
  }
  const int dimension = hessian.components() == 6 ? 3 : 2;
  if (dimension == 2 && options.structure == Structure::sheet) {
    fail("{}: a 2D image has no sheets", name);
  }
  for (const auto& [key, value] :
       {std::pair{"alpha", options.alpha}, {"beta", options.beta}, {"gamma", options.gamma}}) {
    if (value >= 1e-15 && value <= 1e15) continue;
    fail("{}: {} must be from 1e-15 to 1e15, not {}", name, key, value);
  }
  return Node::computing(name, {hessian.geometry(), filter_real(hessian.type())},
                         std::make_unique<Objectness>(options, dimension), {hessian});
}

template <>
struct Value<Structure> : Choice<Structure> {
  static std::vector<std::string_view> names() { return {"blob", "tube", "sheet"}; }
};

namespace {

const TableEntry objectness_entry{
    {"objectness", "How much a Hessian looks like a tube, a sheet or a blob",
     "Frangi's measure at one scale, as ITK's HessianToObjectnessMeasureImageFilter. It follows "
     "`hessian`. Where two eigenvalues have the same magnitude and opposite signs the measure "
     "jumps, and rounding decides the side. A tensor that is not finite gives 0."},
    objectness,
    {{"structure", &ObjectnessOptions::structure, "", "what to find"},
     {"dark", &ObjectnessOptions::dark, "", "find it on a bright ground"},
     {"alpha", &ObjectnessOptions::alpha, "", "lower admits flatter cross-sections"},
     {"beta", &ObjectnessOptions::beta, "", "higher admits shorter objects"},
     {"gamma", &ObjectnessOptions::gamma, "", "curvature well below this counts as noise"},
     {"scaled", &ObjectnessOptions::scaled, "", "times the largest eigenvalue's magnitude"}}};

}  // namespace
}  // namespace voxlane
