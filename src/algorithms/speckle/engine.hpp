#pragma once

// The part of a stream that lives on its device: a ring of frames, and a ring of K².

#include <array>
#include <memory>
#include <span>
#include <vector>

#include "device/device.hpp"
#include "graph/node.hpp"
#include "ops/speckle/windows.hpp"
#include "voxlane/speckle.hpp"

namespace voxlane {

/// How maps are made from the ring of K². maps.cl has its twin.
struct MapRecipe {
  std::int32_t first_slot = 0;
  std::int32_t average = 1;
  float flow_scale = 1;
  float lowest_flow = 0;
  float colours_per_flow = 1;
};

/// The measured pixels of a part of a region.
struct RegionSum {
  double squared_contrast = 0;
  int64_t pixels = 0;
};

/// A `take` may run beside a `give` or a `set_regions`, on other slots; no other two calls may.
/// Both have finished when they return, and neither allocates. Strides are never 0.
class SpeckleEngine {
 public:
  struct Setup {
    SpeckleWindows windows;
    /// The frames, and then the windows' other inputs.
    std::vector<Tile> inputs;
    Tile squared_contrast;
    int average = 1;
    int threads = 1;
  };

  virtual ~SpeckleEngine() = default;

  /// Puts a frame in `slot`, and with a turn makes a K².
  virtual void take(Rows<const void> frame, int slot, std::optional<SpeckleWindows::Turn> turn,
                    Statistics& work) = 0;

  /// Fills the map's images, and adds to `sums`, which has one for each region or none.
  virtual void give(const MapRecipe& recipe, const SpeckleMap& map, std::span<RegionSum> sums,
                    Statistics& work) = 0;

  virtual void set_regions(std::span<const Region> regions) = 0;
};

std::unique_ptr<SpeckleEngine> make_cpu_engine(SpeckleEngine::Setup setup);

/// It holds `gpu_engine_maps` images of 32 bits besides.
std::unique_ptr<SpeckleEngine> make_gpu_engine(SpeckleEngine::Setup setup, GpuDevice& device,
                                               Statistics& work);
constexpr int gpu_engine_maps = 4;

}  // namespace voxlane
