#include "speckle_site.hpp"

#include "jpeg.hpp"
#include "live_speckle.hpp"
#include "request.hpp"

namespace voxlane::viewer {
namespace {

constexpr int max_window = 31;
constexpr int max_average = 50;

Reply describe_source(const FrameSource& source, const LiveSpeckle::Settings& defaults,
                      const DeviceInfo& device) {
  Json regions = Json::array();
  for (const auto& [name, region] : source.landmarks) {
    regions.push_back(
        {{"name", name},
         {"box", {region.start[0], region.start[1], region.size[0], region.size[1]}}});
  }
  const auto palette = speckle_palette();
  return json_reply({{"name", source.name},
                     {"device", device.name},
                     {"device_description", device.description},
                     {"size", {source.size[0], source.size[1]}},
                     {"type", name_of(source.type)},
                     {"window", defaults.window},
                     {"average", defaults.average},
                     {"frames", source.options.contrast.frames},
                     {"regions", regions},
                     {"palette", std::vector(palette.begin(), palette.end())}});
}

std::vector<Region> regions_in(const Request& request) {
  std::vector<Region> regions;
  if (!request.has("regions")) return regions;
  for (const auto& [x, y, width, height] :
       request.rows<4>("regions", SpeckleStream::max_regions, {0, 1 << 24, true})) {
    regions.push_back(
        {{std::llround(x), std::llround(y), 0}, {std::llround(width), std::llround(height), 1}});
  }
  return regions;
}

Reply next_map(LiveSpeckle& live, int width, const Request& request) {
  LiveSpeckle::Settings settings = live.first_settings();
  settings.window =
      static_cast<int>(request.number_or(settings.window, "window", {1, max_window, true}));
  settings.average = static_cast<int>(request.number_or(
      settings.average, "average", {1, std::max<double>(max_average, settings.average), true}));
  std::optional<LiveSpeckle::Range> range;
  if (request.has("range")) range = request.numbers<2>("range");

  const auto map = live.next(settings, regions_in(request), range);
  if (!map) return json_reply(nullptr);
  Reply reply = jpeg_reply(map->colours, width, /*is_draft=*/true);
  reply.notes =
      Json{{"frame", map->frame}, {"flow", map->region_flow}, {"range", map->range}}.dump();
  return reply;
}

}  // namespace

Site speckle_site(const FrameSource& source, const ContextOptions& options) {
  const Context context(options);
  const auto live = std::make_shared<LiveSpeckle>(source, context);
  const auto width = static_cast<int>(source.size[0]);
  const Reply description = describe_source(source, live->first_settings(), context.device());
  return {
      "speckle.html",
      {{"describe", route_to([=](const Request& /*request*/) { return description; })},
       {"map", route_to([=](const Request& request) { return next_map(*live, width, request); })}},
      std::bind_front(&LiveSpeckle::statistics, live)};
}

}  // namespace voxlane::viewer
