#pragma once

// A call's settings: key=value words, written as in step text.

#include <algorithm>
#include <charconv>
#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "handles.hpp"
#include "status.hpp"
#include "voxlane/options.hpp"

namespace voxlane::c {

/// Without regard to the host's locale.
template <class T>
  requires std::is_arithmetic_v<T>
void parse_value(std::string_view text, T& value) {
  const std::string_view digits =
      text.starts_with('+') && !text.starts_with("+-") ? text.substr(1) : text;
  const char* const last = digits.data() + digits.size();
  const auto [end, error] = std::from_chars(digits.data(), last, value);
  if (error == std::errc{} && end == last) return;
  if (error == std::errc::result_out_of_range) {
    fail_with(VOXLANE_REFUSED, "'{}' is out of range", text);
  }
  fail_with(VOXLANE_REFUSED, "'{}' is not a {}", text,
            std::is_integral_v<T> ? "whole number" : "number; decimals take a point");
}

/// Numbers with commas between them.
template <class T>
std::vector<T> list_of(std::string_view text) {
  std::vector<T> each;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find(',', start), text.size());
    parse_value(text.substr(start, end - start), each.emplace_back());
    start = end + 1;
  }
  return each;
}

void parse_value(std::string_view text, std::string& value);
void parse_value(std::string_view text, PerAxis<int>& value);
void parse_value(std::string_view text, std::optional<Image>& value);

template <class T>
  requires std::is_arithmetic_v<T>
void parse_value(std::string_view text, std::optional<T>& value) {
  parse_value(text, value.emplace());
}

/// The image or the transform whose handle is written in `text`.
template <class T>
T named_by_handle(std::string_view text) {
  if (text.empty() || text.find_first_not_of("-0123456789") != std::string_view::npos) {
    fail_with(VOXLANE_REFUSED, "'{}' is not the handle of {}; this library reads no files", text,
              kind_of<T>);
  }
  int handle = 0;
  parse_value(text, handle);
  return *hold<T>(handle);
}

struct Setting {
  std::string_view key;
  std::function<void(std::string_view text)> read;
};

template <class T>
Setting setting(std::string_view key, T& value) {
  return {key, [&value](std::string_view text) { parse_value(text, value); }};
}

/// The place of `text` among `names`.
int index_of_choice(std::string_view text, const std::vector<std::string_view>& names);

/// `names` are in the order of T's values.
template <class T>
Setting choice(std::string_view key, T& value, std::vector<std::string_view> names) {
  return {key, [&value, names = std::move(names)](std::string_view text) {
            value = static_cast<T>(index_of_choice(text, names));
          }};
}

void read_settings(const char* text, std::initializer_list<Setting> settings);

}  // namespace voxlane::c
