#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "graph/node.hpp"

namespace voxlane {

/// One pass over a store, between it and tiles in host memory. A tile's box must be an unbroken
/// stretch of its buffer.
class StoreAccess {
 public:
  /// `poll` is for the reader.
  StoreAccess(const Format& format, Store store, std::function<void()> poll = {})
      : format_(format), store_(std::move(store)), poll_(std::move(poll)) {}

  void read(const Tile& tile);
  void write(const Tile& tile);

  /// Lets a reader check what it has read.
  void finish();

  /// The part of the store that is `box`, if that is an unbroken stretch of host memory.
  std::optional<Tile> in_memory(const Box& box) const;

  const Format& format() const { return format_; }

  /// Spent in readers and writers.
  double file_seconds() const { return file_seconds_; }

  /// Read from a store on another GPU.
  int64_t downloaded_bytes() const { return downloaded_bytes_; }

 private:
  /// Where the voxels of `tile` stand with their components side by side.
  std::span<std::byte> interleaved(const Tile& tile);

  Format format_;
  Store store_;
  std::function<void()> poll_;
  std::unique_ptr<VoxelReader> reader_;
  std::vector<std::byte> interleaved_;
  double file_seconds_ = 0;
  int64_t downloaded_bytes_ = 0;
};

/// Copies destination.box between tiles in host memory, on all threads.
void copy_voxels(const Tile& source, const Tile& destination);

}  // namespace voxlane
