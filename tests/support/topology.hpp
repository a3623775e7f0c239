#pragma once

#include <array>
#include <vector>

#include "support/volume.hpp"
#include "voxlane/vessels.hpp"

namespace voxlane::test {

/// A mask's objects, tunnels and cavities, where voxels touch by corners.
std::array<int, 3> betti_numbers(const Volume& mask);

/// Whether each side of a triangle is that of exactly one other, the other way round.
bool is_closed(const std::vector<Triangle>& surface);

/// Negative if it is inside out.
double volume_in(const std::vector<Triangle>& surface);

}  // namespace voxlane::test
