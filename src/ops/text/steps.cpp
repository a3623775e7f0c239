// Step text: words into a pipeline.

#include "voxlane/steps.hpp"

#include "ops/text/table.hpp"

namespace voxlane {
namespace {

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
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  if (text.find('\0') != std::string_view::npos) fail("step text must be UTF-8, and this is not");

  std::vector<std::string> words;
  std::size_t at = 0;
  while ((at = text.find_first_not_of(blanks, at)) < text.size()) {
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
      continue;
    }
    if (steps.empty()) fail("'{}' comes before any operation", word);
    const std::string key = word.substr(0, equals);
    if (!steps.back().settings.emplace(key, word.substr(equals + 1)).second) {
      fail("{}: {} is given twice", steps.back().entry->info().name, key);
    }
  }
  std::vector<Pipeline> stages;
  stages.reserve(steps.size());
  for (const auto& [entry, settings] : steps)
    stages.push_back(entry->bind(settings, {loader, transform_loader}));
  return [stages](const Image& input) {
    Image image = input;
    for (const Pipeline& stage : stages) image = stage(image);
    return image;
  };
}

}  // namespace voxlane
