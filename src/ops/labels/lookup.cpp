#include "ops/labels/lookup.hpp"

#include "graph/node.hpp"
#include "ops/staged_block.hpp"

namespace voxlane {
namespace {

/// Indexing is quicker than searching, where the table stays small. The last value is a 0 for all
/// labels beyond the rest.
LabelMap ready_for_use(LabelMap map) {
  if (!map.labels.empty() && map.labels.back() < 4 * map.labels.size() + (1 << 16)) {
    std::vector<std::uint32_t> values(map.labels.back() + std::size_t{1});
    for (std::size_t i = 0; i < map.labels.size(); ++i) values[map.labels[i]] = map.values[i];
    map = {.values = std::move(values)};
  }
  map.values.push_back(0);
  return map;
}

class LookUp final : public Op {
 public:
  explicit LookUp(std::function<LabelMap(const std::any&)> make_map)
      : make_map_(std::move(make_map)) {}

  Box input_box(int input, const Box& output, const Index& /*extent*/) const override {
    return input == 0 ? output : Box::whole({1, 1, 1});
  }

  void run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const override {
    const LabelMap& map = table_for(inputs, output).map;
    const auto beyond = static_cast<std::uint32_t>(map.values.size() - 1);
    cpu.for_each_block(output.box, row_blocks(output.box), [&](const Box& block) {
      const Scratch<std::uint32_t> scratch(block.size[0]);
      const std::span row(scratch.data(), block.size[0]);
      const Scratch<std::uint8_t> bytes(block.size[0]);
      for_each_row(block, [&](const Index& first) {
        load_row(inputs[0], first, block.size[0], row.data());
        if (!map.labels.empty()) find_places(map.labels, row);
        for (std::uint32_t& label : row) label = map.values[std::min(label, beyond)];
        if (output.type == PixelType::uint32)
          return store_row(row.data(), block.size[0], output, first);
        std::ranges::copy(row, bytes.data());
        store_row(bytes.data(), block.size[0], output, first);
      });
    });
  }

  void run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const override {
    Table& table = table_for(inputs, output);
    const auto& [labels, values] = table.map;
    if (!table.values.device) {
      table.values = gpu.table(values);
      table.labels = labels.empty() ? table.values : gpu.table(labels);
    }
    constexpr int64_t rows = 8;
    gpu.launch(Kernel("ops/labels/lookup.cl", "look_up")
                   .define("SEARCHES", labels.empty() ? 0 : 1)
                   .define("ROWS", rows),
               {output.box.block_counts({64, group_size / 64 * rows, 1})}, inputs[0], output,
               table.labels, table.values, static_cast<std::uint32_t>(values.size() - 1));
  }

 private:
  struct Table {
    LabelMap map;
    Buffer labels{}, values{};
  };

  /// Made for the first tile.
  Table& table_for(std::span<const Tile> inputs, const Tile& output) const {
    if (!output.notes->has_value()) {
      *output.notes = Table{ready_for_use(make_map_(*inputs.back().notes))};
    }
    return std::any_cast<Table&>(*output.notes);
  }

  /// Turns labels into their places among `known`, or the place after the last.
  static void find_places(std::span<const std::uint32_t> known, std::span<std::uint32_t> row) {
    for (auto run = row.begin(); run != row.end();) {
      const std::uint32_t label = *run;
      const auto end = std::find_if(run, row.end(), [=](auto other) { return other != label; });
      auto found = std::ranges::lower_bound(known, label);
      if (found != known.end() && *found != label) found = known.end();
      std::fill(std::exchange(run, end), end, found - known.begin());
    }
  }

  std::function<LabelMap(const std::any&)> make_map_;
};

}  // namespace

Image look_up(std::string_view name, const std::vector<Image>& images, PixelType type,
              std::function<LabelMap(const std::any& notes)> make_map) {
  return Node::computing(name, Format::like(images[0], type),
                         std::make_unique<LookUp>(std::move(make_map)), images);
}

}  // namespace voxlane
