// Times step text. measure.py drives it:
//
//   voxlane_timer DEVICE STEPS PLACE OUTPUT INPUT TYPE NX NY NZ [INPUT TYPE NX NY NZ]...
//
// Files are raw voxels. STEPS start from the first input, and know the others by their file names.
// The one word `measure` takes the first input's labels and the second's intensities to their
// means. PLACE is where input and result lie: device, or pinned or ordinary host memory. It writes
// the result's voxels, and prints the result's type and then the seconds of 25 runs, or of as many
// as start within five. A time is the host's, from the call until the result is finished, so
// planning and launching are in it.

#include <fmt/format.h>

#include <chrono>
#include <filesystem>
#include <fstream>
#include <map>
#include <string>
#include <vector>

#include "voxlane/error.hpp"
#include "voxlane/ops.hpp"
#include "voxlane/segment.hpp"
#include "voxlane/steps.hpp"

namespace vx = voxlane;

namespace {

constexpr std::size_t first_input = 4;
constexpr std::size_t words_per_input = 5;

vx::Image read_raw(const std::vector<std::string>& words, std::size_t first,
                   const vx::Context& context) {
  const std::string& path = words.at(first);
  const std::string& type_name = words.at(first + 1);
  vx::Geometry geometry;
  for (int axis = 0; axis < 3; ++axis) geometry.size[axis] = std::stoll(words.at(first + 2 + axis));
  // The step text knows the types' names.
  const vx::PixelType type =
      vx::parse_steps({"cast", "type=" + type_name})(vx::Image(std::vector<float>(1), {})).type();
  const std::int64_t bytes = geometry.voxel_count() * vx::size_of(type);
  const std::shared_ptr<void> memory = context.allocate_pinned(bytes);
  if (!std::ifstream(path, std::ios::binary).read(static_cast<char*>(memory.get()), bytes)) {
    throw vx::Error("cannot read " + path);
  }
  return {memory, type, geometry};
}

std::span<std::byte> bytes_at(const std::shared_ptr<void>& memory, const vx::Image& image) {
  return {static_cast<std::byte*>(memory.get()), static_cast<std::size_t>(image.byte_count())};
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

void write_raw(const vx::Image& image, const std::string& path, const vx::Context& context) {
  const std::shared_ptr<void> memory = on_host(image, true, context);
  if (!std::ofstream(path, std::ios::binary)
           .write(static_cast<char*>(memory.get()), image.byte_count())) {
    throw vx::Error("cannot write " + path);
  }
}

vx::Pipeline pipeline_for(const std::vector<std::string>& words, const vx::Context& context) {
  std::map<std::string, vx::Image> named;
  for (std::size_t i = first_input + words_per_input; i < words.size(); i += words_per_input) {
    named.emplace(std::filesystem::path(words[i]).filename(),
                  vx::crop(read_raw(words, i, context), {}).evaluate(context));
  }
  if (words.at(1) != "measure") {
    return vx::parse_steps(vx::split_steps(words[1]),
                           [=](const std::string& name) { return named.at(name); });
  }
  return [=](const vx::Image& labels) {
    std::vector<double> means;
    for (const auto& label : vx::measure_labels(labels, named.at("intensity"), context)) {
      means.push_back(label.mean);
    }
    return vx::Image(means, {.size = {std::ssize(means), 1, 1}});
  };
}

void time_steps(const std::vector<std::string>& words) {
  const vx::Context context({.device = words.at(0)});
  const vx::Pipeline pipeline = pipeline_for(words, context);
  // Runs alternate between copies, so that none finds its input in the cache.
  const vx::Image source = read_raw(words, first_input, context);
  const bool on_device = words.at(2) == "device";
  const bool pinned = words.at(2) == "pinned";
  const auto copy = [&] {
    if (on_device) return vx::crop(source, {}).evaluate(context);
    return vx::Image(on_host(source, pinned, context), source.type(), source.geometry());
  };
  const std::vector inputs{copy(), copy(), copy()};

  const vx::Image result = pipeline(inputs[0]).evaluate(context);
  const std::shared_ptr<void> memory =
      on_device ? nullptr : on_host(pipeline(inputs[0]), pinned, context);
  fmt::print("{}\n", vx::name_of(result.type()));
  const auto enough = std::chrono::steady_clock::now() + std::chrono::seconds(5);
  for (std::size_t run = 0; run < 25 && std::chrono::steady_clock::now() < enough; ++run) {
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
  write_raw(on_device ? result : vx::Image(memory, result.type(), result.geometry()), words.at(3),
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
