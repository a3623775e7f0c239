#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "voxlane/registration.hpp"

namespace voxlane::io {

/// What both reports tell.
struct RegistrationFacts {
  const Registration& fit;
  std::string_view fixed_name;
  std::string_view moving_name;
  /// How far, in mm, the transform puts the inverse's points from where they began.
  double mean_inverse_residual = 0;
  double max_inverse_residual = 0;
  std::vector<std::string> warnings = fit.warnings;
};

std::string registration_json(const RegistrationFacts& facts, const Context& context);

/// A page that needs no other file. Its pictures pass through `scratch`, a PNG file.
std::string registration_report(const RegistrationFacts& facts,
                                const std::filesystem::path& scratch, const Context& context);

}  // namespace voxlane::io
