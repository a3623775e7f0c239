#pragma once

#include <array>

#include "voxlane/image.hpp"

namespace voxlane {

/// weights · v − ∇²v = source, with no flow through the border. For the flow of a gradient g, the
/// weights are |g|² / mu, and the source is the weights times g.
struct FlowEquation {
  Image weights;
  Image source;
};

Image flow_weights(const Image& slopes, double mu);

Image left_side(const Image& weights, const Image& field);

/// What ∇² takes of each neighbour: 1/h², or 0 along an axis of one voxel.
std::array<double, 3> couplings_of(const Geometry& grid);

/// The diagonal of −∇², away from the border.
double laplacian_diagonal(const Geometry& grid);

}  // namespace voxlane
