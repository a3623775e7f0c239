#include "volume_site.hpp"

#include <fmt/core.h>

#include "jpeg.hpp"
#include "request.hpp"
#include "shell.hpp"
#include "step_box.hpp"
#include "volume.hpp"
#include "voxlane/error.hpp"

namespace voxlane::viewer {
namespace {

constexpr std::int64_t max_side = 2048;
constexpr std::size_t max_transfer_points = 4096;
constexpr std::size_t max_step_bytes = 4096;
constexpr Allowed picture_side{1, max_side, true};
constexpr Allowed millimetres{-1e12, 1e12};
constexpr Allowed voxel_index{0, 1 << 24, true};

Index index_in(const Request& request, const char* key) {
  const auto [x, y, z] = request.numbers<3>(key, voxel_index);
  return {std::llround(x), std::llround(y), std::llround(z)};
}

TransferFunction transfer_in(const Request& request) {
  TransferFunction transfer{.thickness = request.number_or(1, "thickness")};
  for (const auto& [value, opacity] : request.rows<2>("opacity", max_transfer_points)) {
    transfer.opacity.push_back({value, opacity});
  }
  for (const auto& [value, red, green, blue] : request.rows<4>("colours", max_transfer_points)) {
    transfer.colours.push_back({value, {red, green, blue}});
  }
  return transfer;
}

/// The renderer checks what is not bounded here.
RenderOptions render_options_in(const Request& request) {
  const auto [width, height] = request.numbers<2>("size", picture_side);
  RenderOptions options{static_cast<int>(width), static_cast<int>(height)};
  options.mode = static_cast<RenderMode>(request.choice("mode", {"composite", "mip", "iso"}));
  Camera& camera = options.camera;
  camera.azimuth = request.number_or(camera.azimuth, "azimuth", {-360, 360});
  camera.elevation = request.number_or(camera.elevation, "elevation", {-90, 90});
  camera.zoom = request.number_or(camera.zoom, "zoom", {1e-6, 1e6});
  if (request.has("focus")) camera.focus = request.numbers<3>("focus", millimetres);
  if (request.flag("parallel")) camera.view_angle = 0;
  if (request.has("transfer")) options.transfer = transfer_in(request.object("transfer"));
  if (request.has("window")) {
    const auto [lower, upper] = request.numbers<2>("window");
    options.window = {lower, upper};
  }
  if (request.has("level")) options.level = request.number("level");
  if (request.has("shading")) options.shading = request.flag("shading");
  if (request.has("clip")) {
    const Request clip = request.object("clip");
    options.clip = {index_in(clip, "start"), index_in(clip, "size")};
  }
  options.label_opacity = request.number_or(options.label_opacity, "label_opacity", {0, 1});
  if (request.flag("draft")) options.step = 1;
  return options;
}

Json json_of(const TransferFunction& transfer) {
  Json opacity = Json::array();
  Json colours = Json::array();
  for (const auto& point : transfer.opacity) opacity.push_back({point.value, point.opacity});
  for (const auto& [value, colour] : transfer.colours) {
    colours.push_back({value, colour[0], colour[1], colour[2]});
  }
  return {{"version", 1},
          {"thickness", transfer.thickness},
          {"opacity", opacity},
          {"colours", colours}};
}

Json json_of(const OperationInfo& operation) {
  Json parameters = Json::array();
  for (const ParameterInfo& key : operation.parameters) {
    parameters.push_back({{"name", key.name},
                          {"values", key.values},
                          {"unit", key.unit},
                          {"default", key.default_value},
                          {"help", key.help}});
  }
  return {{"name", operation.name}, {"summary", operation.summary}, {"parameters", parameters}};
}

Json json_of(const Volume& volume, const std::string& id) {
  const Image& image = volume.image();
  const Geometry& grid = image.geometry();
  const Summary summary = volume.summary();
  const Histogram bins = volume.histogram_of(summary);
  return {{"id", id},
          {"size", grid.size},
          {"spacing", grid.spacing},
          {"origin", grid.origin},
          {"direction", grid.direction},
          {"type", name_of(image.type())},
          {"components", image.components()},
          {"is_colour", volume.is_colour()},
          {"min", summary.min},
          {"max", summary.max},
          {"mean", summary.mean},
          {"variance", summary.variance},
          {"histogram",
           {{"lower", bins.edges.front()}, {"upper", bins.edges.back()}, {"counts", bins.counts}}}};
}

bool looks_like_colour(const Image& image) {
  return (image.components() == 3 || image.components() == 4) &&
         (image.type() == PixelType::uint8 || image.type() == PixelType::uint16);
}

class VolumeRoutes {
 public:
  VolumeRoutes(const Study& study, const ContextOptions& options)
      : study_(study),
        context_(options),
        step_box_(study.image, options),
        input_(std::make_shared<Volume>(study.image, looks_like_colour(study.image), study.labels,
                                        context_)),
        pixels_(context_.allocate_pinned(max_side * max_side * size_of(PixelType::uint32))) {
    if (study.labels)
      labels_ = std::make_shared<Volume>(*study.labels, false, std::nullopt, context_);
  }

  Reply describe(const Request& /*request*/) const {
    Json offered = Json::array();
    for (const OperationInfo& operation : offered_operations())
      offered.push_back(json_of(operation));
    const auto palette = label_palette();
    return json_reply({{"name", study_.name},
                       {"device", context_.device().name},
                       {"device_description", context_.device().description},
                       {"input", json_of(*input_, "input")},
                       {"labels", labels_ ? json_of(*labels_, "labels") : Json()},
                       {"label_palette", std::vector(palette.begin(), palette.end())},
                       {"presets", transfer_presets()},
                       {"preset", study_.preset},
                       {"transfer", study_.transfer ? json_of(*study_.transfer) : Json()},
                       {"operations", offered},
                       {"max_side", max_side}});
  }

  Reply steps(const Request& request) {
    const std::string text = request.text("text");
    if (text.size() > max_step_bytes) {
      throw Error(fmt::format("the viewer takes at most {} bytes of steps", max_step_bytes));
    }
    const std::vector<std::string> words = split_steps(text);
    const auto started = std::chrono::steady_clock::now();
    const auto [number, image, entering] = step_box_.apply(words);
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - started;

    std::shared_ptr<const Volume> result;
    if (!words.empty()) {
      const bool is_colour = input_->is_colour() && image.components() == study_.image.components();
      result = std::make_shared<Volume>(image, is_colour, study_.labels, context_);
    }
    Json ranges = Json::array();
    for (const auto& each : entering) {
      ranges.push_back(each && each->count > 0 ? Json{each->min, each->max} : Json());
    }
    const Reply reply =
        json_reply({{"result", result ? json_of(*result, std::to_string(number)) : Json()},
                    {"ranges", ranges},
                    {"seconds", time.count()},
                    {"command", run_command(study_.name, words)}});
    const std::lock_guard lock(result_mutex_);
    if (number > result_number_) {
      result_number_ = number;
      result_ = result;
    }
    return reply;
  }

  Reply slice(const Request& request) const {
    const auto [width, height] = request.numbers<2>("size", picture_side);
    const Plane plane{
        request.numbers<3>("origin", millimetres), request.numbers<3>("right", millimetres),
        request.numbers<3>("down", millimetres), std::llround(width), std::llround(height)};
    const auto interpolation =
        static_cast<Interpolation>(request.choice("interpolation", {"nearest", "linear"}));
    const Image values = volume_in(request)->slice(plane, interpolation);
    Reply reply{"application/octet-stream", std::string(values.byte_count(), '\0')};
    values.copy_to(std::as_writable_bytes(std::span(reply.body)), context_);
    return reply;
  }

  Reply voxel(const Request& request) const {
    Json values = Json::array();
    for (const double value : volume_in(request)->voxel(index_in(request, "index"))) {
      // JSON has no number for NaN or an infinity.
      values.push_back(std::isfinite(value) ? Json(value) : Json(fmt::format("{}", value)));
    }
    return json_reply(values);
  }

  Reply preset(const Request& request) const {
    const auto volume = volume_in(request);
    const std::string name = request.text("name");
    const RenderDefaults defaults = volume->renderer().defaults();
    const TransferFunction transfer =
        name == "auto" ? defaults.transfer : transfer_preset(name, volume->grey(), context_);
    return json_reply({{"transfer", json_of(transfer)}, {"level", defaults.level}});
  }

  Reply render(const Request& request) {
    const RenderOptions options = render_options_in(request);
    const auto volume = volume_in(request);
    const Renderer& renderer = volume->renderer();
    const std::lock_guard lock(pixels_mutex_);
    const std::span pixels(static_cast<std::uint32_t*>(pixels_.get()),
                           static_cast<std::size_t>(options.width) * options.height);
    renderer.render(options, pixels);
    return jpeg_reply(pixels, options.width, request.flag("draft"));
  }

  Statistics statistics() const { return combined(context_.statistics(), step_box_.statistics()); }

 private:
  std::shared_ptr<const Volume> volume_in(const Request& request) const {
    const std::string id = request.text("image");
    if (id == "input") return input_;
    if (id == "labels" && labels_) return labels_;
    if (id.empty() || id.find_first_not_of("0123456789") != std::string::npos) {
      throw Error("there is no such image");
    }
    const std::lock_guard lock(result_mutex_);
    if (result_ && id == std::to_string(result_number_)) return result_;
    throw Cancelled("newer steps have replaced this result");
  }

  const Study study_;
  const Context context_;
  StepBox step_box_;
  std::shared_ptr<const Volume> input_;
  std::shared_ptr<const Volume> labels_;

  mutable std::mutex result_mutex_;
  std::int64_t result_number_ = 0;
  std::shared_ptr<const Volume> result_;

  std::mutex pixels_mutex_;
  std::shared_ptr<void> pixels_;
};

}  // namespace

Site volume_site(const Study& study, const ContextOptions& options) {
  const auto routes = std::make_shared<VolumeRoutes>(study, options);
  const auto route = [&](auto member) { return route_to(std::bind_front(member, routes)); };
  return {"volume.html",
          {{"describe", route(&VolumeRoutes::describe)},
           {"steps", route(&VolumeRoutes::steps)},
           {"slice", route(&VolumeRoutes::slice)},
           {"voxel", route(&VolumeRoutes::voxel)},
           {"preset", route(&VolumeRoutes::preset)},
           {"render", route(&VolumeRoutes::render)}},
          std::bind_front(&VolumeRoutes::statistics, routes)};
}

}  // namespace voxlane::viewer
