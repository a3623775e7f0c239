// The simulated camera.

#include <cmath>

#include "arguments.hpp"
#include "handles.hpp"
#include "pinned.hpp"
#include "settings.hpp"
#include "voxlane/speckle.hpp"

namespace voxlane::c {
namespace {

struct OpenCamera {
  static constexpr std::string_view kind = "a simulator";

  explicit OpenCamera(const SpeckleCameraOptions& given) : options(given), camera(given) {}

  SpeckleCameraOptions options;
  SpeckleCamera camera;
};

std::int64_t whole_frame_number(double number) {
  if (!(number >= 0 && number <= 0x1p53) || number != std::floor(number)) {
    fail_with(VOXLANE_REFUSED, "a frame number is whole and not negative, unlike {}", number);
  }
  return static_cast<std::int64_t>(number);
}

}  // namespace

extern "C" {

int voxlane_simulator_open(int type, int width, int height, const char* settings, int* simulator,
                           char* error, int error_size) {
  return status_of(error, error_size, [&] {
    int& handle = new_handle("simulator", simulator);
    int seed = 1;
    read_settings(settings, {setting("seed", seed)});
    handle = open_handle(std::make_shared<OpenCamera>(
        SpeckleCameraOptions{width, height, type_of_code(type), static_cast<std::uint32_t>(seed)}));
  });
}

int voxlane_simulator_grab(int simulator, double frame_number, void* frame, int frame_length,
                           int type, int stride, char* error, int error_size) {
  return status_of(error, error_size, [&] {
    const auto kept = keep_if_pinned(frame);
    const auto held = hold<OpenCamera>(simulator);
    const SpeckleCameraOptions& options = held->options;
    const Array array{"frame", frame, frame_length, type_of_code(type), stride};
    held->camera.grab(
        whole_frame_number(frame_number),
        {frame, array.checked_stride({options.width, options.height, 1}, options.type)});
  });
}

int voxlane_simulator_patches(int simulator, double frame_number, int* regions, int regions_length,
                              double* flow, int flow_length, double* contrast, int contrast_length,
                              char* error, int error_size) {
  return status_of(error, error_size, [&] {
    const auto patches =
        hold<OpenCamera>(simulator)->camera.patches(whole_frame_number(frame_number));
    constexpr int count = VOXLANE_SIMULATOR_PATCHES;
    const auto boxes = wanted_elements("regions", regions, regions_length, 4 * count);
    const auto flows = wanted_elements("flow", flow, flow_length, count);
    const auto contrasts = wanted_elements("contrast", contrast, contrast_length, count);
    for (std::size_t i = 0; i < boxes.size(); ++i) {
      const Region& region = patches.at(i / 4).region;
      boxes[i] = static_cast<int>((i % 4 < 2 ? region.start : region.size)[i % 2]);
    }
    for (std::size_t i = 0; i < flows.size(); ++i) flows[i] = patches.at(i).flow;
    for (std::size_t i = 0; i < contrasts.size(); ++i) contrasts[i] = patches.at(i).contrast;
  });
}

}  // extern "C"

}  // namespace voxlane::c
