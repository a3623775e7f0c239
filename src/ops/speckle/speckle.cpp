#include "ops/speckle/speckle.hpp"

#include "graph/node.hpp"
#include "ops/arguments.hpp"
#include "ops/expression.hpp"
#include "ops/text/table.hpp"

namespace voxlane {
namespace {

/// The result's slices lie in the middle of their frames.
Image over_windows(const SpeckleWindows& op, const std::vector<Image>& inputs, PixelType type) {
  Geometry geometry = inputs[0].geometry();
  geometry.size[2] -= op.frames - 1;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    geometry.origin[axis] +=
        geometry.direction[3 * axis + 2] * geometry.spacing[2] * (op.frames - 1) / 2;
  }
  return Node::computing("speckle_contrast", {geometry, type}, std::make_unique<SpeckleWindows>(op),
                         inputs);
}

SpeckleWindows over_time(SpeckleWindows::Result result, int64_t frames) {
  SpeckleWindows op;
  op.result = result;
  op.frames = static_cast<int>(frames);
  return op;
}

void check_frames(std::string_view who, std::string_view key, int64_t frames) {
  if (frames >= 1 && frames <= SpeckleWindows::max_count) return;
  fail("{}: {} must be from 1 to {} frames, not {}", who, key, SpeckleWindows::max_count, frames);
}

void check_dark(std::string_view who, const Index& size, const Image& dark,
                const SpeckleContrastOptions& options) {
  check_scalar(who, dark, "dark");
  const auto [width, height, depth] = dark.geometry().size;
  if (width != size[0] || height != size[1]) {
    fail("{}: dark is {}x{}, and the frames are {}x{}", who, width, height, size[0], size[1]);
  }
  check_frames(who, "dark", depth);
  if (options.dark_level != 0) fail("{}: give dark or dark_level, not both", who);
  if (depth > 1 && options.dark_variance != 0) {
    fail("{}: a dark recording gives the variance, so leave dark_variance out", who);
  }
}

}  // namespace

SpeckleWindows speckle_windows(std::string_view who, const Index& size,
                               const SpeckleContrastOptions& options) {
  check_frames(who, "frames", options.frames);
  check_frames(who, "average", options.average);
  const int window = options.window.value_or(options.frames == 1 ? 7 : 1);
  constexpr int widest = 2 * SpeckleWindows::max_radius + 1;
  if (window < 1 || window > widest || window % 2 == 0) {
    fail("{}: window must be odd, from 1 to {}, not {}", who, widest, window);
  }
  SpeckleWindows op;
  op.radius = window / 2;
  op.frames = options.frames;
  if (op.count() < 2 || op.count() > SpeckleWindows::max_count) {
    fail("{}: a variance takes 2 to {} values, and window={} with frames={} has {}", who,
         SpeckleWindows::max_count, window, op.frames, op.count());
  }
  for (const auto& [key, value] : {std::pair{"dark_level", options.dark_level},
                                   {"dark_variance", options.dark_variance},
                                   {"gain", options.gain}}) {
    check_finite(who, key, value);
    check_not_negative(who, key, value);
  }
  if (options.saturation) check_positive(who, "saturation", *options.saturation);
  if (options.dark) check_dark(who, size, *options.dark, options);
  op.border = options.border;
  op.has_dark = options.dark.has_value();
  op.dark_level = options.dark_level;
  op.dark_variance = options.dark_variance;
  op.gain = options.gain;
  op.saturation = options.saturation.value_or(op.saturation);
  return op;
}

std::vector<Image> dark_statistics(const SpeckleContrastOptions& options) {
  if (!options.dark) return {};
  const auto of_dark = [&dark = *options.dark](SpeckleWindows::Result result) {
    return over_windows(over_time(result, dark.geometry().size[2]), {dark}, PixelType::float64);
  };
  return {of_dark(SpeckleWindows::Result::mean), of_dark(SpeckleWindows::Result::variance)};
}

double flow_scale(std::string_view who, double exposure) {
  if (!(exposure >= 1e-12 && exposure <= 1e12)) {
    fail("{}: exposure must be from 1e-12 to 1e12 seconds, not {}", who, exposure);
  }
  return 0.5 / exposure;
}

Image speckle_contrast(const Image& recording, const SpeckleContrastOptions& options) {
  constexpr std::string_view name = "speckle_contrast";
  check_scalar(name, recording);
  const Index& size = recording.geometry().size;
  SpeckleWindows op = speckle_windows(name, size, options);
  if (const int needed = options.frames + options.average - 1; size[2] < needed) {
    fail("{}: frames={} with average={} takes {} frames, and the recording has {}", name,
         options.frames, options.average, needed, size[2]);
  }
  std::vector<Image> inputs = dark_statistics(options);
  inputs.insert(inputs.begin(), recording);
  const PixelType real = filter_real(recording.type());
  op.takes_root = options.average == 1;
  const Image maps = over_windows(op, inputs, real);
  if (op.takes_root) return maps;
  SpeckleWindows mean = over_time(SpeckleWindows::Result::mean, options.average);
  mean.takes_root = true;
  return over_windows(mean, {maps}, real);
}

Image speckle_flow_index(const Image& contrast, const SpeckleFlowIndexOptions& options) {
  constexpr std::string_view name = "speckle_flow_index";
  const PixelType real = contrast.type();
  if (is_integer(real)) {
    fail("{}: the image is {}, so it is not a contrast; run speckle_contrast first", name,
         name_of(real));
  }
  Expression flow;
  const int k = flow.voxel(contrast);
  const int scale = flow.constant(flow_scale(name, options.exposure), real);
  const int index = flow.apply(Opcode::divide, scale, flow.apply(Opcode::multiply, k, k));
  flow.apply(Opcode::masked, index, flow.apply(Opcode::greater, k, flow.constant(0, real)));
  return flow.image(name);
}

namespace {

struct SpeckleContrastStep : SpeckleContrastOptions {
  ImageSource dark_source;
};

const TableEntry speckle_contrast_entry{
    {"speckle_contrast", "Laser speckle contrast K; the z axis is time",
     "The sample standard deviation over the mean, as K² = (variance - dark variance - gain x "
     "mean) / mean², with the dark level taken off first. It is 0 where a window is dark, flat or "
     "saturated, or holds a NaN or an infinity. Map z is of frames z to z + frames + average - 2, "
     "so there are fewer maps than frames. See speckle.md."},
    TableEntry::Function<SpeckleContrastStep>([](const Image& image, SpeckleContrastStep step) {
      if (step.dark_source) step.dark = step.dark_source();
      return speckle_contrast(image, step);
    }),
    {{"window", &SpeckleContrastOptions::window, "pixels",
      "the odd width of the square in each frame; by default 7, or 1 with several frames"},
     {"frames", &SpeckleContrastOptions::frames, "", "that one variance is taken over"},
     {"average", &SpeckleContrastOptions::average, "",
      "successive maps of K², whose mean is one result"},
     {"dark", &SpeckleContrastStep::dark_source, "",
      "a frame without light, or a recording, which gives the variance too"},
     {"dark_level", &SpeckleContrastOptions::dark_level, "counts", "the same as one number"},
     {"dark_variance", &SpeckleContrastOptions::dark_variance, "counts²", "of a dark pixel"},
     {"gain", &SpeckleContrastOptions::gain, "",
      "counts for each electron; 0 leaves the shot noise in"},
     {"saturation", &SpeckleContrastOptions::saturation, "counts",
      "a window with a pixel at or over this is not measured"},
     border_key<SpeckleContrastStep>()}};

const TableEntry speckle_flow_entry{
    {"speckle_flow_index", "1 / (2 T K²) of a speckle contrast K, in 1/s",
     "A relative measure of flow. It is 0 where K is 0, NaN or infinite."},
    speckle_flow_index,
    {{"exposure", &SpeckleFlowIndexOptions::exposure, "s", "T, the camera's exposure time"}}};

}  // namespace
}  // namespace voxlane
