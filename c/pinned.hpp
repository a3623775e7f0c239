#pragma once

#include <memory>

namespace voxlane::c {

/// Keeps the pinned memory at `address`, if there is any, from being freed under a call. It comes
/// before the call's handles are looked up, so that after a close_all either the memory is kept or
/// the handles are stale.
std::shared_ptr<void> keep_if_pinned(const void* address);

}  // namespace voxlane::c
