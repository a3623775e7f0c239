// The settings of each call of the C library that takes some.

#include <array>
#include <numeric>

#include "harness.hpp"

extern "C" {
#include "voxlane/voxlane.h"
}

namespace voxlane::fuzz {

std::vector<std::string> seeds() {
  return {"device=cpu memory=1.5M threads=1",
          "window=3 frames=2 average=2 dark_level=1 dark_variance=2 gain=0.5 saturation=200",
          "dark=1 border=wrap exposure=0.005 backlog=3 when_behind=wait",
          "mode=mip view=30,15 zoom=2 focus=1,2,3 view_angle=20 window=0,50",
          "mode=iso level=9 view=left shading=false clip=0,0,0,3,3,2 step=0.5",
          "preset=mr",
          "labels=1",
          "seed=7",
          "radius=1,2,0 with=1",
          "transform=rigid metric=lcc window=4 max_steps=2 initial=headers correct_bias=false",
          "resolution=2 grid_spacing=8 stiffness=3 bins=16 fixed_mask=1 moving_mask=1"};
}

void take(const std::string& input) {
  const char* settings = input.c_str();
  std::array<char, 256> error{};
  const auto succeeds = [&](const auto& call, auto... arguments) {
    const int status = call(arguments..., error.data(), static_cast<int>(error.size()));
    if (status == VOXLANE_INTERNAL_ERROR) throw InternalError(error.data());
    return status == VOXLANE_OK;
  };
  std::array<unsigned char, 48> voxels{};
  std::iota(voxels.begin(), voxels.end(), 0);
  static int context = 0;
  static int image = 0;
  static int flat = 0;
  static int renderer = 0;
  if (context == 0) {
    const std::array<unsigned char, 48> zeros{};
    succeeds(voxlane_context_open, "device=cpu memory=16M threads=1", &context);
    succeeds(voxlane_image_create, context, voxels.data(), 48, VOXLANE_UINT8, 0, 4, 4, 3, 1,
             nullptr, 0, &image);
    succeeds(voxlane_image_create, context, zeros.data(), 48, VOXLANE_UINT8, 0, 4, 4, 3, 1, nullptr,
             0, &flat);
    succeeds(voxlane_renderer_open, image, "", &renderer);
  }

  int made = 0;
  const auto close = [&] { succeeds(voxlane_close, made); };
  if (succeeds(voxlane_context_open, settings, &made)) close();
  if (succeeds(voxlane_simulator_open, VOXLANE_UINT8, 40, 16, settings, &made)) close();
  if (succeeds(voxlane_renderer_open, image, settings, &made)) close();
  if (succeeds(voxlane_run_kernel, image, "compute", settings, nullptr, 0, &made)) close();
  // A constant image is refused after its settings are read, and before the long fit.
  if (succeeds(voxlane_register, flat, flat, settings, &made, nullptr, nullptr, 0)) close();
  if (succeeds(voxlane_speckle_open, context, VOXLANE_UINT8, 8, 6, settings, &made)) {
    succeeds(voxlane_speckle_push, made, voxels.data(), 48, VOXLANE_UINT8, 0, 0);
    close();
  }
  std::array<unsigned, 16> picture{};
  succeeds(voxlane_render, renderer, settings, nullptr, 0, nullptr, 0, picture.data(), 16, 0, 4, 4);
}

}  // namespace voxlane::fuzz
