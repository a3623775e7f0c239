#pragma once

// What the steps of `vessels` share: robust levels of an image, and a few filters.

#include "algorithms/quantile.hpp"
#include "voxlane/morphology.hpp"

namespace voxlane {

Image magnitude(const Image& image);

/// With mirrored edges: repeated ones would draw the noise there out into streaks.
Image smoothed(const Image& image, double sigma);

/// A box that reaches about `mm`, and at least a voxel.
MorphologyOptions box_of(double mm, const Geometry& grid);

/// Of all voxels, those that are set.
double share_in(const Image& region, const Context& context);

/// The mean over about `sigma` mm of the voxels where `where` is set, or far from any, of all.
Image mean_of_those(const Image& image, const Image& where, double sigma);

}  // namespace voxlane
