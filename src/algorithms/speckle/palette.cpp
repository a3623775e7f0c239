#include <array>

#include "voxlane/speckle.hpp"

namespace voxlane {

std::span<const std::uint32_t, 256> speckle_palette() {
  static constexpr auto palette = [] {
    // Each is lighter than the last, so the order survives grey print and colour blindness.
    constexpr std::array<std::array<std::uint32_t, 3>, 6> knots{{{16, 16, 88},
                                                                 {72, 32, 160},
                                                                 {160, 48, 152},
                                                                 {232, 88, 80},
                                                                 {252, 168, 40},
                                                                 {255, 248, 168}}};
    constexpr std::uint32_t span = 255 / (knots.size() - 1);
    std::array<std::uint32_t, 256> colours{};
    for (std::uint32_t i = 0; i < colours.size(); ++i) {
      const std::uint32_t past = i % span;
      const auto& from = knots[i / span];
      const auto& to = knots[(i + span - 1) / span];
      for (std::size_t c = 0; c < 3; ++c) {
        colours[i] = colours[i] << 8 | (from[c] * (span - past) + to[c] * past + span / 2) / span;
      }
    }
    return colours;
  }();
  return palette;
}

}  // namespace voxlane
