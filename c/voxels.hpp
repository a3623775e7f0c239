#pragma once

// Voxels between the caller's arrays, whose rows may be padded, and images.

#include "arguments.hpp"
#include "voxlane/image.hpp"

namespace voxlane::c {

/// Reads `array` whenever it is evaluated, so it must not outlive the call.
Image borrowed_image(const Array& array, const Geometry& geometry, int components);

/// Evaluated, and free of `array`.
Image copied_image(const Array& array, const Geometry& geometry, int components,
                   const Context& context);

/// Casts `image` to the array's type, and computes it there. The padding is left alone.
void write_image(const Image& image, const Array& array, const Context& context);

bool share_memory(const Array& a, const Array& b);

}  // namespace voxlane::c
