#include "named_region.hpp"

#include <algorithm>
#include <regex>

#include "refuse.hpp"
#include "voxlane/speckle.hpp"

namespace voxlane::cli {

std::vector<NamedRegion> parse_regions(const std::vector<std::string>& texts, const Index& frame) {
  if (texts.size() > SpeckleStream::max_regions) {
    io::refuse("--region: there may be {}, not {}", SpeckleStream::max_regions, texts.size());
  }
  // One kind of separator throughout, so that a decimal comma cannot pass for one.
  const std::regex form(
      R"((?:([A-Za-z]\w{0,31})=)?(\d{1,9})(, ?|; ?|\t)(\d{1,9})\3(\d{1,9})\3(\d{1,9})\r?)");
  std::vector<NamedRegion> regions;
  for (const std::string& text : texts) {
    std::smatch parts;
    if (!std::regex_match(text, parts, form)) {
      io::refuse(
          "--region: '{}' is not [NAME=]X,Y,WIDTH,HEIGHT in whole pixels; a name is a letter and "
          "up to 31 more "
          "ASCII letters, digits or underscores",
          text);
    }
    const auto number = [&](int part) -> std::int64_t { return std::stoi(parts[part]); };
    const Region region{{number(2), number(4), 0}, {number(5), number(6), 1}};
    for (int axis = 0; axis < 2; ++axis) {
      if (region.size[axis] == 0) io::refuse("--region: {} is empty", text);
      if (region.start[axis] + region.size[axis] > frame[axis]) {
        io::refuse("--region: {} leaves the frame, which is {}x{}", text, frame[0], frame[1]);
      }
    }
    const std::string name =
        parts[1].matched ? parts[1].str() : fmt::format("region_{}", regions.size() + 1);
    if (name == "frame" || std::ranges::count(regions, name, &NamedRegion::name) > 0) {
      io::refuse("--region: traces.csv would have two columns named {}", name);
    }
    regions.push_back({name, region});
  }
  return regions;
}

}  // namespace voxlane::cli
