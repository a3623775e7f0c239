#include <array>
#include <future>

#include "files.hpp"

namespace voxlane::test {
namespace {

using RoundTrip = Files;
using enum PixelType;

constexpr std::array all_types{uint8, int8, uint16, int16, uint32, int32, float32, float64};
constexpr std::array placed_names{"a.nii", "a.nii.gz", "a.nrrd", "a.mha"};

/// NIfTI keeps its geometry in float32.
double tolerance_of(std::string_view name) {
  return name.ends_with("nrrd") || name.ends_with("mha") ? 1e-15 : 2e-7;
}

void expect_same_voxels(const Image& actual, const Image& expected) {
  EXPECT_EQ(actual.type(), expected.type());
  EXPECT_EQ(actual.components(), expected.components());
  EXPECT_EQ(actual.geometry().size, expected.geometry().size);
  EXPECT_TRUE(voxels_of(actual) == voxels_of(expected));
}

TEST_F(RoundTrip, EveryPixelTypeKeepsEveryBit) {
  for (const char* name : {"a.nii", "a.nii.gz", "a.nrrd", "a.mha", "a.tif"})
    for (const PixelType type : all_types)
      for (const int components : {1, 2, 3, 4, 6})
        for (const Index size :
             {Index{17, 13, 5}, Index{9, 7, 1}, Index{1, 1, 1}, Index{1, 1, 3}}) {
          SCOPED_TRACE(fmt::format("{} {} x{} depth {}", name, name_of(type), components, size[2]));
          const Image image = noise(type, {size}, components);
          expect_same_voxels(read(save(name, image)), image);
        }
}

TEST_F(RoundTrip, ObliqueFlippedAndSingleSliceGeometryIsKept) {
  Geometry mirrored = oblique({5, 4, 3});
  for (const int row : {0, 3, 6}) mirrored.direction[row] *= -1;
  const Geometry turned_in_plane{
      {5, 4, 1}, {0.5, 2, 1}, {3, -4, 0}, {0.6, -0.8, 0, 0.8, 0.6, 0, 0, 0, 1}};
  for (const char* name : placed_names)
    for (const Geometry& geometry :
         {oblique({5, 4, 3}), mirrored, oblique({5, 4, 1}), turned_in_plane})
      for (const int components : {1, 3}) {
        SCOPED_TRACE(name);
        const Image image = read(save(name, noise(int16, geometry, components)));
        expect_geometry(image.geometry(), geometry, tolerance_of(name));
      }
}

TEST_F(RoundTrip, ASliceIsA2DFileUnlessItHasAPlaceInThePatient) {
  EXPECT_THAT(contents_of(save("a.mha", noise(uint8, {{5, 4, 1}}))), HasSubstr("NDims = 2"));
  EXPECT_THAT(contents_of(save("a.mha", noise(uint8, {{5, 4, 1}, {1, 1, 1}, {0, 0, 9}}))),
              HasSubstr("NDims = 3"));
}

TEST_F(RoundTrip, TiffKeepsSpacingAndNothingElse) {
  const Geometry geometry = oblique({5, 4, 3});
  expect_geometry(read(save("a.tif", noise(uint16, geometry))).geometry(),
                  {geometry.size, geometry.spacing}, 0);
}

TEST_F(RoundTrip, PngKeepsPixelsAndSpacing) {
  const Geometry geometry{{17, 13, 1}, {0.661468, 1e-5, 1}};
  for (const PixelType type : {uint8, uint16})
    for (const int components : {1, 2, 3, 4}) {
      const Image image = noise(type, geometry, components);
      const Image back = read(save("a.png", image));
      expect_same_voxels(back, image);
      EXPECT_EQ(back.geometry(), geometry);
    }
}

TEST_F(RoundTrip, JpegKeepsAFlatGreyExactly) {
  for (const int components : {1, 3}) {
    const Image image(std::vector<std::uint8_t>(std::size_t{17} * 13 * components, 90),
                      {{17, 13, 1}}, components);
    expect_same_voxels(read(save("a.jpg", image)), image);
  }
}

TEST_F(RoundTrip, NamesMayHaveCapitalsSpacesAndOtherScripts) {
  const Image image = noise(uint8, {{9, 7, 1}});
  for (const char* extension : {".NII", ".Nii.GZ", ".NRRD", ".MHA", ".TIFF", ".PNG"}) {
    SCOPED_TRACE(extension);
    expect_same_voxels(read(save(std::string("脳 скан 100%d") + extension, image)), image);
  }
}

TEST_F(RoundTrip, ManyThreadsMayReadAndWriteAtOnce) {
  const Image image = noise(uint16, {{33, 21, 1}});
  const fs::path broken = save("broken.nrrd", "NRRD0004\ntype: nonsense\n\n");
  const auto work = [&] {
    for (int round = 0; round < 10; ++round) {
      for (const char* name : {"a.nii.gz", "a.nrrd", "a.mha", "a.tif", "a.png"})
        expect_same_voxels(read(save(name, image)), image);
      EXPECT_THAT(read_refusal(broken), HasSubstr("nonsense"));
    }
  };
  std::array<std::future<void>, 8> threads;
  for (auto& thread : threads) thread = std::async(std::launch::async, work);
  for (auto& thread : threads) thread.get();
}

}  // namespace
}  // namespace voxlane::test
