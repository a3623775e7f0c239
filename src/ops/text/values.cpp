#include "ops/text/values.hpp"

#include <cctype>
#include <numeric>

namespace voxlane {
namespace {

/// Levenshtein's distance, ignoring the case of `word`.
std::size_t edit_distance(std::string_view word, std::string_view name) {
  std::vector<std::size_t> row(name.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const unsigned char letter : word) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replace = diagonal + (std::tolower(letter) == name[i - 1] ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({replace, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string suggestion(std::string_view word, std::span<const std::string_view> names) {
  if (const auto hint = stray_character_hint(word); !hint.empty()) return std::string(hint);
  constexpr std::size_t beyond_any_name = 100;
  if (word.size() > beyond_any_name) return "";
  const auto cost = [&](std::string_view name) {
    const bool shortened = word.size() >= 3 && name.starts_with(word);
    return shortened ? 1 : edit_distance(word, name);
  };
  const auto nearest = std::ranges::min_element(names, {}, cost);
  if (nearest == names.end() || 2 * cost(*nearest) > word.size()) return "";
  return fmt::format("; did you mean '{}'?", *nearest);
}

std::string_view stray_character_hint(std::string_view word) {
  if (std::ranges::any_of(word, [](unsigned char byte) { return byte >= 0x80; })) {
    return "; it has a character beyond ASCII, such as a pasted dash, quote or no-break space";
  }
  return word.find(';') == word.npos ? "" : "; part words with spaces, and a list with commas";
}

std::vector<std::string_view> Value<PixelType>::names() {
  std::vector<std::string_view> names;
  for (int type = 0; type <= static_cast<int>(PixelType::float64); ++type) {
    names.push_back(name_of(static_cast<PixelType>(type)));
  }
  return names;
}

}  // namespace voxlane
