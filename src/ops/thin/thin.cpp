#include "ops/thin/thin.hpp"

#include <atomic>
#include <bit>

#include "graph/node.hpp"
#include "ops/bits.hpp"
#include "ops/thin/topology.hpp"

namespace voxlane {
namespace {

/// Calls `peel` for each turn, in rounds, until `has_changed` says that none takes a voxel.
void take_turns(const Geometry& grid, const std::function<void(const Thinning::Turn&)>& peel,
                const std::function<bool()>& has_changed) {
  const int axes = grid.dimension();
  const double finest = std::ranges::min(std::span(grid.spacing).first(axes));
  for (const int finishes : {0, 1}) {
    // A coarse axis sits out rounds, or a vessel along it would shorten faster than it thins.
    std::array<double, 3> credit{};
    // A bit for each axis that has had a turn since the last change.
    for (int idle = 0; idle != (1 << axes) - 1;) {
      for (int axis = axes - 1; axis >= 0; --axis) {
        credit[axis] += finishes ? 1 : std::max(finest / grid.spacing[axis], 1.0 / 16);
        if (credit[axis] < 1) continue;
        credit[axis] -= 1;
        idle |= 1 << axis;
        for (const int way : {-1, 1}) peel({axis, way, finishes});
      }
      if (has_changed()) idle = 0;
    }
  }
}

/// The CPU's packed mask. Whole words are passed over unless they have a voxel on the side peeled.
class PackedMask {
 public:
  PackedMask(Cpu& cpu, const Box& box)
      : size_(box.size),
        counts_(word_counts(box)),
        words_(cpu.scratch<Word>(word_count(box))),
        exposed_(cpu.scratch<Word>(word_count(box))),
        kept_(cpu.scratch<Word>(word_count(box))) {}

  Word* row(int64_t y, int64_t z) const { return words_ + place(0, y, z); }
  void forget_isthmuses(int64_t y, int64_t z) {
    std::fill_n(kept_ + place(0, y, z), counts_[0], 0);
  }

  void expose(int64_t y, int64_t z, const Thinning::Turn& turn) {
    for (int64_t column = 0, at = place(0, y, z); column < counts_[0]; ++column, ++at) {
      exposed_[at] = words_[at] & ~(turn.finishes ? 0 : kept_[at]);
      if (exposed_[at] == 0) continue;
      const Windows around = windows_at(column, y, z);
      const int side = 13 + turn.way * std::array{1, 3, 9}[turn.axis];
      exposed_[at] &= ~static_cast<Word>(around[side / 3] >> side % 3);
      if (turn.finishes) continue;
      const int64_t edge = turn.way < 0 ? 0 : size_[turn.axis] - 1;
      if (Index{column, y, z}[turn.axis] == (turn.axis == 0 ? edge / word_bits : edge)) {
        exposed_[at] &= turn.axis == 0 ? ~(Word{1} << edge % word_bits) : 0;
      }
      kept_[at] |= chosen(exposed_[at], around, is_isthmus);
      exposed_[at] &= ~kept_[at];
    }
  }

  /// Takes the row's two subfields in turn. Gives whether it took a voxel.
  bool peel(int64_t y, int64_t z, const Thinning::Turn& turn) {
    Word taken = 0;
    for (const Word parity : {0x55555555U, 0xaaaaaaaaU}) {
      for (int64_t column = 0, at = place(0, y, z); column < counts_[0]; ++column, ++at) {
        if ((exposed_[at] & parity) == 0) continue;
        const Word gone = chosen(exposed_[at] & parity, windows_at(column, y, z), [&](auto object) {
          return is_simple(object) && !(turn.finishes && is_end(object));
        });
        words_[at] &= ~gone;
        taken |= gone;
      }
    }
    return taken != 0;
  }

 private:
  /// A word of each of nine rows, with one more voxel at either end.
  using Windows = std::array<std::uint64_t, 9>;

  int64_t place(int64_t column, int64_t y, int64_t z) const {
    return column + (y + z * counts_[1]) * counts_[0];
  }

  Windows windows_at(int64_t column, int64_t y, int64_t z) const {
    Windows windows{};
    for (int i = 0; i < 9; ++i) {
      const int64_t row_y = y + i % 3 - 1;
      const int64_t row_z = z + i / 3 - 1;
      if (row_y < 0 || row_y >= counts_[1] || row_z < 0 || row_z >= counts_[2]) continue;
      const Word* word = row(row_y, row_z) + column;
      windows[i] = (column > 0 ? word[-1] >> 31 : 0) | std::uint64_t{word[0]} << 1 |
                   std::uint64_t{column + 1 < counts_[0] ? word[1] : 0} << 33;
    }
    return windows;
  }

  /// Those of `bits` whose neighbourhood passes.
  template <class Test>
  static Word chosen(Word bits, const Windows& around, const Test& passes) {
    for (Word rest = bits; rest != 0; rest &= rest - 1) {
      const int bit = std::countr_zero(rest);
      Neighbourhood object = 0;
      for (int i = 0; i < 9; ++i)
        object |= static_cast<Neighbourhood>(around[i] >> bit & 7) << 3 * i;
      if (!passes(object)) bits ^= Word{1} << bit;
    }
    return bits;
  }

  Index size_;
  Index counts_;
  Word* words_;
  Word* exposed_;
  Word* kept_;
};

}  // namespace

int64_t Thinning::scratch_bytes(const Box& output, bool /*on_gpu*/) const {
  return 3 * word_count(output) * int64_t{sizeof(Word)};
}

void Thinning::run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const {
  const Index& size = output.box.size;
  PackedMask mask(cpu, output.box);
  // Every row, or with a step of 2 those of one subfield.
  const auto for_each_row = [&](int step, int first, const auto& body) {
    const Box rows =
        Box::whole({1, divide_up(size[1] - first % 2, step), divide_up(size[2] - first / 2, step)});
    if (rows.count() == 0) return;
    cpu.for_each_block(rows, rows.stretch(divide_up(1 << 16, size[0])), [&](const Box& block) {
      for (int64_t z = block.start[2]; z < block.end(2); ++z) {
        for (int64_t y = block.start[1]; y < block.end(1); ++y) {
          body(y * step + first % 2, z * step + first / 2);
        }
      }
    });
  };
  for_each_row(1, 0, [&](int64_t y, int64_t z) {
    pack_row(inputs[0], {0, y, z}, size[0], mask.row(y, z));
    mask.forget_isthmuses(y, z);
  });
  std::atomic<bool> has_changed = false;
  const auto peel = [&](const Turn& turn) {
    for_each_row(1, 0, [&](int64_t y, int64_t z) { mask.expose(y, z, turn); });
    for (int first = 0; first < 4; ++first) {
      for_each_row(2, first, [&](int64_t y, int64_t z) {
        if (mask.peel(y, z, turn)) has_changed.store(true, std::memory_order_relaxed);
      });
    }
  };
  take_turns(grid_, peel, [&] { return has_changed.exchange(false); });
  for_each_row(1, 0, [&](int64_t y, int64_t z) {
    std::byte* const voxels = output.host_at({0, y, z});
    std::fill_n(voxels, size[0], std::byte{0});
    for (int64_t x = 0; x < size[0]; x += word_bits) {
      for (Word rest = mask.row(y, z)[x / word_bits]; rest != 0; rest &= rest - 1) {
        voxels[x + std::countr_zero(rest)] = std::byte{1};
      }
    }
  });
}

void Thinning::run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const {
  const Index counts = word_counts(output.box);
  const Tile words = gpu.scratch(PixelType::uint32, counts);
  const Tile exposed = gpu.scratch(PixelType::uint32, counts);
  const Tile kept = gpu.scratch(PixelType::uint32, counts);
  // The number of the last round that took a voxel.
  const Buffer last_change = gpu.table(std::vector{0});
  int round = 1;
  const auto launch = [&](std::string_view name, const Turn& turn, int number) {
    gpu.launch(Kernel("ops/thin/thin.cl", name).include("ops/bits.cl"), word_grid(output.box, 4096),
               inputs[0], output, words, exposed, kept, last_change, turn, round, number);
  };
  pack_bits(gpu, inputs[0], words);
  launch("forget_isthmuses", {}, 0);
  const auto peel = [&](const Turn& turn) {
    launch("expose", turn, 0);
    for (int subfield = 0; subfield < (counts[2] == 1 ? 4 : 8); ++subfield) {
      launch("peel", turn, subfield);
    }
  };
  take_turns(grid_, peel, [&] { return gpu.read<int>(last_change)[0] == round++; });
  launch("unpack_curves", {}, 0);
}

Image thin(const Image& mask) {
  return Node::computing("thin", Format::like(mask, PixelType::uint8),
                         std::make_unique<Thinning>(mask.geometry()), {as_mask("thin", mask)});
}

}  // namespace voxlane
