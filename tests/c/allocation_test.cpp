// Counts the library's use of the heap, by replacing operator new for the whole program. What a
// driver takes with malloc is its own.

#include <atomic>
#include <cstdlib>
#include <new>

#include "host.hpp"

namespace {

// Relaxed, so that it orders nothing, and hides no race from ThreadSanitizer.
std::atomic<std::int64_t> allocations = 0;

}  // namespace

void* operator new(std::size_t bytes, std::align_val_t alignment) {
  allocations.fetch_add(1, std::memory_order_relaxed);
  void* memory = nullptr;
  const std::size_t boundary = std::max(static_cast<std::size_t>(alignment), sizeof memory);
  if (posix_memalign(&memory, boundary, bytes) != 0) throw std::bad_alloc();
  return memory;
}

void* operator new(std::size_t bytes) {
  return operator new(bytes, std::align_val_t{alignof(std::max_align_t)});
}

void operator delete(void* memory) noexcept {
  std::free(memory);
}
void operator delete(void* memory, std::size_t /*bytes*/) noexcept {
  std::free(memory);
}
void operator delete(void* memory, std::align_val_t /*alignment*/) noexcept {
  std::free(memory);
}
void operator delete(void* memory, std::size_t /*bytes*/, std::align_val_t /*alignment*/) noexcept {
  std::free(memory);
}

namespace voxlane::test {
namespace {

VOXLANE_C_SUITE(Heap);

TEST_P(Heap, IsNotUsedForEachFrame) {
  const Bytes frame = Bytes(301, 203, 1, 3).fill_with_noise(1);
  Floats contrast(301, 203, 1, 1);
  Pixels<std::uint32_t> colours(301, 203);
  int memory = 0;
  float* flow = nullptr;
  ASSERT_OK(voxlane_pinned_open, context, 4.0 * 301 * 203, &memory, &flow);
  const std::array region{1, 2, 50, 30};
  double region_flow = 0;

  const std::int64_t before_opening = allocations;
  const int stream = open_stream(open_context(""), frame, "frames=2 average=2 window=3");
  ASSERT_GT(allocations, before_opening) << "the library's allocations are not counted";
  ASSERT_OK(voxlane_speckle_set_regions, stream, region.data(), 4);

  std::array<char, 256> error{};
  const auto maps_from = [&](int frames) {
    int maps = 0;
    for (int i = 0; i < frames; ++i) {
      voxlane_speckle_push(stream, frame.data(), frame.length, frame.type, frame.stride, 0,
                           error.data(), 256);
      // Until it times out, as a loop that polls does.
      while (voxlane_speckle_pull(stream, contrast.data(), contrast.length, contrast.stride, flow,
                                  301 * 203, 0, colours.data(), colours.length, 0, &region_flow, 1,
                                  0, nullptr, error.data(), 256) == VOXLANE_OK) {
        ++maps;
      }
    }
    return maps;
  };
  // A driver may compile a kernel at its first launch.
  ASSERT_EQ(maps_from(10), 8);
  const std::int64_t before = allocations;
  const int maps = maps_from(100);
  EXPECT_EQ(allocations - before, 0);
  EXPECT_EQ(maps, 100);
}

}  // namespace
}  // namespace voxlane::test
