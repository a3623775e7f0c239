#include "ops/gvf/dot.hpp"

#include <numeric>

#include "graph/node.hpp"

namespace voxlane {

void DotPortions::run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const {
  const Index& size = portions_.size();
  gpu.launch(Kernel("ops/gvf/dot.cl", "dot_portions"),
             {output.box.size, 16 * Box::whole(size).count() * inputs[0].components}, inputs[0],
             output, inputs[1], static_cast<int>(size[1]), static_cast<int>(size[2]),
             inputs[0].components);
}

double dot_product(const Image& a, const Image& b, Rounds& rounds) {
  const Portions portions(a.geometry().size, 1 << 12);
  const std::vector<double> sums =
      rounds.read(Node::computing("dot product", {{portions.result_size(1)}, PixelType::float64},
                                  std::make_unique<DotPortions>(portions), {a, b}));
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

}  // namespace voxlane
