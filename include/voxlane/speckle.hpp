#pragma once

// Laser speckle contrast imaging; docs/speckle.md is the manual. The z axis is time.

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "voxlane/export.hpp"
#include "voxlane/image.hpp"
#include "voxlane/options.hpp"

namespace voxlane {

struct SpeckleContrastOptions {
  /// The odd width of the square in each frame, up to 31. By default 7, or 1 with several `frames`.
  std::optional<int> window{};
  int frames = 1;   ///< that one variance is taken over
  int average = 1;  ///< successive maps of K², whose mean is one result
  /// What the camera gives without light: a frame, or a recording, which gives the variance too.
  std::optional<Image> dark{};
  double dark_level = 0;     ///< the same as one number, in counts
  double dark_variance = 0;  ///< in counts²
  double gain = 0;           ///< in counts for each electron; 0 leaves the shot noise in
  /// A window with a pixel at or over this value is not measured.
  std::optional<double> saturation{};
  Border border = Border::nearest;
};

/// K, the sample standard deviation over the mean: float32, or float64 for float64. It is 0 where
/// nothing is measured. Map z is of frames z to z + frames + average - 2, so there are fewer maps
/// than frames.
VOXLANE_API Image speckle_contrast(const Image& recording,
                                   const SpeckleContrastOptions& options = {});

struct SpeckleFlowIndexOptions {
  double exposure = 1;  ///< T, in seconds
};

/// 1 / (2 T K²) of an image of K, in 1/s. It is 0 where K is.
VOXLANE_API Image speckle_flow_index(const Image& contrast,
                                     const SpeckleFlowIndexOptions& options = {});

/// What a stream does with a frame when `backlog` maps are waiting.
enum class WhenBehind : std::uint8_t {
  drop_oldest,  ///< the camera is never held up, and the map that is lost is counted
  wait,         ///< no map is lost
};

struct SpeckleStreamOptions {
  SpeckleContrastOptions contrast{};
  double exposure = 1;
  int backlog = 4;
  WhenBehind when_behind = WhenBehind::drop_oldest;
};

/// A frame or a map in the caller's memory.
template <class T>
struct Rows {
  T* first = nullptr;
  std::int64_t stride = 0;  ///< pixels from one row to the next; 0 for the width
};

/// Where a map goes. What is left empty is not computed.
struct SpeckleMap {
  Rows<float> contrast{};
  Rows<float> flow{};
  Rows<std::uint32_t> colours{};  ///< of the flow, as 0x00RRGGBB; black where it is not measured
  /// For each region, the flow of the mean of `squared_contrast` where that is not 0; or else 0.
  std::span<double> region_flow{};
  /// K² for averaging: it is 0 where a window is flat, dark or saturated, but stays negative where
  /// the noise that was taken off is more than the variance.
  Rows<float> squared_contrast{};
};

struct SpeckleCounts {
  std::int64_t frames = 0;  ///< pushed
  std::int64_t pulled = 0;
  std::int64_t dropped = 0;
  std::int64_t waiting = 0;
};

/// How long a call waits for the other end of a stream. A stop makes it throw Cancelled.
struct Patience {
  std::chrono::duration<double> timeout{};  ///< may be infinite
  std::stop_token stop{};
};

/// Frames in, and maps out with the bits of `speckle_contrast` and `speckle_flow_index`. Any thread
/// may make any call, and a push and a pull run at the same time. Neither allocates.
class VOXLANE_API SpeckleStream {
 public:
  static constexpr int max_regions = 64;

  SpeckleStream(std::int64_t width, std::int64_t height, PixelType type,
                const SpeckleStreamOptions& options = {}, const Context& context = {});
  SpeckleStream(const SpeckleStream&) = delete;
  SpeckleStream& operator=(const SpeckleStream&) = delete;
  ~SpeckleStream();

  /// The frame has been read when this returns. It is false if the frame was not taken, which
  /// happens only under WhenBehind::wait.
  bool push(Rows<const void> frame, const Patience& patience = {});

  /// Fills in the oldest map that waits, and gives the number of its last frame, counted from 0.
  std::optional<std::int64_t> pull(const SpeckleMap& map, const Patience& patience = {});

  /// These two hold from the next pull on. Only the regions' x and y count.
  void set_regions(std::span<const Region> regions);
  /// The flows at the two ends of `speckle_palette`. At first 0, and that of K = 0.05.
  void set_colour_range(double lower, double upper);

  SpeckleCounts counts() const;

  /// Transfers, kernels and memory so far. They are not among the context's own.
  Statistics statistics() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

/// From slow to fast, as 0x00RRGGBB. Each colour has an equal share of the range.
VOXLANE_API std::span<const std::uint32_t, 256> speckle_palette();

struct SpeckleCameraOptions {
  std::int64_t width = 696;
  std::int64_t height = 520;
  PixelType type = PixelType::uint8;  ///< or uint16
  std::uint32_t seed = 1;
};

/// A simulated camera, which sees three vessels in tissue. Its pixels are independent, and have a
/// gamma distribution of known contrast.
class VOXLANE_API SpeckleCamera {
 public:
  /// A rectangle of one flow, which keeps a hundredth of the width clear of any other.
  struct Patch {
    std::string name;
    Region region;
    double flow;      ///< as a multiple of the tissue's
    double contrast;  ///< K
  };

  explicit SpeckleCamera(const SpeckleCameraOptions& options = {});

  /// Frame `number`, which is the same whenever it is asked for.
  void grab(std::int64_t number, Rows<void> frame) const;

  /// The first frames. They are made as they are needed.
  Image recording(std::int64_t frames) const;

  /// The truth in frame `number`: tissue, vein, artery, and a vessel that pulses every 50 frames.
  std::vector<Patch> patches(std::int64_t number = 0) const;

 private:
  SpeckleCameraOptions options_;
};

}  // namespace voxlane
