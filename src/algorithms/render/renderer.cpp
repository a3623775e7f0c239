// A quarter of the memory budget each goes to the volume as it was computed, to the work of filling
// a brick, and to the picture. The bricks get the rest, and what the volume leaves.

#include "algorithms/render/layer.hpp"
#include "algorithms/render/looks.hpp"
#include "algorithms/render/presets.hpp"
#include "algorithms/render/viewpoint.hpp"
#include "exec/execution.hpp"
#include "exec/runner.hpp"
#include "ops/arguments.hpp"
#include "voxlane/measure.hpp"
#include "voxlane/segment.hpp"

namespace voxlane {
namespace rays {
namespace {

constexpr int longest_picture_side = 16384;

void check_picture(const RenderOptions& options) {
  if (std::min(options.width, options.height) < 1 ||
      std::max(options.width, options.height) > longest_picture_side) {
    fail("render: a picture's sides must be from 1 to {}, not {}x{}", longest_picture_side,
         options.width, options.height);
  }
  if (options.mode > RenderMode::iso) fail("render: there is no such mode");
  const auto is_share = [](double value) { return value >= 0 && value <= 1; };
  if (!is_share(options.label_opacity)) {
    fail("render: label_opacity must be from 0 to 1, not {}", options.label_opacity);
  }
  if (!std::ranges::all_of(options.background, is_share)) {
    fail("render: each part of the background must be from 0 to 1, not {}",
         fmt::join(options.background, ","));
  }
}

/// As float32, with NaN as the least value and the infinities as the least and the most.
Image finite_voxels(const Image& image, double least, double most) {
  if (is_integer(image.type())) return cast(image, {PixelType::float32});
  const Image floats = cast(image, {PixelType::float32});
  return clamp(mask(floats, {floats == floats, least}), {least, most});
}

/// Work beside a context's evaluations, under a part of its budget. It is counted as the context's.
class Errand {
 public:
  Errand(Runner& owner, int64_t budget, const int64_t& held, bool reports_progress)
      : owner_(owner),
        held_(held),
        context(Runner::as_context(owner.with_budget(budget, reports_progress))) {}
  Errand(const Errand&) = delete;
  Errand& operator=(const Errand&) = delete;

  ~Errand() {
    Statistics all = context.statistics();
    add_counts(work, all);
    all.compute_seconds = stopwatch_.seconds() - all.compile_seconds;
    all.peak_bytes += held_ + work.peak_bytes;
    owner_.count(all);
  }

 private:
  Runner& owner_;
  const int64_t& held_;
  Stopwatch stopwatch_;

 public:
  Context context;
  Statistics work;
};

}  // namespace
}  // namespace rays

using namespace rays;

class Renderer::State {
 public:
  State(const Image& image, const std::optional<Image>& labels, const Context& context)
      : context_(context), image_(image) {
    check_scalar("render", image);
    if (std::ranges::max(image.geometry().size) > farthest_voxel) {
      fail("render: no side of the image may be over {} voxels", farthest_voxel);
    }
    std::vector volumes{image};
    if (labels) {
      check_scalar("render", *labels, "the label image");
      check_same_grid("render", image, *labels);
      volumes.push_back(*labels);
    }
    auto* const gpu = dynamic_cast<GpuDevice*>(&device_);
    caster_ = gpu ? gpu_caster(*gpu) : cpu_caster(context.threads());
    compute(volumes);

    const Summary values =
        summarize(image_, Errand(runner_, 4 * quarter_ - held_, held_, false).context);
    if (values.count > 0) {
      least_ = std::clamp(values.min, -largest_value, largest_value);
      most_ = std::clamp(values.max, -largest_value, largest_value);
    }
    volumes[0] = finite_voxels(image_, least_, most_);
    if (labels) volumes[1] = label_codes(volumes[1]);
    const int64_t room = (2 * quarter_ - held_) / std::ssize(volumes);
    Errand errand(runner_, quarter_, held_, false);
    for (const Image& voxels : volumes) {
      layers_.emplace_back(voxels, *caster_, room, device_.largest_buffer(), errand.context,
                           errand.work);
      held_ += layers_.back().bytes();
    }
    device_.finish();
  }

  void render(const RenderOptions& options, std::span<std::uint32_t> pixels) {
    const std::scoped_lock lock(mutex_);
    const Viewpoint view = viewpoint_of(options, image_.geometry());
    std::vector<Paint> paints{paint_for(options)};
    if (layers_.size() > 1 && options.label_opacity > 0)
      paints.push_back(uploaded(label_surfaces()));
    const Backdrop backdrop{vec_of(options.background),
                            paints.size() > 1 ? static_cast<float>(options.label_opacity) : 0};

    // A picture over its budget is made in bands of rows.
    const Box picture = Box::whole({options.width, options.height, 1});
    const int64_t pixel_bytes = std::ssize(paints) * int64_t{sizeof(Light)} + 4;
    const int64_t rows = std::clamp<int64_t>(
        std::min(quarter_, device_.largest_buffer()) / (pixel_bytes * options.width), 1,
        options.height);
    Errand errand(runner_, quarter_, held_, false);
    errand.work.peak_bytes = pixel_bytes * options.width * rows;
    Monitor monitor(runner_.progress(), static_cast<double>(std::ssize(paints) * options.height));
    for (int64_t i = 0; i < divide_up(options.height, rows); ++i) {
      const Box band = picture.block_at(i, {options.width, rows, 1});
      std::vector<Tile> lights;
      for (const auto& [mode, plain_look, table] : paints) {
        Look look = plain_look;
        look.is_shaded = options.shading ? 1 : 0;
        Layer& layer = layers_[lights.size()];
        lights.push_back(new_tile(PixelType::float32, 4, band));
        layer.cast(
            {mode, mode == RenderMode::iso ? for_surfaces(view) : view, look, table, lights.back()},
            errand.context, errand.work, monitor, static_cast<double>(band.size[1]));
      }
      const Tile colours = new_tile(PixelType::uint32, 1, band);
      caster_->develop(lights.front(), lights.back(), backdrop, colours, errand.work);
      device_.finish();
      Node::holding({{.size = band.size}, colours.type}, {Box::whole(band.size), colours.buffer})
          .copy_to(
              std::as_writable_bytes(pixels.subspan(picture.offset_of(band.start), band.count())),
              errand.context);
    }
    monitor.finish();
  }

  RenderDefaults defaults() {
    const std::scoped_lock lock(mutex_);
    return found_defaults();
  }

 private:
  /// An Appearance, on the device.
  struct Paint {
    RenderMode mode;
    Look look;
    Buffer table;
  };

  void compute(std::vector<Image>& volumes) {
    const Errand errand(runner_, quarter_, held_, true);
    volumes = evaluate(volumes, errand.context);
    image_ = volumes[0];
    int64_t bytes = 0;
    for (const Image& volume : volumes) {
      if (Node::of(volume).voxels.buffer.device == &device_) bytes += volume.byte_count();
    }
    // More can only have been there before, and is the caller's.
    if (bytes <= quarter_) held_ = bytes;
  }

  const RenderDefaults& found_defaults() {
    if (defaults_) return *defaults_;
    const Errand errand(runner_, quarter_, held_, false);
    return defaults_.emplace(render_defaults(image_, errand.context));
  }

  Paint uploaded(const Appearance& appearance) {
    const Buffer table = device_.pool().take(std::ssize(appearance.table) * int64_t{sizeof(Sums)});
    device_.upload(appearance.table.data(), table);
    return {appearance.mode, appearance.look, table};
  }

  Paint paint_for(const RenderOptions& options) {
    if (options.mode == RenderMode::iso) {
      return uploaded(surface_at(options.level ? *options.level : found_defaults().level));
    }
    if (options.mode == RenderMode::mip) {
      const auto& [lower, upper] = options.window;
      return uploaded(projected(lower ? *lower : found_defaults().window_lower,
                                upper ? *upper : found_defaults().window_upper));
    }
    const TransferFunction& transfer =
        options.transfer ? *options.transfer : found_defaults().transfer;
    if (!last_paint_.table.memory || !same_curves(transfer, last_transfer_)) {
      last_paint_ = uploaded(composited(transfer, least_, most_, unit_of(image_.geometry())));
      last_transfer_ = transfer;
    }
    return last_paint_;
  }

  Tile new_tile(PixelType type, int components, const Box& box) {
    return {device_.pool().take(box.count() * components * size_of(type)), type, components, box,
            box.size};
  }

  Context context_;
  Runner& runner_ = Runner::of(context_);
  Device& device_ = runner_.device();
  int64_t quarter_ = divide_up(
      runner_.memory() > 0 ? runner_.memory() : device_.free_bytes() + device_.pool().idle_bytes(),
      4);
  int64_t held_ = 0;
  Image image_;
  double least_ = 0;
  double most_ = 0;
  std::unique_ptr<Caster> caster_;
  std::vector<Layer> layers_;

  std::mutex mutex_;
  std::optional<RenderDefaults> defaults_;
  /// Making a table takes about as long as a GPU needs for a picture.
  TransferFunction last_transfer_;
  Paint last_paint_{};
};

Renderer::Renderer(const Image& image, const std::optional<Image>& labels, const Context& context)
    : state_(std::make_unique<State>(image, labels, context)) {}

Renderer::~Renderer() = default;

void Renderer::render(const RenderOptions& options, std::span<std::uint32_t> pixels) const {
  check_picture(options);
  if (std::ssize(pixels) != int64_t{options.width} * options.height) {
    fail("render: a picture of {}x{} does not have {} pixels", options.width, options.height,
         pixels.size());
  }
  state_->render(options, pixels);
}

Image Renderer::render(const RenderOptions& options) const {
  check_picture(options);
  std::vector<std::uint32_t> pixels(int64_t{options.width} * options.height);
  state_->render(options, pixels);
  std::vector<std::uint8_t> bytes(3 * pixels.size());
  for (std::size_t i = 0; i < pixels.size(); ++i) {
    for (std::size_t c = 0; c < 3; ++c) {
      bytes[3 * i + c] = static_cast<std::uint8_t>(pixels[i] >> (16 - 8 * c));
    }
  }
  return {std::move(bytes), {.size = {options.width, options.height, 1}}, 3};
}

RenderDefaults Renderer::defaults() const {
  return state_->defaults();
}

Image render(const Image& image, const RenderOptions& options, const Context& context) {
  check_picture(options);
  return Renderer(image, {}, context).render(options);
}

}  // namespace voxlane
