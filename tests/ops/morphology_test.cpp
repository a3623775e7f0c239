#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include "support/cases.hpp"
#include "support/reference.hpp"

namespace voxlane::test {
namespace {

using testing::HasSubstr;
using enum PixelType;

struct Element {
  std::string shape;
  Index radius;

  std::vector<Index> offsets() const {
    std::vector<Index> all;
    for_each_offset(radius, [&](const Index& by) {
      double sum = 0;
      for (int axis = 0; axis < 3; ++axis) {
        sum +=
            std::pow(static_cast<double>(by[axis]) / (static_cast<double>(radius[axis]) + 0.5), 2);
      }
      if (shape == "box" || sum <= 1) all.push_back(by);
    });
    return all;
  }

  std::string settings() const {
    return fmt::format(" shape={} radius={}", shape, fmt::join(radius, ","));
  }
};

/// On a grid that is larger by `margin` on each side. NaN stands for nothing.
Volume extreme(const Volume& volume, const Element& element, bool is_least,
               const Index& margin = {}) {
  Geometry grid = volume.geometry;
  for (int axis = 0; axis < 3; ++axis) grid.size[axis] += 2 * margin[axis];
  Volume result{grid, volume.type, volume.components};
  const std::vector<Index> offsets = element.offsets();
  result.each([&](const Index& voxel, int component) {
    const Index centre = moved(voxel, {-margin[0], -margin[1], -margin[2]});
    double found = nan;
    for (const Index& by : offsets) {
      const double value = sample(volume, moved(centre, by), component, "constant", nan);
      found = is_least ? std::fmin(found, value) : std::fmax(found, value);
    }
    result.at(voxel, component) = found;
  });
  return result;
}

Volume by_definition(const Volume& volume, const std::string& step, const Element& element) {
  if (step == "dilate" || step == "erode") return extreme(volume, element, step == "erode");
  const auto [x, y, z] = element.radius;
  const bool opens = step == "open";
  return extreme(extreme(volume, element, opens, {x, y, z}), element, !opens, {-x, -y, -z});
}

Case morphology_case(const std::string& name, const Volume& input, const std::string& step,
                     const Element& element) {
  return {fmt::format("{}_{}_{}_{}", name, step, element.shape, fmt::join(element.radius, "_")),
          input, step + element.settings(),
          [=](const Volume& volume) { return by_definition(volume, step, element); }, exact};
}

/// Mostly `usual`, so that a large shape does not make it all the same.
Volume specks(const Geometry& grid, int usual, double share) {
  return noise(grid).map(uint8,
                         [=](double v) { return v > 100 - 200 * share ? 1 - usual : usual; });
}

void add_grey_morphology(CaseList& list) {
  const Volume scan = noise(oblique({37, 35, 9}));
  list.push_back(
      morphology_case("small", noise({{9, 7, 5}}, int16), "dilate", {"ball", {1, 1, 1}}));
  list.push_back(morphology_case("grey", scan, "erode", {"ball", {3, 2, 2}}));
  list.push_back(
      morphology_case("grey", noise({{35, 9, 7}}, uint8, 2), "close", {"box", {1, 2, 1}}));
  list.push_back(morphology_case("small", noise({{41, 9, 1}}), "open", {"ball", {13, 3, 0}}));
  list.push_back(
      morphology_case("small", noise({{7, 19, 17}}, int16), "close", {"box", {0, 6, 7}}));
  list.push_back(
      morphology_case("of_70000x2x2", noise({{70000, 2, 2}}), "dilate", {"box", {9, 0, 0}}));
  list.push_back(
      morphology_case("of_2x2x70000", noise({{2, 2, 70000}}), "dilate", {"box", {0, 0, 6}}));
  list.push_back(
      morphology_case("of_one_voxel", noise({{1, 1, 1}}, int16), "dilate", {"ball", {1, 1, 0}}));
  const Volume spoilt =
      noise({{35, 15, 3}}).map(float32, [](double v) { return v > -70 ? nan : v; });
  list.push_back(written_out(
      "extra_of_an_infinite_foreground", row_of(PixelType::float32, {1, inf, 1, inf, inf, inf, 1}),
      "top_hat radius=1,0 foreground=inf", row_of(PixelType::float32, {0, inf, 0, 0, 0, 0, 0})));
  list.push_back(morphology_case("extra_with_nan", spoilt, "erode", {"ball", {1, 1, 1}}));
  list.push_back(morphology_case("extra_with_nan", spoilt, "dilate", {"box", {0, 6, 0}}));
  list.push_back(morphology_case("extra", noise({{37, 53, 12}}), "dilate", {"box", {5, 5, 5}}));
  list.push_back(morphology_case("extra", noise({{67, 7, 3}}), "close", {"box", {5, 5, 5}}));
  list.push_back(morphology_case("extra", noise({{35, 37, 11}}), "erode", {"box", {4, 3, 4}}));
  list.push_back(morphology_case("extra", noise({{35, 19, 7}}), "dilate", {"ball", {12, 8, 12}}));
  list.push_back(morphology_case("extra", noise({{9, 7, 5}}), "erode", {"ball", {13, 9, 10}}));
  list.push_back(morphology_case("extra", noise({{5, 4, 3}}), "open", {"box", {7, 6, 4}}));
  list.push_back(morphology_case("extra", noise({{2500, 2, 1}}), "dilate", {"box", {1100, 0, 0}}));
  for (const PixelType type : all_types) {
    const std::string name = fmt::format("extra_of_{}", name_of(type));
    list.push_back(morphology_case(name, noise({{35, 9, 7}}, type), "open", {"ball", {2, 1, 2}}));
    list.push_back(morphology_case(name, noise({{35, 15, 1}}, type), "erode", {"box", {7, 6, 0}}));
  }
}

void add_binary_morphology(CaseList& list) {
  list.push_back(
      morphology_case("mask", specks({{75, 19, 11}}, 0, 0.001), "dilate", {"ball", {5, 5, 5}}));
  list.push_back(
      morphology_case("small_mask", specks({{75, 5, 1}}, 1, 0.01), "erode", {"ball", {16, 1, 0}}));
  list.push_back(
      morphology_case("mask", specks({{67, 13, 9}}, 0, 0.03), "close", {"ball", {2, 1, 2}}));
  list.push_back(
      morphology_case("mask", specks({{64, 13, 9}}, 1, 0.01), "open", {"box", {3, 1, 1}}));
  // Rows of more words than a group has items, of one bit over a word, and of one bit.
  list.push_back(morphology_case("extra_mask", specks({{8200, 5, 1}}, 0, 0.02), "close",
                                 {"ball", {16, 1, 0}}));
  list.push_back(morphology_case("extra_mask", specks({{33, 40, 21}}, 0, 0.003), "dilate",
                                 {"ball", {9, 2, 3}}));
  list.push_back(
      morphology_case("extra_mask", specks({{1, 50, 9}}, 1, 0.02), "erode", {"ball", {2, 3, 1}}));

  const Volume labels = row_of(uint8, {7, 7, 0, 3, 7, 7, 7, 3, 7, 0, 0, 0, 3});
  const auto add = [&](const std::string& name, const std::string& step,
                       const std::vector<double>& result) {
    list.push_back(written_out(name + "_of_one_label", labels, step + " radius=1,0 foreground=7",
                               row_of(uint8, result)));
  };
  add("dilate", "dilate", {7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 0, 0, 3});
  add("erode", "erode", {7, 0, 0, 3, 0, 7, 0, 3, 0, 0, 0, 0, 3});
  add("extra_open", "open", {7, 7, 0, 3, 7, 7, 7, 3, 0, 0, 0, 0, 3});
  add("extra_close", "close", {7, 7, 7, 7, 7, 7, 7, 7, 7, 0, 0, 0, 3});
  add("extra_top_hat", "top_hat", {0, 0, 0, 0, 0, 0, 0, 0, 7, 0, 0, 0, 0});
}

const Cases morphology_cases("morphology", [](CaseList& list) {
  add_grey_morphology(list);
  add_binary_morphology(list);
  const Volume bumps = row_of(int8, {-100, -100, 100, -100, 5, 5, 5, 1, 5});
  list.push_back(written_out("top_hat_saturates", bumps, "top_hat radius=1,0",
                             row_of(int8, {0, 0, 127, 0, 0, 0, 0, 0, 0})));
  list.push_back(written_out("extra_dark_top_hat", bumps, "top_hat radius=1,0 dark=true",
                             row_of(int8, {0, 0, 0, 105, 0, 0, 0, 4, 0})));
});

TEST(Morphology, RefusesWhatItCannotMean) {
  const Volume bytes = noise({{9, 7, 5}}, uint8);
  EXPECT_THAT(error_from(bytes, "dilate foreground=300"),
              HasSubstr("uint8 cannot hold foreground=300"));
  EXPECT_THAT(error_from(bytes, "erode radius=2000"), HasSubstr("at most 1024"));
  EXPECT_THAT(error_from(bytes, "open shape=sphere"), HasSubstr("ball|box"));
}

}  // namespace
}  // namespace voxlane::test
