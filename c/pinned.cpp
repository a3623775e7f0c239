#include "pinned.hpp"

#include <cmath>
#include <cstring>
#include <map>
#include <mutex>

#include "arguments.hpp"
#include "handles.hpp"

namespace voxlane::c {
namespace {

struct Pinned {
  static constexpr std::string_view kind = "pinned memory";
  std::shared_ptr<void> memory;
};

class PinnedRanges {
 public:
  /// Never destroyed, as the handles are not.
  static PinnedRanges& instance() {
    static auto* const ranges = new PinnedRanges;
    return *ranges;
  }

  void add(const std::shared_ptr<void>& memory, std::int64_t bytes) {
    const std::scoped_lock lock(mutex_);
    std::erase_if(ranges_, [](const auto& range) { return range.second.expired(); });
    ranges_[reinterpret_cast<std::uintptr_t>(memory.get()) + bytes] = memory;
  }

  std::shared_ptr<void> holding(const void* address) {
    std::shared_ptr<void> memory;  // if this is the last owner, it frees after the lock is dropped
    const std::scoped_lock lock(mutex_);
    const auto range = ranges_.upper_bound(reinterpret_cast<std::uintptr_t>(address));
    if (range != ranges_.end()) memory = range->second.lock();
    return std::less<>{}(address, memory.get()) ? nullptr : memory;
  }

 private:
  std::mutex mutex_;
  std::map<std::uintptr_t, std::weak_ptr<void>> ranges_;  // by their ends
};

}  // namespace

std::shared_ptr<void> keep_if_pinned(const void* address) {
  return address ? PinnedRanges::instance().holding(address) : nullptr;
}

extern "C" int voxlane_pinned_open(int context, double bytes, int* memory, void* address,
                                   char* error, int error_size) {
  return status_of(error, error_size, [&] {
    int& handle = new_handle("memory", memory);
    check_not_null("address", address);
    const auto give_address = [&](void* first) { std::memcpy(address, &first, sizeof first); };
    give_address(nullptr);
    const auto held = hold<OpenContext>(context);
    if (!(bytes >= 1 && bytes <= 0x1p53) || bytes != std::floor(bytes)) {
      fail_with(VOXLANE_REFUSED, "bytes must be a positive whole number, not {}", bytes);
    }
    const auto count = static_cast<std::int64_t>(bytes);
    const std::shared_ptr<void> block = Context(held->options).allocate_pinned(count);
    PinnedRanges::instance().add(block, count);
    handle = open_handle(std::make_shared<Pinned>(Pinned{block}), held.scope);
    give_address(block.get());
  });
}

}  // namespace voxlane::c
