#include <array>
#include <future>

#include "files.hpp"
#include "voxlane/ops.hpp"
#include "voxlane/stream.hpp"

namespace voxlane::test {
namespace {

using enum PixelType;
using Size = PerAxis<std::int64_t>;

constexpr std::array streamed_names{"a.nii", "a.nii.gz", "a.nrrd", "a.mha", "a.tif", "slices/"};

class Streaming : public Files {
 protected:
  /// Small enough that these images take several tiles.
  const Context tiled{{.device = "cpu", .memory = 256 << 10}};

  std::string tiled_voxels_of(const Image& image) const {
    std::string bytes(image.byte_count(), '\0');
    image.copy_to(std::as_writable_bytes(std::span(bytes)), tiled);
    return bytes;
  }
};

/// Gives zeros, and throws on reaching its last voxel.
template <class Exception>
Image failing(const Geometry& geometry, int components) {
  struct Reader : VoxelReader {
    void read(std::int64_t first, std::span<std::byte> voxels) override {
      if (first + std::ssize(voxels) / voxel_bytes == count) throw Exception("stop");
      std::ranges::fill(voxels, std::byte{});
    }
    std::int64_t count = 0;
    int voxel_bytes = 1;
  };
  const auto open = [=] {
    auto reader = std::make_unique<Reader>();
    reader->count = geometry.voxel_count();
    reader->voxel_bytes = components;
    return reader;
  };
  return stream_in({open}, uint8, geometry, components);
}

TEST_F(Streaming, AnyPartOfAFileIsThatPartOfTheImage) {
  for (const int components : {1, 3}) {
    const Image image = noise(uint16, {{131, 67, 19}}, components);
    for (const char* name : streamed_names) {
      SCOPED_TRACE(name);
      write(image, folder / name, tiled);
      const Image streamed = read_streamed(folder / name);
      EXPECT_TRUE(tiled_voxels_of(streamed) == voxels_of(image));
      for (const CropOptions& part :
           {CropOptions{{5, 7, 3}, Size{101, 31, 11}}, CropOptions{{130, 66, 18}, Size{1, 1, 1}},
            CropOptions{{0, 0, 0}, Size{1, 67, 2}}})
        EXPECT_TRUE(tiled_voxels_of(crop(streamed, part)) == voxels_of(crop(image, part)));
    }
  }
}

TEST_F(Streaming, SeveralPassesMayBeUnderWayAtOnce) {
  const Image image = noise(uint16, {{131, 67, 19}});
  for (const char* name : streamed_names) {
    const Image streamed = read_streamed(save(name, image));
    std::array<std::future<std::string>, 4> passes;
    for (auto& pass : passes)
      pass = std::async(std::launch::async, [&] { return tiled_voxels_of(streamed); });
    for (auto& pass : passes) EXPECT_TRUE(pass.get() == voxels_of(image)) << name;
  }
}

TEST_F(Streaming, TheBytesDoNotDependOnTheTiles) {
  const Image image = cast(noise(uint16, {{701, 403, 3}}), {float32});
  for (const char* name : {"a.nii.gz", "a.tif"}) {
    const std::string whole = contents_of(save(name, image));
    write(image, folder / name, tiled);
    EXPECT_TRUE(contents_of(folder / name) == whole) << name;
  }
}

TEST_F(Streaming, DamageBeyondACropIsRefusedUnderTheInputsName) {
  std::string packed = contents_of(save("a.nii.gz", noise(uint8, {{256, 256, 16}})));
  packed[packed.size() - 100] ^= 1;
  const fs::path path = save("a.nii.gz", packed);
  const Image corner = crop(read_streamed(path), {.size = Size{2, 2, 2}});
  EXPECT_THAT([&] { save("b.nii", corner); },
              testing::ThrowsMessage<Error>(
                  fmt::format("cannot read {}: its compressed data is damaged", path.string())));
  EXPECT_THAT(listing(), ElementsAre("a.nii.gz"));
}

TEST_F(Streaming, AShortFileIsRefusedAtOnce) {
  for (const char* name : {"a.nii", "a.nrrd", "a.mha", "a.tif"}) {
    const fs::path path = save(name, noise(uint8, {{64, 64, 4}}));
    fs::resize_file(path, fs::file_size(path) - 100);
    EXPECT_THAT(refusal(path, [&] { read_streamed(path); }), HasSubstr("truncated"));
  }
}

TEST_F(Streaming, AFileThatIsWrittenToIsRefused) {
  for (const std::string name : streamed_names) {
    const fs::path path = save(name, noise(uint8, {{64, 64, 4}}));
    const Image streamed = read_streamed(path);
    std::fstream(name == "slices/" ? path / "slice_0002.tif" : path).seekp(1000) << "new";
    EXPECT_THAT(refusal(path, [&] { voxels_of(streamed); }), HasSubstr("changed")) << name;
  }
}

TEST_F(Streaming, AnOutputThatReplacesItsInputDoesNotMixWithIt) {
  const Image image = noise(uint16, {{131, 67, 19}});
  for (const std::string name : streamed_names) {
    const fs::path path = save(name, image);
    const Image streamed = read_streamed(path);
    write(cast(streamed, {float32}), path, tiled);
    EXPECT_TRUE(voxels_of(read(path)) == voxels_of(cast(image, {float32}))) << name;
    if (name == "slices/") {
      EXPECT_THAT(refusal(path, [&] { voxels_of(streamed); }), HasSubstr("changed"));
    } else {
      EXPECT_TRUE(voxels_of(streamed) == voxels_of(image)) << name;
    }
  }
  EXPECT_EQ(listing().size(), streamed_names.size());
}

TEST_F(Streaming, ARelativePathSurvivesAChangeOfFolder) {
  const Image image = noise(uint8, {{9, 7, 5}});
  const fs::path elsewhere = fs::current_path();
  for (const char* name : streamed_names) {
    save(name, image);
    fs::current_path(folder);
    const Image streamed = read_streamed(name);
    fs::current_path(elsewhere);
    EXPECT_EQ(voxels_of(streamed), voxels_of(image)) << name;
  }
}

TEST_F(Streaming, AFailedComputationKeepsItsTypeAndLeavesTheOldOutput) {
  const Image old = noise(uint8, {{3, 2, 2}});
  const Geometry geometry{{256, 256, 16}};
  for (const char* name : streamed_names) {
    const fs::path path = save(name, old);
    EXPECT_THAT([&] { write(failing<Cancelled>(geometry, 1), path, tiled); },
                testing::ThrowsMessage<Cancelled>("stop"));
    EXPECT_THAT([&] { write(failing<OutOfMemory>(geometry, 2), path, tiled); },
                testing::ThrowsMessage<OutOfMemory>("stop"));
    EXPECT_EQ(voxels_of(read(path)), voxels_of(old));
    fs::remove_all(path);
    EXPECT_THAT(listing(), testing::IsEmpty());
  }
}

TEST_F(Streaming, AnOutputLargerThanTheDiskIsRefusedBeforeComputing) {
  const VoxelSource unread{[]() -> std::unique_ptr<VoxelReader> { throw Error("computed"); }};
  const Image huge = stream_in(unread, float64, {{32000, 32000, 32000}});
  for (const char* name : {"a.nii", "a.nrrd", "a.mha", "a.tif", "slices/"})
    EXPECT_THAT(write_refusal(huge, folder / name), HasSubstr("the disk has space for"));
  EXPECT_THAT(listing(), testing::IsEmpty());
}

using SliceFolder = Files;

TEST_F(SliceFolder, VoxelsAndGeometryAreKept) {
  // Each output replaces the one before, which had more slices.
  for (const auto& [type, depth, components] :
       {std::tuple{float64, 12, 1}, {int8, 3, 3}, {uint32, 1, 2}}) {
    const Image image = noise(type, oblique({9, 7, depth}), components);
    const Image back = read(save("slices/", image));
    EXPECT_EQ(back.type(), type);
    EXPECT_EQ(back.geometry(), image.geometry());
    EXPECT_EQ(voxels_of(back), voxels_of(image));
    EXPECT_THAT(listing(), ElementsAre("slices"));
  }
}

TEST_F(SliceFolder, AFolderWithAnythingElseIsNotReplaced) {
  const Image image = noise(uint8, {{9, 7, 2}});
  const fs::path slices = save("slices/", image);
  const auto expect_kept = [&](const fs::path& stranger) {
    EXPECT_THAT(write_refusal(noise(uint8, {}), slices), HasSubstr(stranger.filename()));
    EXPECT_TRUE(fs::remove(stranger));
    EXPECT_EQ(voxels_of(read(slices)), voxels_of(image));
    EXPECT_THAT(listing(), ElementsAre("slices"));
  };
  expect_kept(save("slices/notes.txt", "mine"));
  expect_kept(save("slices/slice_0002.tif", "not a TIFF"));
  expect_kept(save("slices/slice_0002.tif", noise(uint8, {{9, 7, 1}})));
  fs::create_directory(slices / "slice_0002.tif");
  expect_kept(slices / "slice_0002.tif");
}

TEST_F(SliceFolder, NamesThatAreNotOneRunAreRefused) {
  const Image flat = noise(uint8, {{9, 7, 1}});
  const auto with = [&](const char* name, const Image& image) {
    const std::string cause = read_refusal(save(name, image).parent_path());
    fs::remove(folder / name);
    return cause;
  };
  save("c0_z1.tif", flat);
  save("c0_z2.tif", flat);
  EXPECT_THAT(with("c0_z4.tif", flat), HasSubstr("between c0_z2.tif and c0_z4.tif"));
  for (const char* name : {"c1_z1.tif", "c1_z3.tif"})
    EXPECT_THAT(with(name, flat), HasSubstr("2 channels")) << name;
  for (const char* name : {"c0_z3.png", "preview.tif"})
    EXPECT_THAT(with(name, flat), HasSubstr("2 series")) << name;
  EXPECT_THAT(with("c0_z02.tif", flat), HasSubstr("the same number"));
  EXPECT_THAT(with("c0_z3.tif", noise(uint8, {{7, 9, 1}})), HasSubstr("c0_z3.tif is 7x9 uint8"));
  EXPECT_THAT(with("c0_z3.tif", noise(int8, {{9, 7, 1}})), HasSubstr("c0_z3.tif is 9x7 int8"));
  EXPECT_THAT(with("c0_z3.tif", noise(uint8, {{9, 7, 3}})), HasSubstr("stack of 3 pages"));
  save("c0_z3.tif", "");
  EXPECT_THAT(read_refusal(folder), HasSubstr("c0_z3.tif: it is truncated"));
}

class SliceNames : public Files {
 protected:
  /// Replaces the folder's contents. Each slice is one letter: a, b, c in the order given.
  const fs::path& named(const std::vector<std::string>& names) const {
    for (const std::string& name : listing()) fs::remove(folder / name);
    std::uint8_t letter = 'a';
    for (const std::string& name : names) save(name + ".png", Image(std::vector{letter++}, {}));
    return folder;
  }
};

TEST_F(SliceNames, ACounterOrdersThemWhateverTheTimestampBesideIt) {
  const std::vector<std::vector<std::string>> runs{
      {"8", "9", "10", "11"},
      {"f8_1714000000123", "f9_1714000000156", "f10_1714000000189", "f11_1714000000222"},
      {"20240131_235959_8", "20240131_235959_9", "20240201_000000_10", "20240201_000000_11"},
      {"cam1 14-05-59.9 #8", "cam1 14-05-59.95 #9", "cam1 14-06-00.0 #10", "cam1 14-06-00.05 #11"},
      {"img_8_t0ms", "img_9_t33ms", "img_10_t67ms", "img_11_t100ms"}};
  for (const std::vector<std::string>& names : runs) {
    EXPECT_EQ(voxels_of(read(named(names))), "abcd") << names[0];
    fs::remove(folder / (names[2] + ".png"));
    EXPECT_THAT(read_refusal(folder), HasSubstr("missing slice")) << names[0];
  }
}

TEST_F(SliceNames, ANumberThatComesRoundAgainIsNoTimestamp) {
  named({"1_20240131_0", "2_20240131_1", "3_20240131_0", "4_20240131_1"});
  EXPECT_THAT(read_refusal(folder), HasSubstr("2 series"));
}

TEST_F(SliceNames, LabelledNumbersAreTimePointsAndChannels) {
  named({"s_t1_z9_ch0", "s_t1_z10_ch0", "s_t1_z9_ch1", "s_t1_z10_ch1", "s_t2_z9_ch0",
         "s_t2_z10_ch0", "s_t2_z9_ch1"});
  const Series series = list_series(folder).at(0);
  EXPECT_EQ(std::tie(series.size, series.time_points, series.channels),
            std::tuple(Index{1, 1, 2}, 2, 2));
  EXPECT_EQ(voxels_of(read(folder, {.time = 0, .channel = 1})), "cd");
  EXPECT_EQ(voxels_of(read(folder, {.time = 1, .channel = 0})), "ef");
  EXPECT_THAT(read_refusal(folder, {.time = 1, .channel = 1}), HasSubstr("missing slice"));
}

TEST_F(SliceNames, APlatesColumnIsNotTakenForItsChannel) {
  named({"c1_z1_ch1", "c1_z2_ch1", "c1_z1_ch2", "c1_z2_ch2", "c2_z1_ch1", "c2_z2_ch1", "c2_z1_ch2",
         "c2_z2_ch2"});
  EXPECT_EQ(voxels_of(read(folder, {.series = 0, .channel = 1})), "cd");
}

TEST_F(SliceNames, OtherDifferencesMakeSeries) {
  named({"well9_1", "well9_2", "well9_3", "well10_1", "well10_2", "well10_3", "zoomed"});
  EXPECT_EQ(list_series(folder).at(1).description, "well10_1.png to well10_3.png");
  EXPECT_EQ(voxels_of(read(folder, {.series = 1})), "def");
  EXPECT_EQ(voxels_of(read(folder, {.series = 2})), "g");
}

}  // namespace
}  // namespace voxlane::test
