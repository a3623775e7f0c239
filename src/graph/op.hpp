#pragma once

#include <span>

#include "core/box.hpp"
#include "device/cpu/cpu.hpp"
#include "device/gpu.hpp"
#include "device/tile.hpp"

namespace voxlane {

/// How to compute any box of an image from boxes of its inputs. An Op is immutable, and a voxel's
/// bits must not depend on the box in which it is computed.
class Op {
 public:
  virtual ~Op() = default;

  /// The voxels of input number `input`, an image of size `extent`, that `output` depends on.
  virtual Box input_box(int input, const Box& output, const Index& extent) const = 0;

  /// Whether run() sees whole vector tiles. Otherwise it is called once for each component.
  virtual bool mixes_components() const { return false; }

  /// Whether run() can only fill boxes that span the result along `axis`.
  virtual bool fills_whole(int /*axis*/) const { return false; }

  /// Whether run() writes Tile::notes for its users. It then fills the whole result before any user
  /// runs, in boxes that come once each and in order, and its voxels may depend on those boxes.
  virtual bool takes_notes() const { return false; }

  /// The working memory that run() takes from its Gpu or Cpu. It counts against the budget.
  virtual int64_t scratch_bytes(const Box& /*output*/, bool /*on_gpu*/) const { return 0; }

  /// Roughly how many times as long as moving its voxels run() takes. Only the plan's speed and
  /// the progress shown depend on it.
  virtual double effort() const { return 1; }

  /// Whether pointwise steps may be fused into the first input, and into the output. They come as
  /// the tiles' hooks, which load_row and store_row apply, and a kernel's on_load and on_store.
  virtual bool takes_load_hook() const { return true; }
  virtual bool takes_store_hook() const { return true; }

  /// Fills output.box. An input tile holds at least its input_box, and never overlaps the output.
  virtual void run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const = 0;
  virtual void run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const = 0;
};

}  // namespace voxlane
