#pragma once

#include "algorithms/registration/fit.hpp"

namespace voxlane {

/// Over `grid`, the least factor by which the transform changes volumes.
double least_jacobian(const Transform& transform, const Geometry& grid, const Context& context);

/// Fills in how `fit` compares with the `given` one, and why it may be wrong. A fit that is no
/// better gives way to that one.
void judge(const ScanPair& pair, const Fit& given, const Fit& fit, Registration& result,
           const Context& context);

}  // namespace voxlane
