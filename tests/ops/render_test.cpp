#include "voxlane/render.hpp"

#include <gmock/gmock.h>

#include <thread>

#include "algorithms/render/bricks.hpp"
#include "algorithms/render/viewpoint.hpp"
#include "support/on_every_device.hpp"
#include "support/pictures.hpp"
#include "voxlane/error.hpp"

namespace voxlane::test {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;

VOXLANE_DEVICE_SUITE(Render);

constexpr std::array all_modes{RenderMode::composite, RenderMode::mip, RenderMode::iso};

/// White, and as dense from `level` up.
TransferFunction smoke_from(double level, double opacity) {
  return {.opacity = {{level, 0}, {level, opacity}}, .colours = {{0, {1, 1, 1}}}};
}

/// The signed distance into a ball.
Volume ball_in(const Geometry& geometry, const Point& centre, double radius) {
  return volume_of(geometry,
                   [&](const Point& at) { return radius - distance_between(at, centre); });
}

/// Smooth hills from -1 to 1, some 12 mm across.
Volume hills_in(const Geometry& geometry) {
  return volume_of(geometry, [](const Point& at) {
    return std::sin(at[0] / 4) * std::sin(at[1] / 3.5 + 1) * std::sin(at[2] / 4.5 + 2);
  });
}

RenderOptions hill_options(RenderMode mode, const Camera& camera) {
  return {.width = 37,
          .height = 29,
          .mode = mode,
          .camera = camera,
          .transfer = {{.opacity = {{0.2, 0}, {0.5, 0.3}, {0.8, 0.05}},
                        .colours = {{0.2, {1, 0.1, 0}}, {0.6, {0.2, 0.9, 0.3}}, {1, {0, 0, 1}}},
                        .thickness = 2}},
          .window = {0, 1},
          .level = 0.5,
          .background = {0.1, 0.2, 0.3}};
}

Geometry round_grid() {
  Geometry geometry = oblique({43, 35, 29});
  geometry.spacing = {0.7, 0.9, 1.1};
  return geometry;
}

TEST_P(Render, ASlabAbsorbsByBeersLawAtAnyStepAndAngle) {
  const Geometry geometry{.size = {41, 13, 37}, .spacing = {2, 0.7, 2}};
  const Renderer renderer(volume_of(geometry, [](const Point&) { return 5; }).image(), {}, context);
  for (const double azimuth : {0, 50, 180}) {
    for (const double step : {0.1, 0.37, 1.0}) {
      const Picture picture =
          Picture::of(renderer, {.width = 19,
                                 .height = 17,
                                 .camera = {.azimuth = azimuth, .view_angle = 0},
                                 .transfer = {{{{0, 0.3}}, {{0, {1, 0.5, 0}}}, 4}},
                                 .background = {0, 0, 1},
                                 .step = step});
      const double path = 13 * 0.7 / std::abs(std::cos(azimuth * M_PI / 180));
      const double clear = std::pow(0.7, path / 4);
      EXPECT_THAT(picture.at(9, 8),
                  ElementsAre(DoubleNear(255 * (1 - clear), 0.6),
                              DoubleNear(127.5 * (1 - clear), 0.6), DoubleNear(255 * clear, 0.6)));
      EXPECT_THAT(picture.at(0, 0), ElementsAre(0, 0, 255));
    }
  }
}

TEST_P(Render, ASphereAbsorbsAlongItsChords) {
  const Geometry geometry = round_grid();
  const Point centre = geometry.point_at({20, 18, 14});
  const Renderer renderer(ball_in(geometry, centre, 12).image(), {}, context);
  for (const double view_angle : {0, 60}) {
    const RenderOptions options{.width = 37,
                                .height = 29,
                                .camera = {33, -21, 1.7, {}, view_angle},
                                .transfer = smoke_from(0, 0.06),
                                .shading = false};
    const Picture picture = Picture::of(renderer, options);
    for (int i = 0; i < 37 * 29; ++i) {
      const double miss = Sightline(geometry, options, i % 37, i / 37).distance_from(centre);
      // Interpolation moves the surface by a fiftieth of a mm, which a grazing ray would show.
      if (std::abs(miss - 12) < 0.5) continue;
      const double chord = 2 * std::sqrt(std::max(144 - miss * miss, 0.0));
      ASSERT_NEAR(picture.pixels[i][0], 255 * (1 - std::pow(0.94, chord)), 2) << i;
    }
  }
}

TEST_P(Render, AShellThinnerThanAStepIsNotMissed) {
  const Geometry geometry{.size = {9, 21, 9}};
  const Renderer renderer(volume_of(geometry, [](const Point& at) { return at[1]; }).image(), {},
                          context);
  const TransferFunction shell{{{7.2, 0}, {7.2, 0.5}, {7.3, 0.5}, {7.3, 0}}, {{0, {1, 1, 1}}}, 0.1};
  for (const double step : {0.45, 0.8, 1.0}) {
    const RenderOptions options{
        .width = 1, .height = 1, .transfer = shell, .shading = false, .step = step};
    EXPECT_NEAR(Picture::of(renderer, options).at(0, 0)[0], 127.5, 1.5) << step;
  }
}

TEST_P(Render, CompositesAsAPlainLoopDoes) {
  const Volume hills = hills_in(round_grid());
  const Renderer renderer(hills.image(), {}, context);
  RenderOptions options = hill_options(RenderMode::composite,
                                       {-125, 37, 1.3, hills.geometry.point_at({25, 15, 12}), 45});
  options.width = 19;
  options.height = 17;
  options.shading = false;
  options.clip = Region{{3, 0, 5}, {33, 31, 24}};
  const auto [worst, mean] =
      mismatch_of(Picture::of(renderer, options), composited_slowly(hills, options));
  EXPECT_LT(worst, 2.5);
  EXPECT_LT(mean, 0.5);
}

TEST_P(Render, MipAlongAnAxisIsTheLargestVoxel) {
  const Volume volume = noise({.size = {17, 20, 19}}, PixelType::uint8);
  // At this zoom each pixel is one column of voxels.
  const double diagonal = std::hypot(17, 20, 19);
  const Picture picture = Picture::of(Renderer(volume.image(), {}, context),
                                      {.width = 17,
                                       .height = 19,
                                       .mode = RenderMode::mip,
                                       .camera = {.zoom = diagonal / 17, .view_angle = 0},
                                       .window = {0, 255}});
  for (int i = 0; i < 17 * 19; ++i) {
    double largest = 0;
    for (int y = 0; y < 20; ++y) largest = std::max(largest, volume.at({i % 17, y, 18 - i / 17}));
    ASSERT_EQ(picture.pixels[i][1], largest) << i;
  }
}

TEST_P(Render, NoVoxelIsSkippedWhereverItLiesInItsCell) {
  const Geometry geometry{.size = {19, 19, 19}};
  Volume dots{geometry};
  for (int i = 0; i < 19; ++i) dots.at({i, i * 7 % 19, i * 11 % 19}) = 1;
  const Renderer renderer(dots.image(), {}, context);
  for (const char* side : {"anterior", "posterior", "left", "right", "superior", "inferior"}) {
    RenderOptions options{.width = 19,
                          .height = 19,
                          .camera = camera_from(side),
                          .transfer = smoke_from(0.4, 1),
                          .window = {0, 0.4},
                          .level = 0.4,
                          .shading = false,
                          .step = 1};
    options.camera.zoom = std::sqrt(3.0);
    options.camera.view_angle = 0;
    for (const RenderMode mode : all_modes) {
      options.mode = mode;
      const auto is_lit = [](const Colour& colour) { return colour[0] > 128; };
      EXPECT_EQ(std::ranges::count_if(Picture::of(renderer, options).pixels, is_lit), 19) << side;
    }
  }
}

TEST_P(Render, ASurfaceIsShadedByItsNormalInThePatient) {
  const Geometry geometry = round_grid();
  const Point centre = centre_of(geometry);
  const Renderer renderer(ball_in(geometry, centre, 12).image(), {}, context);
  RenderOptions options{.width = 37,
                        .height = 37,
                        .camera = {70, 25, 2, {}, 0},
                        .transfer = {{{{-0.01, 0}, {0, 1}}, {{0, {237 / 255.0, 0, 0}}}}},
                        .level = 0};
  for (const RenderMode mode : {RenderMode::iso, RenderMode::composite}) {
    options.mode = mode;
    const Picture picture = Picture::of(renderer, options);
    const double pixel = distance_between(Sightline(geometry, options, 19, 18).through, centre);
    for (int i = 0; i < 37 * 37; ++i) {
      const int row = i / 37;
      const double x = (i % 37 - 18) * pixel / 12;
      const double y = (18 - row) * pixel / 12;
      if (std::abs(std::hypot(x, y) - 1) < 0.06) continue;
      const double z = std::sqrt(1 - x * x - y * y);
      const double diffuse = -0.3 * x + 0.4 * y + std::sqrt(0.75) * z;
      const double gloss = std::pow((diffuse + z) / std::sqrt(2 + std::sqrt(3.0)), 32);
      const double lit = std::min(237 * (0.2 + 0.8 * std::max(diffuse, 0.0)) + 51 * gloss, 255.0);
      // Compositing shades in the middle of a segment, a quarter of a voxel from the surface.
      ASSERT_NEAR(picture.pixels[i][0], std::isnan(z) ? 0 : lit, mode == RenderMode::iso ? 1.5 : 5)
          << i;
    }
  }
}

TEST_P(Render, LeftAndRightAreNeverMirrored) {
  Geometry flipped{.size = {31, 33, 29}, .direction = {-1, 0, 0, 0, 1, 0, 0, 0, 1}};
  Geometry sagittal{.size = {31, 33, 29}, .direction = {0, 0, 1, 1, 0, 0, 0, -1, 0}};
  for (const Geometry& geometry : {flipped, sagittal, round_grid()}) {
    // A marker in the patient's left, front and top.
    const auto [x, y, z] = centre_of(geometry);
    const Renderer renderer(ball_in(geometry, {x + 6, y - 6, z + 6}, 3).image(), {}, context);
    const std::map<std::string, std::string> corners{
        {"anterior", "top right"}, {"posterior", "top left"}, {"left", "top left"},
        {"right", "top right"},    {"superior", "top left"},  {"inferior", "top right"}};
    for (const auto& [side, corner] : corners) {
      const Picture picture = Picture::of(renderer, {.width = 32,
                                                     .height = 32,
                                                     .mode = RenderMode::mip,
                                                     .camera = camera_from(side),
                                                     .window = {0, 3}});
      const auto brightest = std::ranges::max_element(picture.pixels) - picture.pixels.begin();
      EXPECT_EQ(std::string(brightest / 32 < 16 ? "top " : "bottom ") +
                    (brightest % 32 < 16 ? "left" : "right"),
                corner)
          << side;
    }
  }
}

TEST_P(Render, ACutSolidGetsAFlatLid) {
  const Geometry geometry{.size = {21, 21, 21}};
  const Renderer renderer(ball_in(geometry, centre_of(geometry), 9).image(), {}, context);
  const Picture picture = Picture::of(renderer, {.width = 21,
                                                 .height = 21,
                                                 .mode = RenderMode::iso,
                                                 .level = 0,
                                                 .clip = {{{0, 10, 0}, {21, 11, 21}}}});
  const double facing =
      237 * (0.2 + 0.8 * std::sqrt(0.75)) + 51 * std::pow(std::cos(M_PI / 12), 32);
  for (const int x : {7, 10, 13}) EXPECT_NEAR(picture.at(x, 9)[0], facing, 0.6);
}

TEST_P(Render, AMaskThatTouchesTheClippingBoxFromOutsideIsNotSeen) {
  Volume walls{round_grid(), PixelType::uint8};
  walls.each([&](const Index& at, int) { walls.at(at) = at[1] < 7 || at[1] >= 24 ? 1 : 0; });
  RenderOptions options = hill_options(RenderMode::iso, {25, 40, 2});
  options.clip = Region{{0, 7, 0}, {43, 17, 29}};
  options.background = {0, 0, 0};
  std::vector<std::uint32_t> pixels(std::size_t{37} * 29, 1);
  Renderer(walls.image(), walls.image(), context).render(options, pixels);
  EXPECT_THAT(pixels, testing::Each(0));
}

TEST_P(Render, LabelsShowThroughInTheirColours) {
  const Geometry geometry{.size = {45, 9, 9}};
  const Image white = volume_of(geometry, [](const Point&) { return 1; }).image();
  for (const auto& [type, high] : {std::pair(PixelType::int16, 32767.0),
                                   {PixelType::uint32, 4e9},
                                   {PixelType::float32, 70001.0}}) {
    const std::array<double, 5> ids{1, 12, 0, 13, high};
    Volume labels{geometry, type};
    labels.each([&](const Index& at, int) { labels.at(at) = at[1] == 4 ? ids[at[0] / 9] : 0; });
    const Picture picture =
        Picture::of(Renderer(white, labels.image(), context),
                    {.width = 5,
                     .height = 1,
                     .mode = RenderMode::mip,
                     .camera = {.zoom = std::hypot(45, 9, 9) / 9, .view_angle = 0},
                     .window = {0, 1},
                     .shading = false,
                     .label_opacity = 0.75});
    for (int i = 0; i < 5; ++i) {
      const std::uint32_t colour =
          ids[i] == 0 ? 0xFFFFFF : label_palette()[std::llround(ids[i] - 1) % 12];
      for (int c = 0; c < 3; ++c) {
        EXPECT_NEAR(picture.at(i, 0)[c], 0.25 * 255 + 0.75 * (colour >> (16 - 8 * c) & 255), 0.6)
            << ids[i];
      }
    }
  }
}

TEST_P(Render, BricksAndBandsLeaveNoJoins) {
  // Long enough to be cut along every axis.
  Geometry geometry = oblique({151, 17, 17});
  geometry.spacing = {0.3, 1.5, 1.7};
  const Image hills = hills_in(geometry).image();
  const Image labels = threshold(hills, {.upper = -0.7});
  const Context tight({.device = GetParam(), .memory = 256 << 10});
  const Renderer whole(hills, labels, context);
  const Renderer in_bricks(hills, labels, tight);
  const std::array<Camera, 3> cameras{
      {{25, 40, 1.6, {}, 70}, {-160, -15, 1.6, {}, 0}, {90, 0, 1.6, {}, 30}}};
  for (std::size_t i = 0; i < cameras.size(); ++i) {
    RenderOptions options = hill_options(all_modes[i], cameras[i]);
    options.width = options.height = 53;
    if (i == 1) options.clip = Region{{0, 6, 4}, {140, 11, 9}};
    const auto [worst, mean] =
        mismatch_of(Picture::of(in_bricks, options), Picture::of(whole, options));
    EXPECT_LE(worst, 2) << i;
    EXPECT_LT(mean, 0.02) << i;
  }
  EXPECT_LE(tight.statistics().peak_bytes, 256 << 10);
  EXPECT_GT(tight.statistics().kernel_launches, 100);
}

TEST_P(Render, AgreesWithTheCpu) {
  const Image hills = hills_in(round_grid()).image();
  const Renderer here(hills, {}, context);
  const Renderer on_cpu(hills, {}, Context({.device = "cpu", .threads = 1}));
  for (const RenderMode mode : all_modes) {
    const RenderOptions options = hill_options(mode, {200, 20, 1.5});
    const auto [worst, mean] =
        mismatch_of(Picture::of(here, options), Picture::of(on_cpu, options));
    // A ray that grazes a surface may pass it on one device.
    if (mode != RenderMode::iso) {
      EXPECT_LE(worst, 2);
    }
    EXPECT_LT(mean, 0.3);
  }
}

TEST_P(Render, ABackgroundWhereTheOpacityStartsStaysClear) {
  Volume volume{{.size = {9, 301, 9}}};
  volume.at({0, 0, 0}) = 1;
  const RenderOptions options{
      .width = 1, .height = 1, .transfer = {{{{0, 0}, {1, 1}}, {{0, {1, 1, 1}}}}}};
  EXPECT_EQ(Picture::of(Renderer(volume.image(), {}, context), options).at(0, 0)[0], 0);
}

TEST_P(Render, NanIsTheLeastValueAndOutliersSpoilNothing) {
  const Volume hills = hills_in(round_grid());
  // Far from all that shows, and from its gradients.
  Volume spoilt = hills;
  spoilt.at({0, 0, 0}) = nan;
  spoilt.at({0, 0, 1}) = inf;
  spoilt.at({0, 1, 0}) = 3e38;
  spoilt.at({0, 1, 1}) = -3e38;
  const Renderer clean(hills.image(), {}, context);
  const Renderer renderer(spoilt.image(), {}, context);
  for (const RenderMode mode : all_modes) {
    RenderOptions options = hill_options(mode, {30, 30});
    options.clip = Region{{4, 0, 0}, {39, 35, 29}};
    EXPECT_LE(mismatch_of(Picture::of(renderer, options), Picture::of(clean, options)).worst, 1);
  }
  const Volume holed = row_of(PixelType::float32, {2, nan, 4, -inf, inf});
  const Picture picture = Picture::of(Renderer(holed.image(), {}, context),
                                      {.width = 5,
                                       .height = 1,
                                       .mode = RenderMode::mip,
                                       .camera = {.zoom = std::hypot(5, 1, 1), .view_angle = 0},
                                       .window = {0, 5}});
  for (int x = 0; x < 5; ++x) EXPECT_EQ(picture.at(x, 0)[0], x == 2 || x == 4 ? 204 : 102);
}

TEST_P(Render, APipelinesResultStaysOnTheDevice) {
  const Image hills = hills_in(round_grid()).image();
  const Renderer renderer(hills * 2, {}, context);
  const Statistics before = context.statistics();
  renderer.render(hill_options(RenderMode::composite, {}));
  const Statistics after = context.statistics();
  const bool is_cpu = GetParam() == "cpu";
  EXPECT_EQ(after.uploaded_bytes, is_cpu ? 0 : hills.byte_count());
  EXPECT_LT(before.downloaded_bytes, 1000);
  EXPECT_EQ(after.downloaded_bytes - before.downloaded_bytes, is_cpu ? 0 : 37 * 29 * 4);
}

TEST_P(Render, ManyThreadsGetTheirOwnPictures) {
  const Renderer renderer(hills_in(round_grid()).image(), {}, context);
  std::array<Picture, 3> pictures{};
  {
    std::vector<std::jthread> threads;
    threads.reserve(pictures.size());
    for (std::size_t i = 0; i < pictures.size(); ++i) {
      threads.emplace_back(
          [&, i] { pictures[i] = Picture::of(renderer, hill_options(all_modes[i], {})); });
    }
  }
  for (std::size_t i = 0; i < pictures.size(); ++i) {
    EXPECT_EQ(pictures[i].pixels, Picture::of(renderer, hill_options(all_modes[i], {})).pixels);
  }
}

TEST(RenderOnCpu, ABrickWithOneLayerInTheClippingBoxComesFirstFromItsSide) {
  const Geometry geometry{.size = {16, 4, 4}};
  const rays::BrickGrid halves(geometry.size, 1 << 20, {8 + 2 * rays::apron, 99, 99});
  ASSERT_EQ(halves.count(), 2);
  for (const Region& clip : {Region{{0, 0, 0}, {9, 4, 4}}, Region{{7, 1, 1}, {2, 1, 1}}}) {
    for (const double azimuth : {90.0, -90.0}) {
      const rays::Viewpoint view =
          rays::viewpoint_of({.camera = {.azimuth = azimuth}, .clip = clip}, geometry);
      const auto order =
          view.forward.x > 0 ? std::vector<int64_t>{0, 1} : std::vector<int64_t>{1, 0};
      EXPECT_EQ(halves.front_to_back(view), order);
      EXPECT_EQ(halves.front_to_back(rays::for_surfaces(view)), order);
    }
  }
}

TEST(RenderOnCpu, DefaultsShowWhatIsThereAndNothingElse) {
  const Context cpu({.device = "cpu"});
  const Geometry geometry{.size = {33, 33, 33}, .spacing = {0.001, 0.001, 0.001}};
  const Volume ball = ball_in(geometry, centre_of(geometry), 0.008);
  const auto between = [&](double outside, double inside) {
    return ball.map(PixelType::float32, [=](double depth) { return depth > 0 ? inside : outside; });
  };
  for (const Volume& volume : {between(0, 1), between(-7e-9, 3e-9), between(100, 60000)}) {
    for (const RenderMode mode : all_modes) {
      const Picture picture =
          Picture::of(Renderer(volume.image(), {}, cpu), {.width = 33, .height = 33, .mode = mode});
      EXPECT_GT(picture.at(16, 16)[0], 128);
      EXPECT_EQ(picture.at(16, 9)[0], 0);
    }
  }
  for (const RenderMode mode : all_modes) {
    for (const double nothing : {0.0, nan}) {
      const Renderer empty(between(nothing, nothing).image(), {}, cpu);
      EXPECT_EQ(Picture::of(empty, {.width = 1, .height = 1, .mode = mode}).at(0, 0)[0], 0);
    }
  }
}

TEST(RenderOnCpu, ACtIsKnownThoughItsPaddingIsSmoothed) {
  const Context cpu({.device = "cpu"});
  const Geometry geometry{.size = {65, 65, 65}};
  const Image scan =
      ball_in(geometry, centre_of(geometry), 12)
          .map(PixelType::float32,
               [](double depth) {
                 return depth > 6 ? 900 : depth > 0 ? 40 : depth > -36 ? -1000 : -2048;
               })
          .image();
  for (const Image& image : {scan, gaussian(scan, {.sigma = 1})}) {
    EXPECT_EQ(Renderer(image, {}, cpu).defaults().level, 300);
  }
}

TEST(RenderOnCpu, DefaultsDoNotDependOnTheType) {
  const Context cpu({.device = "cpu"});
  const Image counts = cast(hills_in(round_grid()).image() * 60 + 60, {PixelType::uint8});
  const RenderDefaults expected = Renderer(cast(counts, {PixelType::float32}), {}, cpu).defaults();
  for (const PixelType type :
       {PixelType::uint8, PixelType::int16, PixelType::uint32, PixelType::float64}) {
    const RenderDefaults found = Renderer(cast(counts, {type}), {}, cpu).defaults();
    EXPECT_NEAR(found.level, expected.level, 1e-3);
    EXPECT_NEAR(found.window_upper, expected.window_upper, 1e-3);
  }
}

TEST(RenderOnCpu, AnEyeInsideSeesOnlyWhatIsAhead) {
  const Geometry geometry{.size = {3, 101, 3}};
  const Renderer renderer(volume_of(geometry, [](const Point&) { return 1; }).image(), {},
                          Context({.device = "cpu"}));
  // The eye is at y = 80.5, which leaves 20 mm.
  const double distance = std::hypot(3, 101, 3) / 2 / std::sin(M_PI / 12);
  const RenderOptions options{.width = 1,
                              .height = 1,
                              .camera = {.focus = Point{1, 80.5 + distance, 1}},
                              .transfer = smoke_from(0, 0.03)};
  EXPECT_NEAR(Picture::of(renderer, options).at(0, 0)[0], 255 * (1 - std::pow(0.97, 20)), 0.6);
}

TEST(RenderOnCpu, ProgressCanStopAPicture) {
  bool goes_on = true;
  const Context context(
      {.device = "cpu", .progress = [&](double done) { return goes_on || done == 0; }});
  const Renderer renderer(hills_in(round_grid()).image(), {}, context);
  goes_on = false;
  EXPECT_THROW(renderer.render(hill_options(RenderMode::mip, {})), Cancelled);
  goes_on = true;
  EXPECT_EQ(renderer.render(hill_options(RenderMode::mip, {})).byte_count(), 37 * 29 * 3);
}

TEST(RenderOnCpu, SaysWhatIsWrong) {
  const Context cpu({.device = "cpu"});
  const Image image = noise({.size = {29, 29, 29}}).image();
  const Renderer renderer(image, {}, cpu);
  const std::vector<std::pair<RenderOptions, const char*>> mistakes{
      {{.width = 0}, "sides must be from 1"},
      {{.camera = {.azimuth = nan}}, "azimuth must be finite"},
      {{.camera = {.zoom = 0}}, "zoom must be from"},
      {{.camera = {.focus = Point{nan, 0, 0}}}, "focus"},
      {{.camera = {.view_angle = 180}}, "view_angle must be from"},
      {{.transfer = TransferFunction{}}, "has no opacity"},
      {{.transfer = {{{{1, 0}, {0, 1}}, {{0, {}}}}}}, "fall from 1 to 0"},
      {{.transfer = smoke_from(0, 2)}, "an opacity must be from 0 to 1"},
      {{.mode = RenderMode::mip, .window = {3, 3}}, "window 3 to 3 is empty"},
      {{.mode = RenderMode::iso, .level = inf}, "level must be finite"},
      {{.clip = {{{1, 0, 0}, {29, 1, 1}}}}, "leaves the image of 29x29x29"},
      {{.label_opacity = -1}, "label_opacity"},
      {{.background = {0, 255, 0}}, "background"},
      {{.step = 2}, "step must be from"}};
  for (const auto& mistake : mistakes) {
    EXPECT_THAT(error_from([&] { renderer.render(mistake.first); }), HasSubstr(mistake.second));
  }
  std::vector<std::uint32_t> few(5);
  EXPECT_THAT(error_from([&] { renderer.render({}, few); }), HasSubstr("does not have 5 pixels"));
  EXPECT_THAT(error_from([&] { render(gradient(image), {}, cpu); }), HasSubstr("3 components"));
  EXPECT_THAT(error_from([&] { Renderer(image, crop(image, {1}), cpu); }),
              HasSubstr("different grids"));
  EXPECT_THAT(error_from([] { camera_from("anterio"); }), HasSubstr("did you mean 'anterior'"));
  EXPECT_THAT(error_from([&] { transfer_preset("ct-bones", image, cpu); }), HasSubstr("'ct-bone'"));
  EXPECT_THROW(render(image, {}, Context({.device = "cpu", .memory = 20000})), OutOfMemory);
}

}  // namespace
}  // namespace voxlane::test
