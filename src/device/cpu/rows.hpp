#pragma once

// Moving rows between tiles of any type and scratch rows of float or double, so that an operation's
// SIMD code exists for two types and not for eight.

#include <memory>

#include "core/box.hpp"
#include "core/os.hpp"
#include "device/tile.hpp"
#include "voxlane/options.hpp"

namespace voxlane {

/// Scratch rows are padded to a multiple of this many values, so that SIMD loops need no tail and
/// a voxel's bits cannot depend on its place in a row.
constexpr int64_t row_padding = 64;

/// The values in a Highway vector, as a signed step.
template <class Tag>
constexpr int64_t lanes_of(Tag tag) {
  return static_cast<int64_t>(MaxLanes(tag));
}

/// Zeroed, aligned memory for one task.
template <class T>
class Scratch {
 public:
  explicit Scratch(int64_t count)
      : values_(static_cast<T*>(os::allocate(count * int64_t{sizeof(T)})), os::release) {
    if (!values_) throw std::bad_alloc();
    std::fill_n(values_.get(), count, T{});
  }

  T* data() const { return values_.get(); }

 private:
  std::unique_ptr<T, void (*)(void*)> values_;
};

/// Converts as static_cast does: every value must lie within the range of `to`. The types are the
/// same, or one is float32 or float64.
void convert_values(const void* source, PixelType from, void* destination, PixelType to,
                    int64_t count);

/// These move `count` voxels along x from `first`, which lie in the tile, through the tile's hook.
void load_values(const Tile& tile, const Index& first, int64_t count, void* row, PixelType type);
void store_values(const void* row, PixelType type, int64_t count, const Tile& tile,
                  const Index& first);

template <class Real>
void load_row(const Tile& tile, const Index& first, int64_t count, Real* row) {
  load_values(tile, first, count, row, pixel_type_of<Real>());
}

template <class Real>
void store_row(const Real* row, int64_t count, const Tile& tile, const Index& first) {
  store_values(row, pixel_type_of<Real>(), count, tile, first);
}

/// Starts to fetch what the tile has of a row, so that memory works while the core does.
void prefetch_row(const Tile& tile, const Index& first, int64_t count);

/// For a row that may reach beyond the image on any axis, but overlaps it along x.
void load_values(const Tile& tile, Border border, const Index& first, int64_t count, void* row,
                 PixelType type);

template <class Real>
void load_row(const Tile& tile, Border border, const Index& first, int64_t count, Real* row) {
  load_values(tile, border, first, count, row, pixel_type_of<Real>());
}

}  // namespace voxlane
