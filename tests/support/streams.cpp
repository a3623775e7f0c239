#include "support/streams.hpp"

#include <gtest/gtest.h>

#include <algorithm>

namespace voxlane::test {
namespace {

struct CheckedReader final : VoxelReader {
  void read(std::int64_t first, std::span<std::byte> voxels) override {
    const std::int64_t start = first * voxel_bytes;
    EXPECT_FALSE(in_order && start < reached) << "a stream was read backwards";
    reached = start + std::ssize(voxels);
    ASSERT_TRUE(start >= 0 && reached <= std::ssize(*all) && voxels.size() % voxel_bytes == 0);
    std::copy_n(all->begin() + start, voxels.size(), voxels.begin());
    reads->bytes += std::ssize(voxels);
  }

  void finish() override { ++reads->finished; }

  std::shared_ptr<const Bytes> all;
  std::shared_ptr<Reads> reads;
  std::int64_t voxel_bytes = 0;
  bool in_order = false;
  std::int64_t reached = 0;
};

}  // namespace

Image streamed(const Image& image, bool in_order, const std::shared_ptr<Reads>& reads) {
  CheckedReader reader;
  reader.all = std::make_shared<Bytes>(bytes_of(image, Context({.device = "cpu"})));
  reader.reads = reads;
  reader.voxel_bytes = image.components() * size_of(image.type());
  reader.in_order = in_order;
  const auto open = [reader] {
    ++reader.reads->passes;
    return std::make_unique<CheckedReader>(reader);
  };
  return stream_in({open, in_order}, image.type(), image.geometry(), image.components());
}

Bytes bytes_of(const Image& image, const Context& context) {
  Bytes bytes(image.byte_count());
  image.copy_to(bytes, context);
  return bytes;
}

Bytes streamed_bytes_of(const Image& image, const Context& context) {
  Bytes bytes;
  const auto append = [&](std::span<const std::byte> voxels) {
    bytes.insert(bytes.end(), voxels.begin(), voxels.end());
  };
  stream_out(image, append, context);
  return bytes;
}

std::int64_t bytes_named_in(const std::string& message) {
  return std::stoll(message.substr(message.find_first_of("0123456789")));
}

}  // namespace voxlane::test
