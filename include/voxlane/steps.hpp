#pragma once

// Operations by name, for pipelines given as text.

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "voxlane/export.hpp"
#include "voxlane/image.hpp"
#include "voxlane/transform.hpp"

namespace voxlane {

struct ParameterInfo {
  std::string name;
  /// What may follow the `=`: "number", "x|y|z".
  std::string values;
  std::string unit;
  /// Empty if there is none, or if it depends on the image; `help` then says which.
  std::string default_value;
  std::string help;
};

struct OperationInfo {
  std::string name;
  std::string summary;
  std::string details;
  std::vector<ParameterInfo> parameters;
};

/// Every operation, by name.
VOXLANE_API std::vector<OperationInfo> operations();

/// Throws Error, suggesting the nearest name, if there is no such operation.
VOXLANE_API OperationInfo find_operation(std::string_view name);

using Pipeline = std::function<Image(const Image&)>;

/// Gives the image that a step names, as in `subtract with=mask.nii.gz`.
using ImageLoader = std::function<Image(const std::string& name)>;

/// The same for a transform, as in `resample transform=rigid.tfm`.
using TransformLoader = std::function<Transform(const std::string& name)>;

/// Splits step text into words. `#` starts a comment, and double quotes keep spaces in a value.
VOXLANE_API std::vector<std::string> split_steps(std::string_view text);

/// Turns {"gaussian", "sigma=1.5", "gradient_magnitude"} into a function. Names, keys and the form
/// of each value are checked here; what depends on the image is checked when it is applied.
VOXLANE_API Pipeline parse_steps(const std::vector<std::string>& words,
                                 const ImageLoader& loader = {});
VOXLANE_API Pipeline parse_steps(const std::vector<std::string>& words, const ImageLoader& loader,
                                 const TransformLoader& transform_loader);

}  // namespace voxlane
