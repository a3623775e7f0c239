#pragma once

#include "algorithms/registration/pair.hpp"

namespace voxlane {

/// A rigid map between the frames to start from. Many guesses climb side by side on the two
/// coarsest levels. Of those that fit about equally, it takes what is nearest to `headers`. Unless
/// the true map `is_rigid`, guesses are judged by the affine maps that they lead to.
Affine search_start(const ScanPair& pair, const Affine& headers, bool is_rigid,
                    const Context& context);

}  // namespace voxlane
