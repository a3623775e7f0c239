// Times a speckle stream through the C library: 1392x1040 uint8 in, 7x7, one float32 map out.
//
//   voxlane_speckle_timer DEVICE pinned|ordinary [FRAMES]
//
// First one thread pushes each frame and pulls its map, which gives the latency. Then one thread
// pushes while another pulls, which gives the rate. It prints a row for docs/speckle.md.

#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <future>
#include <string>
#include <vector>

extern "C" {
#include "voxlane/voxlane.h"
}

namespace {

using Clock = std::chrono::steady_clock;

constexpr int frame_width = 1392;
constexpr int frame_height = 1040;
constexpr int frame_pixels = frame_width * frame_height;
/// A camera's driver has a ring of buffers too.
constexpr int camera_buffers = 16;

template <class Function, class... Args>
void call(Function function, Args... args) {
  std::array<char, 512> error;
  if (function(args..., error.data(), static_cast<int>(error.size())) != VOXLANE_OK) {
    throw std::runtime_error(error.data());
  }
}

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

long most_resident_kib() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss;
}

class TimedStream {
 public:
  TimedStream(const std::string& device, bool pinned) {
    int context = 0;
    int handle = 0;
    call(voxlane_context_open, ("device=" + device).c_str(), &context);
    void* memory = ordinary_.data();
    if (pinned) {
      call(voxlane_pinned_open, context, 4.0 * static_cast<double>(ordinary_.size()), &handle,
           static_cast<void*>(&memory));
    }
    map_ = static_cast<float*>(memory);
    frames_ = reinterpret_cast<std::uint8_t*>(map_ + frame_pixels);
    call(voxlane_simulator_open, VOXLANE_UINT8, frame_width, frame_height, "", &handle);
    for (int i = 0; i < camera_buffers; ++i) {
      call(voxlane_simulator_grab, handle, i, frame(i), frame_pixels, VOXLANE_UINT8, 0);
    }
    call(voxlane_speckle_open, context, VOXLANE_UINT8, frame_width, frame_height,
         "window=7 when_behind=wait", &stream_);
  }

  void push(int number) const {
    call(voxlane_speckle_push, stream_, frame(number), frame_pixels, VOXLANE_UINT8, 0, 10'000);
  }

  void pull() const {
    call(voxlane_speckle_pull, stream_, nullptr, 0, 0, map_, frame_pixels, 0, nullptr, 0, 0,
         nullptr, 0, 10'000, nullptr);
  }

  std::vector<float> map() const { return {map_, map_ + frame_pixels}; }

 private:
  std::uint8_t* frame(int number) const {
    return frames_ + std::ptrdiff_t{frame_pixels} * (number % camera_buffers);
  }

  std::vector<float> ordinary_ =
      std::vector<float>(std::size_t{frame_pixels} * (1 + camera_buffers / 4));
  float* map_ = nullptr;
  std::uint8_t* frames_ = nullptr;
  int stream_ = 0;
};

void time_stream(const std::vector<std::string>& words) {
  const int count = words.size() > 2 ? std::stoi(words[2]) : 100'000;
  const TimedStream stream(words.at(0), words.at(1) == "pinned");
  const auto overlapped = [&](int frames) {
    const auto start = Clock::now();
    auto camera = std::async(std::launch::async, [&] {
      for (int i = 0; i < frames; ++i) stream.push(i);
    });
    for (int i = 0; i < frames; ++i) stream.pull();
    camera.get();
    return frames / seconds_since(start);
  };
  std::vector<double> latencies(count);
  overlapped(2 * camera_buffers + (count - 1) % camera_buffers + 1);
  const std::vector<float> last = stream.map();
  const long resident = most_resident_kib();

  for (int i = 0; i < count; ++i) {
    const auto start = Clock::now();
    stream.push(i);
    stream.pull();
    latencies[i] = 1e3 * seconds_since(start);
  }
  const double rate = overlapped(count);
  const long growth = most_resident_kib() - resident;
  if (stream.map() != last) throw std::runtime_error("one frame gave two maps");

  std::ranges::sort(latencies);
  fmt::print("| {} | {} | {} | {:.0f} | {:.3f} | {:.3f} | {} |\n", words[0], words[1], count, rate,
             latencies.at(count / 2), latencies.at(count - 1 - count / 100), growth);
}

}  // namespace

int main(int argc, char** argv) {
  try {
    time_stream({argv + 1, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
