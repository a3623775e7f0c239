#pragma once

// Which steps a request may hold.

#include <string>
#include <vector>

#include "voxlane/steps.hpp"

namespace voxlane::viewer {

/// An operation's name, and then its settings.
using StepWords = std::vector<std::string>;

/// The operations that a request may name, with the keys that it may give them.
const std::vector<OperationInfo>& offered_operations();

/// Throws Error for steps that are wrong for `input`, name a file, carry source code, or ask for
/// too much. Nothing is computed.
std::vector<StepWords> checked_steps(const std::vector<std::string>& words, const Image& input);

}  // namespace voxlane::viewer
