#include "decode.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "blocks.hpp"
#include "refuse.hpp"

namespace voxlane::io {
namespace {

/// How much is read at once for conversion: enough slices for several cores to decode.
constexpr std::int64_t conversion_bytes = 8 << 20;

/// About what a pass through a compressed file keeps.
constexpr std::int64_t pass_bytes = 1 << 19;

struct Range {
  double min = 0;
  double max = 0;

  void include(double stored, const Rescale& rescale) {
    const double value = stored * rescale.slope + rescale.intercept;
    min = std::min(min, value);
    max = std::max(max, value);
  }

  template <class T>
  void include_all(std::span<T> values, const Rescale& rescale) {
    // Unlike std::minmax_element, this loop is vectorised.
    T least = values.front();
    T most = least;
    for (const T value : values) {
      least = std::min(least, value);
      most = std::max(most, value);
    }
    include(static_cast<double>(least), rescale);
    include(static_cast<double>(most), rescale);
  }

  template <class T>
  bool fits() const {
    return min >= std::numeric_limits<T>::min() && max <= std::numeric_limits<T>::max();
  }
};

/// Reads `count` values from number `first` on, and calls `visit(values, rescale)` for each run.
template <class Visit>
void for_each_run(const Volume& volume, Reader& reader, std::int64_t first, std::int64_t count,
                  std::vector<std::byte>& buffer, const Visit& visit) {
  const std::int64_t size = volume.type.bytes;
  const std::int64_t part_length = volume.byte_count() / size / std::ssize(volume.rescales);
  const std::int64_t step = std::min(count, conversion_bytes / size);
  buffer.resize(std::max(std::ssize(buffer), step * size));
  for (const std::int64_t end = first + count; first < end; first += step) {
    const auto bytes = std::span(buffer).first(std::min(step, end - first) * size);
    reader.read(first * size, bytes);
    with_type(volume.type, [&]<class T>(T) {
      for_each_block(first, values_in<T>(bytes), part_length,
                     [&](std::int64_t part, std::int64_t /*offset*/, std::span<T> values) {
                       visit(values, volume.rescales[part]);
                     });
    });
  }
}

/// A range that holds every value after rescaling. Takes a pass.
Range scanned_range(const Volume& volume) {
  Range range;
  std::vector<std::byte> buffer;
  const std::unique_ptr<Reader> reader = volume.open();
  for_each_run(volume, *reader, 0, volume.byte_count() / volume.type.bytes, buffer,
               [&](auto values, const Rescale& rescale) { range.include_all(values, rescale); });
  reader->finish();
  return range;
}

/// A range that holds whatever the stored integers' bits could be rescaled to.
Range possible_range(const Volume& volume) {
  const double count =
      std::ldexp(1.0, volume.bits_used > 0 ? volume.bits_used : 8 * volume.type.bytes);
  const double least = volume.type.kind == ValueType::Kind::signed_integer ? -count / 2 : 0;
  Range range;
  for (const Rescale& rescale : volume.rescales)
    for (const double stored : {least, least + count - 1}) range.include(stored, rescale);
  return range;
}

template <class To, class From>
To* convert(std::span<From> values, Rescale rescale, To* next) {
  if constexpr (std::is_integral_v<To>) {
    // The type may have been chosen on the header's word.
    Range range;
    range.include_all(values, rescale);
    if (!range.fits<To>()) refuse("its values use more bits than its header says");
  }
  for (const From stored : values)
    *next++ = static_cast<To>(static_cast<double>(stored) * rescale.slope + rescale.intercept);
  return next;
}

template <class To>
Volume converted(const Volume& stored) {
  const auto filter = [stored, buffer = std::vector<std::byte>()](
                          Reader& beneath, std::int64_t offset,
                          std::span<std::byte> bytes) mutable {
    const std::span<To> result = values_in<To>(bytes);
    To* next = result.data();
    for_each_run(stored, beneath, offset / std::int64_t{sizeof(To)}, std::ssize(result), buffer,
                 [&](auto values, Rescale rescale) { next = convert(values, rescale, next); });
  };
  Volume volume = filtered(stored, filter);
  volume.type = value_type_of<To>();
  volume.rescales = {Rescale{}};
  return volume;
}

Volume as_floats(const Volume& volume) {
  const bool float_is_enough = volume.type.bytes <= 2 || volume.type == value_type_of<float>();
  return float_is_enough ? converted<float>(volume) : converted<double>(volume);
}

Volume narrowed(const Volume& volume) {
  const Range range = scanned_range(volume);
  if (range.fits<std::int32_t>()) return converted<std::int32_t>(volume);
  if (range.fits<std::uint32_t>()) return converted<std::uint32_t>(volume);
  refuse("it holds 64-bit integers that do not fit in 32 bits");
}

Volume rescaled_keeping_integers(Volume volume, bool may_hold) {
  const auto is_whole = [](const Rescale& rescale) {
    return rescale.slope == std::round(rescale.slope) &&
           rescale.intercept == std::round(rescale.intercept);
  };
  if (volume.type.kind == ValueType::Kind::floating ||
      !std::ranges::all_of(volume.rescales, is_whole))
    return as_floats(volume);
  if (may_hold) {
    volume = held_in_memory(volume);
  } else if (possible_range(volume).fits<std::int16_t>()) {
    return converted<std::int16_t>(volume);
  }
  const Range range = scanned_range(volume);
  if (range.fits<std::int16_t>()) return converted<std::int16_t>(volume);
  if (range.fits<std::int32_t>()) return converted<std::int32_t>(volume);
  return as_floats(volume);
}

/// Goes forwards in every plane at once, with a pass for each.
class PlaneReader : public Reader {
 public:
  explicit PlaneReader(const Volume& planes)
      : plane_bytes_(planes.byte_count() / planes.components), passes_(planes.components) {
    std::ranges::generate(passes_, planes.open);
  }

  void read(std::int64_t offset, std::span<std::byte> bytes) override {
    passes_[offset / plane_bytes_]->read(offset, bytes);
  }
  /// The last goes through all that the others do.
  void finish() override { passes_.back()->finish(); }

 private:
  std::int64_t plane_bytes_;
  std::vector<std::unique_ptr<Reader>> passes_;
};

Volume interleaved(Volume volume) {
  if (volume.in_order)
    volume.open = [planes = volume] { return std::make_unique<PlaneReader>(planes); };
  const auto filter = [layout = Layout(volume), plane = std::vector<std::byte>()](
                          Reader& beneath, std::int64_t offset,
                          std::span<std::byte> bytes) mutable {
    // Short enough to stay in the cache from one component to the next.
    const std::int64_t step = layout.voxel_bytes() << 14;
    for_each_block(0, bytes, step, [&](std::int64_t block, std::int64_t, auto voxels) {
      plane.resize(voxels.size() / layout.components);
      for (int component = 0; component < layout.components; ++component) {
        beneath.read(layout.offset_in_planes(offset + block * step, component), plane);
        insert_component(layout, component, plane, voxels);
      }
    });
  };
  volume.planar = false;
  return filtered(volume, filter);
}

}  // namespace

Volume byte_swapped(const Volume& volume) {
  if (volume.type.bytes == 1) return volume;
  return filtered(volume, [type = volume.type](Reader& beneath, std::int64_t offset,
                                               std::span<std::byte> bytes) {
    beneath.read(offset, bytes);
    with_type(type, [&]<class T>(T) {
      for (T& value : values_in<T>(bytes))
        std::ranges::reverse(std::as_writable_bytes(std::span(&value, 1)));
    });
  });
}

Volume rescaled(Volume volume, const Rescale& rescale) {
  if (rescale == Rescale{}) return volume;
  volume.rescales = {rescale};
  return as_floats(volume);
}

Volume decoded(Volume volume, std::int64_t max_held_bytes) {
  const bool may_hold = volume.byte_count() <= max_held_bytes;
  const bool wide = volume.type.bytes == 8 && volume.type != value_type_of<double>();
  const bool planar = volume.planar && volume.components > 1;
  if (std::ranges::count(volume.rescales, Rescale{}) != std::ssize(volume.rescales)) {
    volume = rescaled_keeping_integers(volume, may_hold);
  } else if (wide) {
    volume = narrowed(may_hold ? held_in_memory(volume) : volume);
  }
  if (!planar) return volume;
  // A header can claim thousands of small planes, whose passes would take more than they hold.
  const bool is_held = may_hold || volume.byte_count() / volume.components < pass_bytes;
  return interleaved(is_held && volume.in_order ? held_in_memory(volume) : volume);
}

}  // namespace voxlane::io
