// Times step text. measure.py drives it:
//
//   voxlane_timer DEVICE TYPE NX NY NZ INPUT.raw OUTPUT.raw STEPS PLACE
//
// PLACE is where input and result lie: device, or pinned or ordinary host memory.
// It writes the result's voxels, and prints the result's type and then each run's seconds. A time
// is the host's, from the call until the result is finished, so planning and launching are in it.

#include <fmt/format.h>

#include <chrono>
#include <fstream>
#include <string>
#include <vector>

#include "voxlane/error.hpp"
#include "voxlane/ops.hpp"
#include "voxlane/steps.hpp"

namespace vx = voxlane;

namespace {

vx::Image read_raw(const std::string& path, const std::string& type_name, const vx::Index& size) {
  const vx::Geometry geometry{size};
  // The step text knows the types' names.
  const vx::PixelType type =
      vx::parse_steps({"cast", "type=" + type_name})(vx::Image(std::vector<float>(1), {})).type();
  const auto bytes =
      std::make_shared<std::vector<char>>(geometry.voxel_count() * vx::size_of(type));
  if (!std::ifstream(path, std::ios::binary).read(bytes->data(), std::ssize(*bytes))) {
    throw vx::Error("cannot read " + path);
  }
  return {std::shared_ptr<const void>(bytes, bytes->data()), type, geometry};
}

std::span<std::byte> bytes_at(const std::shared_ptr<void>& memory, const vx::Image& image) {
  return {static_cast<std::byte*>(memory.get()), static_cast<std::size_t>(image.byte_count())};
}

void write_raw(const vx::Image& image, const std::string& path, const vx::Context& context) {
  std::vector<char> bytes(image.byte_count());
  image.copy_to(std::as_writable_bytes(std::span(bytes)), context);
  if (!std::ofstream(path, std::ios::binary).write(bytes.data(), std::ssize(bytes))) {
    throw vx::Error("cannot write " + path);
  }
}

/// Host memory that holds the image's voxels.
std::shared_ptr<void> on_host(const vx::Image& image, bool pinned, const vx::Context& context) {
  const std::shared_ptr<void> memory =
      pinned ? context.allocate_pinned(image.byte_count())
             : std::shared_ptr<void>(new std::byte[image.byte_count()],
                                     std::default_delete<std::byte[]>());
  image.copy_to(bytes_at(memory, image), context);
  return memory;
}

void time_steps(const std::vector<std::string>& words) {
  const vx::Context context({.device = words.at(0)});
  const vx::Index size{std::stoll(words.at(2)), std::stoll(words.at(3)), std::stoll(words.at(4))};
  const vx::Pipeline pipeline = vx::parse_steps(vx::split_steps(words.at(7)));
  // Runs alternate between copies, so that none finds its input in the cache.
  const vx::Image source = read_raw(words.at(5), words.at(1), size);
  const bool on_device = words.at(8) == "device";
  const bool pinned = words.at(8) == "pinned";
  const auto copy = [&] {
    if (on_device) return vx::crop(source, {}).evaluate(context);
    return vx::Image(on_host(source, pinned, context), source.type(), source.geometry());
  };
  const std::vector inputs{copy(), copy(), copy()};

  const vx::Image result = pipeline(inputs[0]).evaluate(context);
  const std::shared_ptr<void> memory =
      on_device ? nullptr : on_host(pipeline(inputs[0]), pinned, context);
  fmt::print("{}\n", vx::name_of(result.type()));
  for (std::size_t run = 0; run < 25; ++run) {
    const auto start = std::chrono::steady_clock::now();
    const vx::Image image = pipeline(inputs[run % inputs.size()]);
    if (on_device) {
      image.evaluate(context);
    } else {
      image.copy_to(bytes_at(memory, image), context);
    }
    fmt::print("{}\n",
               std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  write_raw(on_device ? result : vx::Image(memory, result.type(), result.geometry()), words.at(6),
            context);
}

}  // namespace

int main(int argc, char** argv) {
  try {
    time_steps({argv + 1, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
