#pragma once

#include <string>
#include <vector>

#include "voxlane/geometry.hpp"

namespace voxlane::cli {

struct NamedRegion {
  /// Of letters, digits and underscores, so that it is plain text in CSV and in SVG.
  std::string name;
  Region region;
};

/// From [NAME=]X,Y,WIDTH,HEIGHT. Throws Error unless each lies in `frame` and has its own name.
std::vector<NamedRegion> parse_regions(const std::vector<std::string>& texts, const Index& frame);

}  // namespace voxlane::cli
