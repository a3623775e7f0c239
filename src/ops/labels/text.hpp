#pragma once

#include "ops/text/table.hpp"
#include "voxlane/segment.hpp"

namespace voxlane {

template <>
struct Value<Connectivity> : Choice<Connectivity> {
  static std::vector<std::string_view> names() { return {"face", "full"}; }
};

template <class Options>
Key<Options> connectivity_key() {
  return {"connectivity", &Options::connectivity, "",
          "voxels touch by their faces, or by edges and corners too"};
}

}  // namespace voxlane
