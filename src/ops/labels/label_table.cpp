#include "ops/labels/label_table.hpp"

#include <algorithm>
#include <utility>

namespace voxlane {

LabelTable::Field* LabelTable::slot_for(Field label) {
  // Each size mixes in its own way: rows that come in the order of their slots would pile up.
  const Field mixed = (label + slot_bits_) * 0x9e3779b97f4a7c15;
  std::size_t slot = (mixed ^ mixed >> 32) * 0xd6e8feb86659fd93 >> (64 - slot_bits_);
  while (slots_[slot * width_] != label && slots_[slot * width_] != 0) {
    slot = (slot + 1) & ((std::size_t{1} << slot_bits_) - 1);
  }
  return &slots_[slot * width_];
}

void LabelTable::merge(std::span<const Field> rows) {
  for (std::size_t first = 0; first < rows.size(); first += width_) {
    const Field* row = &rows[first];
    if (row[0] == 0) continue;
    Field* own = slot_for(row[0]);
    for (int i = 1; i < width_; ++i)
      own[i] = i <= sums_ ? own[i] + row[i] : std::max(own[i], row[i]);
    if (std::exchange(own[0], row[0]) != 0 || 2 * ++used_ <= slots_.size() / width_) continue;
    slot_bits_ += 2;
    used_ = 0;
    merge(std::exchange(slots_, std::vector<Field>(4 * slots_.size())));
  }
}

std::vector<LabelTable::Row> LabelTable::rows() const {
  std::vector<std::pair<Field, const Field*>> order;
  for (std::size_t first = 0; first < slots_.size(); first += width_) {
    if (slots_[first] != 0) order.emplace_back(slots_[first], &slots_[first]);
  }
  std::ranges::sort(order);
  std::vector<Row> all;
  all.reserve(order.size());
  for (const auto& [label, row] : order) all.emplace_back(row, width_);
  return all;
}

}  // namespace voxlane
