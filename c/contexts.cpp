#include <cmath>

#include "arguments.hpp"
#include "handles.hpp"
#include "settings.hpp"

namespace voxlane::c {
namespace {

/// "512M": bytes, or with K, M, G or T, powers of 1024.
std::int64_t bytes_in_text(std::string_view text) {
  constexpr std::string_view units = "KMGTkmgt";
  const std::size_t unit = text.empty() ? units.npos : units.find(text.back());
  double bytes = 0;
  parse_value(text.substr(0, text.size() - (unit == units.npos ? 0 : 1)), bytes);
  if (unit != units.npos) bytes = std::ldexp(bytes, 10 * static_cast<int>(unit % 4 + 1));
  if (bytes != 0 && !(bytes >= 1 && bytes < 0x1p62)) {
    fail_with(VOXLANE_REFUSED, "'{}' is out of range", text);
  }
  return static_cast<std::int64_t>(bytes);
}

}  // namespace

extern "C" {

int voxlane_context_open(const char* settings, int* context, char* error, int error_size) {
  return status_of(error, error_size, [&] {
    int& handle = new_handle("context", context);
    const auto opened = std::make_shared<OpenContext>();
    ContextOptions& options = opened->options;
    const auto read_memory = [&](std::string_view text) { options.memory = bytes_in_text(text); };
    read_settings(settings, {setting("device", options.device),
                             {"memory", read_memory},
                             setting("threads", options.threads)});
    options.device = Context(options).device().name;
    handle = open_handle(opened, {opened});
  });
}

int voxlane_context_info(int context, char* device, int device_size, double* uploaded_bytes,
                         double* downloaded_bytes, char* error, int error_size) {
  return status_of(error, error_size, [&] {
    const auto held = hold<OpenContext>(context);
    write_text("device", Context(held->options).device().name, device, device_size);
    give_if_wanted(uploaded_bytes, held->uploaded_bytes.load());
    give_if_wanted(downloaded_bytes, held->downloaded_bytes.load());
  });
}

}  // extern "C"

}  // namespace voxlane::c
