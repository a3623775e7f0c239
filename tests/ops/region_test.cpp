// crop, pad, component, slice, max_projection and picture.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cmath>

#include "support/cases.hpp"
#include "support/reference.hpp"
#include "voxlane/voxlane.hpp"

namespace voxlane::test {
namespace {

using testing::HasSubstr;
using enum PixelType;

Point origin_at(const Geometry& grid, const Index& by) {
  Point point = grid.origin;
  for (int i = 0; i < 9; ++i) {
    point[i / 3] += grid.direction[i] * grid.spacing[i % 3] * static_cast<double>(by[i % 3]);
  }
  return point;
}

Volume box_of(const Volume& volume, const Index& start, const Index& size,
              std::string_view border = "nearest", double fill = 0) {
  const Geometry& grid = volume.geometry;
  Volume box{
      {size, grid.spacing, origin_at(grid, start), grid.direction}, volume.type, volume.components};
  box.each([&](const Index& v, int c) {
    box.at(v, c) =
        sample(volume, {v[0] + start[0], v[1] + start[1], v[2] + start[2]}, c, border, fill);
  });
  return box;
}

/// The largest of slices `first` to `last` across an axis.
Volume across(const Volume& volume, int axis, std::int64_t first, std::int64_t last) {
  const Geometry& grid = volume.geometry;
  const std::array<std::array<int, 3>, 3> orders{{{1, 2, 0}, {0, 2, 1}, {0, 1, 2}}};
  const auto& order = orders[axis];
  Index from{};
  from[axis] = first;
  Geometry plane{.size = {grid.size[order[0]], grid.size[order[1]], 1},
                 .origin = origin_at(grid, from)};
  for (int i = 0; i < 3; ++i) plane.spacing[i] = grid.spacing[order[i]];
  for (int i = 0; i < 9; ++i) plane.direction[i] = grid.direction[i / 3 * 3 + order[i % 3]];

  Volume result{plane, volume.type, volume.components};
  result.each([&](const Index& v, int c) {
    from[order[0]] = v[0];
    from[order[1]] = v[1];
    result.at(v, c) = nan;
    for (from[axis] = first; from[axis] <= last; ++from[axis]) {
      result.at(v, c) = std::fmax(result.at(v, c), volume.at(from, c));
    }
  });
  return result;
}

const Cases boxes("region", [](CaseList& list) {
  for (const PixelType type : {uint8, int16, float32, float64}) {
    const Volume input = noise(oblique({131, 45, 9}), type, 2);
    list.push_back(written_out(fmt::format("crop_of_{}", name_of(type)), input,
                               "crop start=3,4,5 size=67,35,2",
                               box_of(input, {3, 4, 5}, {67, 35, 2})));
    list.push_back(written_out(fmt::format("pad_{}_with_a_value", name_of(type)), input,
                               "pad before=2,0,30 after=1 value=7",
                               box_of(input, {-2, 0, -30}, {134, 46, 40}, "constant", 7)));
  }
  const Volume input = noise(oblique({67, 5, 3}));
  list.push_back(written_out("small_crop_to_the_end", input, "crop start=1",
                             box_of(input, {1, 1, 1}, {66, 4, 2})));
  for (const std::string_view border : all_borders) {
    list.push_back(written_out(fmt::format("small_pad_with_{}", border), input,
                               fmt::format("pad before=3,12,1 after=2,0,7 border={}", border),
                               box_of(input, {-3, -12, -1}, {72, 17, 11}, border)));
  }
  const Volume flat = noise(oblique({67, 35, 1}));
  list.push_back(
      written_out("pad_stays_2d", flat, "pad before=2", box_of(flat, {-2, -2, 0}, {69, 37, 1})));
  list.push_back(
      written_out("crop_in_2d", flat, "crop start=2,3 size=5", box_of(flat, {2, 3, 0}, {5, 5, 1})));
  list.push_back(written_out("component", {{.size = {2, 1, 1}}, uint8, 3, {1, 2, 3, 4, 5, 6}},
                             "component index=1", row_of(uint8, {2, 5})));
});

const Cases planes("plane", [](CaseList& list) {
  Volume holed = noise(oblique({35, 18, 5}));
  holed.each([&](const Index& v, int) {
    if (v[0] == 0 || v[1] == 0 || v[2] == 0) holed.at(v) = nan;
  });
  for (int axis = 0; axis < 3; ++axis) {
    const char letter = "xyz"[axis];
    const Volume input = noise(oblique({131, 71, 67}), int16);
    list.push_back(written_out(fmt::format("slice_across_{}", letter), input,
                               fmt::format("slice axis={} index=11", letter),
                               across(input, axis, 11, 11)));
    const auto project = [&](const std::string& name, const Volume& volume) {
      list.push_back(written_out(fmt::format("{}_along_{}", name, letter), volume,
                                 fmt::format("max_projection axis={}", letter),
                                 across(volume, axis, 0, volume.geometry.size[axis] - 1)));
    };
    project("projection", input);
    project("projection_of_uint32_vectors", noise(oblique({67, 9, 5}), uint32, 2));
    project("small_projection_past_nan", holed);
  }
  const Volume input = noise(oblique({5, 6, 7}));
  list.push_back(written_out("slice_in_the_middle", input, "slice", across(input, 2, 3, 3)));
});

const Cases pictures("picture", [](CaseList& list) {
  // In this RAS volume the bright voxel is at the patient's left, front and top.
  Volume head{{.size = {2, 2, 2}, .direction = {-1, 0, 0, 0, -1, 0, 0, 0, 1}}, int16};
  head.at({0, 1, 1}) = 1000;
  list.push_back(
      written_out("axial", head, "max_projection axis=z picture",
                  {{.size = {2, 2, 1}, .origin = {-1, -1, 0}}, uint8, 1, {0, 255, 0, 0}}));
  list.push_back(written_out(
      "coronal", head, "max_projection axis=y picture",
      {{.size = {2, 2, 1}, .origin = {-1, 0, 1}, .direction = {1, 0, 0, 0, 0, -1, 0, -1, 0}},
       uint8,
       1,
       {0, 255, 0, 0}}));
  list.push_back(written_out(
      "sagittal", head, "max_projection axis=x picture",
      {{.size = {2, 2, 1}, .origin = {0, -1, 1}, .direction = {0, 0, -1, 1, 0, 0, 0, -1, 0}},
       uint8,
       1,
       {255, 0, 0, 0}}));
  list.push_back(written_out(
      "turns_a_transposed_image",
      {{.size = {3, 1, 1}, .direction = {0, 1, 0, 1, 0, 0, 0, 0, 1}}, uint8, 1, {0, 51, 255}},
      "picture", {{.size = {1, 3, 1}}, uint8, 1, {0, 51, 255}}));
  list.push_back(
      written_out("has_square_pixels_and_a_window",
                  {{.size = {2, 1, 1}, .spacing = {2, 1, 1}}, float32, 1, {20, 500}},
                  "picture lower=0 upper=100",
                  {{.size = {4, 1, 1}, .origin = {-0.5, 0, 0}}, uint8, 1, {51, 51, 255, 255}}));
});

const Cases geometry_cases("with_geometry", [](CaseList& list) {
  const Volume scan = noise(oblique({67, 35, 5}), int16);
  const Geometry plain{.size = scan.geometry.size};
  const auto reference = [=](Volume volume) {
    volume.geometry = plain;
    volume = convolve(volume, {{{0.5, 0, -0.5}, {}, {}}});
    volume.geometry = scan.geometry;
    return volume;
  };
  list.push_back({"changes_the_unit_of_a_derivative", scan,
                  [=](const Image& image, const Context&) {
                    const Image per_voxel = component(gradient(with_geometry(image, plain)), {0});
                    return with_geometry(per_voxel, image.geometry());
                  },
                  reference, exact});
});

TEST(Region, NeededIsWhatTheResultIsMadeFrom) {
  const Image scan = Volume{{.size = {40, 30, 20}}}.image();
  const auto of_a_part = [&](const Image& image) {
    return region_needed(crop(image, {{10, 1, 5}, {{4, 4, 4}}}), scan);
  };
  EXPECT_EQ(of_a_part(scan * 2), (Region{{10, 1, 5}, {4, 4, 4}}));
  EXPECT_EQ(of_a_part(mean(mean(scan), {{2, 1, 0}}) - scan), (Region{{7, 0, 4}, {10, 7, 6}}));
  EXPECT_EQ(of_a_part(recursive_gaussian(scan, {{0, 2, 0}})), (Region{{10, 0, 5}, {4, 30, 4}}));
  for (const char* steps : {"rescale", "otsu", "greater value=1 components", "distance"}) {
    EXPECT_EQ(of_a_part(parse_steps(split_steps(steps))(scan)), (Region{{}, {40, 30, 20}}))
        << steps;
  }
  EXPECT_EQ(of_a_part(Volume{scan.geometry()}.image()), Region{});
}

TEST(Region, NamesABadArgument) {
  const Volume cube{{.size = {4, 5, 6}}, uint8};
  EXPECT_THAT(error_from(cube, "crop start=2 size=3"), HasSubstr("which is 4x5x6"));
  EXPECT_THAT(error_from(cube, "crop start=4"), HasSubstr("is not a part"));
  EXPECT_THAT(error_from(cube, "crop size=0"), HasSubstr("is not a part"));
  EXPECT_THAT(error_from(cube, "pad before=1 value=-1"), HasSubstr("uint8 cannot hold value=-1"));
  EXPECT_THAT(error_from(cube, "pad before=1 value=1 border=nearest"),
              HasSubstr("border=constant"));
  EXPECT_THAT(error_from(cube, "pad before=16777216"), HasSubstr("each axis has 1 to"));
  EXPECT_THAT(error_from(cube, "slice axis=y index=5"), HasSubstr("from 0 to 4, along y"));
  EXPECT_THAT(error_from(cube, "component index=1"), HasSubstr("from 0 to 0"));
  EXPECT_THAT(error_from([&] { with_geometry(cube.image(), {}); }),
              HasSubstr("the geometry 1x1x1"));
  EXPECT_THAT(error_from(cube, "picture"), HasSubstr("the image is 3D"));
}

}  // namespace
}  // namespace voxlane::test
