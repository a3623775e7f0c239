#include <bit>

#include "ops/field/line_transform.hpp"

namespace voxlane {
namespace {

/// How a box's lines are shared among groups. No bit of the result depends on it.
struct LineBundles {
  LineBundles(const LineTransform& op, const Box& box) {
    const int64_t copies = op.kind == LineTransform::Kind::filter ? 2 : 1;
    const int64_t line_bytes = copies * op.length * 2 * size_of(op.real);
    const int64_t all = op.starts_in(box).count();
    is_local = line_bytes <= max_local_bytes;
    // Lines that lie side by side are read a memory sector at a time.
    const int64_t most = is_local ? max_local_bytes / line_bytes : op.axis == 0 ? 1 : 8;
    lines = static_cast<int64_t>(
        std::bit_floor<std::uint64_t>(std::min<int64_t>({most, all, group_size})));
    count = divide_up(all, lines);
    batch = is_local ? count : std::min(count, groups_to_fill_a_gpu);
    scratch_bytes = is_local ? 0 : batch * lines * line_bytes;
  }

  static constexpr int64_t groups_to_fill_a_gpu = 512;

  /// Whether a group works in local memory, or else in scratch memory.
  bool is_local;
  /// In each bundle: a power of two.
  int64_t lines;
  int64_t count;
  /// The bundles of one launch.
  int64_t batch;
  int64_t scratch_bytes;
};

/// The twin of line_fft.cl's Shape.
struct LineShape {
  std::uint64_t radices = 0;
  std::int32_t passes = 0, length = 0, line_bits = 0, axis = 0;
};

LineShape shape_of(const LineTransform& op, const LineBundles& bundles) {
  LineShape shape{.length = static_cast<std::int32_t>(op.length),
                  .line_bits = std::countr_zero<std::uint64_t>(bundles.lines),
                  .axis = op.axis};
  for (const std::uint64_t radix : line_radices(op.length)) {
    shape.radices |= radix << (4 * shape.passes++);
  }
  return shape;
}

}  // namespace

int64_t LineTransform::scratch_bytes(const Box& output, bool on_gpu) const {
  return on_gpu ? LineBundles(*this, output).scratch_bytes : 0;
}

void LineTransform::run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const {
  const LineBundles bundles(*this, output.box);
  const Tile& factors = inputs[1];
  const Tile work =
      bundles.is_local ? factors : gpu.scratch(real, {bundles.scratch_bytes / size_of(real), 1, 1});
  const auto launch = [&](std::string_view name, const auto&... more) {
    const Kernel kernel =
        Kernel("ops/field/line_transform.cl", name)
            .include("ops/field/line_fft.cl")
            .define("Real", real)
            .define("LOCAL_BYTES", bundles.is_local ? max_local_bytes : 0)
            .groups_per_unit(real == PixelType::float32 && bundles.is_local ? 4 : 2);
    const int64_t cost = 256 * bundles.lines * length;
    for (int64_t first = 0; first < bundles.count; first += bundles.batch) {
      gpu.launch(kernel, {{std::min(bundles.batch, bundles.count - first), 1, 1}, cost}, inputs[0],
                 output, factors, work, shape_of(*this, bundles), first, more...);
    }
  };
  const int is_odd = output.component == axis ? 1 : 0;
  switch (kind) {
    case Kind::forward:
      return launch("lines_forward", 0, 0);
    case Kind::weights:
      return launch("lines_forward", 1, is_odd);
    case Kind::back:
      return launch("lines_back", is_odd);
    case Kind::filter:
      return launch("lines_filter", inputs[2], output.components);
  }
}

}  // namespace voxlane
