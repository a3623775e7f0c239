#pragma once

#include <cstdint>
#include <limits>

#include "graph/op.hpp"
#include "voxlane/options.hpp"

namespace voxlane {

/// A statistic of each square, over successive frames. Slice z is of frames z to z + frames - 1.
///
/// With `has_dark`, two more inputs give each pixel's dark mean and variance, in float64.
struct SpeckleWindows final : Op {
  /// windows.cl knows these by number. K² is NaN where nothing is measured, and may be negative
  /// where noise is taken off.
  enum class Result : std::uint8_t { mean, variance, squared_contrast };

  /// Where a stream's rings stand: frames are read from slice `frame` on, around the input's end,
  /// and the result goes `map` slices further.
  struct Turn {
    std::int32_t frame = 0;
    std::int32_t map = 0;
  };

  static constexpr int max_radius = 15;
  /// Up to here N ΣI² fits 64 bits, for 16-bit values.
  static constexpr int max_count = 1 << 16;
  /// What the CPU's rows hold, on the stack.
  static constexpr int64_t max_block_width = 512;
  static constexpr int64_t max_ring_values = 4096;

  Result result = Result::squared_contrast;
  /// Of the result, or 0 where that is NaN or negative.
  bool takes_root = false;
  int radius = 0;
  int frames = 1;
  Border border = Border::nearest;
  bool has_dark = false;
  double dark_level = 0;
  double dark_variance = 0;
  double gain = 0;
  double saturation = std::numeric_limits<double>::infinity();

  int width() const { return 2 * radius + 1; }
  int count() const { return width() * width() * frames; }

  /// Whether the result is K² of 8 or 16-bit counts as they are.
  bool is_plain(PixelType type) const;
  /// Whether, besides, ΣI² is under 2^24 and N ΣI² - (ΣI)² under 2^31.
  bool is_narrow(PixelType type) const;

  /// The share of a pixel's dark variance that is taken off its square.
  double dark_share() const { return (count() - 1.0) / count(); }
  /// The share of N ΣI² that rounding can leave of a flat window's N ΣI² - (ΣI)².
  double rounding(PixelType type) const;

  Box input_box(int input, const Box& output, const Index& extent) const override;
  double effort() const override { return 1 + (frames + radius) / 4.0; }
  void run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const override;
  void run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const override;

  /// What `run` is made of, for a stream. The first two allocate nothing, and the launch's last
  /// argument is a Turn.
  Index cpu_block() const;
  void fill_block(std::span<const Tile> inputs, const Tile& output, const Box& block,
                  Turn turn) const;
  Launch launch(std::span<const Tile> inputs, const Tile& output) const;
};

}  // namespace voxlane
