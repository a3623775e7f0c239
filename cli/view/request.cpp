#include "request.hpp"

#include <fmt/ranges.h>

#include <cmath>

#include "voxlane/error.hpp"

namespace voxlane::viewer {
namespace {

double number_in(const Json& value, const char* key, const Allowed& allowed) {
  if (!value.is_number()) throw Error(fmt::format("{} takes numbers", key));
  const auto number = value.get<double>();
  if (number < allowed.least || number > allowed.most ||
      (allowed.is_whole && number != std::floor(number))) {
    throw Error(fmt::format("{} takes {}numbers from {} to {}, not {}", key,
                            allowed.is_whole ? "whole " : "", allowed.least, allowed.most, number));
  }
  return number;
}

}  // namespace

Request::Request(const Json& fields) : fields_(fields) {
  if (!fields.is_object()) throw Error("a JSON object is expected");
}

const Json& Request::field(const char* key) const {
  if (!has(key)) throw Error(fmt::format("{} is missing", key));
  return fields_[key];
}

std::string Request::text(const char* key) const {
  if (!field(key).is_string()) throw Error(fmt::format("{} takes text", key));
  return field(key).get<std::string>();
}

bool Request::flag(const char* key) const {
  if (!has(key)) return false;
  if (!field(key).is_boolean()) throw Error(fmt::format("{} takes true or false", key));
  return field(key).get<bool>();
}

double Request::number(const char* key, const Allowed& allowed) const {
  return number_in(field(key), key, allowed);
}

std::size_t Request::choice(const char* key, std::initializer_list<std::string_view> names) const {
  if (!has(key)) return 0;
  const auto* found = std::ranges::find(names, text(key));
  if (found == names.end()) throw Error(fmt::format("{} takes {}", key, fmt::join(names, ", ")));
  return found - names.begin();
}

const Json& Request::list(const char* key, std::size_t most) const {
  const Json& value = field(key);
  if (!value.is_array() || value.size() > most) {
    throw Error(fmt::format("{} takes a list of at most {}", key, most));
  }
  return value;
}

void Request::read_numbers(const Json& list, const char* key, const Allowed& allowed,
                           std::span<double> values) {
  if (!list.is_array() || list.size() != values.size()) {
    throw Error(fmt::format("{} takes {} numbers", key, values.size()));
  }
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = number_in(list[i], key, allowed);
}

Route route_to(const std::function<Reply(const Request&)>& answer) {
  return [answer](std::string_view body) {
    const Json fields = Json::parse(body, nullptr, /*allow_exceptions=*/false);
    return answer(Request(fields));
  };
}

Reply json_reply(const Json& value) {
  // A file's name need not be UTF-8.
  return {"application/json", value.dump(-1, ' ', false, Json::error_handler_t::replace)};
}

}  // namespace voxlane::viewer
