// Times the ray caster:
//
//   voxlane_render_timer DEVICE VOXELS SIDE PIXELS [PICTURES]
//
// VOXELS is a .nii file of float32, SIDE voxels a side, whose header is passed over. For each look,
// 36 pictures of PIXELS squared go once round the volume, which fills them. A time is the host's,
// from the call until the pixels are in pinned host memory. It prints a row of a table for each
// look: the median and the longest time in ms. With PICTURES, a prefix, each look's first picture
// is saved there as raw pixels.

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <fstream>

#include "voxlane/error.hpp"
#include "voxlane/render.hpp"

namespace vx = voxlane;

namespace {

template <class Work>
double milliseconds_of(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
      .count();
}

vx::Image read_cube(const std::string& path, std::int64_t side) {
  std::vector<float> voxels(side * side * side);
  if (!std::ifstream(path, std::ios::binary)
           .seekg(-4 * std::ssize(voxels), std::ios::end)
           .read(reinterpret_cast<char*>(voxels.data()), 4 * std::ssize(voxels))) {
    throw vx::Error("cannot read " + path);
  }
  return {std::move(voxels), {.size = {side, side, side}}};
}

/// So thin that no ray ends early, and no voxel is empty: the most work that a picture can take.
vx::TransferFunction fog(std::int64_t side) {
  return {{{0, 0.5}}, {{0, {1, 1, 1}}}, static_cast<double>(side) / 2};
}

void time_pictures(const std::vector<std::string>& words) {
  const vx::Context context({.device = words.at(0)});
  const std::int64_t side = std::stoll(words.at(2));
  const int pixels = std::stoi(words.at(3));
  const vx::Image volume = read_cube(words.at(1), side).evaluate(context);
  const vx::Renderer renderer(volume, {}, context);
  fmt::print("| {} | making ready | {:.2f} | |\n", context.device().name,
             milliseconds_of([&] { vx::Renderer(volume, {}, context); }));

  const auto count = static_cast<std::size_t>(pixels) * pixels;
  const std::shared_ptr<void> memory =
      context.allocate_pinned(4 * static_cast<std::int64_t>(count));
  const std::span picture(static_cast<std::uint32_t*>(memory.get()), count);
  for (auto [name, options] : std::initializer_list<std::pair<const char*, vx::RenderOptions>>{
           {"composite", {}},
           {"iso", {.mode = vx::RenderMode::iso}},
           {"mip", {.mode = vx::RenderMode::mip}},
           {"fog", {.transfer = fog(side)}}}) {
    options.width = options.height = pixels;
    options.camera = {.azimuth = 25, .elevation = 15, .zoom = 1.6};
    renderer.render(options, picture);
    if (words.size() > 4) {
      std::ofstream(words[4] + name, std::ios::binary)
          .write(static_cast<const char*>(memory.get()), 4 * std::ssize(picture));
    }
    std::vector<double> times(36);
    for (double& time : times) {
      options.camera.azimuth += 10;
      time = milliseconds_of([&, &now = options] { renderer.render(now, picture); });
    }
    std::ranges::sort(times);
    fmt::print("| {} | {} | {:.2f} | {:.2f} |\n", context.device().name, name, times[18],
               times.back());
    std::fflush(stdout);
  }
}

}  // namespace

int main(int argc, char** argv) {
  try {
    time_pictures({argv + 1, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
