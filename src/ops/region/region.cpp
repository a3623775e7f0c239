// crop, pad, slice, component and with_geometry.

#include "core/grid.hpp"
#include "core/types.hpp"
#include "graph/node.hpp"
#include "ops/arguments.hpp"
#include "ops/gather/gather.hpp"
#include "ops/text/table.hpp"
#include "voxlane/ops.hpp"

namespace voxlane {
namespace {

/// The voxels of a box, which may reach beyond the image.
Selection select_box(const Geometry& geometry, const Box& box, Border border) {
  Selection selection{geometry};
  selection.geometry.size = box.size;
  selection.geometry.origin = geometry.point_at(box.start);
  for (int axis = 0; axis < 3; ++axis) {
    selection.sources[axis] = {axis, [start = box.start[axis]](int64_t i) { return start + i; },
                               border};
  }
  return selection;
}

}  // namespace

Image crop(const Image& image, const CropOptions& options) {
  const Geometry& geometry = image.geometry();
  Box box{per_axis("crop", "start", options.start, geometry, max_axis_size)};
  for (int axis = 0; axis < 3; ++axis) {
    box.size[axis] = std::max<int64_t>(geometry.size[axis] - box.start[axis], 1);
  }
  if (options.size) {
    box.size = per_axis("crop", "size", *options.size, geometry, max_axis_size);
    if (geometry.dimension() == 2 && options.size->count < 3) box.size[2] = 1;
  }
  if (std::ranges::count(box.size, 0) > 0 || !Box::whole(geometry.size).contains(box)) {
    fail("crop: start={} size={} is not a part of the image, which is {}",
         fmt::join(box.start, ","), fmt::join(box.size, ","), fmt::join(geometry.size, "x"));
  }
  return gather("crop", image, select_box(geometry, box, Border::nearest));
}

Image pad(const Image& image, const PadOptions& options) {
  const Geometry& geometry = image.geometry();
  const Index before = per_axis("pad", "before", options.before, geometry, max_axis_size);
  const Index after = per_axis("pad", "after", options.after, geometry, max_axis_size);
  Box box;
  for (int axis = 0; axis < 3; ++axis) {
    box.start[axis] = -before[axis];
    box.size[axis] = before[axis] + geometry.size[axis] + after[axis];
  }
  const Border border = options.border.value_or(options.value ? Border::constant : Border::nearest);
  if (options.value && border != Border::constant) fail("pad: a value goes with border=constant");
  const double fill = options.value.value_or(0);
  check_holds("pad", "value", fill, image.type());
  Selection selection = select_box(geometry, box, border);
  selection.fill = fill;
  Image padded = gather("pad", image, selection);
  std::vector<int> axes{0, 1, 2};
  std::erase_if(axes, [&](int axis) { return box.size[axis] == geometry.size[axis]; });
  if (border != Border::wrap || axes.size() < 2) return padded;

  // A corner would need the whole image. One axis at a time needs only whole lines.
  Image by_axis = image;
  for (const int axis : axes) {
    Box grown = Box::whole(by_axis.geometry().size);
    grown.start[axis] = box.start[axis];
    grown.size[axis] = box.size[axis];
    by_axis = gather("pad", by_axis, select_box(by_axis.geometry(), grown, border));
  }
  return Node::with_tiled_form(padded, by_axis);
}

Image slice(const Image& image, const SliceOptions& options) {
  const Geometry& geometry = image.geometry();
  const int normal = static_cast<int>(options.axis);
  const int64_t extent = geometry.size.at(normal);
  const int64_t index = options.index.value_or(extent / 2);
  if (index < 0 || index >= extent) {
    fail("slice: index={} is not from 0 to {}, along {}", index, extent - 1, axis_names[normal]);
  }
  Box box = Box::whole(geometry.size);
  box.start[normal] = index;
  box.size[normal] = 1;
  const Selection thin = select_box(geometry, box, Border::nearest);
  const std::array order{normal == 0 ? 1 : 0, normal == 2 ? 1 : 2, normal};
  return gather("slice", image,
                {permute_axes(thin.geometry, order),
                 {thin.sources[order[0]], thin.sources[order[1]], thin.sources[order[2]]}});
}

Image component(const Image& image, const ComponentOptions& options) {
  if (options.index < 0 || options.index >= image.components()) {
    fail("component: index={} is not from 0 to {}", options.index, image.components() - 1);
  }
  return gather("component", image, {.geometry = image.geometry(), .component = options.index});
}

Image with_geometry(const Image& image, const Geometry& geometry) {
  if (geometry.size != image.geometry().size) {
    fail("with_geometry: the image is {}, and the geometry {}",
         fmt::join(image.geometry().size, "x"), fmt::join(geometry.size, "x"));
  }
  if (geometry == image.geometry()) return image;
  check_geometry("with_geometry", geometry, image.components());
  const Format format{geometry, image.type(), image.components()};
  const Node& node = Node::of(image);
  if (node.inputs.empty()) return Node::holding(format, node.voxels);
  return Node::pointwise("with_geometry", format, {{Opcode::voxel, image.type()}}, {image});
}

namespace {

const TableEntry crop_entry{
    {"crop", "Keep a box of the image",
     "The origin moves with the box. Earlier steps are computed only where the box needs them. NaN "
     "and infinities are kept."},
    crop,
    {{"start", &CropOptions::start, "voxels", "the first voxel kept, counted from 0"},
     {"size", &CropOptions::size, "voxels", "by default all that follows the start"}}};

const TableEntry pad_entry{
    {"pad", "Add voxels around the image",
     "The origin moves, so that no voxel does. NaN and infinities are kept."},
    pad,
    {{"before", &PadOptions::before, "voxels", "added below index 0"},
     {"after", &PadOptions::after, "voxels", "added after the last index"},
     {"border", &PadOptions::border, "", "by default nearest, or constant if there is a value"},
     {"value", &PadOptions::value, "", "fills the new voxels"}}};

const TableEntry slice_entry{
    {"slice", "One slice, as a 2D image",
     "Its x and y are the two other axes, in their order, and it keeps its place in the patient. "
     "Follow it with `picture` for a PNG. NaN and infinities are kept."},
    slice,
    {{"axis", &SliceOptions::axis, "", "the axis that is cut"},
     {"index", &SliceOptions::index, "voxels", "counted from 0; by default the middle"}}};

const TableEntry component_entry{
    {"component", "One component of a vector or colour image", "NaN and infinities are kept."},
    component,
    {{"index", &ComponentOptions::index, "", "counted from 0"}}};

}  // namespace
}  // namespace voxlane
