#include "ops/labels/tally.hpp"

#include "core/types.hpp"
#include "graph/node.hpp"

namespace voxlane {

Image NotingOp::apply(std::string_view name, std::unique_ptr<const NotingOp> op,
                      const std::vector<Image>& inputs) {
  const Index& size = inputs[0].geometry().size;
  return Node::computing(name, {{.size = {1, size[1], size[2]}}, PixelType::uint8}, std::move(op),
                         inputs);
}

void TallyLabels::refuse_labels() const {
  fail("{}: labels are whole numbers from 0 to 4294967295, and this image has other values", name_);
}

LabelTable& TallyLabels::table_for(const Tile& output) const {
  const bool is_first = output.box.start == Index{};
  if (result_) return is_first ? *result_ = empty_table(kind_) : *result_;
  if (is_first) *output.notes = empty_table(kind_);
  return std::any_cast<LabelTable&>(*output.notes);
}

void TallyLabels::run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const {
  using Field = LabelTable::Field;
  constexpr int64_t rows = 64;
  LabelTable& table = table_for(output);
  const Tile labels = inputs[0].window(rows_behind(output.box, inputs[0].extent));
  const Tile& intensity = inputs.size() > 1 ? inputs[1] : output;
  const Buffer ranges = gpu.table(ranges_.empty() ? std::vector<Range>(1) : ranges_);
  const Kernel kernel = Kernel("ops/labels/tally.cl", "tally_labels")
                            .define("KIND", static_cast<int>(kind_))
                            .define("SUMS", table.sums())
                            .define("WIDTH", table.width())
                            .define("PART_BITS", part_bits)
                            .define("ROWS", rows)
                            .define("Real", PixelType::float64)
                            .define("Intensity", intensity.type)
                            .define("HAS_INTENSITY", inputs.size() > 1 ? 1 : 0)
                            .groups_per_unit(3);
  // The last two fields tell of a full table, and of a value that is no label.
  const int64_t likely = std::max(std::ssize(ranges_), labels.box.count() >> 13) + 16;
  for (auto slot_bits = static_cast<int>(std::bit_width(Field(likely))) + 1;; slot_bits += 3) {
    slot_bits = std::min(slot_bits, 31);
    const Buffer slots = gpu.table(std::vector<Field>((Field{1} << slot_bits) * table.width() + 2));
    gpu.launch(kernel,
               {labels.box.block_counts({64, group_size / 64 * rows, 1}), 256 * group_size * rows},
               labels, output, intensity, ranges, static_cast<std::uint32_t>(ranges_.size()), slots,
               slot_bits);
    const std::vector<Field> found = gpu.read<Field>(slots);
    if (found.back() != 0) refuse_labels();
    if (found[found.size() - 2] == 0) return table.merge(std::span(found).first(found.size() - 2));
    if (slot_bits == 31) fail<OutOfMemory>("{}: there are too many labels", name_);
  }
}

}  // namespace voxlane
