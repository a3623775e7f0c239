#pragma once

#include <gtest/gtest.h>

#include "support/cases.hpp"

/// Declares a suite whose TEST_P bodies run once on each device present, with `context` set up.
#define VOXLANE_DEVICE_SUITE(Suite)                                       \
  class Suite : public testing::TestWithParam<std::string> {              \
   protected:                                                             \
    Context context{{.device = GetParam()}};                              \
  };                                                                      \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::ValuesIn(present_devices()), \
                           [](const auto& each) { return test_name_of(each.param); })

namespace voxlane::test {

inline std::string test_name_of(std::string device) {
  std::erase(device, ':');
  return device;
}

}  // namespace voxlane::test
