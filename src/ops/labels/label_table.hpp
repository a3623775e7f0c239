#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace voxlane {

/// A row of unsigned numbers for each label but 0. The first `sums` fields are sums and the rest
/// are maxima, so that rows can be merged in any order, with the same result. tally.cl has its
/// twin.
class LabelTable {
 public:
  using Field = std::uint64_t;
  /// The label, and then its fields.
  using Row = std::span<const Field>;

  LabelTable(int sums, int fields) : sums_(sums), width_(1 + fields) {}

  int sums() const { return sums_; }
  int width() const { return width_; }

  /// Takes whole rows, of which those with label 0 do not count.
  void merge(std::span<const Field> rows);
  void merge(const LabelTable& other) { merge(other.slots_); }

  /// In the order of their labels.
  std::vector<Row> rows() const;

 private:
  Field* slot_for(Field label);

  int sums_;
  int width_;
  /// A hash table, at most half full.
  int slot_bits_ = 4;
  std::vector<Field> slots_ = std::vector<Field>(std::size_t{1} * width_ << slot_bits_);
  std::size_t used_ = 0;
};

}  // namespace voxlane
