#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "graph/op.hpp"
#include "voxlane/image.hpp"

namespace voxlane {

/// Takes an image to another grid over the same extent, with up to twice or down to half as many
/// voxels along each axis. To the finer it interpolates linearly. To the coarser it takes means by
/// the transpose of that, which keeps a multigrid cycle symmetric.
class Regrid final : public Op {
 public:
  static constexpr int most_taps = 4;

  /// A result's weights along one axis, for the input's voxels from `first` on. Any that lie past
  /// the end are 0. regrid.cl has its twin.
  template <class Real>
  struct Taps {
    std::array<Real, most_taps> weights;
    std::int32_t first;
  };

  Regrid(const Index& from, const Index& to) : from_(from), to_(to) {}

  int tap_count(int axis) const;

  /// Those of each place in `box` along x, then along y, then along z.
  template <class Real>
  std::vector<Taps<Real>> taps_of(const Box& box) const {
    std::vector<Taps<Real>> all;
    for (int axis = 0; axis < 3; ++axis) {
      for (int64_t index = box.start[axis]; index < box.end(axis); ++index) {
        Taps<Real>& taps = all.emplace_back();
        taps.first = static_cast<std::int32_t>(first_tap(axis, index));
        for (int i = 0; i < tap_count(axis); ++i) {
          taps.weights[i] = static_cast<Real>(weight(axis, index, taps.first + i));
        }
      }
    }
    return all;
  }

  Box input_box(int input, const Box& output, const Index& extent) const override;
  bool mixes_components() const override { return true; }
  void run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const override;
  void run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const override;

 private:
  int64_t first_tap(int axis, int64_t index) const;
  double weight(int axis, int64_t index, int64_t tap) const;

  Index from_, to_;
};

Image regridded(const Image& image, const Geometry& grid);

}  // namespace voxlane
