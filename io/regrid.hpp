#pragma once

#include "volume.hpp"
#include "voxlane/resample.hpp"

namespace voxlane::io {

/// Resamples a volume's slices, which are parallel but may be shifted, sheared and unevenly spaced,
/// onto a regular grid that holds them all. `stored` has their voxels, with the default geometry.
Image regridded(const Image& stored, const Volume& volume, Interpolation interpolation);

}  // namespace voxlane::io
