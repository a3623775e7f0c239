#pragma once

// Pictures of a volume, by ray casting on any device; docs/rendering.md is the manual.

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "voxlane/export.hpp"
#include "voxlane/image.hpp"
#include "voxlane/ops.hpp"

namespace voxlane {

/// Red, green and blue, each from 0 to 1.
using Colour = std::array<double, 3>;

/// What each value looks like. Both curves are straight between their points, whose values must not
/// fall, and level beyond them.
struct TransferFunction {
  struct OpacityPoint {
    double value;
    double opacity;  ///< from 0 to 1: the share of light that `thickness` of this value stops
  };
  struct ColourPoint {
    double value;
    Colour colour;
  };

  std::vector<OpacityPoint> opacity{};
  std::vector<ColourPoint> colours{};
  double thickness = 1;  ///< mm
};

/// "auto", "ct-bone", "ct-angiography", "lung" and "mr".
VOXLANE_API std::vector<std::string> transfer_presets();

/// Those for CT are in Hounsfield units; "auto" and "mr" follow the image's histogram.
VOXLANE_API TransferFunction transfer_preset(std::string_view name, const Image& image,
                                             const Context& context = {});

/// With a = azimuth and e = elevation, the camera lies along (sin a cos e, -cos a cos e, sin e) in
/// LPS from its focus, and the picture's right is (cos a, sin a, 0).
struct Camera {
  double azimuth = 0;    ///< degrees: 0 is in front of the patient, and 90 at their left
  double elevation = 0;  ///< degrees: 90 is above the head
  /// At 1, the sphere around the whole volume just fits the picture's shorter side.
  double zoom = 1;
  std::optional<Point> focus{};  ///< by default, the volume's centre
  double view_angle = 30;        ///< degrees that the sphere spans; 0 for parallel rays
};

/// From "anterior", "posterior", "left", "right", "superior" or "inferior".
VOXLANE_API Camera camera_from(std::string_view side);

enum class RenderMode : std::uint8_t {
  composite,  ///< light is given off and absorbed, as `transfer` says
  mip,        ///< the largest value along each ray, in `window`
  iso,        ///< the surface of what is at or over `level`
};

struct RenderOptions {
  int width = 768;
  int height = 768;
  RenderMode mode = RenderMode::composite;
  Camera camera{};
  std::optional<TransferFunction> transfer{};  ///< by default the preset "auto"
  Bounds window{};                             ///< black and white; see RenderDefaults
  std::optional<double> level{};
  bool shading = true;
  std::optional<Region> clip{};  ///< only these voxels are shown
  double label_opacity = 0.5;
  Colour background{0, 0, 0};
  double step = 0.5;  ///< voxels between samples, from 0.1 to 1
};

/// What stands in for the options that are left empty. It comes from the image's histogram.
struct RenderDefaults {
  TransferFunction transfer{};
  double window_lower = 0;
  double window_upper = 1;
  double level = 0.5;
};

/// A volume made ready for many pictures. It is computed once, and stays on the context's device;
/// one over the memory budget passes through in bricks for each picture. Any thread may make any
/// call, and pictures are made one at a time.
class VOXLANE_API Renderer {
 public:
  /// `labels` lie on the image's grid. The surfaces of those over 0 are laid over every picture.
  explicit Renderer(const Image& image, const std::optional<Image>& labels = {},
                    const Context& context = {});
  Renderer(const Renderer&) = delete;
  Renderer& operator=(const Renderer&) = delete;
  ~Renderer();

  /// A 2D image of three uint8 components, with its top row first.
  Image render(const RenderOptions& options = {}) const;

  /// The same as width x height pixels of 0x00RRGGBB, which is quickest in pinned memory.
  void render(const RenderOptions& options, std::span<std::uint32_t> pixels) const;

  RenderDefaults defaults() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

/// Label n has colour (n - 1) % 12 of these, as 0x00RRGGBB.
VOXLANE_API std::span<const std::uint32_t, 12> label_palette();

/// One picture.
VOXLANE_API Image render(const Image& image, const RenderOptions& options = {},
                         const Context& context = {});

}  // namespace voxlane
