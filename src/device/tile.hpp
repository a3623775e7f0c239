#pragma once

#include <cstddef>
#include <memory>

#include "core/box.hpp"
#include "voxlane/pixel_type.hpp"

namespace voxlane {

class Device;

/// Bytes on one device. Copies share them.
struct Buffer {
  Device* device = nullptr;
  /// A host address, a CUDA address or an OpenCL memory object, as the device has it.
  std::shared_ptr<void> memory{};
  /// Kept apart from `memory`, since nothing can be added to an OpenCL object.
  int64_t offset = 0;
  int64_t bytes = 0;

  Buffer part(int64_t start, int64_t length) const {
    return {device, memory, offset + start, length};
  }

  /// Only for the CPU's buffers.
  std::byte* host() const { return static_cast<std::byte*>(memory.get()) + offset; }
};

/// A box of an image, in a buffer: x fastest, and one whole plane after another for the components.
struct Tile {
  Buffer buffer;
  PixelType type;
  int components;
  Box box;
  /// The size of the whole image: border rules act at its edges, not at the box's.
  Index extent;

  int64_t row_stride() const { return box.size[0]; }
  int64_t slice_stride() const { return box.size[0] * box.size[1]; }

  /// Values from the start of the buffer to a voxel, given by its index in the whole image.
  int64_t offset_of(const Index& voxel) const {
    return voxel[0] - box.start[0] + (voxel[1] - box.start[1]) * row_stride() +
           (voxel[2] - box.start[2]) * slice_stride();
  }

  std::byte* host_at(const Index& voxel) const {
    return buffer.host() + offset_of(voxel) * size_of(type);
  }

  /// One component. A scalar tile stands for every component.
  Tile plane(int component) const {
    if (components == 1) return *this;
    const int64_t bytes = box.count() * size_of(type);
    return {buffer.part(component * bytes, bytes), type, 1, box, extent};
  }
};

}  // namespace voxlane
