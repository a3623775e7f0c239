#pragma once

#include <cmath>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "refuse.hpp"

namespace voxlane::io {

/// A transform as ITK's files list it.
struct SavedTransform {
  /// As "AffineTransform_double_3_3".
  std::string type;
  std::variant<std::vector<double>, std::vector<float>> parameters{};
  std::vector<double> fixed{};

  bool is(std::string_view kind) const { return type.substr(0, type.find('_')) == kind; }

  std::size_t dimension() const {
    if (type.ends_with("_3_3") || type.ends_with("_3")) return 3;
    if (type.ends_with("_2_2") || type.ends_with("_2")) return 2;
    refuse("{} is not a 2D or 3D transform", type);
  }

  void expect_counts(double of_parameters, std::size_t least_fixed, std::size_t most_fixed) const {
    const std::size_t count = std::visit([](const auto& list) { return list.size(); }, parameters);
    if (static_cast<double>(count) != of_parameters) {
      refuse("{} takes {} parameters here, and has {}", type, of_parameters, count);
    }
    if (fixed.size() < least_fixed || fixed.size() > most_fixed) {
      refuse("{} takes {} fixed parameters, and has {}", type, most_fixed, fixed.size());
    }
  }

  void expect_finite() const {
    const auto are_finite = [](const auto& list) {
      return std::ranges::all_of(list, [](auto number) { return std::isfinite(number); });
    };
    if (!std::visit(are_finite, parameters) || !are_finite(fixed))
      refuse("it has a parameter that is not finite");
  }
};

}  // namespace voxlane::io
