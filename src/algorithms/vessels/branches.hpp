#pragma once

#include "algorithms/vessels/angiogram.hpp"
#include "algorithms/vessels/skeleton.hpp"

namespace voxlane {

/// Takes away the paths that hardly leave the vessel from which they fork.
void prune_spurs(Skeleton& skeleton, const Image& height, const Angiogram& angiogram,
                 const Context& context);

/// A branch for each path, centred and measured in `height`, with no parent yet.
std::vector<Branch> measure_branches(const Skeleton& skeleton, const Image& height,
                                     const Angiogram& angiogram, const Context& context);

/// Turns the branches away from their roots, and gives each its parent, which comes before it.
std::vector<Branch> as_trees(std::vector<Branch> branches, const Skeleton& skeleton);

}  // namespace voxlane
