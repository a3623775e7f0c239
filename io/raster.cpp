#include "raster.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <new>
#include <utility>

#include "refuse.hpp"

namespace voxlane::io {
namespace {

constexpr std::align_val_t cache_line{64};

constexpr std::array<std::pair<PixelType, ValueType>, 8> pixel_types{{
    {PixelType::uint8, value_type_of<std::uint8_t>()},
    {PixelType::int8, value_type_of<std::int8_t>()},
    {PixelType::uint16, value_type_of<std::uint16_t>()},
    {PixelType::int16, value_type_of<std::int16_t>()},
    {PixelType::uint32, value_type_of<std::uint32_t>()},
    {PixelType::int32, value_type_of<std::int32_t>()},
    {PixelType::float32, value_type_of<float>()},
    {PixelType::float64, value_type_of<double>()},
}};

/// Calls `use` with the raster's values, as a span of their own type.
template <class Use>
void with_values(const Raster& raster, const Use& use) {
  const auto among = [&]<class... T>(T...) {
    return ((raster.type == value_type_of<T>() && (use(raster.values<T>()), true)) || ...);
  };
  if (!among(std::uint8_t{}, std::int8_t{}, std::uint16_t{}, std::int16_t{}, std::uint32_t{},
             std::int32_t{}, std::uint64_t{}, std::int64_t{}, float{}, double{}))
    refuse("its {}-bit pixel type is not supported", 8 * raster.type.bytes);
}

struct Range {
  double min = 0;
  double max = 0;

  template <class T>
  bool fits() const {
    return min >= std::numeric_limits<T>::min() && max <= std::numeric_limits<T>::max();
  }
};

/// A range that holds every value after rescaling.
Range range_of(const Raster& raster, std::span<const Rescale> parts) {
  Range range;
  with_values(raster, [&](auto values) {
    const std::size_t length = values.size() / parts.size();
    for (std::size_t part = 0; part < parts.size(); ++part) {
      const auto [min, max] = std::ranges::minmax(values.subspan(part * length, length));
      for (const auto stored : {min, max}) {
        const double value =
            static_cast<double>(stored) * parts[part].slope + parts[part].intercept;
        range = {std::min(range.min, value), std::max(range.max, value)};
      }
    }
  });
  return range;
}

/// Splits the values evenly among the rescales.
template <class To>
Raster converted(const Raster& raster, std::span<const Rescale> parts) {
  Raster result({raster.geometry, value_type_of<To>(), raster.components});
  To* next = result.values<To>().data();
  with_values(raster, [&](auto values) {
    const std::size_t length = values.size() / parts.size();
    for (std::size_t part = 0; part < parts.size(); ++part) {
      const Rescale rescale = parts[part];
      for (const auto stored : values.subspan(part * length, length))
        *next++ = static_cast<To>(static_cast<double>(stored) * rescale.slope + rescale.intercept);
    }
  });
  return result;
}

Raster narrowed(const Raster& raster) {
  if (raster.type.bytes != 8 || raster.type == value_type_of<double>()) return raster;
  constexpr std::array unchanged{Rescale{}};
  const Range range = range_of(raster, unchanged);
  if (range.fits<std::int32_t>()) return converted<std::int32_t>(raster, unchanged);
  if (range.fits<std::uint32_t>()) return converted<std::uint32_t>(raster, unchanged);
  refuse("it holds 64-bit integers that do not fit in 32 bits");
}

/// Treats the values as a matrix with `rows` rows.
Raster transposed(const Raster& raster, std::int64_t rows) {
  if (raster.components == 1) return raster;
  Raster result{Layout(raster)};
  with_values(raster, [&]<class T>(std::span<T> from) {
    const std::span<T> to = result.values<T>();
    const std::int64_t columns = std::ssize(from) / rows;
    for (std::int64_t row = 0; row < rows; ++row)
      for (std::int64_t column = 0; column < columns; ++column)
        to[column * rows + row] = from[row * columns + column];
  });
  return result;
}

bool changes_nothing(std::span<const Rescale> slices) {
  return std::ranges::count(slices, Rescale{}) == std::ssize(slices);
}

}  // namespace

std::string c_name_of(ValueType type) {
  if (type.kind == ValueType::Kind::floating) return type.bytes == 4 ? "float" : "double";
  return fmt::format("{}int{}", type.kind == ValueType::Kind::unsigned_integer ? "u" : "",
                     8 * type.bytes);
}

std::int64_t Layout::byte_count() const {
  std::int64_t count = type.bytes;
  const auto [x, y, z] = geometry.size;
  for (const std::int64_t factor : {x, y, z, std::int64_t{components}}) {
    if (factor < 1 || count > std::numeric_limits<std::int64_t>::max() / factor)
      refuse("its header gives an impossible size, {}x{}x{}", x, y, z);
    count *= factor;
  }
  return count;
}

Layout layout_of(const Image& image) {
  const auto* const entry =
      std::ranges::find(pixel_types, image.type(), &std::pair<PixelType, ValueType>::first);
  return {image.geometry(), entry->second, image.components()};
}

Raster::Raster(const Layout& layout)
    : Layout(layout), memory(::operator new(layout.byte_count(), cache_line), [](void* block) {
        ::operator delete(block, cache_line);
      }) {}

Image to_image(const Raster& raster) {
  const Raster narrow = narrowed(raster);
  for (const auto& [pixel_type, value_type] : pixel_types)
    if (value_type == narrow.type)
      return {narrow.memory, pixel_type, narrow.geometry, narrow.components};
  refuse("its {}-bit pixel type is not supported", 8 * raster.type.bytes);
}

void swap_byte_order(const Raster& raster) {
  if (raster.type.bytes == 1) return;
  with_values(raster, [](auto values) {
    for (auto& value : values) std::ranges::reverse(std::as_writable_bytes(std::span(&value, 1)));
  });
}

Raster interleaved(const Raster& planes) {
  return transposed(planes, planes.components);
}

Raster planar(const Raster& raster) {
  return transposed(raster, raster.geometry.voxel_count());
}

Raster rescaled(const Raster& raster, std::span<const Rescale> slices) {
  if (changes_nothing(slices)) return raster;
  const bool float_is_enough = raster.type.bytes <= 2 || raster.type == value_type_of<float>();
  return float_is_enough ? converted<float>(raster, slices) : converted<double>(raster, slices);
}

Raster rescaled_keeping_integers(const Raster& raster, std::span<const Rescale> slices) {
  const auto is_whole = [](const Rescale& rescale) {
    return rescale.slope == std::round(rescale.slope) &&
           rescale.intercept == std::round(rescale.intercept);
  };
  if (raster.type.kind != ValueType::Kind::floating && !changes_nothing(slices) &&
      std::ranges::all_of(slices, is_whole)) {
    const Range range = range_of(raster, slices);
    if (range.fits<std::int16_t>()) return converted<std::int16_t>(raster, slices);
    if (range.fits<std::int32_t>()) return converted<std::int32_t>(raster, slices);
  }
  return rescaled(raster, slices);
}

}  // namespace voxlane::io
