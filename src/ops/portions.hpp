#pragma once

#include <limits>

#include "device/cpu/rows.hpp"
#include "graph/op.hpp"

namespace voxlane {

/// Cuts an image into portions for a reduction. They depend on its size alone, so that the result
/// depends neither on threads nor on tiles, and each is one unbroken stretch of any tile holding
/// it.
///
/// A reduction's first pass writes a row of results for each portion, at (0, y, z) for portion y,
/// z.
class Portions {
 public:
  /// Each has about `voxels` voxels, but at least one row.
  Portions(const Index& extent, int64_t voxels) : image_(Box::whole(extent)) {
    const int64_t rows = std::max<int64_t>(voxels / extent[0], 1);
    size_ = {extent[0], std::min(rows, extent[1]), std::max<int64_t>(rows / extent[1], 1)};
  }

  const Index& size() const { return size_; }

  /// The size of the image of results, with `width` of them for each portion.
  Index result_size(int64_t width) const {
    const Index counts = image_.block_counts(size_);
    return {width, counts[1], counts[2]};
  }

  Box portion(int64_t y, int64_t z) const { return image_.block_at({0, y, z}, size_); }

  /// The voxels behind a box of results.
  Box behind(const Box& results) const {
    return portion(results.start[1], results.start[2])
        .hull(portion(results.end(1) - 1, results.end(2) - 1));
  }

 private:
  Box image_;
  Index size_{};
};

/// A reduction's first pass.
class PortionOp : public Op {
 public:
  explicit PortionOp(const Portions& all) : portions(all) {}

  Box input_box(int input, const Box& output, const Index& extent) const final {
    return input == 0 ? portions.behind(output) : Box::whole(extent);
  }

  bool mixes_components() const final { return true; }
  bool fills_whole(int axis) const final { return axis == 0; }
  bool takes_store_hook() const final { return false; }

 protected:
  /// Launches a group for each portion. The kernel includes portions.cl, and starts with PORTIONS.
  template <class... Args>
  void launch(Gpu& gpu, const Kernel& kernel, const Tile& input, const Tile& output,
              const Args&... args) const {
    const Index& size = portions.size();
    gpu.launch(kernel,
               {{1, output.box.size[1], output.box.size[2]},
                32 * Box::whole(size).count() * input.components},
               input, output, static_cast<int>(size[1]), static_cast<int>(size[2]),
               input.components, args...);
  }

  Portions portions;
};

/// An op that takes all of its small inputs at once, as a reduction's last pass does.
class WholeOp : public Op {
 public:
  Box input_box(int /*input*/, const Box& /*output*/, const Index& extent) const final {
    return Box::whole(extent);
  }

  bool fills_whole(int /*axis*/) const final { return true; }
  bool takes_load_hook() const final { return false; }
  bool takes_store_hook() const final { return false; }
};

/// On the CPU, passes all values of a portion to `body(values, count)`, a cache's worth at a time.
/// NaN pads each count to a multiple of row_padding.
template <class Real, class Body>
void for_each_stretch(const Tile& tile, const Box& portion, const Body& body) {
  constexpr int64_t most = 2048;
  const Scratch<Real> values(most);
  for (int component = 0; component < tile.components; ++component) {
    const Tile plane = tile.plane(component);
    for (int64_t first = 0; first < portion.count(); first += most) {
      const int64_t count = std::min(most, portion.count() - first);
      const int64_t padded = round_up(count, row_padding);
      load_row(plane, {first, portion.start[1], portion.start[2]}, count, values.data());
      std::fill(values.data() + count, values.data() + padded,
                std::numeric_limits<Real>::quiet_NaN());
      body(values.data(), padded);
    }
  }
}

}  // namespace voxlane
