#pragma once

#include <array>
#include <cstdint>
#include <nlohmann/json.hpp>
#include <span>
#include <string>
#include <vector>

#include "site.hpp"

namespace voxlane::viewer {

using Json = nlohmann::json;

/// What a number in a request may be.
struct Allowed {
  double least = -1e300;
  double most = 1e300;
  bool is_whole = false;
};

/// The fields of a JSON object. Reading one that is missing, of another type or out of bounds
/// throws Error, with its name.
class Request {
 public:
  /// `fields` must outlive this.
  explicit Request(const Json& fields);

  bool has(const char* key) const { return fields_.contains(key); }
  Request object(const char* key) const { return Request(field(key)); }
  std::string text(const char* key) const;

  /// False if it is missing.
  bool flag(const char* key) const;

  double number(const char* key, const Allowed& allowed = {}) const;
  double number_or(double fallback, const char* key, const Allowed& allowed = {}) const {
    return has(key) ? number(key, allowed) : fallback;
  }

  /// Which of `names` the text is; the first if it is missing.
  std::size_t choice(const char* key, std::initializer_list<std::string_view> names) const;

  template <std::size_t Count>
  std::array<double, Count> numbers(const char* key, const Allowed& allowed = {}) const {
    std::array<double, Count> values{};
    read_numbers(field(key), key, allowed, values);
    return values;
  }

  template <std::size_t Count>
  std::vector<std::array<double, Count>> rows(const char* key, std::size_t most,
                                              const Allowed& allowed = {}) const {
    std::vector<std::array<double, Count>> values;
    for (const Json& row : list(key, most)) read_numbers(row, key, allowed, values.emplace_back());
    return values;
  }

 private:
  const Json& field(const char* key) const;
  const Json& list(const char* key, std::size_t most) const;
  static void read_numbers(const Json& list, const char* key, const Allowed& allowed,
                           std::span<double> values);

  const Json& fields_;
};

Route route_to(const std::function<Reply(const Request&)>& answer);

Reply json_reply(const Json& value);

}  // namespace voxlane::viewer
