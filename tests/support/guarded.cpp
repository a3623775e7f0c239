#include "support/guarded.hpp"

#include <gtest/gtest.h>

namespace voxlane::test {
namespace {

constexpr int64_t guard_bytes = 4096;
constexpr std::uint8_t poison = 0xFF;

bool has_memory_checker() {
#ifdef __SANITIZE_ADDRESS__
  return true;
#else
  return !os::environment("VOXLANE_TEST_UNGUARDED").empty();
#endif
}

}  // namespace

GuardedRunner::GuardedRunner(const std::string& device, int threads)
    : Runner(open_device(device), {.threads = threads}) {}

Buffer GuardedRunner::allocate(int64_t bytes) {
  if (has_memory_checker()) return {&device(), device().allocate(bytes), 0, bytes};
  const Buffer whole = Runner::allocate(bytes + 2 * guard_bytes);
  device().upload(std::vector<std::uint8_t>(whole.bytes, poison).data(), whole);
  guards_.push_back(whole.part(0, guard_bytes));
  guards_.push_back(whole.part(guard_bytes + bytes, guard_bytes));
  return whole.part(guard_bytes, bytes);
}

void GuardedRunner::check_guards() {
  std::vector<std::uint8_t> bytes(guard_bytes);
  for (const Buffer& guard : guards_) {
    device().download(guard, bytes.data());
    EXPECT_EQ(std::ranges::count(bytes, poison), guard_bytes) << "a write strayed from its buffer";
  }
  guards_.clear();
}

}  // namespace voxlane::test
