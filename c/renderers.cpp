// Pictures of volumes.

#include <algorithm>
#include <array>
#include <map>
#include <mutex>

#include "arguments.hpp"
#include "pinned.hpp"
#include "settings.hpp"
#include "voxlane/error.hpp"
#include "voxlane/render.hpp"

namespace voxlane::c {
namespace {

/// A Renderer keeps one Context, so calls take turns at being the one that it works for.
class OpenRenderer {
 public:
  static constexpr std::string_view kind = "a renderer";

  OpenRenderer(const Image& image, const std::optional<Image>& labels, const Scope& scope)
      : totals_(scope.context),
        stop_(scope.stop),
        context_(watched(scope.context->options)),
        image_(image),
        renderer_(image, labels, context_) {
    count_transfers();
  }

  RenderDefaults defaults(const std::stop_token& stop) {
    const Turn turn(*this, stop);
    return renderer_.defaults();
  }

  void draw(RenderOptions options, const std::string& preset, std::uint32_t* pixels,
            std::int64_t stride, const std::stop_token& stop) {
    const Turn turn(*this, stop);
    if (!preset.empty()) options.transfer = preset_named(preset);
    const std::int64_t width = options.width;
    const auto count = static_cast<std::size_t>(width * options.height);
    if (stride == width) return renderer_.render(options, {pixels, count});
    unpadded_.resize(count);
    renderer_.render(options, unpadded_);
    for (std::int64_t row = 0; row < options.height; ++row)
      std::copy_n(unpadded_.begin() + row * width, width, pixels + row * stride);
  }

 private:
  class Turn {
   public:
    Turn(OpenRenderer& owner, const std::stop_token& stop) : owner_(owner), lock_(owner.mutex_) {
      if (stop.stop_requested()) throw Cancelled("cancelled");
      owner.stop_ = stop;
    }
    ~Turn() { owner_.count_transfers(); }

   private:
    OpenRenderer& owner_;
    std::scoped_lock<std::mutex> lock_;
  };

  ContextOptions watched(ContextOptions options) {
    options.progress = [this](double /*done*/) { return !stop_.stop_requested(); };
    return options;
  }

  void count_transfers() {
    const Statistics now = context_.statistics();
    totals_->uploaded_bytes += now.uploaded_bytes - counted_.uploaded_bytes;
    totals_->downloaded_bytes += now.downloaded_bytes - counted_.downloaded_bytes;
    counted_ = now;
  }

  /// Kept, since some take a histogram of the whole volume.
  const TransferFunction& preset_named(const std::string& name) {
    if (!presets_.contains(name)) presets_.emplace(name, transfer_preset(name, image_, context_));
    return presets_.at(name);
  }

  std::mutex mutex_;
  std::shared_ptr<OpenContext> totals_;
  Statistics counted_;
  std::stop_token stop_;
  Context context_;
  Image image_;
  Renderer renderer_;
  std::map<std::string, TransferFunction> presets_;
  std::vector<std::uint32_t> unpadded_;
};

template <class T, std::size_t Count>
std::array<T, Count> fixed_list(std::string_view text, std::string_view form) {
  const std::vector<T> values = list_of<T>(text);
  if (values.size() != Count) fail_with(VOXLANE_REFUSED, "write {}", form);
  std::array<T, Count> fixed{};
  std::ranges::copy(values, fixed.begin());
  return fixed;
}

void read_view(std::string_view text, Camera& camera) {
  if (text.find_first_of("0123456789") == std::string_view::npos) {
    const Camera side = camera_from(text);
    camera.azimuth = side.azimuth;
    camera.elevation = side.elevation;
    return;
  }
  const auto [azimuth, elevation] = fixed_list<double, 2>(text, "a side, or AZIMUTH,ELEVATION");
  camera.azimuth = azimuth;
  camera.elevation = elevation;
}

Colour colour_of(std::string_view text) {
  if (text.starts_with('#')) text.remove_prefix(1);
  const std::string_view digits = text == "black" ? "000000" : text == "white" ? "ffffff" : text;
  const char* const last = digits.data() + digits.size();
  unsigned int bits = 0;
  if (digits.size() != 6 || std::from_chars(digits.data(), last, bits, 16).ptr != last)
    fail_with(VOXLANE_REFUSED, "write black, white, or RRGGBB in hexadecimal");
  return {(bits >> 16U) / 255.0, ((bits >> 8U) & 255U) / 255.0, (bits & 255U) / 255.0};
}

struct PictureSettings {
  RenderOptions options;
  std::string preset;
  std::optional<double> thickness;
};

PictureSettings picture_settings(const char* text) {
  PictureSettings given;
  RenderOptions& options = given.options;
  Camera& camera = options.camera;
  const auto read_window = [&](std::string_view value) {
    const auto [lower, upper] = fixed_list<double, 2>(value, "LOW,HIGH");
    options.window = {lower, upper};
  };
  const auto read_clip = [&](std::string_view value) {
    const auto [x, y, z, width, height, depth] = fixed_list<int, 6>(value, "X,Y,Z,W,H,D");
    options.clip = {{x, y, z}, {width, height, depth}};
  };
  read_settings(
      text,
      {choice("mode", options.mode, {"composite", "mip", "iso"}),
       {"view", [&](std::string_view value) { read_view(value, camera); }},
       setting("zoom", camera.zoom),
       {"focus",
        [&](std::string_view value) { camera.focus = fixed_list<double, 3>(value, "L,P,S"); }},
       setting("view_angle", camera.view_angle),
       setting("preset", given.preset),
       setting("thickness", given.thickness),
       {"window", read_window},
       setting("level", options.level),
       choice("shading", options.shading, {"false", "true"}),
       {"clip", read_clip},
       setting("label_opacity", options.label_opacity),
       {"background", [&](std::string_view value) { options.background = colour_of(value); }},
       setting("step", options.step)});
  return given;
}

std::optional<TransferFunction> own_transfer(std::span<const double> opacity,
                                             std::span<const double> colours,
                                             const PictureSettings& given) {
  if (opacity.empty() && colours.empty()) {
    if (given.thickness) fail_with(VOXLANE_REFUSED, "thickness needs opacity and colours");
    return {};
  }
  if (!given.preset.empty())
    fail_with(VOXLANE_REFUSED, "give a preset, or opacity and colours, but not both");
  if (opacity.empty() || opacity.size() % 2 != 0) {
    fail_with(VOXLANE_REFUSED, "opacity has value and opacity for each point, so not {} values",
              opacity.size());
  }
  if (colours.empty() || colours.size() % 4 != 0) {
    fail_with(VOXLANE_REFUSED,
              "colours has value, red, green and blue for each point, so not {} values",
              colours.size());
  }
  TransferFunction transfer;
  transfer.thickness = given.thickness.value_or(transfer.thickness);
  for (std::size_t i = 0; i < opacity.size(); i += 2)
    transfer.opacity.push_back({opacity[i], opacity[i + 1]});
  for (std::size_t i = 0; i < colours.size(); i += 4)
    transfer.colours.push_back({colours[i], {colours[i + 1], colours[i + 2], colours[i + 3]}});
  return transfer;
}

}  // namespace

extern "C" {

int voxlane_renderer_open(int image, const char* settings, int* renderer, char* error,
                          int error_size) {
  return status_of(error, error_size, [&] {
    int& handle = new_handle("renderer", renderer);
    const auto held = hold<Image>(image);
    std::optional<Image> labels;
    read_settings(settings, {setting("labels", labels)});
    handle = open_handle(std::make_shared<OpenRenderer>(*held, labels, held.scope), held.scope);
  });
}

int voxlane_renderer_defaults(int renderer, double* window_lower, double* window_upper,
                              double* level, char* error, int error_size) {
  return status_of(error, error_size, [&] {
    const auto held = hold<OpenRenderer>(renderer);
    const RenderDefaults defaults = held->defaults(held.scope.stop);
    give_if_wanted(window_lower, defaults.window_lower);
    give_if_wanted(window_upper, defaults.window_upper);
    give_if_wanted(level, defaults.level);
  });
}

int voxlane_render(int renderer, const char* settings, const double* opacity, int opacity_length,
                   const double* colours, int colours_length, unsigned int* picture,
                   int picture_length, int stride, int width, int height, char* error,
                   int error_size) {
  return status_of(error, error_size, [&] {
    const auto kept = keep_if_pinned(picture);
    const auto held = hold<OpenRenderer>(renderer);
    const std::int64_t row_step =
        Array{"picture", picture, picture_length, PixelType::uint32, stride}.checked_stride(
            {width, height, 1});
    const PictureSettings given = picture_settings(settings);
    RenderOptions options = given.options;
    options.width = width;
    options.height = height;
    options.transfer =
        own_transfer(elements_of("opacity", opacity, opacity_length, opacity_length),
                     elements_of("colours", colours, colours_length, colours_length), given);
    held->draw(std::move(options), given.preset, picture, row_step, held.scope.stop);
  });
}

}  // extern "C"

}  // namespace voxlane::c
