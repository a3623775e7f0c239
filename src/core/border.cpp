#include "core/border.hpp"

#include "core/check.hpp"

namespace voxlane {
namespace {

int64_t modulo(int64_t index, int64_t period) {
  const int64_t rest = index % period;
  return rest < 0 ? rest + period : rest;
}

}  // namespace

int64_t border_index(Border border, int64_t index, int64_t extent) {
  if (index >= 0 && index < extent) return index;
  switch (border) {
    case Border::nearest:
      return index < 0 ? 0 : extent - 1;
    case Border::reflect: {
      const int64_t phase = modulo(index, 2 * extent);
      return std::min(phase, 2 * extent - 1 - phase);
    }
    case Border::mirror: {
      const int64_t period = std::max<int64_t>(2 * extent - 2, 1);
      const int64_t phase = modulo(index, period);
      return std::min(phase, period - phase);
    }
    case Border::wrap:
      return modulo(index, extent);
    case Border::constant:
      return outside;
  }
  fail("{} is not a border rule", static_cast<int>(border));
}

Box stencil_box(const Box& box, const Index& radius, Border border, const Index& extent) {
  Box needed;
  for (int axis = 0; axis < 3; ++axis) {
    int64_t first = box.start[axis];
    int64_t last = box.end(axis) - 1;
    for (int64_t step = 1; step <= radius[axis]; ++step) {
      for (const int64_t index : {box.start[axis] - step, box.end(axis) - 1 + step}) {
        const int64_t source = border_index(border, index, extent[axis]);
        if (source == outside) continue;
        first = std::min(first, source);
        last = std::max(last, source);
      }
    }
    needed.start[axis] = first;
    needed.size[axis] = last - first + 1;
  }
  return needed;
}

}  // namespace voxlane
