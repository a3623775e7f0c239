#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "voxlane/context.hpp"

namespace voxlane::viewer {

struct Reply {
  std::string content_type;
  std::string body;
  std::string notes{};  ///< one line of JSON about a body that is a picture
};

/// Answers a POST's JSON, on any thread. It throws Error for a bad request, and Cancelled for one
/// that a newer one has overtaken.
using Route = std::function<Reply(std::string_view body)>;

/// What a server shows.
struct Site {
  std::string front_page;  ///< one of `page_files`
  std::map<std::string, Route, std::less<>> routes;
  std::function<Statistics()> statistics;  ///< of all that the routes have computed
};

inline Statistics combined(const Statistics& a, const Statistics& b) {
  return {a.compute_seconds + b.compute_seconds, a.compile_seconds + b.compile_seconds,
          a.uploaded_bytes + b.uploaded_bytes,   a.downloaded_bytes + b.downloaded_bytes,
          a.kernel_launches + b.kernel_launches, a.tiles + b.tiles,
          std::max(a.peak_bytes, b.peak_bytes)};
}

}  // namespace voxlane::viewer
