#pragma once

#include "algorithms/registration/pair.hpp"

namespace voxlane {

/// A rigid map between the frames to start from. Many guesses climb side by side on the two
/// coarsest levels. Of those that fit about equally, it takes what is nearest to `headers`.
Affine search_start(const ScanPair& pair, const Affine& headers, const Context& context);

}  // namespace voxlane
