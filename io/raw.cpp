// Bare voxels, of which the caller knows what a header would say.

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "decode.hpp"
#include "formats.hpp"
#include "input_file.hpp"
#include "refuse.hpp"

namespace voxlane::io {

bool is_raw(const ReadOptions& options) {
  return options.raw_size || options.raw_type || options.raw_spacing || options.raw_offset ||
         options.raw_big_endian;
}

Volume open_raw(const std::filesystem::path& path, const ReadOptions& options) {
  if (!options.raw_size || !options.raw_type)
    refuse("bare voxels need both `raw_size` and `raw_type`");
  Layout layout{{*options.raw_size}, value_type_for(*options.raw_type)};
  Geometry& geometry = layout.geometry;
  geometry.spacing = options.raw_spacing.value_or(geometry.spacing);
  const std::int64_t offset = options.raw_offset.value_or(0);
  if (std::ranges::min(geometry.size) < 1) refuse("`raw_size` must be at least 1 along each axis");
  if (!std::ranges::all_of(geometry.spacing, [](double mm) { return std::isfinite(mm) && mm > 0; }))
    refuse("`raw_spacing` must be over 0 along each axis");
  if (offset < 0) refuse("`raw_offset` cannot be negative");

  // The length is the only sign of a wrong size or type.
  const std::int64_t stored = std::max<std::int64_t>(state_of(path).size - offset, 0);
  const std::int64_t needed = layout.byte_count();
  if (stored < needed || (stored > needed && !options.raw_offset))
    refuse("{} {} voxels take {} bytes, and {} are there; check `raw_size` and `raw_type`{}",
           fmt::join(geometry.size, "x"), name_of(*options.raw_type), needed, stored,
           stored > needed ? ", or say where the voxels begin with `raw_offset`" : "");

  const Volume volume = volume_in({.path = path, .offset = offset}, layout);
  const bool is_native = options.raw_big_endian == (std::endian::native == std::endian::big);
  return is_native ? volume : byte_swapped(volume);
}

}  // namespace voxlane::io
