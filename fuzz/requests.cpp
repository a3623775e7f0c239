// The bodies of the viewer's requests, given to each route with no server between.

#include "harness.hpp"
#include "view/volume_site.hpp"

namespace voxlane::fuzz {

std::vector<std::string> seeds() {
  return {R"({"text": "gaussian sigma=1.5 threshold lower=2"})",
          R"({"image": "input", "index": [1, 2, 0], "name": "lung"})",
          R"({"image": "labels", "size": [4, 3], "origin": [0, 0.5, 1], "right": [1, 0, 0],
              "down": [0, 1, 0], "interpolation": "linear"})",
          R"({"image": "input", "size": [4, 3], "mode": "mip", "window": [0, 9], "azimuth": 30,
              "elevation": -15, "zoom": 2, "focus": [1, 1, 1], "parallel": true, "draft": true})",
          R"({"image": "input", "size": [4, 3], "mode": "iso", "level": 3, "shading": false,
              "clip": {"start": [0, 1, 0], "size": [3, 2, 2]}, "label_opacity": 0.5})",
          R"({"image": "input", "size": [4, 3], "transfer": {"thickness": 2,
              "opacity": [[0, 0], [9, 1]], "colours": [[0, 1, 0, 0], [9, 1, 1, 0.5]]}})"};
}

void take(const std::string& input) {
  static const viewer::Site site = [] {
    const Context cpu({.device = "cpu"});
    return viewer::volume_site({"scan", small_image(), (small_image() > 20).evaluate(cpu)},
                               impatient());
  }();
  for (const auto& [name, route] : site.routes) {
    try {
      if (name != "describe") route(input);  // which reads no field, and takes the longest
    } catch (const Error&) {
      // The request may be meant for the next one.
    }
  }
}

}  // namespace voxlane::fuzz
