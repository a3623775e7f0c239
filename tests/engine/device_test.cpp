#include "device/device.hpp"

#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <thread>

#include "device/kernel_cache.hpp"
#include "support/on_every_device.hpp"
#include "voxlane/voxlane.hpp"

namespace voxlane::test {
namespace {

using testing::HasSubstr;
namespace fs = std::filesystem;

TEST(Devices, AutoIsAGpuOrElseTheCpu) {
  const DeviceInfo chosen = Context({.device = "auto"}).device();
  EXPECT_EQ(chosen.name, devices().front().name);
  EXPECT_TRUE(chosen.is_gpu || chosen.name == "cpu");
}

TEST(Devices, OneThatIsAskedForIsNeverReplaced) {
  const auto refusal = [](const std::string& name) {
    return error_from([&] { Context({.device = name}); });
  };
  EXPECT_THAT(refusal("gpu"), HasSubstr("unknown device 'gpu'"));
  EXPECT_THAT(refusal("cpu:1"), HasSubstr("no device 'cpu:1'"));
  EXPECT_THAT(refusal("cuda:99"), HasSubstr("cuda"));
  EXPECT_THAT(refusal("opencl:x"), HasSubstr("opencl"));
  for (const DeviceInfo& device : devices()) {
    if (device.available) continue;
    EXPECT_THAT(refusal(device.name), HasSubstr(device.description));
  }
}

VOXLANE_DEVICE_SUITE(Fork);

TEST_P(Fork, LeavesTheChildAResultOrAReason) {
  const Image smooth = gaussian(noise({{131, 71, 43}}).image(), {.sigma = 0.5});
  const std::vector<float> expected = smooth.to_vector<float>(context);
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);  // so that a hang fails the test
    try {
      _exit(smooth.to_vector<float>(context) == expected ? 0 : 1);
    } catch (const Error& error) {
      _exit(std::string_view(error.what()).find("fork") != std::string_view::npos ? 2 : 1);
    }
  }
  int status = 0;
  waitpid(child, &status, 0);
  ASSERT_TRUE(WIFEXITED(status));
  EXPECT_EQ(WEXITSTATUS(status), GetParam() == "cpu" ? 0 : 2);
}

TEST(MemoryPool, ReusesAReleasedBlockOfAboutTheRightSize) {
  MemoryPool pool(cpu_device());
  const void* first = pool.take(8000).host();
  EXPECT_EQ(pool.idle_bytes(), 8000);
  EXPECT_NE(pool.take(100).host(), first);
  const Buffer again = pool.take(7900);
  EXPECT_EQ(again.host(), first);
  EXPECT_EQ(pool.live_bytes(), 8000);
  pool.trim(0);
  EXPECT_EQ(pool.idle_bytes(), 0);
}

class KernelCacheTest : public testing::Test {
 protected:
  void TearDown() override { fs::remove_all(folder); }

  fs::path folder = fs::path(testing::TempDir()) / ("voxlane-cache-" + std::to_string(getpid()));
  KernelCache cache{folder};
};

TEST_F(KernelCacheTest, FindsWhatWasStoredUnderTheSameKey) {
  const std::string binary("a\0b\r\n", 5);
  EXPECT_EQ(cache.find("key"), std::nullopt);
  cache.store("key", binary);
  EXPECT_EQ(cache.find("key"), binary);
  EXPECT_EQ(cache.find("other key"), std::nullopt);
}

TEST_F(KernelCacheTest, PassesOverADamagedEntry) {
  cache.store("key", std::string(100, 'k'));
  const fs::path entry = fs::directory_iterator(folder)->path();
  for (const int length : {100, 10, 0}) {
    fs::resize_file(entry, length);
    EXPECT_EQ(cache.find("key"), std::nullopt);
  }
  cache.store("key", "mended");
  EXPECT_EQ(cache.find("key"), "mended");
}

TEST_F(KernelCacheTest, DoesWithoutAFolderThatCannotBeMade) {
  std::ofstream(folder) << "a file in the way";
  cache.store("key", "binary");
  EXPECT_EQ(cache.find("key"), std::nullopt);
}

TEST_F(KernelCacheTest, NeverShowsAHalfWrittenEntry) {
  const std::string binary(1 << 18, 'k');
  cache.store("key", binary);
  const auto fill = [&] {
    for (int i = 0; i < 50; ++i) {
      KernelCache(folder).store("key", binary);
      EXPECT_TRUE(cache.find("key") == binary);
    }
  };
  std::jthread other(fill);
  fill();
  other.join();
  EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 1);
}

}  // namespace
}  // namespace voxlane::test
