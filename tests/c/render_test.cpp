// Pictures of blocks, whose places and shades have closed forms.

#include <thread>

#include "host.hpp"

namespace voxlane::test {
namespace {

VOXLANE_C_SUITE(Rendering);

constexpr int cube_side = 16;
constexpr int picture_side = 56;  ///< two pixels a mm, at `flat`'s zoom

std::string flat(const std::string& settings) {
  return "view_angle=0 zoom=" + std::to_string(2 * cube_side * std::sqrt(3) / picture_side) + ' ' +
         settings;
}

/// 100 in the upper half of the patient's left, 40 in the rest of the left, and 0 on the right.
Floats two_blocks() {
  return Floats(cube_side, cube_side, cube_side).fill([](int x, int /*y*/, int z) {
    if (x < cube_side / 2) return 0;
    return z < cube_side / 2 ? 40 : 100;
  });
}

/// In the middle of each quarter of the cube: top left, top right, bottom left, bottom right.
std::array<unsigned, 4> quarters_of(Picture picture) {
  const int x = picture.width / 2;
  const int y = picture.height / 2;
  return {picture.at(x - 8, y - 8), picture.at(x + 8, y - 8), picture.at(x - 8, y + 8),
          picture.at(x + 8, y + 8)};
}

Picture drawn(int renderer, const std::string& settings) {
  Picture picture(picture_side, picture_side);
  EXPECT_TRUE(is_ok(draw(renderer, flat(settings), picture)));
  return picture;
}

auto is_near_colour(unsigned expected) {
  return testing::Truly([expected](unsigned found) {
    return std::ranges::all_of(std::array{0U, 8U, 16U, 24U}, [&](unsigned shift) {
      const auto part = [&](unsigned colour) { return static_cast<int>((colour >> shift) & 255U); };
      return std::abs(part(found) - part(expected)) <= 2;
    });
  });
}

auto are_near_colours(unsigned a, unsigned b, unsigned c, unsigned d) {
  return testing::ElementsAre(is_near_colour(a), is_near_colour(b), is_near_colour(c),
                              is_near_colour(d));
}

TEST_P(Rendering, AProjectionShowsThePatientsSides) {
  const int image = two_blocks().upload(context);
  const int renderer = open_renderer(image);
  ASSERT_OK(voxlane_close, image);
  const auto seen = [&](const std::string& settings) {
    return quarters_of(drawn(renderer, "mode=mip window=0,100 " + settings));
  };
  EXPECT_THAT(seen(""), are_near_colours(0, 0xFFFFFF, 0, 0x666666));
  EXPECT_THAT(seen("view=posterior"), are_near_colours(0xFFFFFF, 0, 0x666666, 0));
  EXPECT_THAT(seen("view=90,0"), are_near_colours(0xFFFFFF, 0xFFFFFF, 0x666666, 0x666666));
  EXPECT_THAT(seen("clip=0,0,0,16,16,8"), are_near_colours(0, 0, 0, 0x666666));
  EXPECT_THAT(seen("focus=15.5,7.5,15.5"), are_near_colours(0, 0, 0xFFFFFF, 0));
}

TEST_P(Rendering, TheCallersTransferFunctionAbsorbsAsBeersLawSays) {
  const int renderer = open_renderer(two_blocks().upload(context));
  Picture picture(picture_side, picture_side);
  ASSERT_TRUE(is_ok(draw(renderer, flat("shading=false thickness=8 step=0.25"), picture,
                         {0, 0, 100, 0.5}, {40, 0, 0, 1, 100, 1, 0, 0})));
  const auto shade = [](double opacity) {
    return static_cast<unsigned>(std::lround(255 * (1 - std::pow(1 - opacity, cube_side / 8))));
  };
  EXPECT_THAT(quarters_of(picture), are_near_colours(0, shade(0.5) << 16U, 0, shade(0.2)));
}

TEST_P(Rendering, LevelsPresetsAndLabelsChooseWhatIsSeen) {
  using testing::ElementsAre;
  const auto lit = testing::Gt(0U);
  const int image = two_blocks().upload(context);
  const int renderer = open_renderer(image);
  EXPECT_THAT(quarters_of(drawn(renderer, "mode=iso level=20")), ElementsAre(0, lit, 0, lit));
  EXPECT_THAT(quarters_of(drawn(renderer, "mode=iso level=70")), ElementsAre(0, lit, 0, 0));
  EXPECT_THAT(quarters_of(drawn(renderer, "mode=iso level=200 background=102030")),
              testing::Each(0x102030));

  const int bone = open_renderer(run(image, "multiply value=10 subtract value=400"));
  EXPECT_THAT(quarters_of(drawn(bone, "preset=ct-bone")), ElementsAre(0, lit, 0, 0));
  EXPECT_EQ(drawn(bone, "preset=auto").values, drawn(bone, "").values);

  const int labelled =
      open_renderer(image, "labels=" + std::to_string(run(image, "threshold lower=70")));
  const std::string empty = "mode=iso level=200 label_opacity=";
  EXPECT_THAT(quarters_of(drawn(labelled, empty + "1")), ElementsAre(0, lit, 0, 0));
  EXPECT_THAT(quarters_of(drawn(labelled, empty + "0")), ElementsAre(0, 0, 0, 0));
}

TEST_P(Rendering, TheDefaultsAreThoseThatStandIn) {
  const int renderer = open_renderer(two_blocks().upload(context));
  double lower = -1;
  double upper = -1;
  double level = -1;
  ASSERT_OK(voxlane_renderer_defaults, renderer, &lower, &upper, &level);
  EXPECT_OK(voxlane_renderer_defaults, renderer, nullptr, nullptr, nullptr);
  const std::string window = std::to_string(lower) + ',' + std::to_string(upper);
  EXPECT_EQ(quarters_of(drawn(renderer, "mode=mip")),
            quarters_of(drawn(renderer, "mode=mip window=" + window)));
  EXPECT_EQ(quarters_of(drawn(renderer, "mode=iso")),
            quarters_of(drawn(renderer, "mode=iso level=" + std::to_string(level))));
}

TEST_P(Rendering, PaddedRowsAndPinnedMemoryGetTheSamePicture) {
  const int renderer = open_renderer(two_blocks().upload(context));
  const char* const settings = "mode=mip view=20,30";
  Picture plain(37, 23);
  Picture padded(37, 23, 1, 5);
  ASSERT_TRUE(is_ok(draw(renderer, settings, plain)));
  ASSERT_TRUE(is_ok(draw(renderer, settings, padded)));
  EXPECT_THAT(plain.values, testing::Contains(is_near_colour(0xFFFFFF)));
  EXPECT_TRUE(padded.equals(plain));

  int memory = 0;
  unsigned* pinned = nullptr;
  double before = 0;
  double after = 0;
  std::array<char, 64> device{};
  ASSERT_OK(voxlane_pinned_open, context, 4.0 * plain.length, &memory, &pinned);
  ASSERT_OK(voxlane_context_info, context, device.data(), 64, nullptr, &before);
  ASSERT_OK(voxlane_render, renderer, settings, nullptr, 0, nullptr, 0, pinned, plain.length, 0, 37,
            23);
  ASSERT_OK(voxlane_context_info, context, device.data(), 64, nullptr, &after);
  EXPECT_EQ(std::vector(pinned, pinned + plain.length), plain.values);
  EXPECT_EQ(after - before, GetParam() == "cpu" ? 0 : 4 * plain.length);
}

TEST_P(Rendering, ThreadsShareARenderer) {
  const int renderer = open_renderer(two_blocks().upload(context));
  std::vector<std::jthread> threads;
  for (const std::string view : {"anterior", "posterior", "30,40"}) {
    const std::string settings = "mode=mip view=" + view;
    threads.emplace_back([=, alone = drawn(renderer, settings)] {
      Picture padded(picture_side, picture_side, 1, 3);
      for (int i = 0; i < 5; ++i) {
        EXPECT_TRUE(is_ok(draw(renderer, flat(settings), padded)));
        EXPECT_TRUE(padded.equals(alone));
      }
    });
  }
}

TEST_P(Rendering, AMistakeIsNamedAndLeavesThePictureAlone) {
  const int image = two_blocks().upload(context);
  const int renderer = open_renderer(image);
  Picture picture(8, 4);
  for (const auto& [settings, cause] : {std::pair("mode=xray", "not one of composite, mip, iso"),
                                        {"view=front", "anterior"},
                                        {"view=30", "AZIMUTH,ELEVATION"},
                                        {"window=0,5,1,5", "LOW,HIGH"},
                                        {"clip=0,0,0,4,4,4.5", "whole number"},
                                        {"background=fff", "RRGGBB"},
                                        {"preset=bone", "ct-bone"},
                                        {"zoom=0", "zoom"},
                                        {"thickness=2", "needs opacity and colours"}}) {
    EXPECT_TRUE(gave(draw(renderer, settings, picture), VOXLANE_REFUSED, cause)) << settings;
  }
  const auto is_refused = [&](const char* settings, const std::vector<double>& opacity,
                              const std::vector<double>& colours, const char* cause) {
    return gave(draw(renderer, settings, picture, opacity, colours), VOXLANE_REFUSED, cause);
  };
  EXPECT_TRUE(is_refused("", {0, 1, 2}, {0, 1, 1, 1}, "so not 3 values"));
  EXPECT_TRUE(is_refused("", {0, 1}, {}, "so not 0 values"));
  EXPECT_TRUE(is_refused("", {5, 1, 4, 1}, {0, 1, 1, 1}, "fall"));
  EXPECT_TRUE(is_refused("preset=mr", {0, 1}, {0, 1, 1, 1}, "not both"));
  EXPECT_TRUE(gave(draw(image, "", picture), VOXLANE_WRONG_KIND, "an image, not a renderer"));
  EXPECT_FAILS(VOXLANE_SHORT_BUFFER, "needs 40", voxlane_render, renderer, "", nullptr, 0, nullptr,
               0, picture.data(), picture.length, 0, 8, 5);
  EXPECT_FAILS(VOXLANE_NULL_POINTER, "opacity", voxlane_render, renderer, "", nullptr, 2, nullptr,
               0, picture.data(), picture.length, 0, 8, 4);
  EXPECT_THAT(picture.values, testing::Each(Picture::filler));

  int other = 0;
  const std::string misfit = "labels=" + std::to_string(Bytes(3, 3, 3).upload(context));
  EXPECT_FAILS(VOXLANE_REFUSED, "grid", voxlane_renderer_open, image, misfit.c_str(), &other);
  EXPECT_EQ(other, VOXLANE_NO_HANDLE);
}

}  // namespace
}  // namespace voxlane::test
