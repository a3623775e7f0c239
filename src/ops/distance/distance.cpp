#include "ops/distance/distance.hpp"

#include "graph/node.hpp"
#include "ops/bits.hpp"
#include "ops/expression.hpp"
#include "ops/text/table.hpp"
#include "voxlane/morphology.hpp"
#include "voxlane/ops.hpp"
#include "voxlane/segment.hpp"

namespace voxlane {

int64_t RowDistance::scratch_bytes(const Box& output, bool on_gpu) const {
  return on_gpu ? word_count(output) * int64_t{sizeof(Word)} : 0;
}

void RowDistance::run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const {
  const Tile words = gpu.scratch(PixelType::uint32, word_counts(output.box));
  pack_bits(gpu, inputs[0].window(output.box), words);
  gpu.launch(Kernel("ops/distance/row_distance.cl", "row_distance").include("ops/bits.cl"),
             word_grid(output.box, 1024 + 4 * words.box.size[0]), words, output, spacing);
}

int64_t ColumnDistance::scratch_bytes(const Box& output, bool on_gpu) const {
  if (!on_gpu) return 0;
  return (gap_count(output) + Box::whole(source_counts(output)).count()) * int64_t{sizeof(float)};
}

void ColumnDistance::run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const {
  const Tile input = inputs[0].window(output.box);
  const Tile gaps = gpu.scratch(PixelType::float32, {gap_count(output.box), 1, 1});
  const Tile minima = gpu.scratch(PixelType::float32, source_counts(output.box));
  const auto kernel = [&](std::string_view name) {
    return Kernel("ops/distance/column_distance.cl", name)
        .define("AXIS", axis)
        .define("CHUNK", gpu_chunk);
  };
  Index block{32, 1, 1};
  block[axis] = group_size / 32;
  const Index groups = Box::whole(chunk_counts(output.box)).block_counts(block);
  gpu.launch(kernel("chunk_minima"), {minima.box.block_counts(block)}, input, minima, gaps,
             spacing);
  gpu.launch(kernel("column_distance").define("TAKES_ROOT", takes_root ? 1 : 0),
             {groups, group_size * (4096 + 8 * output.box.size[axis])}, input, output, minima, gaps,
             spacing, no_distance);
}

namespace {

Image distance_to(std::string_view name, const Image& mask, bool squared = false) {
  const Geometry& grid = mask.geometry();
  for (int axis = 0; axis < grid.dimension(); ++axis) {
    if (grid.spacing[axis] >= 1e-15 && grid.spacing[axis] <= 1e10) continue;
    fail("{}: float32 cannot hold squares at a spacing of {} mm", name, grid.spacing[axis]);
  }
  const Format format = Format::like(mask, PixelType::float32);
  Image result =
      Node::computing(name, format, std::make_unique<RowDistance>(grid.spacing[0]), {mask});
  for (int axis = 1; axis < grid.dimension(); ++axis) {
    const bool takes_root = axis + 1 == grid.dimension() && !squared;
    result = Node::computing(name, format,
                             std::make_unique<ColumnDistance>(axis, grid.spacing[axis], takes_root),
                             {result});
  }
  return result;
}

}  // namespace

Image distance(const Image& image) {
  return distance_to("distance", as_mask("distance", image));
}

Image signed_distance(const Image& image, const SignedDistanceOptions& options) {
  constexpr std::string_view name = "signed_distance";
  const Image voxels = as_mask(name, image);
  const Image contour = (voxels != 0) > erode(voxels != 0, {.shape = Shape::box});
  Expression e;
  const auto number = [&](double value) { return e.constant(value, PixelType::float32); };
  int length = e.voxel(distance_to(name, contour, options.squared));
  int is_negative = e.apply(options.inside_positive ? Opcode::equal : Opcode::not_equal,
                            e.convert(e.voxel(voxels), PixelType::float32), number(0));
  if (options.squared) {
    // With no contour, ITK leaves the largest float everywhere.
    const int most = number(std::numeric_limits<float>::max());
    is_negative = e.apply(Opcode::masked, is_negative, e.apply(Opcode::less, length, most));
    length = e.apply(Opcode::at_most, length, most);
  }
  // In this form the contour is 0, and not -0.
  e.apply(Opcode::subtract, length,
          e.apply(Opcode::masked, e.apply(Opcode::add, length, length), is_negative));
  return e.image(name);
}

namespace {

struct DistanceStep {};

const TableEntry distance_entry{
    {"distance", "The distance in mm to the nearest voxel that is not 0",
     "Exact and Euclidean, between voxels' centres, in float32. With no such voxel it is 1.8e19. "
     "NaN and infinities are foreground."},
    +[](const Image& image, const DistanceStep& /*step*/) { return distance(image); },
    {}};

const TableEntry signed_distance_entry{
    {"signed_distance", "The distance in mm to a mask's outermost voxels, negative inside",
     "As ITK's SignedMaurerDistanceMapImageFilter. The outermost voxels are those with a 0 among "
     "their 26 neighbours, or 8 in 2D; the image's border is not one. With none, the distance is "
     "1.8e19. NaN and infinities are foreground."},
    signed_distance,
    {{"inside_positive", &SignedDistanceOptions::inside_positive, "", "turns the sign round"},
     {"squared", &SignedDistanceOptions::squared, "",
      "mm², with the same sign; 3.4e38 where there is nothing to measure to"}}};

}  // namespace
}  // namespace voxlane
