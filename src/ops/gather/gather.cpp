#include "ops/gather/gather.hpp"

#include <algorithm>
#include <vector>

#include "core/border.hpp"
#include "core/types.hpp"
#include "device/cpu/rows.hpp"
#include "graph/node.hpp"

namespace voxlane {
namespace {

/// Neighbouring voxels of an output row that are neighbours in the input too, or all filled.
struct Run {
  int64_t source;
  int64_t length;
};

std::vector<Run> runs_of(std::span<const int64_t> offsets) {
  std::vector<Run> runs;
  for (const int64_t offset : offsets) {
    const auto next = [](const Run& run) {
      return run.source == outside ? outside : run.source + run.length;
    };
    if (runs.empty() || offset != next(runs.back())) runs.push_back({offset, 0});
    ++runs.back().length;
  }
  return runs;
}

class Gather final : public Op {
 public:
  explicit Gather(Selection selection) : selection_(std::move(selection)) {}

  Box input_box(int /*input*/, const Box& output, const Index& extent) const override {
    Box needed;
    for (int axis = 0; axis < 3; ++axis) {
      const AxisSource& source = selection_.sources[axis];
      const int64_t a = source.index(output.start[axis]);
      const int64_t b = source.index(output.end(axis) - 1);
      const auto [first, last] =
          border_span(source.border, std::min(a, b), std::max(a, b), extent[source.axis]);
      needed.start[source.axis] = first;
      needed.size[source.axis] = last - first + 1;
    }
    return needed;
  }

  bool mixes_components() const override { return selection_.component.has_value(); }

  bool takes_load_hook() const override { return has_runs(); }

  void run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const override {
    const Tile input = inputs[0].plane(selection_.component.value_or(0));
    const std::vector<int64_t> table = offsets(input, output.box);
    if (!has_runs()) return gather_voxels(cpu, input, table, output);
    const Box& box = output.box;
    const std::vector<Run> runs = runs_of(std::span(table).first(box.size[0]));
    const Index block = row_blocks(box);
    // The row takes the type that a hook computes in, and otherwise is the output's own.
    const bool has_hook = input.hook || output.hook;
    const PixelType type = has_hook ? exact_real(output.type) : output.type;
    cpu.for_each_block(box, {box.size[0], block[1], block[2]}, [&](const Box& part) {
      const Scratch<double> scratch(has_hook ? box.size[0] : 1);
      for (int64_t z = part.start[2]; z < part.end(2); ++z) {
        for (int64_t y = part.start[1]; y < part.end(1); ++y) {
          const int64_t from_y = table[box.size[0] + y - box.start[1]];
          const int64_t from_z = table[box.size[0] + box.size[1] + z - box.start[2]];
          const Index first{box.start[0], y, z};
          void* row = has_hook ? static_cast<void*>(scratch.data()) : output.host_at(first);
          gather_row(input, (from_y | from_z) < 0 ? outside : from_y + from_z, runs, row, type);
          if (has_hook) store_values(row, type, box.size[0], output, first);
        }
      }
    });
  }

  void run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const override {
    // Where axes are swapped, a warp is narrow, so that it reads runs as well as writes them.
    const int64_t tile_x = selection_.sources[0].axis == 0 ? 64 : 16;
    constexpr int64_t rows = 8;
    Index block{tile_x, 1, 1};
    block[row_axis()] = group_size / tile_x * rows;
    const Tile input = inputs[0].plane(selection_.component.value_or(0));
    with_type(output.type, [&]<class T>(T) {
      gpu.launch(Kernel("ops/gather/gather.cl", "gather")
                     .define("Value", output.type)
                     .define("TILE_X", tile_x)
                     .define("ROWS", rows)
                     .define("AXIS", row_axis()),
                 {output.box.block_counts(block)}, input, output,
                 gpu.table(offsets(input, output.box)), static_cast<T>(selection_.fill));
    });
  }

 private:
  /// Whether neighbours along x come from neighbours along x, in the same order.
  bool has_runs() const {
    const AxisSource& x = selection_.sources[0];
    return x.axis == 0 && x.index(1) == x.index(0) + 1;
  }

  /// Along which neighbouring rows read the same cache lines, if any do.
  int row_axis() const { return selection_.sources[2].axis == 0 ? 2 : 1; }

  void gather_voxels(Cpu& cpu, const Tile& input, std::span<const int64_t> table,
                     const Tile& output) const {
    constexpr int64_t side = 64;
    const Box& box = output.box;
    const int axis = row_axis();
    Index block{side, 16, 16};
    block[axis] = side;
    cpu.for_each_block(box, block, [&](const Box& part) {
      const auto terms = [&](int along) {
        const int64_t before = (along > 0 ? box.size[0] : 0) + (along > 1 ? box.size[1] : 0);
        return table.subspan(before + part.start[along] - box.start[along], part.size[along]);
      };
      with_type(output.type, [&]<class T>(T) {
        const auto* voxels = reinterpret_cast<const T*>(input.host_at(input.box.start));
        std::array<std::array<T, side>, side> rows;
        Index first = part.start;
        for (const int64_t layer : terms(3 - axis)) {
          pick(voxels, layer, terms(0), terms(axis), rows);
          for (int64_t i = 0; i < part.size[axis]; ++i) {
            first[axis] = part.start[axis] + i;
            store_values(rows[i].data(), output.type, part.size[0], output, first);
          }
          ++first[3 - axis];
        }
      });
    });
  }

  /// Goes along the input's rows, so that each cache line is read once.
  template <class T>
  void pick(const T* voxels, int64_t layer, std::span<const int64_t> xs,
            std::span<const int64_t> ys, auto& rows) const {
    const auto fill = static_cast<T>(selection_.fill);
    const auto pick_one = [&](std::size_t x, std::size_t y) {
      rows[y][x] = (layer | xs[x] | ys[y]) < 0 ? fill : voxels[layer + xs[x] + ys[y]];
    };
    if (selection_.sources[0].axis == 0) {
      for (std::size_t y = 0; y < ys.size(); ++y) {
        for (std::size_t x = 0; x < xs.size(); ++x) pick_one(x, y);
      }
      return;
    }
    for (std::size_t x = 0; x < xs.size(); ++x) {
      for (std::size_t y = 0; y < ys.size(); ++y) pick_one(x, y);
    }
  }

  /// `start` is the row's term of its voxels' offsets in `input`, or `outside`.
  void gather_row(const Tile& input, int64_t start, std::span<const Run> runs, void* row,
                  PixelType type) const {
    const Index& corner = input.box.start;
    const bool converts = input.hook || input.type != type;
    const void* voxels = input.stored_at(corner);
    with_type(type, [&]<class T>(T) {
      auto* out = static_cast<T*>(row);
      for (const auto& [from_x, length] : runs) {
        if ((start | from_x) < 0) {
          std::fill_n(out, length, static_cast<T>(selection_.fill));
        } else if (converts) {
          load_values(input, {corner[0] + start + from_x, corner[1], corner[2]}, length, out, type);
        } else {
          std::copy_n(static_cast<const T*>(voxels) + start + from_x, length, out);
        }
        out += length;
      }
    });
  }

  /// For each x, then each y, then each z of `box`: its term of a voxel's offset in `input`.
  std::vector<int64_t> offsets(const Tile& input, const Box& box) const {
    const Index strides{1, input.row_stride(), input.slice_stride()};
    std::vector<int64_t> table;
    for (int axis = 0; axis < 3; ++axis) {
      const auto& [from, index_at, border] = selection_.sources[axis];
      for (int64_t i = box.start[axis]; i < box.end(axis); ++i) {
        const int64_t index = border_index(border, index_at(i), input.extent[from]);
        table.push_back(index == outside ? outside
                                         : (index - input.box.start[from]) * strides[from]);
      }
    }
    return table;
  }

  Selection selection_;
};

}  // namespace

Image gather(std::string_view name, const Image& image, const Selection& selection) {
  const Format format{selection.geometry, image.type(),
                      selection.component ? 1 : image.components()};
  return Node::computing(name, format, std::make_unique<Gather>(selection), {image});
}

}  // namespace voxlane
