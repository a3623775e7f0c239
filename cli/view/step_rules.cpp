#include "step_rules.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "voxlane/error.hpp"

namespace voxlane::viewer {
namespace {

constexpr std::size_t max_steps = 32;
constexpr std::int64_t max_list_length = 64;
// Each is a node, which is made and planned before the time limit can act.
constexpr double max_iterations = 200;
// Morphology spends seconds on a much wider ball between two looks at the time limit.
constexpr double max_radius = 50;
constexpr double max_median_radius = 15;
constexpr std::int64_t max_growth = 8;
constexpr std::int64_t values_always_allowed = 1 << 24;

bool names_a_file(const ParameterInfo& parameter) {
  return parameter.values == "file";
}

bool needs_a_file(const OperationInfo& operation) {
  return operation.name == "mask" || operation.name == "convolve" ||
         operation.name == "solve_tridiagonal";
}

/// Free text may be source code, so an operation that takes any is refused until it is listed here.
bool takes_source(const OperationInfo& operation) {
  return operation.name != "reorient" &&
         std::ranges::count(operation.parameters, "text", &ParameterInfo::values) > 0;
}

/// Of the numbers in `key=1,2,3`.
double largest_in(const std::string& word) {
  double largest = 0;
  for (auto at = word.find('='); at != std::string::npos; at = word.find(',', at + 1)) {
    largest = std::max(largest, std::strtod(&word[at + 1], nullptr));
  }
  return largest;
}

void check_setting(const OperationInfo& operation, const std::string& word) {
  const std::string key = word.substr(0, word.find('='));
  const auto parameter = std::ranges::find(operation.parameters, key, &ParameterInfo::name);
  if (parameter != operation.parameters.end() && names_a_file(*parameter)) {
    throw Error(fmt::format("{}: {}= names a file, and the viewer opens none; use `voxlane run`",
                            operation.name, key));
  }
  if (std::ranges::count(word, ',') >= max_list_length) {
    throw Error(fmt::format("{}: {}: the viewer takes at most {} numbers in a list", operation.name,
                            key, max_list_length));
  }
  if (key == "iterations" && largest_in(word) > max_iterations) {
    throw Error(fmt::format("{}: the viewer runs at most {} iterations; use `voxlane run`",
                            operation.name, max_iterations));
  }
  const double widest = operation.name == "median" ? max_median_radius : max_radius;
  if (key == "radius" && largest_in(word) > widest) {
    throw Error(fmt::format("{}: the viewer takes a radius of at most {}; use `voxlane run`",
                            operation.name, widest));
  }
}

/// What is merely misspelt is left to `parse_steps`, which explains it best.
void check_words(const std::vector<std::string>& words) {
  const std::vector<OperationInfo> all = operations();
  auto operation = all.end();
  for (const std::string& word : words) {
    if (word.starts_with('@')) {
      throw Error("@ names a file, and the viewer opens none; paste its steps");
    }
    if (word.find('=') != std::string::npos) {
      if (operation != all.end()) check_setting(*operation, word);
      continue;
    }
    operation = std::ranges::find(all, word, &OperationInfo::name);
    if (word == "run_kernel" || (operation != all.end() && takes_source(*operation))) {
      throw Error(fmt::format("{}: the viewer compiles no source code from a page", word));
    }
  }
}

std::int64_t value_count(const Image& image) {
  return image.geometry().voxel_count() * image.components();
}

}  // namespace

const std::vector<OperationInfo>& offered_operations() {
  static const std::vector<OperationInfo> offered = [] {
    std::vector<OperationInfo> all = operations();
    std::erase_if(all, takes_source);
    std::erase_if(all, needs_a_file);
    for (OperationInfo& operation : all) std::erase_if(operation.parameters, names_a_file);
    return all;
  }();
  return offered;
}

std::vector<StepWords> checked_steps(const std::vector<std::string>& words, const Image& input) {
  check_words(words);
  // With no loader, the parser itself can open no file either.
  parse_steps(words);

  std::vector<StepWords> steps;
  for (const std::string& word : words) {
    if (word.find('=') == std::string::npos) steps.emplace_back();
    steps.back().push_back(word);
  }
  if (steps.size() > max_steps) {
    throw Error(fmt::format("the viewer takes at most {} steps, not {}", max_steps, steps.size()));
  }
  const std::int64_t max_values = std::max(max_growth * value_count(input), values_always_allowed);
  Image image = input;
  for (const StepWords& step : steps) {
    image = parse_steps(step)(image);
    if (value_count(image) > max_values) {
      throw Error(fmt::format("{}: its result has {} values, and the viewer takes at most {}",
                              step.front(), value_count(image), max_values));
    }
  }
  return steps;
}

}  // namespace voxlane::viewer
