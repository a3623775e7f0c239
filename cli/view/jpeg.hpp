#pragma once

#include <cstdint>
#include <span>

#include "site.hpp"

namespace voxlane::viewer {

/// `pixels` are rows of 0x00RRGGBB. A draft is about a third as long.
Reply jpeg_reply(std::span<const std::uint32_t> pixels, int width, bool is_draft);

}  // namespace voxlane::viewer
