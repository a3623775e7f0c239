#pragma once

// What lies around the vessels. A step in it would pass for one, and a blank in it for low noise.

#include "algorithms/vessels/angiogram.hpp"

namespace voxlane {

/// Carries the image on smoothly beyond `valid`.
Image filled_beyond(const Image& grey, const Image& valid, const Angiogram& angiogram,
                    const Context& context);

/// What a photograph shows: all but the black that is somewhere wider than any vessel, and its rim.
Image field_of_view(const Angiogram& angiogram, const Context& context);

/// A body that has air or padding around it.
struct Tissue {
  Image mask;
  double level;
  /// Little of it is brighter than this.
  double ceiling;
};

std::optional<Tissue> find_tissue(const Angiogram& angiogram, const Context& context);

/// The part of `region` that is not padding; all of it if the image has no noise to tell by.
Image without_blanks(const Image& grey, const Image& region, const Context& context);

/// Whether the vessels in `bright` are not.
bool has_dark_vessels(const Angiogram& angiogram, const Context& context);

}  // namespace voxlane
