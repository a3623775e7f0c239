#pragma once

// What each format makes of a file: its layout, and a way to read its voxels a part at a time.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "raster.hpp"

namespace voxlane::io {

/// One pass, as a VoxelReader is. It counts in bytes, since a file need not keep a voxel's
/// components together.
class Reader {
 public:
  virtual ~Reader() = default;

  /// Fills `bytes`, a whole number of values, from `offset` on.
  virtual void read(std::int64_t offset, std::span<std::byte> bytes) = 0;
  virtual void finish() {}
};

/// value = stored * slope + intercept
struct Rescale {
  double slope = 1;
  double intercept = 0;

  bool operator==(const Rescale&) const = default;
};

struct Volume : Layout {
  std::function<std::unique_ptr<Reader>()> open{};
  /// Whether a pass can only go forwards.
  bool in_order = false;
  /// Whether a read decodes a whole strip or file, so that each should be visited only once.
  bool decodes_blocks = false;

  // What is left for `decoded` to do.

  /// Whether each component is a whole plane. Otherwise a voxel's components lie side by side.
  bool planar = false;
  /// One for each equal part of the values. Whole numbers keep integers integers.
  std::vector<Rescale> rescales{Rescale{}};
  /// How many bits of a stored integer are used, if the header says.
  int bits_used = 0;

  // What is left to do with the Image.

  std::optional<int> only_component{};
  /// Why the slices do not lie where the geometry puts them, if they do not, and where they do.
  std::string irregularity{};
  std::vector<Point> slice_origins{};
};

/// One whole pass.
Raster load(const Volume& volume);

std::unique_ptr<Reader> reader_of(const Raster& raster);

/// The same volume, loaded now and read from memory afterwards.
Volume held_in_memory(Volume volume);

/// Fills `bytes`, which begin at `offset`, with the help of the reader beneath.
using Filter =
    std::function<void(Reader& beneath, std::int64_t offset, std::span<std::byte> bytes)>;

/// Reads through `filter`. Each pass has its own copy, which may keep a buffer.
Volume filtered(Volume volume, const Filter& filter);

/// A volume of `layout`, whose block number b is block `place_of(b)` of `all`.
Volume picked(const Volume& all, const Layout& layout, std::int64_t block_bytes,
              const std::function<std::int64_t(std::int64_t)>& place_of);

}  // namespace voxlane::io
