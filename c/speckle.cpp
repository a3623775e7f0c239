// The speckle stream.

#include "voxlane/speckle.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <mutex>

#include "arguments.hpp"
#include "pinned.hpp"
#include "settings.hpp"

namespace voxlane::c {
namespace {

struct OpenStream {
  static constexpr std::string_view kind = "a speckle stream";

  OpenStream(const Index& frame_size, PixelType frame_type, const SpeckleStreamOptions& options,
             const Context& context)
      : size(frame_size), type(frame_type), maps(size[0], size[1], type, options, context) {}

  Index size;
  PixelType type;
  SpeckleStream maps;
  std::mutex setting_regions;  // so that the count is of the last to be set
  std::atomic<int> region_count = 0;
};

SpeckleStreamOptions stream_options(const char* settings) {
  SpeckleStreamOptions options;
  SpeckleContrastOptions& contrast = options.contrast;
  read_settings(
      settings,
      {setting("window", contrast.window), setting("frames", contrast.frames),
       setting("average", contrast.average), setting("dark", contrast.dark),
       setting("dark_level", contrast.dark_level), setting("dark_variance", contrast.dark_variance),
       setting("gain", contrast.gain), setting("saturation", contrast.saturation),
       choice("border", contrast.border, {"nearest", "reflect", "mirror", "wrap", "constant"}),
       setting("exposure", options.exposure), setting("backlog", options.backlog),
       choice("when_behind", options.when_behind, {"drop_oldest", "wait"})});
  return options;
}

Patience patience_of(int timeout_ms, const Scope& scope) {
  const double seconds =
      timeout_ms < 0 ? std::numeric_limits<double>::infinity() : timeout_ms / 1e3;
  return {std::chrono::duration<double>(seconds), scope.stop};
}

template <class T>
Rows<T> wanted_rows(std::string_view name, T* first, int length, int stride, const Index& size) {
  if (length == 0) return {};
  const Array array{name, first, length, pixel_type_of<T>(), stride};
  return {first, array.checked_stride(size, array.type)};
}

}  // namespace

extern "C" {

int voxlane_speckle_open(int context, int type, int width, int height, const char* settings,
                         int* stream, char* error, int error_size) {
  return status_of(error, error_size, [&] {
    int& handle = new_handle("stream", stream);
    const auto held = hold<OpenContext>(context);
    // Not a Job's context: the stream outlives this call, and its cancellation.
    handle =
        open_handle(std::make_shared<OpenStream>(Index{width, height, 1}, type_of_code(type),
                                                 stream_options(settings), Context(held->options)),
                    held.scope);
  });
}

int voxlane_speckle_push(int stream, const void* frame, int frame_length, int type, int stride,
                         int timeout_ms, char* error, int error_size) {
  return status_of(error, error_size, [&] {
    const auto kept = keep_if_pinned(frame);
    const auto held = hold<OpenStream>(stream);
    const Array array{"frame", frame, frame_length, type_of_code(type), stride};
    return held->maps.push({frame, array.checked_stride(held->size, held->type)},
                           patience_of(timeout_ms, held.scope));
  });
}

int voxlane_speckle_pull(int stream, float* contrast, int contrast_length, int contrast_stride,
                         float* flow, int flow_length, int flow_stride, unsigned int* colours,
                         int colours_length, int colours_stride, double* region_flow,
                         int region_flow_length, int timeout_ms, double* frame_number, char* error,
                         int error_size) {
  return status_of(error, error_size, [&] {
    const std::array kept{keep_if_pinned(contrast), keep_if_pinned(flow), keep_if_pinned(colours),
                          keep_if_pinned(region_flow)};
    const auto held = hold<OpenStream>(stream);
    if (region_flow_length != 0) {
      check_array("region_flow", region_flow, region_flow_length, held->region_count,
                  alignof(double));
    }
    const SpeckleMap map{
        wanted_rows("contrast", contrast, contrast_length, contrast_stride, held->size),
        wanted_rows("flow", flow, flow_length, flow_stride, held->size),
        wanted_rows("colours", colours, colours_length, colours_stride, held->size),
        elements_of("region_flow", region_flow, region_flow_length, region_flow_length)};
    const auto number = held->maps.pull(map, patience_of(timeout_ms, held.scope));
    if (number) give_if_wanted(frame_number, *number);
    return number.has_value();
  });
}

int voxlane_speckle_set_regions(int stream, const int* regions, int regions_length, char* error,
                                int error_size) {
  return status_of(error, error_size, [&] {
    const auto held = hold<OpenStream>(stream);
    const auto values = elements_of("regions", regions, regions_length, regions_length);
    if (values.size() % 4 != 0) {
      fail_with(VOXLANE_REFUSED, "regions has x, y, width and height for each, so not {} values",
                values.size());
    }
    std::vector<Region> list;
    for (std::size_t i = 0; i < values.size(); i += 4) {
      list.push_back({{values[i], values[i + 1], 0}, {values[i + 2], values[i + 3], 1}});
    }
    const std::scoped_lock lock(held->setting_regions);
    held->maps.set_regions(list);
    held->region_count = regions_length / 4;
  });
}

int voxlane_speckle_set_colour_range(int stream, double lower, double upper, char* error,
                                     int error_size) {
  return status_of(error, error_size,
                   [&] { hold<OpenStream>(stream)->maps.set_colour_range(lower, upper); });
}

int voxlane_speckle_palette(unsigned int* colours, int colours_length, char* error,
                            int error_size) {
  return status_of(error, error_size, [&] {
    static_assert(decltype(speckle_palette())::extent == VOXLANE_PALETTE_LENGTH);
    const auto into = elements_of("colours", colours, colours_length, VOXLANE_PALETTE_LENGTH);
    std::ranges::copy(speckle_palette(), into.begin());
  });
}

int voxlane_speckle_counts(int stream, double* pushed, double* pulled, double* dropped,
                           double* waiting, char* error, int error_size) {
  return status_of(error, error_size, [&] {
    const SpeckleCounts counts = hold<OpenStream>(stream)->maps.counts();
    give_if_wanted(pushed, counts.frames);
    give_if_wanted(pulled, counts.pulled);
    give_if_wanted(dropped, counts.dropped);
    give_if_wanted(waiting, counts.waiting);
  });
}

}  // extern "C"

}  // namespace voxlane::c
