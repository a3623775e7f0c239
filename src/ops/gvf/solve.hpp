#pragma once

#include "graph/loop.hpp"

namespace voxlane {

/// The flow of a gradient, by conjugate gradients, with a multigrid cycle as the preconditioner.
/// Throws Error if the residual does not come down to `tolerance` of the source.
Image solve_flow(const Image& slopes, double mu, double tolerance, Rounds& rounds);

}  // namespace voxlane
