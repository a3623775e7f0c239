#pragma once

// How each type of option is written in step text.

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/check.hpp"
#include "voxlane/options.hpp"
#include "voxlane/steps.hpp"

namespace voxlane {

/// An option that names a second image. It is loaded when the step is applied.
using ImageSource = std::function<Image()>;

/// The same for a transform's file.
using TransformSource = std::function<Transform()>;

/// Names what a word processor or another language's habits have left in `word`, or is empty.
std::string_view stray_character_hint(std::string_view word);

/// That hint, or "; did you mean 'x'?" if one of `names` is close to `word`, or else empty.
std::string suggestion(std::string_view word, std::span<const std::string_view> names);

/// For each T: what it `accepts`, how to `parse` it (throwing Error), and how to `show` it.
template <class T>
struct Value;

template <class T>
  requires std::is_arithmetic_v<T>
struct Value<T> {
  static std::string accepts() { return std::is_integral_v<T> ? "integer" : "number"; }
  static std::string show(T value) { return fmt::format("{}", value); }

  static T parse(std::string_view text) {
    const std::string_view digits =
        text.starts_with('+') && !text.starts_with("+-") ? text.substr(1) : text;
    T value{};
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value);
    if (error == std::errc::result_out_of_range) fail("'{}' is out of range", text);
    if (error == std::errc{} && end == digits.end()) return value;
    const std::string_view hint = stray_character_hint(text);
    if (std::is_integral_v<T>) fail("'{}' is not a whole number{}", text, hint);
    const bool comma = text.find(',') != std::string_view::npos;
    fail("'{}' is not a number{}", text, comma ? "; write decimals with a point" : hint);
  }
};

/// A value that is one of Value<T>::names, in the order of T's own values.
template <class T>
struct Choice {
  static std::string accepts() { return fmt::format("{}", fmt::join(Value<T>::names(), "|")); }
  static std::string show(T value) {
    return std::string(Value<T>::names().at(static_cast<std::size_t>(value)));
  }

  static T parse(std::string_view text) {
    const auto names = Value<T>::names();
    const auto found = std::ranges::find(names, text);
    if (found == names.end()) fail("'{}' is not {}{}", text, accepts(), suggestion(text, names));
    return static_cast<T>(found - names.begin());
  }
};

template <>
struct Value<bool> : Choice<bool> {
  static std::vector<std::string_view> names() { return {"false", "true"}; }
};

template <>
struct Value<Axis> : Choice<Axis> {
  static std::vector<std::string_view> names() { return {"x", "y", "z"}; }
};

template <>
struct Value<Border> : Choice<Border> {
  static std::vector<std::string_view> names() {
    return {"nearest", "reflect", "mirror", "wrap", "constant"};
  }
};

template <>
struct Value<PixelType> : Choice<PixelType> {
  static std::vector<std::string_view> names();
};

template <class T>
struct Value<std::vector<T>> {
  static std::string accepts() { return Value<T>::accepts() + ",..."; }
  static std::string show(const std::vector<T>& values) {
    return fmt::format("{}", fmt::join(values, ","));
  }

  static std::vector<T> parse(std::string_view text) {
    std::vector<T> values;
    for (std::size_t start = 0; start <= text.size();) {
      const std::size_t end = std::min(text.find(',', start), text.size());
      if (end == start) fail("a value is missing; write a list without spaces, as 1,1,2");
      values.push_back(Value<T>::parse(text.substr(start, end - start)));
      start = end + 1;
    }
    return values;
  }
};

template <class T>
struct Value<PerAxis<T>> {
  static std::string accepts() { return Value<T>::accepts() + " or x,y,z"; }
  static std::string show(const PerAxis<T>& each) {
    return Value<std::vector<T>>::show({each.values.begin(), each.values.begin() + each.count});
  }

  static PerAxis<T> parse(std::string_view text) {
    const std::vector<T> list = Value<std::vector<T>>::parse(text);
    if (list.size() == 1) return list[0];
    if (list.size() == 2) return {list[0], list[1]};
    if (list.size() == 3) return {list[0], list[1], list[2]};
    fail("give one value, or one for each axis, not {}", list.size());
  }
};

template <class T>
struct Value<std::optional<T>> : Value<T> {
  static std::string show(const std::optional<T>& value) {
    return value ? Value<T>::show(*value) : "";
  }
};

template <class T>
struct Value<std::function<T()>> {
  static std::string accepts() { return "file"; }
  static std::string show(const std::function<T()>& /*source*/) { return ""; }
};

template <>
struct Value<std::string> {
  static std::string accepts() { return "text"; }
  static std::string show(const std::string& text) { return text; }
  static std::string parse(std::string_view text) { return std::string(text); }
};

}  // namespace voxlane
