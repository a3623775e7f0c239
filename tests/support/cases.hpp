#pragma once

// One list of cases, run on every device present and compiled for sm_90. For each, the harness
// checks the grid, the type and every value against the reference; that the bytes around each
// buffer are untouched; and that a part computed alone, unfused, and the whole in tiles have the
// same bits. On the CPU it also goes through every SIMD target and thread count.

#include <functional>
#include <string>
#include <vector>

#include "support/volume.hpp"

namespace voxlane::test {

/// What voxlane is asked for: step text, or any function.
struct Work {
  Work(const char* steps) : Work(std::string(steps)) {}
  Work(const std::string& steps);

  template <std::invocable<const Image&, const Context&> Function>
  Work(Function function) : run(std::move(function)) {}

  std::function<Image(const Image&, const Context&)> run;
};

constexpr double exact = 0;

/// The usual tolerance of a result of this type, as a share of the reference's largest magnitude.
constexpr double rounding(PixelType type) {
  return type == PixelType::float64 ? 1e-13 : 2e-6;
}

struct Case {
  /// With "small" in it, Oclgrind runs the case too. With "extra", OpenCL on a CPU does not: it
  /// takes seconds to compile each variant of a kernel.
  std::string name;
  Volume input;
  Work work;
  std::function<Volume(const Volume&)> reference;
  double tolerance = rounding(input.type);
};

/// A case whose exact answer is given.
inline Case written_out(std::string name, Volume input, Work work, const Volume& expected) {
  return {std::move(name), std::move(input), std::move(work),
          [=](const Volume& /*input*/) { return expected; }, exact};
}

using CaseList = std::vector<Case>;

/// Defined at file scope, this adds the cases that `fill` makes, as tests DEVICE.GROUP_NAME.
struct Cases {
  Cases(const char* group, void (*fill)(CaseList&));
};

const CaseList& all_cases();

/// The names of the devices that can be used.
std::vector<std::string> present_devices();

/// Every value within `tolerance` of the largest expected magnitude; NaN and infinity must match.
void expect_same(const Volume& actual, const Volume& expected, double tolerance);

/// The message of the Error that `action` throws; a failure if it throws none.
std::string error_from(const std::function<void()>& action);
std::string error_from(const Volume& input, const std::string& steps);

}  // namespace voxlane::test
