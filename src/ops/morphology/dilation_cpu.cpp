#include <limits>

#include "ops/morphology/dilation.hpp"
#include "ops/staged_block.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/morphology/dilation_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace voxlane::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// keys[i] becomes the highest of itself and keys[i + distance].
template <class Key>
HWY_NOINLINE void merge_ahead(Key* keys, int64_t distance, int64_t count) {
  const hn::ScalableTag<Key> d;
  for (int64_t i = 0; i < count; i += lanes_of(d)) {
    hn::StoreU(hn::Max(hn::LoadU(d, keys + i), hn::LoadU(d, keys + i + distance)), d, keys + i);
  }
}

/// merged[i] becomes the highest of itself and corner[i + offset], for each offset.
template <class Key>
HWY_NOINLINE void merge_rows(const Key* corner, std::span<const int64_t> offsets, Key* merged,
                             int64_t count) {
  const hn::ScalableTag<Key> d;
  constexpr int vectors = 4;
  for (int64_t i = 0; i < count; i += vectors * lanes_of(d)) {
    std::array<hn::Vec<decltype(d)>, vectors> highest;
    for (int v = 0; v < vectors; ++v) highest[v] = hn::LoadU(d, merged + i + v * lanes_of(d));
    for (const int64_t offset : offsets) {
      for (int v = 0; v < vectors; ++v) {
        highest[v] = hn::Max(highest[v], hn::LoadU(d, corner + offset + i + v * lanes_of(d)));
      }
    }
    for (int v = 0; v < vectors; ++v) hn::StoreU(highest[v], d, merged + i + v * lanes_of(d));
  }
}

template <class Key>
class BlockDilation {
 public:
  BlockDilation(const Dilation& op, const Tile& input, const Tile& output, const Box& block)
      : op_(op), output_(output), block_(block), staged_(reach_of(op, input, block)) {
    std::fill_n(staged_.data(), staged_.box().count(), lowest);
    const Box inside = op.input_box(0, block, input.extent);
    for_each_row(inside, [&](const Index& first) {
      load_values(input, first, inside.size[0], staged_.at(first), input.type);
      op.keys.encode(staged_.at(first), inside.size[0]);
    });
  }

  /// Doubles the run that a key stands for, along each axis in turn.
  void by_box() {
    for (int axis = 2; axis >= 0; --axis) {
      const int64_t width = 2 * op_.radius[axis] + 1;
      for (int64_t run = 1; run < width; run *= 2) {
        const int64_t distance = std::min(run, width - run) * staged_.strides()[axis];
        merge_ahead(staged_.data(), distance, (count_ -= distance));
      }
    }
    for_each_row(block_, [&](const Index& first) {
      store(centre_of(first) - staged_.step(op_.radius), first);
    });
  }

  /// Here `merged` starts where a window does, and its values move back as they spread.
  void by_moves(const Cpu& cpu, std::span<const Dilation::Move> moves) {
    std::vector<int64_t> offsets;
    int64_t moved = 0;
    for (const auto& [y, z, spread, rows] : moves) {
      moved += spread;
      offsets.push_back(staged_.step({moved - op_.radius[0], y, z}));
    }
    const int64_t length = staged_.box().size[0];
    const Scratch<Key> merged(length + StagedBlock<Key>::overrun);
    const bool takes_long = moves.size() > 1024;
    for_each_row(block_, [&](const Index& first) {
      if (takes_long) cpu.poll();
      int64_t count = length;
      std::fill_n(merged.data(), count, lowest);
      for (std::size_t m = 0; m < moves.size(); ++m) {
        if (const std::size_t rows = moves[m].rows; rows > 0) {
          merge_rows<Key>(centre_of(first), {&offsets[m], rows}, merged.data(), count);
          m += rows;
        }
        for (int side = 0; side < 2 && m < moves.size(); ++side) {
          merge_ahead(merged.data(), moves[m].spread, (count -= moves[m].spread));
        }
      }
      store(merged.data(), first);
    });
  }

 private:
  static constexpr Key lowest = std::numeric_limits<Key>::min();

  /// The input under the shape, without a ball's rows that no move reads.
  static Box reach_of(const Dilation& op, const Tile& input, Box block) {
    Index reach = op.radius;
    for (int axis = 0; axis < 3; ++axis) {
      block.start[axis] += op.shift[axis];
      if (axis == 0 || op.shape == Shape::box) continue;
      reach[axis] = std::min(reach[axis], input.extent[axis] - 1 + std::abs(op.shift[axis]));
    }
    return grown(block, reach);
  }

  Key* centre_of(const Index& voxel) const {
    return staged_.at({voxel[0] + op_.shift[0], voxel[1] + op_.shift[1], voxel[2] + op_.shift[2]});
  }

  void store(Key* keys, const Index& first) const {
    op_.keys.decode(keys, block_.size[0]);
    store_values(keys, output_.type, block_.size[0], output_, first);
  }

  const Dilation& op_;
  const Tile& output_;
  Box block_;
  StagedBlock<Key> staged_;
  /// The keys from the start of `staged_` that still count.
  int64_t count_ = staged_.box().count();
};

void dilate_block(const Cpu& cpu, const Dilation& op, std::span<const Dilation::Move> moves,
                  const Tile& input, const Tile& output, const Box& block) {
  op.keys.with_key([&]<class Key>(Key) {
    BlockDilation<Key> dilation(op, input, output, block);
    moves.empty() ? dilation.by_box() : dilation.by_moves(cpu, moves);
  });
}

}  // namespace
}  // namespace voxlane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace voxlane {

HWY_EXPORT(dilate_block);

void Dilation::run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const {
  Index block{1024 / size_of(keys.type), radius[1] > 0 ? 32 : 4, radius[2] > 0 ? 32 : 1};
  for (int axis = 0; axis < 3; ++axis) {
    // A ball's time goes into its rows, and a box's into its halo.
    if (axis == 0 || shape == Shape::box) block[axis] = std::max(block[axis], 8 * radius[axis]);
  }
  if (is_column()) block[radius[1] > 0 ? 2 : 1] = 1;
  if (radius[1] + radius[2] == 0) block[1] = 64;
  const auto steps = shape == Shape::box ? std::vector<Move>{} : moves(inputs[0].extent);
  cpu.for_each_block(output.box, block, [&](const Box& part) {
    HWY_DYNAMIC_DISPATCH(dilate_block)(cpu, *this, steps, inputs[0], output, part);
  });
}

}  // namespace voxlane
#endif
