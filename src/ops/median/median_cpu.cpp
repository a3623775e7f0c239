// Each step of a network runs on a few vectors of neighbours along x, which pays for looking it up.

#include <limits>

#include "ops/median/median.hpp"
#include "ops/median/network.hpp"
#include "ops/staged_block.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/median/median_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace voxlane::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr int windows = 8;
/// A step often needs what the one before has stored. Four vectors hide that wait, but more than
/// 128 keys would be wasted on the ends of rows.
template <class Key>
constexpr int64_t slot_keys =
    std::clamp<int64_t>(4 * HWY_MAX_BYTES, 128, 128 * sizeof(Key)) / sizeof(Key);
/// Beyond this, a network's slots leave the cache.
constexpr int64_t max_network_window = 1400;

/// A network's step by offsets, in keys. A load has its source in `b`.
struct Instruction {
  std::int32_t a, b, low, high;
};

template <class Key>
HWY_NOINLINE void run_network(std::span<const Instruction> program, const Key* corner, Key* slots) {
  const hn::ScalableTag<Key> d;
  constexpr int64_t width = slot_keys<Key>;
  for (const auto [a, b, low, high] : program) {
    if (a < 0) {
      for (int64_t i = 0; i < width; i += lanes_of(d)) {
        hn::Store(hn::LoadU(d, corner + b + i), d, slots + low + i);
      }
      continue;
    }
    for (int64_t i = 0; i < width; i += lanes_of(d)) {
      const auto one = hn::Load(d, slots + a + i);
      const auto other = hn::Load(d, slots + b + i);
      hn::Store(hn::Min(one, other), d, slots + low + i);
      hn::Store(hn::Max(one, other), d, slots + high + i);
    }
  }
}

void store_medians(void* keys, const Tile& output, const Index& first, int64_t count) {
  Median::keys_for(output).decode(keys, count);
  store_values(keys, output.type, count, output, first);
}

template <class Key>
void by_network(const Median& op, const Tile& input, const Tile& output, const Box& block) {
  constexpr int64_t width = slot_keys<Key>;
  const MedianNetwork& network = MedianNetwork::of(op.radius, windows);
  const int axis = MedianNetwork::axis_for(op.radius);
  // Windows beyond the block read zeros, and are dropped.
  Box bundles = block;
  bundles.size[axis] = round_up(block.size[axis], windows);
  const StagedBlock<Key> staged(grown(bundles, op.radius));
  const Box needed = grown(block, op.radius);
  for_each_row(needed, [&](const Index& first) {
    load_values(input, op.border, first, needed.size[0], staged.at(first), input.type);
  });
  Median::keys_for(input).encode(staged.data(), staged.box().count());

  const auto place = [&](int slot) {
    return static_cast<std::int32_t>((slot < 0 ? network.slots : slot) * width);
  };
  std::vector<Instruction> program;
  program.reserve(network.steps.size());
  for (const auto& [a, b, low, high, voxel] : network.steps) {
    program.push_back({a < 0 ? a : place(a),
                       a < 0 ? static_cast<std::int32_t>(staged.step(voxel)) : place(b), place(low),
                       place(high)});
  }
  const Scratch<Key> slots((network.slots + 1) * width);
  const int64_t pitch = round_up(block.size[0], width);
  const Scratch<Key> rows(windows * pitch);
  for_each_row(block, [&](Index first) {
    if ((first[axis] - block.start[axis]) % windows != 0) return;
    const Key* corner = staged.at(first) - staged.step(op.radius);
    for (int64_t x = 0; x < pitch; x += width) {
      run_network<Key>(program, corner + x, slots.data());
      for (int i = 0; i < windows; ++i) {
        std::copy_n(slots.data() + place(network.medians[i]), width, rows.data() + i * pitch + x);
      }
    }
    for (int i = 0; i < windows && first[axis] < block.end(axis); ++i, ++first[axis]) {
      store_medians(rows.data() + i * pitch, output, first, block.size[0]);
    }
  });
}

/// The medians of a vector of windows, which start at `corner`. A Wide can count a window too.
template <class Wide>
HWY_NOINLINE void halve(const Median& op, const Wide* corner, const Index& strides, Wide* medians) {
  const hn::ScalableTag<Wide> d;
  const auto for_each_key = [&](const auto& body) HWY_ATTR {
    for (int64_t z = 0; z <= 2 * op.radius[2]; ++z) {
      for (int64_t y = 0; y <= 2 * op.radius[1]; ++y) {
        const Wide* row = corner + y * strides[1] + z * strides[2];
        for (int64_t x = 0; x <= 2 * op.radius[0]; ++x) body(hn::LoadU(d, row + x));
      }
    }
  };
  auto low = hn::LoadU(d, corner);
  auto high = low;
  for_each_key([&](auto key) HWY_ATTR {
    low = hn::Min(low, key);
    high = hn::Max(high, key);
  });
  const auto half = hn::Set(d, static_cast<Wide>(op.window_count() / 2));
  for (auto open = hn::Lt(low, high); !hn::AllFalse(d, open);) {
    const auto middle = hn::Add(hn::And(low, high), hn::ShiftRight<1>(hn::Xor(low, high)));
    auto above = hn::Zero(d);
    for_each_key([&](auto key)
                     HWY_ATTR { above = hn::Sub(above, hn::VecFromMask(d, hn::Gt(key, middle))); });
    const auto rises = hn::Gt(above, half);
    low = hn::IfThenElse(rises, hn::Add(middle, hn::Set(d, 1)), low);
    high = hn::IfThenElse(rises, high, middle);
    // With half of them above, no key lies between the median and the middle.
    open = hn::AndNot(hn::Eq(above, half), hn::And(open, hn::Lt(low, high)));
  }
  for_each_key([&](auto key)
                   HWY_ATTR { low = hn::IfThenElse(hn::Gt(key, high), low, hn::Max(low, key)); });
  hn::Store(low, d, medians);
}

template <class Key>
void by_halving(const Cpu& cpu, const Median& op, const Tile& input, const Tile& output,
                const Box& block) {
  using Wide = std::common_type_t<Key, std::int32_t>;
  const StagedBlock<Wide> staged(grown(block, op.radius));
  const int64_t length = staged.box().size[0];
  const Scratch<Key> keys(length);
  for_each_row(staged.box(), [&](const Index& first) {
    load_values(input, op.border, first, length, keys.data(), input.type);
    Median::keys_for(input).encode(keys.data(), length);
    std::copy_n(keys.data(), length, staged.at(first));
  });
  const Scratch<Wide> medians(round_up(block.size[0], row_padding));
  for_each_row(block, [&](const Index& first) {
    const Wide* corner = staged.at(first) - staged.step(op.radius);
    for (int64_t x = 0; x < block.size[0]; x += lanes_of(hn::ScalableTag<Wide>())) {
      cpu.poll();
      halve(op, corner + x, staged.strides(), medians.data() + x);
    }
    std::copy_n(medians.data(), block.size[0], keys.data());
    store_medians(keys.data(), output, first, block.size[0]);
  });
}

void median_block(const Cpu& cpu, const Median& op, const Tile& input, const Tile& output,
                  const Box& block) {
  Median::keys_for(input).with_key([&]<class Key>(Key) {
    if (op.window_count() <= max_network_window) return by_network<Key>(op, input, output, block);
    by_halving<Key>(cpu, op, input, output, block);
  });
}

}  // namespace
}  // namespace voxlane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace voxlane {

HWY_EXPORT(median_block);

void Median::run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const {
  // Heavy blocks are small, so that the work can be stopped soon.
  const int64_t side = window_count() <= 343 ? 16 : 8;
  const Index block = radius[2] > 0 ? Index{16 * side, side, side} : Index{512, 4 * side, 1};
  cpu.for_each_block(output.box, block, [&](const Box& part) {
    HWY_DYNAMIC_DISPATCH(median_block)(cpu, *this, inputs[0], output, part);
  });
}

}  // namespace voxlane
#endif
