#pragma once

// What each label of an image has: counts, places and intensities, all as integers, so that neither
// threads nor tiles can change a bit.

#include <bit>

#include "graph/op.hpp"
#include "ops/labels/label_table.hpp"
#include "voxlane/image.hpp"

namespace voxlane {

/// An op that reads whole rows for its notes alone. Its result has a byte for each row, never set.
class NotingOp : public Op {
 public:
  /// The image that stands for the notes.
  static Image apply(std::string_view name, std::unique_ptr<const NotingOp> op,
                     const std::vector<Image>& inputs);

  static Box rows_behind(Box output, const Index& extent) {
    output.size[0] = extent[0];
    return output;
  }

  Box input_box(int /*input*/, const Box& output, const Index& extent) const final {
    return rows_behind(output, extent);
  }

  bool takes_notes() const final { return true; }
  bool takes_store_hook() const final { return false; }
};

/// Notes a LabelTable of its first input. A second one gives intensities.
class TallyLabels final : public NotingOp {
 public:
  /// tally.cl knows these, and the places in their rows, by number.
  enum class Kind : std::uint8_t { sizes, shapes, moments };

  /// Every kind starts with a count. Lowest values are held as the maxima of their complements.
  enum Shapes : std::uint8_t { voxels = 1, index_sums, lowest = 5, highest = 8, least = 11, most };
  /// Of shares of a label's range, and of their squares: each a high and a low part.
  enum Moments : std::uint8_t { finite = 1, sum = 2, squares = 4 };
  static constexpr int part_bits = 24;

  /// For moments: value = origin + share / scale, with a share from 0 to 1.
  struct Range {
    double label, origin, scale;
  };

  /// `ranges` is for moments, and has every label in order.
  TallyLabels(std::string_view name, Kind kind, std::vector<Range> ranges = {},
              std::shared_ptr<LabelTable> result = {})
      : name_(name), kind_(kind), ranges_(std::move(ranges)), result_(std::move(result)) {}

  static LabelTable empty_table(Kind kind) {
    if (kind == Kind::shapes) return {4, 12};
    return kind == Kind::sizes ? LabelTable(1, 1) : LabelTable(5, 5);
  }

  /// A field in the order of the values, and never 0.
  static LabelTable::Field field_of(double value) {
    const auto bits = std::bit_cast<LabelTable::Field>(value);
    return bits >> 63 ? ~bits : bits | LabelTable::Field{1} << 63;
  }

  static double value_of(LabelTable::Field field) {
    return std::bit_cast<double>(field >> 63 ? field << 1 >> 1 : ~field);
  }

  void run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const override;
  void run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const override;

  [[noreturn]] void refuse_labels() const;
  Kind kind() const { return kind_; }
  const std::vector<Range>& ranges() const { return ranges_; }

 private:
  /// In the notes, or in `result`, where the caller has given one.
  LabelTable& table_for(const Tile& output) const;

  std::string_view name_;
  Kind kind_;
  std::vector<Range> ranges_;
  std::shared_ptr<LabelTable> result_;
};

}  // namespace voxlane
