#pragma once

// Who may ask. Loopback alone is no guard: other users share it, and so does any page in a browser.

#include <string>
#include <string_view>

namespace voxlane::viewer {

/// 128 random bits from the system, in hexadecimal.
std::string new_token();

/// Takes as long wherever the two differ.
bool is_token(std::string_view given, std::string_view token);

/// Whether a Host header names loopback. Another name may have been rebound to it by a hostile
/// site. Any port will do, since a tunnel has its own.
bool names_loopback(std::string_view host);

}  // namespace voxlane::viewer
