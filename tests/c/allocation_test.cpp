// Counts the library's use of the heap, and makes it fail, by replacing operator new for the whole
// program. What a driver takes with malloc is its own.

#include <atomic>
#include <cstdlib>
#include <new>
#include <utility>

#include "host.hpp"

namespace {

// Relaxed, so that it orders nothing, and hides no race from ThreadSanitizer.
std::atomic<std::int64_t> allocations = 0;
/// The numbers of the allocations that fail.
std::atomic<std::int64_t> first_refused = 0;
std::atomic<std::int64_t> last_refused = 0;

}  // namespace

void* operator new(std::size_t bytes, std::align_val_t alignment) {
  constexpr auto relaxed = std::memory_order_relaxed;
  const std::int64_t number = allocations.fetch_add(1, relaxed) + 1;
  if (number >= first_refused.load(relaxed) && number <= last_refused.load(relaxed)) {
    throw std::bad_alloc();
  }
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

/// Runs out of memory at allocations all through `work`, for a moment and for good. `work`
/// takes a buffer for the error, and gives a status.
template <class Work>
void fail_each_allocation(const Work& work) {
  std::array<char, 256> error{};
  const std::int64_t before = allocations;
  ASSERT_EQ(work(error.data()), VOXLANE_OK) << error.data();
  const std::int64_t count = allocations - before;
  const std::int64_t stride = count / 60 + 1;
  int refusals = 0;
  for (std::int64_t sound = 0; sound < count; sound += stride) {
    for (const std::int64_t more : {0, 1 << 30}) {
      first_refused = allocations + sound + 1;
      last_refused = first_refused + more;
      const int status = work(error.data());
      last_refused = 0;
      if (status == VOXLANE_OK) continue;
      ++refusals;
      ASSERT_TRUE(gave({status, error.data()}, VOXLANE_OUT_OF_MEMORY, "memory")) << sound;
    }
  }
  EXPECT_GT(refusals, 0);
  EXPECT_EQ(work(error.data()), VOXLANE_OK) << error.data();
}

VOXLANE_C_SUITE(Exhaustion);

TEST_P(Exhaustion, IsAnErrorOfAnyRunAndTheNextWorks) {
  if (GetParam() != "cpu") GTEST_SKIP() << "drivers would fail too, and not all survive it";
  const Bytes input = Bytes(19, 13, 9).fill_with_noise(1);
  for (const auto& [settings, steps] :
       {std::pair{"threads=1", "median gaussian border=wrap otsu keep_largest distance"},
        {"threads=1", "rescale gvf tolerance=0.1 component"},
        {"threads=1 memory=12K", "recursive_gaussian rescale"}}) {
    SCOPED_TRACE(steps);
    const int opened = open_context(settings);
    Floats output(19, 13, 9);
    std::vector<float> expected(output.length);
    bool is_first = true;
    bool is_right = true;
    fail_each_allocation([&, text = steps](char* error) {
      std::ranges::fill(output.values, -1);
      const int status = voxlane_process(opened, input.data(), input.length, input.type, 0, 19, 13,
                                         9, text, output.data(), output.length, output.type, 0,
                                         nullptr, nullptr, nullptr, nullptr, error, 256);
      if (std::exchange(is_first, false)) expected = output.values;
      is_right = is_right && (status != VOXLANE_OK || output.values == expected);
      return status;
    });
    EXPECT_TRUE(is_right);
  }
}

TEST_P(Exhaustion, IsAnErrorOfStreamsAndPictures) {
  if (GetParam() != "cpu") GTEST_SKIP() << "drivers would fail too, and not all survive it";
  const Bytes voxels = Bytes(19, 13, 9).fill_with_noise(1);
  fail_each_allocation([&](char* error) {
    int stream = 0;
    int status =
        voxlane_speckle_open(context, voxels.type, 19, 13, "average=2", &stream, error, 256);
    if (status != VOXLANE_OK) return status;
    status = voxlane_speckle_push(stream, voxels.data(), 19 * 13, voxels.type, 0, 0, error, 256);
    return status != VOXLANE_OK ? status : voxlane_close(stream, error, 256);
  });
  int image = 0;
  ASSERT_OK(voxlane_image_create, context, voxels.data(), voxels.length, voxels.type, 0, 19, 13, 9,
            1, nullptr, 0, &image);
  Picture picture(8, 8);
  fail_each_allocation([&](char* error) {
    int renderer = 0;
    int status = voxlane_renderer_open(image, "", &renderer, error, 256);
    if (status != VOXLANE_OK) return status;
    status = voxlane_render(renderer, "", nullptr, 0, nullptr, 0, picture.data(), 64, 0, 8, 8,
                            error, 256);
    return status != VOXLANE_OK ? status : voxlane_close(renderer, error, 256);
  });
}

}  // namespace
}  // namespace voxlane::test
