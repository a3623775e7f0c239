// Files of transfer functions, and the pictures that they give.

#include <array>

#include "harness.hpp"

namespace voxlane::fuzz {

std::vector<std::string> seeds() {
  return {R"({"version": 1, "thickness": 2, "opacity": [[0, 0], [9, 1]],
              "colours": [[0, 1, 0, 0], [9, 1, 1, 0.5]]})",
          R"({"volumeProperties": [{"components": [{"scalarOpacityUnitDistance": 1,
              "scalarOpacity": {"points": [{"x": 0, "y": 0.5}]},
              "grayTransferFunction": {"points": [{"x": 0, "y": 1}]},
              "rgbTransferFunction": {"points": [{"x": 0, "color": [1, 0, 0]}]}}]}]})",
          "1\r\n1\n0.9\n0.1\n0.2\n10\n4 0 0 9 1\n4 0 1 255 1\n8 0 1 0 0 9 1 1 0.5\n"};
}

void take(const std::string& input) {
  static const Renderer renderer(small_image(), {}, Context(impatient()));
  RenderOptions options{2, 2};
  options.transfer = read_transfer_function(file_with(input, ".vp"));
  std::array<std::uint32_t, 4> pixels{};
  renderer.render(options, pixels);
}

}  // namespace voxlane::fuzz
