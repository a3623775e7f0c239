// Step text: words into a pipeline.

#include "voxlane/steps.hpp"

#include "ops/diffusion/iterations.hpp"
#include "ops/text/table.hpp"

namespace voxlane {
namespace {

constexpr std::size_t max_step_text_bytes = 16 << 20;
constexpr int64_t max_step_count = 100'000;

struct ParsedStep {
  const TableEntry* entry;
  TableEntry::Settings settings{};
};

/// Catches `gaussian 1.5` and `gaussian sigma 1.5`, where "unknown operation" would mislead.
void check_not_a_setting(const std::string& word, const ParsedStep& step) {
  const OperationInfo& info = step.entry->info();
  const bool is_key = std::ranges::count(info.parameters, word, &ParameterInfo::name) > 0 &&
                      std::ranges::count(operations(), word, &OperationInfo::name) == 0;
  if (is_key || word.find_first_of("+-.,0123456789") == 0) {
    fail("{}: '{}' stands alone; write key=value, without spaces", info.name, word);
  }
}

/// Each iteration and each scale takes as much of the graph as a step does.
int64_t steps_in(const ParsedStep& step) {
  if (const auto sigmas = step.settings.find("sigmas"); sigmas != step.settings.end()) {
    return std::ranges::count(sigmas->second, ',') + 1;
  }
  const auto iterations = step.settings.find("iterations");
  if (iterations == step.settings.end()) return 1;
  // Beyond its own limit, the operation has the better message.
  return std::clamp(Value<int>::parse(iterations->second), 1, max_solver_iterations);
}

void check_step_count(int64_t count) {
  if (count <= max_step_count) return;
  fail("there may be at most {} steps, where each iteration and each scale counts as one",
       max_step_count);
}

/// A step file may start with version=1. Without it, it is version 1 too.
bool is_version(std::string_view word) {
  if (!word.starts_with("version=")) return false;
  if (word != "version=1") fail("these steps say {}, and this voxlane reads version=1", word);
  return true;
}

}  // namespace

std::vector<std::string> split_steps(std::string_view text) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  constexpr std::string_view blanks = " \t\r\n";
  if (text.size() > max_step_text_bytes) {
    fail("step text has at most {} bytes, and this has more", max_step_text_bytes);
  }
  if (text.find('\0') != std::string_view::npos) fail("step text must be UTF-8, and this is not");

  std::vector<std::string> words;
  std::size_t at = 0;
  while ((at = text.find_first_not_of(blanks, at)) < text.size()) {
    // Files that were joined have a mark each.
    if (text.substr(at).starts_with(byte_order_mark)) {
      at += byte_order_mark.size();
      continue;
    }
    if (text[at] == '#') {
      at = text.find_first_of("\r\n", at);
      continue;
    }
    std::string& word = words.emplace_back();
    bool quoted = false;
    for (; at < text.size() && (quoted || blanks.find(text[at]) == std::string_view::npos); ++at) {
      if (text[at] == '\r' || text[at] == '\n') break;
      if (text[at] == '"') {
        quoted = !quoted;
      } else {
        word += text[at];
      }
    }
    if (quoted) fail("a quote is not closed in '{}'", word);
  }
  if (!words.empty() && is_version(words.front())) words.erase(words.begin());
  return words;
}

Pipeline parse_steps(const std::vector<std::string>& words, const ImageLoader& loader) {
  return parse_steps(words, loader, {});
}

Pipeline parse_steps(const std::vector<std::string>& words, const ImageLoader& loader,
                     const TransformLoader& transform_loader) {
  std::vector<ParsedStep> steps;
  for (const std::string& word : words) {
    const std::size_t equals = word.find('=');
    if (equals == std::string::npos) {
      if (!steps.empty()) check_not_a_setting(word, steps.back());
      steps.push_back({&TableEntry::find(word)});
      check_step_count(std::ssize(steps));
      continue;
    }
    if (steps.empty())
      fail("'{}' comes before any operation{}", word, stray_character_hint(word.substr(0, equals)));
    const std::string key = word.substr(0, equals);
    if (!steps.back().settings.emplace(key, word.substr(equals + 1)).second) {
      fail("{}: {} is given twice", steps.back().entry->info().name, key);
    }
  }
  std::vector<Pipeline> stages;
  stages.reserve(steps.size());
  int64_t count = 0;
  for (const ParsedStep& step : steps) {
    stages.push_back(step.entry->bind(step.settings, {loader, transform_loader}));
    check_step_count(count += steps_in(step));
  }
  return [stages](const Image& input) {
    Image image = input;
    for (const Pipeline& stage : stages) image = stage(image);
    return image;
  };
}

}  // namespace voxlane
