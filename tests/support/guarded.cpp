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

GuardedRunner::GuardedRunner(const ContextOptions& options, bool fuses)
    : Runner(open_device(options.device), options), fuses_(fuses) {}

Plan GuardedRunner::plan(const Request& request) {
  Request varied = request;
  varied.fuses = fuses_;
  return Runner::plan(varied);
}

Buffer GuardedRunner::allocate(int64_t bytes, int64_t spare) {
  Buffer buffer = guarded(bytes, spare);
  most_held_ = std::max(most_held_, *held_ += bytes);
  buffer.memory = {buffer.memory.get(),
                   [owner = buffer.memory, held = held_, bytes](void*) { *held -= bytes; }};
  return buffer;
}

Buffer GuardedRunner::guarded(int64_t bytes, int64_t spare) {
  if (has_memory_checker()) return {&device(), device().allocate(bytes), 0, bytes};
  const Buffer whole = Runner::allocate(bytes + 2 * guard_bytes, spare);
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
