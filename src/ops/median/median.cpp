#include "ops/median/median.hpp"

#include "core/border.hpp"
#include "graph/node.hpp"
#include "ops/arguments.hpp"
#include "ops/median/network.hpp"
#include "ops/staged_block.hpp"
#include "ops/staging.hpp"
#include "ops/stencil.hpp"
#include "ops/text/table.hpp"
#include "voxlane/denoise.hpp"

namespace voxlane {

Box Median::input_box(int /*input*/, const Box& output, const Index& extent) const {
  return stencil_box(output, radius, border, extent);
}

void Median::run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const {
  const Keys keys = keys_for(output);
  const auto can_stage = [&](const Index& block) {
    return grown(Box::whole(block), radius).count() * keys.kernel_key_bytes() <= max_local_bytes;
  };
  const auto kernel_for = [&](std::string_view name, const Index& block) {
    Kernel kernel("ops/median/median.cl", name);
    return with_staging(keys.add_to(kernel), block, radius, border);
  };

  // A network's values must fit an item's registers.
  const int64_t window_bytes = window_count() * keys.kernel_key_bytes();
  const int windows = window_bytes <= 128 ? 8 : 4;
  const int axis = MedianNetwork::axis_for(radius);
  Index block{32, group_size / 32, 1};
  block[axis] *= windows;
  if (window_bytes <= 512 && can_stage(block)) {
    return gpu.launch(kernel_for("median_by_network", block)
                          .define("AXIS", axis)
                          .define("WINDOWS", windows)
                          .add_code(MedianNetwork::of(radius, windows).code)
                          .groups_per_unit(window_bytes <= 128 ? 4 : 1),
                      {output.box.block_counts(block), 10 * window_count() * group_size * windows},
                      inputs[0], output, -1);
  }
  const int64_t depth = radius[2] > 0 ? 2 : 1;
  block = {32, group_size / 32 / depth, depth};
  if (!can_stage(block) && depth > 1) block = {8, 8, group_size / 64};
  gpu.launch(kernel_for("median_by_halving", block).define("STAGES", can_stage(block) ? 1 : 0),
             {output.box.block_counts(block), 64 * window_count() * group_size}, inputs[0], output);
}

Image median(const Image& image, const MedianOptions& options) {
  constexpr int64_t max_window = int64_t{1} << 26;
  const auto [rx, ry, rz] = per_axis("median", "radius", options.radius, image.geometry(), 1 << 19);
  const Index radius{rx, ry, image.geometry().dimension() == 3 ? rz : 0};
  if (const int64_t count = Median(radius, {}).window_count(); count > max_window) {
    fail("median: the box has {} voxels, and the most is {}", count, max_window);
  }
  return stencil(image, radius, options.border, [&](const Image& input, Border rule) {
    return Node::computing("median", Format::like(input, input.type()),
                           std::make_unique<Median>(radius, rule), {input});
  });
}

namespace {

const TableEntry median_entry{
    {"median", "The median of a box",
     "As ITK's MedianImageFilter. Keeps the type. NaN counts as the highest value, above infinity. "
     "Boxes of up to 125 voxels, such as 5x5x5 and 11x11, are much quicker for their size than "
     "larger ones."},
    median,
    {{"radius", &MedianOptions::radius, "voxels", "the box is 2 radius + 1 wide"},
     border_key<MedianOptions>()}};

}  // namespace
}  // namespace voxlane
