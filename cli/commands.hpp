#pragma once

#include <optional>
#include <string>
#include <vector>

#include "job.hpp"

namespace voxlane::cli {

struct RunArguments {
  std::string input;
  std::string output;
  std::vector<std::string> steps;
};

struct MeasureArguments : RunArguments {
  std::optional<std::string> intensity;
};

struct InfoArguments {
  std::string input;
  bool json = false;
  int histogram_bins = 0;
};

struct OpsArguments {
  std::string name;
  bool markdown = false;
};

struct DemoArguments {
  std::string input;
  std::string folder = "voxlane-demo";
};

void run(const RunArguments& arguments, const JobOptions& options);
void measure(const MeasureArguments& arguments, const JobOptions& options);
void info(const InfoArguments& arguments, const JobOptions& options);
void demo(const DemoArguments& arguments, const JobOptions& options);
void list_devices();
void list_operations(const OpsArguments& arguments);

}  // namespace voxlane::cli
