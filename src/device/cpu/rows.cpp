#include "device/cpu/rows.hpp"

#include <hwy/cache_control.h>

#include "core/border.hpp"
#include "core/types.hpp"
#include "device/cpu/interpreter.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "device/cpu/rows.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace voxlane::HWY_NAMESPACE {
namespace {

// The compiler vectorises this for each target; Highway has no conversion for half of the pairs.
template <class From, class To>
HWY_NOINLINE void convert(const From* HWY_RESTRICT source, To* HWY_RESTRICT destination,
                          int64_t count) {
  // NOLINTNEXTLINE(bugprone-signed-char-misuse)
  for (int64_t i = 0; i < count; ++i) destination[i] = static_cast<To>(source[i]);
}

void convert_any(const void* source, PixelType from, void* destination, PixelType to,
                 int64_t count) {
  with_type(from, [&]<class From>(From) {
    with_type(to, [&]<class To>(To) {
      if constexpr (std::is_floating_point_v<From> || std::is_floating_point_v<To> ||
                    std::is_same_v<From, To>) {
        convert(static_cast<const From*>(source), static_cast<To*>(destination), count);
      } else {
        ensure(false, "no conversion between two integer types");
      }
    });
  });
}

}  // namespace
}  // namespace voxlane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace voxlane {

HWY_EXPORT(convert_any);

void convert_values(const void* source, PixelType from, void* destination, PixelType to,
                    int64_t count) {
  HWY_DYNAMIC_DISPATCH(convert_any)(source, from, destination, to, count);
}

void load_values(const Tile& tile, const Index& first, int64_t count, void* row, PixelType type) {
  const void* stored = tile.stored_at(first);
  if (!tile.hook) return convert_values(stored, tile.type, row, type, count);
  Interpreter::of(tile).run(stored, tile.stored_type, row, type, first, tile.component, count);
}

void store_values(const void* row, PixelType type, int64_t count, const Tile& tile,
                  const Index& first) {
  void* stored = tile.stored_at(first);
  if (!tile.hook) return convert_values(row, type, stored, tile.type, count);
  Interpreter::of(tile).run(row, type, stored, tile.stored_type, first, tile.component, count);
}

void prefetch_row(const Tile& tile, const Index& first, int64_t count) {
  const Index start{std::max(first[0], tile.box.start[0]), first[1], first[2]};
  if (!tile.box.contains({start, {1, 1, 1}})) return;
  const std::byte* bytes = tile.stored_at(start);
  const int64_t end = std::min(first[0] + count, tile.box.end(0));
  const int64_t length = (end - start[0]) * size_of(tile.stored_type);
  for (int64_t i = 0; i < length; i += 64) hwy::Prefetch(bytes + i);
}

namespace {

template <class T>
void load_extended(const Tile& tile, Border border, const Index& first, int64_t count, T* row) {
  const int64_t y = border_index(border, first[1], tile.extent[1]);
  const int64_t z = border_index(border, first[2], tile.extent[2]);
  if (y == outside || z == outside) {
    std::fill_n(row, count, T{0});
    return;
  }
  // row[begin] to row[end - 1] lie inside the image.
  const int64_t begin = std::max<int64_t>(-first[0], 0);
  const int64_t end = std::min(count, tile.extent[0] - first[0]);
  load_row(tile, {first[0] + begin, y, z}, end - begin, row + begin);

  if (border == Border::nearest) {
    std::fill(row, row + begin, row[begin]);
    std::fill(row + end, row + count, row[end - 1]);
    return;
  }
  const auto extend = [&](int64_t i) {
    const int64_t x = border_index(border, first[0] + i, tile.extent[0]);
    if (x == outside) {
      row[i] = 0;
    } else if (x >= first[0] + begin && x < first[0] + end) {
      row[i] = row[x - first[0]];
    } else {
      load_row(tile, {x, y, z}, 1, row + i);
    }
  };
  for (int64_t i = 0; i < begin; ++i) extend(i);
  for (int64_t i = end; i < count; ++i) extend(i);
}

}  // namespace

void load_values(const Tile& tile, Border border, const Index& first, int64_t count, void* row,
                 PixelType type) {
  if (tile.box.contains({first, {count, 1, 1}})) return load_values(tile, first, count, row, type);
  with_type(type,
            [&]<class T>(T) { load_extended(tile, border, first, count, static_cast<T*>(row)); });
}

}  // namespace voxlane
#endif
