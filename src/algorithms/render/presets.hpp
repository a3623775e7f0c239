#pragma once

#include "voxlane/render.hpp"

namespace voxlane {

RenderDefaults render_defaults(const Image& image, const Context& context);

}  // namespace voxlane
