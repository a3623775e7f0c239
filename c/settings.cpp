#include "settings.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "arguments.hpp"
#include "voxlane/steps.hpp"

namespace voxlane::c {

void parse_value(std::string_view text, std::string& value) {
  if (text.empty()) fail_with(VOXLANE_REFUSED, "the value is missing");
  value = text;
}

void parse_value(std::string_view text, PerAxis<int>& value) {
  const std::vector<int> each = list_of<int>(text);
  if (each.size() > 3) {
    fail_with(VOXLANE_REFUSED, "give one value, or one for each axis, not {}", each.size());
  }
  value = each[0];
  if (each.size() == 2) value = {each[0], each[1]};
  if (each.size() == 3) value = {each[0], each[1], each[2]};
}

void parse_value(std::string_view text, std::optional<Image>& value) {
  value = named_by_handle<Image>(text);
}

int index_of_choice(std::string_view text, const std::vector<std::string_view>& names) {
  const auto found = std::ranges::find(names, text);
  if (found == names.end()) {
    fail_with(VOXLANE_REFUSED, "'{}' is not one of {}", text, fmt::join(names, ", "));
  }
  return static_cast<int>(found - names.begin());
}

void read_settings(const char* text, std::initializer_list<Setting> settings) {
  std::vector<std::string_view> keys(settings.size());
  std::ranges::transform(settings, keys.begin(), &Setting::key);
  std::set<int> given;
  for (const std::string& word : split_steps(text_of("settings", text))) {
    try {
      const std::size_t equals = word.find('=');
      if (equals == std::string::npos) {
        fail_with(VOXLANE_REFUSED, "write key=value, without spaces");
      }
      const int index = index_of_choice(word.substr(0, equals), keys);
      if (!given.insert(index).second) fail_with(VOXLANE_REFUSED, "the key is given twice");
      settings.begin()[index].read(word.substr(equals + 1));
    } catch (const Failure& failure) {
      fail_with(failure.status(), "settings: {}: {}", word, failure.what());
    }
  }
}

}  // namespace voxlane::c
