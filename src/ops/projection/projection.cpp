#include <array>
#include <cmath>
#include <limits>

#include "core/types.hpp"
#include "device/cpu/rows.hpp"
#include "graph/node.hpp"
#include "ops/text/table.hpp"
#include "voxlane/ops.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/projection/projection.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace voxlane::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Raises each of `best` to its match in `values`. NaN loses to any number.
template <class Real>
void keep_larger(Real* best, const Real* values, int64_t count) {
  const hn::ScalableTag<Real> d;
  for (int64_t i = 0; i < count; i += lanes_of(d)) {
    const auto old = hn::LoadU(d, best + i);
    const auto value = hn::LoadU(d, values + i);
    const auto replace = hn::Or(hn::Gt(value, old), hn::Not(hn::Eq(old, old)));
    hn::StoreU(hn::IfThenElse(replace, value, old), d, best + i);
  }
}

template <class Real>
Real largest_of_row(const Tile& input, int64_t y, int64_t z, Real* row) {
  const int64_t width = input.extent[0];
  const int64_t padded = round_up(width, row_padding);
  load_row(input, {0, y, z}, width, row);
  std::fill(row + width, row + padded, row[0]);
  for (int64_t x = row_padding; x < padded; x += row_padding)
    keep_larger(row, row + x, row_padding);
  // Lanes past `half` compare voxels of this row too, which does no harm.
  for (int64_t half = row_padding / 2; half > 0; half /= 2) keep_larger(row, row + half, half);
  return row[0];
}

template <class Real>
void project(int axis, int64_t depth, const Tile& input, const Tile& output, const Box& block) {
  const int64_t u0 = block.start[0];
  const int64_t v0 = block.start[1];
  const int64_t w = block.start[2];
  const int64_t width = block.size[0];
  const int64_t height = block.size[1];
  const int64_t pitch = round_up(width, row_padding);
  const Scratch<Real> best(height * pitch);
  const Scratch<Real> row(round_up(axis == 0 ? input.extent[0] : width, row_padding));
  if (axis == 0) {
    for (int64_t i = 0; i < width * height; ++i) {
      const int64_t u = i % width;
      const int64_t v = i / width;
      best.data()[v * pitch + u] = largest_of_row(input, u0 + u, v0 + v, row.data());
    }
  } else {
    std::fill_n(best.data(), height * pitch, std::numeric_limits<Real>::quiet_NaN());
    // Rows are read in the order in which they lie in memory.
    const Box rows = axis == 1 ? Box{{u0, 0, v0}, {width, input.extent[1], height}}
                               : Box{{u0, v0, w * depth},
                                     {width, height, std::min(depth, input.extent[2] - w * depth)}};
    for (int64_t z = rows.start[2]; z < rows.end(2); ++z) {
      for (int64_t y = rows.start[1]; y < rows.end(1); ++y) {
        if (axis == 2) prefetch_row(input, {u0, y, z + 1}, width);
        load_row(input, {u0, y, z}, width, row.data());
        keep_larger(best.data() + ((axis == 1 ? z : y) - v0) * pitch, row.data(), width);
      }
    }
  }
  // Which of two equal zeros was kept depends on the order. Adding 0 makes it the positive one.
  for (int64_t i = 0; i < height * pitch; ++i) best.data()[i] += Real{0};
  for (int64_t v = 0; v < height; ++v)
    store_row(best.data() + v * pitch, width, output, {u0, v0 + v, w});
}

void project_block(int axis, int64_t depth, const Tile& input, const Tile& output,
                   const Box& block) {
  if (exact_real(input.type) == PixelType::float32)
    return project<float>(axis, depth, input, output, block);
  project<double>(axis, depth, input, output, block);
}

}  // namespace
}  // namespace voxlane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace voxlane {
namespace {

HWY_EXPORT(project_block);

/// Along z, each slice of the result covers `depth` slices of the input.
class MaxProjection final : public Op {
 public:
  MaxProjection(int axis, int64_t depth) : axis_(axis), depth_(depth) {}

  Box input_box(int /*input*/, const Box& output, const Index& extent) const override {
    Box needed = Box::whole(extent);
    for (int axis = 0, kept = 0; axis < 3; ++axis) {
      if (axis == axis_) continue;
      needed.start[axis] = output.start[kept];
      needed.size[axis] = output.size[kept++];
    }
    if (axis_ == 2) {
      needed.start[2] = output.start[2] * depth_;
      needed.size[2] = std::min(output.end(2) * depth_, extent[2]) - needed.start[2];
    }
    return needed;
  }

  void run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const override {
    cpu.for_each_block(output.box, {2048, 16, 1}, [&](const Box& block) {
      HWY_DYNAMIC_DISPATCH(project_block)(axis_, depth_, inputs[0], output, block);
    });
  }

  void run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const override {
    const int64_t team = axis_ == 0 ? 16 : 4;
    const int64_t lines = group_size / team;
    gpu.launch(Kernel("ops/projection/projection.cl", "projection")
                   .define("Value", output.type)
                   .define("AXIS", axis_)
                   .define("TEAM", team),
               {output.box.block_counts({lines, 1, 1}), 8 * lines * depth_}, inputs[0], output,
               static_cast<int>(depth_));
  }

 private:
  int axis_;
  int64_t depth_;
};

const TableEntry max_projection_entry{
    {"max_projection", "The largest value along an axis, as a 2D image",
     "It lies on the grid of `slice index=0` and keeps the type. NaN is passed over, and "
     "infinities count as values. Follow it with `picture` for a PNG."},
    max_projection,
    {{"axis", &MaxProjectionOptions::axis, "", "the axis to look along"}}};

}  // namespace

Image max_projection(const Image& image, const MaxProjectionOptions& options) {
  const int axis = static_cast<int>(options.axis);
  const auto project = [&](const Image& input, int64_t depth) {
    Format format = Node::of(slice(input, {options.axis, 0})).format;
    format.geometry.size[2] = divide_up(input.geometry().size[axis], depth);
    return Node::computing("max_projection", format, std::make_unique<MaxProjection>(axis, depth),
                           {input});
  };
  Image whole = project(image, image.geometry().size.at(axis));
  constexpr int64_t slab = 8;
  if (axis != 2 || image.geometry().size[2] <= slab) return whole;
  // A stream gives slices, and whole lines along z would need a copy of all of it.
  Image thinned = image;
  while (thinned.geometry().size[2] > 1) thinned = project(thinned, slab);
  return Node::with_tiled_form(whole, thinned);
}

}  // namespace voxlane
#endif
