#include "ops/labels/tally.hpp"

#include "core/types.hpp"
#include "graph/node.hpp"

namespace voxlane {
namespace {

/// What follows the slots of a GPU's table.
struct Outcome {
  int64_t is_full, has_other_values, rows;
};

}  // namespace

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
  const auto slot_kernel = [&](std::string_view name) {
    return Kernel("ops/labels/slots.cl", name).define("WIDTH", table.width());
  };
  const int64_t likely = std::max(std::ssize(ranges_), labels.box.count() >> 13) + 16;
  for (auto slot_bits = static_cast<int>(std::bit_width(Field(likely))) + 1;; slot_bits += 3) {
    slot_bits = std::min(slot_bits, 31);
    const int64_t row_bytes = table.width() * int64_t{sizeof(Field)};
    const int64_t table_bytes = row_bytes << slot_bits;
    const Buffer slots = gpu.device().pool().take(table_bytes + int64_t{sizeof(Outcome)});
    const Buffer found = gpu.device().pool().take(table_bytes);
    const Grid each_slot{{divide_up(int64_t{1} << slot_bits, group_size), 1, 1}};
    gpu.launch(slot_kernel("clear_slots"), each_slot, output, output, slots, slot_bits);
    gpu.launch(kernel,
               {labels.box.block_counts({64, group_size / 64 * rows, 1}), 256 * group_size * rows},
               labels, output, intensity, ranges, static_cast<std::uint32_t>(ranges_.size()), slots,
               slot_bits);
    gpu.launch(slot_kernel("collect_rows"), each_slot, output, output, slots, slot_bits, found);
    const Outcome outcome = gpu.read<Outcome>(slots.part(table_bytes, sizeof(Outcome)))[0];
    if (outcome.has_other_values != 0) refuse_labels();
    if (outcome.rows == 0) return;
    if (outcome.is_full == 0) {
      return table.merge(gpu.read<Field>(found.part(0, outcome.rows * row_bytes)));
    }
    if (slot_bits == 31) fail<OutOfMemory>("{}: there are too many labels", name_);
  }
}

}  // namespace voxlane
