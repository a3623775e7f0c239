#include "access.hpp"

#include <fmt/ranges.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <system_error>

namespace voxlane::viewer {

std::string new_token() {
  std::array<std::uint8_t, 16> bytes{};
  if (getentropy(bytes.data(), bytes.size()) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot make a random token");
  }
  return fmt::format("{:02x}", fmt::join(bytes, ""));
}

bool is_token(std::string_view given, std::string_view token) {
  if (given.size() != token.size()) return false;
  // Volatile, so that the compiler cannot leave the loop early.
  volatile int differences = 0;
  for (std::size_t i = 0; i < token.size(); ++i) differences = differences | (given[i] ^ token[i]);
  return differences == 0;
}

bool names_loopback(std::string_view host) {
  const std::size_t end = host.find_last_not_of("0123456789");
  if (end != std::string_view::npos && host[end] == ':') host = host.substr(0, end);
  return host == "127.0.0.1" || host == "localhost" || host == "[::1]";
}

}  // namespace voxlane::viewer
