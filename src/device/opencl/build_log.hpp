#pragma once

#include <fmt/format.h>

#include <cstdlib>
#include <sstream>
#include <string>
#include <vector>

namespace voxlane {

/// NVIDIA's compiler passes over `#line 1 "file"`, and starts a message with `<kernel>:` and its
/// line in the whole source. This puts the file and the line in that in their place.
inline std::string with_named_lines(const std::string& log, const std::string& source) {
  constexpr std::string_view directive = "#line 1 \"";
  constexpr std::string_view unnamed = "<kernel>:";
  std::vector<std::string> places(1);
  std::string file = "prelude";
  int number = 1;
  std::istringstream code(source);
  for (std::string line; std::getline(code, line);) {
    places.push_back(fmt::format("{}:{}", file, number++));
    if (!line.starts_with(directive)) continue;
    file = line.substr(directive.size(), line.rfind('"') - directive.size());
    number = 1;
  }

  std::string named;
  std::istringstream messages(log);
  for (std::string line; std::getline(messages, line);) {
    if (line.starts_with(unnamed)) {
      char* rest = nullptr;
      const auto at = std::strtoul(&line[unnamed.size()], &rest, 10);
      if (at > 0 && at < places.size()) line = places[at] + rest;
    }
    named += line + '\n';
  }
  return named;
}

}  // namespace voxlane
