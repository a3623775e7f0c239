#include "support/cases.hpp"

#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <cmath>

#include "voxlane/error.hpp"
#include "voxlane/steps.hpp"

namespace voxlane::test {
namespace {

std::vector<std::pair<std::string, void (*)(CaseList&)>>& groups() {
  static std::vector<std::pair<std::string, void (*)(CaseList&)>> registered;
  return registered;
}

void expect_same_grid(const Geometry& actual, const Geometry& expected) {
  ASSERT_EQ(actual.size, expected.size);
  for (int i = 0; i < 3; ++i) {
    EXPECT_NEAR(actual.spacing[i], expected.spacing[i], 1e-12);
    EXPECT_NEAR(actual.origin[i], expected.origin[i], 1e-9);
  }
  EXPECT_EQ(actual.direction, expected.direction);
}

}  // namespace

Work::Work(const std::string& steps)
    : run([steps](const Image& image, const Context& /*context*/) {
        return parse_steps(split_steps(steps))(image);
      }) {}

Cases::Cases(const char* group, void (*fill)(CaseList&)) {
  groups().emplace_back(group, fill);
}

const CaseList& all_cases() {
  static const CaseList cases = [] {
    CaseList all;
    for (const auto& [group, fill] : groups()) {
      const std::size_t first = all.size();
      fill(all);
      for (std::size_t i = first; i < all.size(); ++i) all[i].name = group + '_' + all[i].name;
    }
    return all;
  }();
  return cases;
}

std::vector<std::string> present_devices() {
  std::vector<std::string> names;
  for (const DeviceInfo& device : devices()) {
    if (device.available) names.push_back(device.name);
  }
  return names;
}

void expect_same(const Volume& actual, const Volume& expected, double tolerance) {
  ASSERT_NO_FATAL_FAILURE(expect_same_grid(actual.geometry, expected.geometry));
  ASSERT_EQ(name_of(actual.type), name_of(expected.type));
  ASSERT_EQ(actual.components, expected.components);
  double largest = 0;
  for (const double value : expected.values) {
    if (std::isfinite(value)) largest = std::max(largest, std::abs(value));
  }
  std::int64_t wrong = 0;
  std::string first;
  expected.each([&](const Index& voxel, int component) {
    const double got = actual.at(voxel, component);
    const double want = expected.at(voxel, component);
    if (got == want || std::abs(got - want) <= tolerance * largest) return;
    if ((std::isnan(got) && std::isnan(want)) || wrong++ > 0) return;
    first = fmt::format("{} and not {} at {}, component {}", got, want, voxel, component);
  });
  EXPECT_EQ(wrong, 0) << "the first is " << first;
}

std::string error_from(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  ADD_FAILURE() << "no Error was thrown";
  return "";
}

std::string error_from(const Volume& input, const std::string& steps) {
  return error_from([&] { parse_steps(split_steps(steps))(input.image()); });
}

}  // namespace voxlane::test
