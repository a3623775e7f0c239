#include "core/border.hpp"

#include "core/check.hpp"

namespace voxlane {
namespace {

int64_t modulo(int64_t index, int64_t period) {
  const int64_t rest = index % period;
  return rest < 0 ? rest + period : rest;
}

}  // namespace

int64_t border_period(Border border, int64_t extent) {
  if (border == Border::mirror) return std::max<int64_t>(2 * extent - 2, 1);
  return border == Border::reflect ? 2 * extent : extent;
}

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
      const int64_t period = border_period(border, extent);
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

std::pair<int64_t, int64_t> border_span(Border border, int64_t first, int64_t last,
                                        int64_t extent) {
  if (border == Border::constant) border = Border::nearest;
  const int64_t a = border_index(border, first, extent);
  const int64_t b = border_index(border, last, extent);
  if (border == Border::nearest) return {a, b};
  // Between the two ends of the axis, indices only rise or only fall.
  const auto passes = [&](int64_t end) {
    return modulo(end - first, border_period(border, extent)) <= last - first;
  };
  return {passes(0) ? 0 : std::min(a, b), passes(extent - 1) ? extent - 1 : std::max(a, b)};
}

Box stencil_box(const Box& box, const Index& radius, Border border, const Index& extent) {
  Box needed;
  for (int axis = 0; axis < 3; ++axis) {
    const auto [first, last] = border_span(border, box.start[axis] - radius[axis],
                                           box.end(axis) - 1 + radius[axis], extent[axis]);
    needed.start[axis] = first;
    needed.size[axis] = last - first + 1;
  }
  return needed;
}

}  // namespace voxlane
