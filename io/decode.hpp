#pragma once

// From the values that a file stores to those of an Image.

#include <cstdint>

#include "volume.hpp"

namespace voxlane::io {

Volume byte_swapped(const Volume& volume);

/// Gives float32, or float64 where float32 could not tell the stored values apart; if the rescale
/// changes nothing, the volume itself.
Volume rescaled(Volume volume, const Rescale& rescale);

/// Puts components side by side, applies the volume's rescales, and narrows 64-bit integers to 32
/// bits without loss or refuses them. Whole-number rescales of integers give int16 or int32 where
/// the values fit. Some of that reads the voxels more than once; those of a volume of up to
/// `max_held_bytes` are then kept in memory.
Volume decoded(Volume volume, std::int64_t max_held_bytes);

}  // namespace voxlane::io
