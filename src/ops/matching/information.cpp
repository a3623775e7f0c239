#include "ops/matching/information.hpp"

#include "graph/node.hpp"
#include "ops/matching/pairs.hpp"

namespace voxlane {
namespace {

constexpr std::string_view information_file = "ops/matching/information.cl";

}  // namespace

int64_t InformationTable::scratch_bytes(const Box& output, bool on_gpu) const {
  const int64_t histograms = divide_up(pairs_per_pose, portion(on_gpu)) + 1;
  return histograms * output.size[0] * output.size[0] * output.size[2] * 4;
}

void InformationTable::run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const {
  const auto bins = static_cast<int>(output.extent[0]);
  const int64_t cells = int64_t{bins} * bins;
  const int64_t poses = output.extent[2];
  const int64_t portions = divide_up(pairs_per_pose, portion(true));
  const Tile parts = gpu.scratch(PixelType::uint32, {cells, portions, poses});
  const Tile joint = gpu.scratch(PixelType::float32, {cells, 1, poses});
  gpu.launch(kernel(information_file, "count_pairs").define("UNIT", unit), {{portions, poses, 1}},
             inputs[0], parts, static_cast<int>(pairs_per_pose), static_cast<int>(portion(true)),
             bins);
  gpu.launch(kernel(information_file, "add_portions").define("UNIT", unit),
             {{divide_up(cells, 32), poses, 1}}, parts, joint);
  gpu.launch(kernel(information_file, "score_histogram"), {{poses, 1, 1}}, joint, output,
             normalized ? 1 : 0);
}

void InformationSlopes::run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const {
  gpu.launch(kernel(information_file, "look_up_slopes"), items(output.box.count()), inputs[0],
             output, inputs[1]);
}

Image information_table(const Image& pairs, int64_t poses, int bins, bool normalized) {
  auto op = std::make_unique<InformationTable>();
  op->pairs_per_pose = pairs.geometry().voxel_count() / poses;
  op->normalized = normalized;
  return Node::computing("joint histogram", {{.size = {bins, bins + 1, poses}}, PixelType::float32},
                         std::move(op), {pairs});
}

Image information_slopes(const Image& pairs, const Image& table) {
  return Node::computing("information slopes", {pairs.geometry(), PixelType::float32},
                         std::make_unique<InformationSlopes>(), {pairs, table});
}

}  // namespace voxlane
