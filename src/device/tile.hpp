#pragma once

#include <any>
#include <cstddef>
#include <memory>
#include <utility>

#include "core/box.hpp"
#include "core/check.hpp"
#include "voxlane/pixel_type.hpp"

namespace voxlane {

class Device;
struct Hook;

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

  /// Gives the first `length` bytes, and keeps the rest.
  Buffer split_off(int64_t length) {
    ensure(length <= bytes, "a buffer is shorter than its parts");
    return std::exchange(*this, part(length, bytes - length)).part(0, length);
  }

  /// Only for the CPU's buffers.
  std::byte* host() const { return static_cast<std::byte*>(memory.get()) + offset; }
};

/// A box of an image, in a buffer: x fastest, and one whole plane after another for the components.
struct Tile {
  Buffer buffer;
  /// What an operation reads or writes. With a hook, the buffer has `stored_type`.
  PixelType type;
  int components;
  Box box;
  /// The size of the whole image: border rules act at its edges, not at the box's.
  Index extent;

  /// What the buffer lays out: `box`, or more.
  Box stored_box = box;
  PixelType stored_type = type;
  std::shared_ptr<const Hook> hook{};
  /// Of a plane: which one it is, so that a hook finds its match in other images.
  int component = 0;
  /// What the op that fills this image keeps on the host, from tile to tile and for its users: a
  /// table whose size the voxels decide. It lasts for one evaluation.
  std::any* notes = nullptr;

  int64_t row_stride() const { return stored_box.size[0]; }
  int64_t slice_stride() const { return stored_box.size[0] * stored_box.size[1]; }
  int64_t plane_stride() const { return stored_box.count(); }

  /// Values from the start of the buffer to a voxel, given by its index in the whole image.
  int64_t offset_of(const Index& voxel) const { return stored_box.offset_of(voxel); }

  std::byte* stored_at(const Index& voxel) const {
    return buffer.host() + offset_of(voxel) * size_of(stored_type);
  }

  /// For an operation that works on the buffer itself, and not through load_row and store_row.
  std::byte* host_at(const Index& voxel) const {
    ensure(!hook, "an operation passes over a hook");
    return stored_at(voxel);
  }

  /// Of a scalar tile: `count` voxels that follow one another in the buffer.
  Buffer run_at(const Index& first, int64_t count) const {
    return buffer.part(offset_of(first) * size_of(stored_type), count * size_of(stored_type));
  }

  /// One component. A scalar tile stands for every component.
  Tile plane(int index) const {
    Tile one = *this;
    if (components == 1) return one;
    const int64_t bytes = plane_stride() * size_of(stored_type);
    one.buffer = buffer.part(index * bytes, bytes);
    one.components = 1;
    one.component = index;
    return one;
  }

  /// A part of this tile, in place.
  Tile window(const Box& part) const {
    ensure(stored_box.contains(part), "a window leaves its tile");
    Tile view = *this;
    view.box = part;
    return view;
  }
};

}  // namespace voxlane
