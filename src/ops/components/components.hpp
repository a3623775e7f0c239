#pragma once

// Connected components by union-find over segments: the runs of set bits within each word of the
// packed mask. A segment's number is 16 times its word's plus its place in the word, and a set's
// root is its lowest number, so counting the roots in order gives ITK's labels.

#include "graph/op.hpp"
#include "ops/bits.hpp"
#include "voxlane/segment.hpp"

namespace voxlane {

/// Labels the objects in its box of a uint8 mask.
class LabelObjects final : public Op {
 public:
  static constexpr int64_t segments_per_word = word_bits / 2;

  /// `in_slabs`, it labels slabs apart, and notes in Seams which labels are one object.
  LabelObjects(Connectivity connectivity, int dimension, bool in_slabs)
      : is_full_(connectivity == Connectivity::full),
        last_axis_(dimension - 1),
        in_slabs_(in_slabs) {}

  Box input_box(int /*input*/, const Box& output, const Index& /*extent*/) const override {
    return output;
  }

  bool fills_whole(int axis) const override { return !in_slabs_ || axis != last_axis_; }
  bool takes_notes() const override { return in_slabs_; }
  bool takes_store_hook() const override { return !in_slabs_; }
  int64_t scratch_bytes(const Box& output, bool on_gpu) const override;
  double effort() const override { return 2; }
  void run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const override;
  void run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const override;

 private:
  /// How many labels the slabs before this one have taken.
  std::uint32_t labels_before(const Tile& output) const;

  /// Adds a slab with `count` labels to the notes.
  void note_slab(const Tile& output, std::uint32_t count) const;

  bool is_full_;
  int last_axis_;
  bool in_slabs_;
};

}  // namespace voxlane
