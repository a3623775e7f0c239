#include "ops/components/components.hpp"

#include "graph/node.hpp"
#include "ops/components/seams.hpp"
#include "ops/labels/lookup.hpp"
#include "ops/labels/text.hpp"

namespace voxlane {

int64_t LabelObjects::scratch_bytes(const Box& output, bool /*on_gpu*/) const {
  // No device has this much, so the planner cuts a box whose segments 32 bits cannot number.
  constexpr int64_t too_much = int64_t{1} << 56;
  const int64_t words = word_count(output);
  if (!std::in_range<Word>(words * segments_per_word)) return too_much;
  return (words * (segments_per_word + 2) + divide_up(words, group_size) + 1) *
         int64_t{sizeof(Word)};
}

std::uint32_t LabelObjects::labels_before(const Tile& output) const {
  if (!in_slabs_) return 0;
  if (output.box.start == Index{}) output.notes->emplace<Seams>(output.extent[0], is_full_);
  return std::any_cast<Seams&>(*output.notes).label_count();
}

void LabelObjects::note_slab(const Tile& output, std::uint32_t count) const {
  const auto face_at = [&](int64_t index) {
    Index first{};
    first[last_axis_] = index;
    Seams::Labels face(output.box.count() / output.box.size[last_axis_]);
    output.buffer.device->download(output.run_at(first, std::ssize(face)), face.data());
    return face;
  };
  std::any_cast<Seams&>(*output.notes)
      .add_slab(count, face_at(output.box.start[last_axis_]),
                face_at(output.box.end(last_axis_) - 1));
}

void LabelObjects::run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const {
  const Index counts = word_counts(output.box);
  const Grid grid = word_grid(output.box, 2048);
  const Tile words = gpu.scratch(PixelType::uint32, counts);
  const Tile parents =
      gpu.scratch(PixelType::uint32, {word_count(output.box), segments_per_word, 1});
  const Tile roots = gpu.scratch(PixelType::uint32, counts);
  const Tile totals = gpu.scratch(PixelType::uint32, {grid.groups[0] + 1, 1, 1});
  const auto kernel = [&](std::string_view name) {
    return Kernel("ops/components/components.cl", name).include("ops/bits.cl");
  };
  pack_bits(gpu, inputs[0].window(output.box), words);
  gpu.launch(kernel("start_sets"), grid, words, parents);
  gpu.launch(kernel("unite_sets").define("FULL", is_full_ ? 1 : 0), grid, words, parents);
  gpu.launch(kernel("count_roots"), grid, words, roots, parents, totals);
  gpu.launch(kernel("sum_counts"), {{1, 1, 1}}, words, totals);
  gpu.launch(kernel("write_labels"), grid, words, output, parents, roots, totals,
             labels_before(output));
  if (in_slabs_) note_slab(output, gpu.read<Word>(totals.run_at({grid.groups[0], 0, 0}, 1))[0]);
}

Image components(const Image& image, const ComponentsOptions& options) {
  constexpr std::string_view name = "components";
  const Image voxels = as_mask(name, image);
  const auto labelled = [&](bool in_slabs) {
    return Node::computing(name, Format::like(image, PixelType::uint32),
                           std::make_unique<LabelObjects>(options.connectivity,
                                                          image.geometry().dimension(), in_slabs),
                           {voxels});
  };
  const Image joined =
      look_up("join slabs", {labelled(true)}, PixelType::uint32, [](const std::any& notes) {
        return LabelMap{.values = std::any_cast<const Seams&>(notes).final_labels()};
      });
  return Node::with_tiled_form(labelled(false), joined);
}

namespace {

const TableEntry components_entry{
    {"components", "Number the connected objects of a mask",
     "As ITK's ConnectedComponentImageFilter: every value but 0 is foreground, and objects are "
     "numbered from 1 in the order of their first voxels, in uint32. NaN and infinities are "
     "foreground."},
    components,
    {connectivity_key<ComponentsOptions>()}};

}  // namespace
}  // namespace voxlane
