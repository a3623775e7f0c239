#include "ops/stencil.hpp"

#include "core/grid.hpp"
#include "graph/node.hpp"
#include "voxlane/ops.hpp"

namespace voxlane {

Image stencil(const Image& image, const Index& radius, Border border,
              const std::function<Image(const Image&, Border)>& filter) {
  Image whole = filter(image, border);
  const Index& size = image.geometry().size;
  if (border != Border::wrap || std::ranges::count(radius, 0) >= 2 ||
      std::ranges::max(size) + 2 * std::ranges::max(radius) > max_axis_size) {
    return whole;
  }
  const Image padded = pad(image, {.before = radius, .after = radius, .border = border});
  return Node::with_tiled_form(whole, crop(filter(padded, Border::nearest), {radius, size}));
}

}  // namespace voxlane
