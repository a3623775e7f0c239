#include "frames.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "signals.hpp"
#include "voxlane/error.hpp"
#include "voxlane/stream.hpp"

namespace voxlane::cli {
namespace {

std::int64_t bytes_in_frame(const Geometry& geometry, PixelType type) {
  return geometry.voxel_count() * size_of(type);
}

void play_image(const Image& image, std::int64_t frame_bytes, int threads,
                const Frames::Sink& sink) {
  const auto length = static_cast<std::size_t>(frame_bytes);
  std::vector<std::byte> frame;
  const auto cut = [&](std::span<const std::byte> bytes) {
    while (!bytes.empty()) {
      const auto part = bytes.first(std::min(bytes.size(), length - frame.size()));
      bytes = bytes.subspan(part.size());
      frame.insert(frame.end(), part.begin(), part.end());
      if (frame.size() < length) return;
      sink(frame.data());
      frame.clear();
    }
  };
  stream_out(image, cut, streaming_context(frame_bytes, threads));
}

/// Gives how many bytes came, which is fewer only at the end.
std::size_t read_standard_input(std::span<std::byte> bytes) {
  std::size_t filled = 0;
  while (filled < bytes.size()) {
    // A plain read would wait on through a held signal while the camera is silent.
    pollfd input{STDIN_FILENO, POLLIN, 0};
    const bool is_ready = poll(&input, 1, 100) > 0;
    if (HeldSignals::has_arrived()) throw Cancelled("stopped by a signal");
    if (!is_ready) continue;
    const ssize_t count = ::read(STDIN_FILENO, &bytes[filled], bytes.size() - filled);
    if (count == 0) break;
    if (count < 0) {
      throw Error("cannot read standard input: " + std::generic_category().message(errno));
    }
    filled += static_cast<std::size_t>(count);
  }
  return filled;
}

}  // namespace

Context streaming_context(std::int64_t frame_bytes, int threads) {
  return Context({.device = "cpu",
                  .memory = std::max<std::int64_t>(8 * frame_bytes, 32 << 20),
                  .threads = threads,
                  .progress = [](double /*done*/) { return !HeldSignals::has_arrived(); }});
}

Frames frames_in(const Image& image, const std::string& name, const std::optional<FrameSize>& size,
                 int threads) {
  if (image.components() > 1) {
    throw Error(fmt::format(
        "{} has {} components; take the laser's with `voxlane run IN OUT.tif component index=N`",
        name, image.components()));
  }
  Geometry frame = image.geometry();
  const auto [width, height] = size.value_or(FrameSize{frame.size[0], frame.size[1]});
  if (width != frame.size[0] || frame.size[1] % height != 0) {
    throw Error(fmt::format("{} is {}x{}, which is not frames of {}x{} one above another", name,
                            frame.size[0], frame.size[1], width, height));
  }
  frame.size = {width, height, 1};
  return {frame, image.type(), image.geometry().voxel_count() / frame.voxel_count(),
          std::bind_front(play_image, image, bytes_in_frame(frame, image.type()), threads)};
}

Frames frames_on_standard_input(const FrameSize& size, PixelType type) {
  if (isatty(STDIN_FILENO) != 0) throw Error("standard input is a terminal; pipe frames into it");
  const Geometry geometry{.size = {size[0], size[1], 1}};
  return {geometry, type, {}, [=](const Frames::Sink& sink) {
            std::vector<std::byte> frame(bytes_in_frame(geometry, type));
            std::size_t filled = 0;
            while ((filled = read_standard_input(frame)) == frame.size()) sink(frame.data());
            if (filled == 0) return;
            fmt::print(stderr,
                       "voxlane: warning: the last frame has {} of its {} bytes, and is left out; "
                       "check --size and --type\n",
                       filled, frame.size());
          }};
}

Frames simulated_frames(const SpeckleCameraOptions& camera, std::int64_t count) {
  const Geometry geometry{.size = {camera.width, camera.height, 1}};
  return {geometry, camera.type, count,
          [=, simulator = SpeckleCamera(camera)](const Frames::Sink& sink) {
            std::vector<std::byte> frame(bytes_in_frame(geometry, camera.type));
            for (std::int64_t number = 0; number < count; ++number) {
              simulator.grab(number, {frame.data()});
              sink(frame.data());
            }
          }};
}

Image recording_of(const Frames& frames) {
  const std::int64_t frame_bytes = bytes_in_frame(frames.geometry, frames.type);
  const auto bytes = std::make_shared<std::vector<std::byte>>();
  bytes->reserve(frames.count.value_or(0) * frame_bytes);
  frames.play([&](const void* frame) {
    const auto* first = static_cast<const std::byte*>(frame);
    bytes->insert(bytes->end(), first, first + frame_bytes);
  });
  Geometry geometry = frames.geometry;
  geometry.size[2] = std::ssize(*bytes) / frame_bytes;
  return {{bytes, bytes->data()}, frames.type, geometry};
}

}  // namespace voxlane::cli
