#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <vector>

#include "voxlane/stream.hpp"

namespace voxlane::test {

using Bytes = std::vector<std::byte>;

/// What a streamed image has been asked for.
struct Reads {
  std::atomic<int> passes = 0;
  std::atomic<int> finished = 0;
  std::atomic<std::int64_t> bytes = 0;
};

/// The same voxels through stream_in. If `in_order`, a read that goes back fails the test.
Image streamed(const Image& image, bool in_order,
               const std::shared_ptr<Reads>& reads = std::make_shared<Reads>());

/// The voxels through copy_to, and through stream_out.
Bytes bytes_of(const Image& image, const Context& context);
Bytes streamed_bytes_of(const Image& image, const Context& context);

/// The first number in the message of an OutOfMemory.
std::int64_t bytes_named_in(const std::string& message);

}  // namespace voxlane::test
