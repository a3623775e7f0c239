#pragma once

#include "algorithms/render/scene.hpp"

namespace voxlane::rays {

/// The unit of the scene's lengths, in mm.
double unit_of(const Geometry& geometry);

/// Throws Error if the camera, the step or the clipping box is wrong.
Viewpoint viewpoint_of(const RenderOptions& options, const Geometry& geometry);

/// With the clipping box a little smaller. Its faces lie half way between voxels, as do those of a
/// mask, so rounding would decide whether what is just outside it shows.
Viewpoint for_surfaces(Viewpoint view);

}  // namespace voxlane::rays
