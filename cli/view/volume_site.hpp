#pragma once

#include <optional>
#include <string>

#include "site.hpp"
#include "voxlane/render.hpp"

namespace voxlane::viewer {

/// What `voxlane view IN` shows. The images are evaluated.
struct Study {
  std::string name;  ///< of the file, as it was given
  Image image;
  std::optional<Image> labels{};
  std::string preset = "auto";
  std::optional<TransferFunction> transfer{};  ///< in place of the preset
};

/// Slices, the 3D view and the step box.
Site volume_site(const Study& study, const ContextOptions& options);

}  // namespace voxlane::viewer
