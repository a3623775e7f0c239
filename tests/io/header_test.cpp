// Headers as other programs write them. NIfTI and TIFF are in tests/python, where
// nibabel and tifffile write them.

#include "files.hpp"

namespace voxlane::test {
namespace {

class Nrrd : public Files {
 protected:
  fs::path nrrd(std::string_view fields, std::string_view data = "abcd") const {
    return save("a.nrrd", fmt::format("NRRD0004\nencoding: raw\n{}\n\n{}", fields, data));
  }
  fs::path placed(std::string_view space, std::string_view more) const {
    return nrrd(fmt::format(
        "type: uint8\ndimension: 3\nsizes: 2 1 2\nspace: {}\nspace origin: (10,20,30)\n{}", space,
        more));
  }
  template <class T>
  Image two_64_bit_values(T first, T second) const {
    return read(nrrd(fmt::format("type: {}\ndimension: 2\nsizes: 2 1\nendian: little",
                                 std::is_signed_v<T> ? "int64" : "uint64"),
                     bytes_of<T>({first, second})));
  }
};

TEST_F(Nrrd, RasMicronsBecomeLpsMillimetres) {
  const fs::path path =
      placed("RAS", "space directions: (2,0,0) (0,3,0) (0,0,4)\nspace units: \"um\" \"um\" \"um\"");
  expect_geometry(
      read(path).geometry(),
      {{2, 1, 2}, {0.002, 0.003, 0.004}, {-0.01, -0.02, 0.03}, {-1, 0, 0, 0, -1, 0, 0, 0, 1}},
      1e-15);
}

TEST_F(Nrrd, OneTimePointInRasBecomesLps) {
  const auto in = [&](std::string_view space) {
    return nrrd(fmt::format(
        "type: uint8\ndimension: 4\nsizes: 2 1 2 1\nspace: {}-anterior-superior-time\n"
        "space directions: (0,2,0,0) (3,0,0,0) (0,0,4,0) (0,0,0,1)\nspace origin: (1,2,3,0)\n"
        R"(space units: "micrometers" "micrometers" "micrometers" "s")",
        space));
  };
  expect_geometry(
      read(in("right")).geometry(),
      {{2, 1, 2}, {0.002, 0.003, 0.004}, {-0.001, -0.002, 0.003}, {0, -1, 0, -1, 0, 0, 0, 0, 1}},
      1e-15);
  expect_geometry(
      read(in("left")).geometry(),
      {{2, 1, 2}, {0.002, 0.003, 0.004}, {0.001, -0.002, 0.003}, {0, 1, 0, -1, 0, 0, 0, 0, 1}},
      1e-15);
}

TEST_F(Nrrd, WhatCannotBePlacedIsRefused) {
  EXPECT_THAT(read_refusal(placed("LPS", "space directions: (1,0,0) (0,1,0) (0,1,1)")),
              HasSubstr("45 degrees"));
  EXPECT_THAT(read_refusal(nrrd("type: uint8\ndimension: 4\nsizes: 2 1 1 2")), HasSubstr("4D"));
  EXPECT_THAT(read_refusal(nrrd("type: uint8\ndimension: 2\nsizes: 2 2\nunits: \"ell\" \"ell\"")),
              HasSubstr("\"ell\""));
}

TEST_F(Nrrd, AnAxisWithoutADirectionIsPlacedByItsSpacingOrItsEnds) {
  const auto with = [&](std::string_view fields) {
    return read(nrrd(fmt::format("type: uint8\ndimension: 2\nsizes: 2 2\n{}", fields))).geometry();
  };
  EXPECT_EQ(with("spacings: 2 -3\nunits: \"cm\" \"mm\""),
            (Geometry{{2, 2, 1}, {20, 3, 1}, {0, 0, 0}, {1, 0, 0, 0, -1, 0, 0, 0, 1}}));
  EXPECT_EQ(with("axis mins: 10 20\naxis maxs: 14 26\ncenters: cell node"),
            (Geometry{{2, 2, 1}, {2, 6, 1}, {11, 20, 0}}));
}

TEST_F(Nrrd, OneSliceInAVolumesSpaceKeepsItsPlace) {
  const fs::path path = nrrd(
      "type: uint8\ndimension: 2\nsizes: 2 2\nspace: LPS\nspace origin: (1,2,3)\n"
      "space directions: (0,2,0) (0,0,3)");
  EXPECT_EQ(read(path).geometry(),
            (Geometry{{2, 2, 1}, {2, 3, 1}, {1, 2, 3}, {0, 0, 1, 1, 0, 0, 0, 1, 0}}));
}

TEST_F(Nrrd, ATimePointIsChosenWhereverTheComponentsAre) {
  const auto with = [&](const char* sizes, const char* kinds, const char* data) {
    return nrrd(fmt::format("type: uint8\ndimension: 5\nsizes: {}\nkinds: {}", sizes, kinds), data);
  };
  EXPECT_EQ(
      voxels_of(read(with("2 2 1 1 2", "vector space space space time", "aAbBcCdD"), {.time = 1})),
      "cCdD");
  EXPECT_EQ(
      voxels_of(read(with("2 1 1 2 2", "space space space time list", "abcdABCD"), {.time = 1})),
      "cCdD");
  EXPECT_EQ(voxels_of(read(folder / "a.nrrd", {.time = 0, .channel = 1})), "AB");
}

TEST_F(Nrrd, ALongFieldIsRefusedButNotALongNote) {
  const auto with = [&](std::string_view start) {
    return nrrd(fmt::format("type: uint8\ndimension: 2\nsizes: 2 2\n{}{:x<5000}", start, ""));
  };
  for (const char* start : {"", ":=", "kinds: ", "Space: a:="})
    EXPECT_THAT(read_refusal(with(start)), HasSubstr("over 800 characters")) << start;
  for (const char* start : {"# ", "content: ", "Tags:=a: "})
    EXPECT_EQ(voxels_of(read(with(start))), "abcd") << start;
}

TEST_F(Nrrd, LinesAreSkippedBeforeBytes) {
  const std::string_view fields =
      "type: uint8\ndimension: 2\nsizes: 2 1\nline skip: 2\nbyte skip: 1";
  EXPECT_EQ(voxels_of(read(nrrd(fields, "one\r\ntwo\n-ab"))), "ab");
  EXPECT_THAT(read_refusal(nrrd(fields, "one\ntwo-ab")), HasSubstr("line"));
}

TEST_F(Nrrd, ComponentsOnTheLastAxisAreInterleaved) {
  const fs::path path =
      nrrd("type: uint8\ndimension: 3\nsizes: 3 1 2\nkinds: domain domain vector", "abcABC");
  EXPECT_EQ(voxels_of(read(path)), "aAbBcC");
}

TEST_F(Nrrd, ADetachedBigEndianFileIsReadPastItsOwnHeader) {
  save("b c.raw", "skip\x01\x02\x03\x04");
  for (const int skip : {4, -1}) {
    const std::string header = fmt::format(
        "NRRD0004\ntype: uint16\ndimension: 2\nsizes: 2 1\nendian: big\nencoding: raw\n"
        "byte skip: {}\ndata file: b c.raw\n",
        skip);
    EXPECT_THAT(read(save("a.nhdr", header)).to_vector<std::uint16_t>(), ElementsAre(0x102, 0x304));
  }
}

TEST_F(Nrrd, SixtyFourBitIntegersLoadExactlyOrNotAtAll) {
  EXPECT_THAT(two_64_bit_values<std::int64_t>(INT32_MIN, INT32_MAX).to_vector<std::int32_t>(),
              ElementsAre(INT32_MIN, INT32_MAX));
  EXPECT_THAT(two_64_bit_values<std::uint64_t>(0, UINT32_MAX).to_vector<std::uint32_t>(),
              ElementsAre(0, UINT32_MAX));
  EXPECT_THROW(two_64_bit_values<std::int64_t>(-1, UINT32_MAX), Error);
  EXPECT_THROW(two_64_bit_values<std::uint64_t>(0, UINT64_MAX), Error);
}

class MetaImage : public Files {
 protected:
  fs::path mhd(std::string_view fields, std::string_view data_file = "b c.raw") const {
    return save("a.mhd", fmt::format("NDims = 2\r\nDimSize = 2 1\r\nElementType = MET_USHORT\r\n"
                                     "{}\r\nElementDataFile = {}\r\n",
                                     fields, data_file));
  }
};

TEST_F(MetaImage, ADetachedBigEndianFileIsReadPastItsOwnHeader) {
  save("b c.raw", "skip\x01\x02\x03\x04");
  for (const int skip : {4, -1}) {
    const fs::path path = mhd(fmt::format("ElementByteOrderMSB = True\r\nHeaderSize = {}", skip));
    EXPECT_THAT(read(path).to_vector<std::uint16_t>(), ElementsAre(0x102, 0x304));
  }
}

TEST_F(MetaImage, ANegativeSpacingIsAFlippedAxis) {
  save("b c.raw", "abcd");
  EXPECT_EQ(read(mhd("ElementSpacing = 2 -3")).geometry(),
            (Geometry{{2, 1, 1}, {2, 3, 1}, {0, 0, 0}, {1, 0, 0, 0, -1, 0, 0, 0, 1}}));
}

TEST_F(MetaImage, DistanceUnitsAreApplied) {
  save("b c.raw", "abcd");
  expect_geometry(read(mhd("DistanceUnits = um\nElementSpacing = 2 3\nOffset = 10 20")).geometry(),
                  {{2, 1, 1}, {0.002, 0.003, 1}, {0.01, 0.02, 0}}, 1e-15);
  EXPECT_EQ(read(mhd("DistanceUnits = ?")).geometry(), (Geometry{{2, 1, 1}}));
  EXPECT_THAT(read_refusal(mhd("DistanceUnits = ell")), HasSubstr("\"ell\""));
}

TEST_F(MetaImage, AFourthAxisIsTime) {
  const fs::path path = save("a.mha",
                             "NDims = 4\nDimSize = 2 1 2 3\nElementSpacing = 2 3 4 5\n"
                             "ElementType = MET_UCHAR\nElementDataFile = LOCAL\nabcdefghijkl");
  EXPECT_THAT(read_refusal(path), HasSubstr("3 volumes; choose one with `time`, from 0 to 2"));
  EXPECT_THAT(read_refusal(path, {.time = 3}), HasSubstr("no time point 3, only 0 to 2"));
  EXPECT_THAT(read_refusal(path, {.series = 1}), HasSubstr("no series 1"));
  EXPECT_THAT(read_refusal(path, {.time = 0, .channel = 1}), HasSubstr("no channel 1"));
  const Image image = read(path, {.time = 1});
  EXPECT_EQ(voxels_of(image), "efgh");
  EXPECT_EQ(image.geometry(), (Geometry{{2, 1, 2}, {2, 3, 4}}));
}

TEST_F(MetaImage, AMisspeltHeaderIsRefusedWithNothingPrinted) {
  const std::string whole = contents_of(save("a.mha", noise(PixelType::uint8, {{2, 2, 2}})));
  const auto with = [&](std::string_view right, std::string_view wrong) {
    return read_refusal(
        save("a.mha", std::string(whole).replace(whole.find(right), right.size(), wrong)));
  };
  EXPECT_THAT(with("MET_UCHAR", "MET_UCHAX"), HasSubstr("MET_UCHAX"));
  EXPECT_THAT(with("Channels = 1", "Channels =;1"), HasSubstr("malformed number"));
  EXPECT_THAT(with("NDims", "NDimz"), HasSubstr("no NDims"));
  EXPECT_THAT(with("ObjectType =", "ObjectType x"), HasSubstr("without \"=\""));
}

TEST_F(MetaImage, AShortOrMalformedListIsRefused) {
  EXPECT_THAT(read_refusal(mhd("TransformMatrix = 1 0 0")), HasSubstr("3 numbers, not 4"));
  EXPECT_THAT(read_refusal(mhd("ElementSpacing = 0,5 0,5")), HasSubstr("malformed number"));
}

TEST_F(MetaImage, DataThatCannotBeReadIsNamed) {
  EXPECT_THAT(read_refusal(mhd("Offset = 0 0")), HasSubstr("b c.raw is missing"));
  EXPECT_THAT(read_refusal(mhd("Offset = 0 0", "LIST")), HasSubstr("several data files"));
  EXPECT_THAT(read_refusal(mhd("BinaryData = False", "LOCAL\n1 2")), HasSubstr("text"));
}

using Raw = Files;

TEST_F(Raw, TheOptionsStandInForAHeader) {
  const fs::path path = save("scan.nii", "skip\x01\x02\x03\x04more");
  const ReadOptions options{.raw_size = Index{1, 1, 2},
                            .raw_type = PixelType::uint16,
                            .raw_spacing = std::array{0.5, 1.0, 2.0},
                            .raw_offset = 4,
                            .raw_big_endian = true};
  for (const Image& image : {read(path, options), read_streamed(path, options)}) {
    EXPECT_THAT(image.to_vector<std::uint16_t>(), ElementsAre(0x102, 0x304));
    EXPECT_EQ(image.geometry(), (Geometry{{1, 1, 2}, {0.5, 1, 2}}));
  }
}

TEST_F(Raw, AWrongSizeOrTypeShowsInTheLength) {
  const fs::path path = save("a.raw", "abcdefgh");
  const auto with = [&](const Index& size) {
    return read_refusal(path, {.raw_size = size, .raw_type = PixelType::uint8});
  };
  EXPECT_THAT(read_refusal(path), HasSubstr("give `raw_size` and `raw_type`"));
  EXPECT_THAT(read_refusal(path, {.raw_size = Index{2, 2, 2}}), HasSubstr("both"));
  EXPECT_THAT(with({2, 2, 1}), HasSubstr("take 4 bytes, and 8 are there"));
  EXPECT_THAT(with({3, 3, 1}), HasSubstr("take 9 bytes, and 8 are there"));
  EXPECT_THAT(with({-2, -2, 2}), HasSubstr("at least 1"));
  EXPECT_THAT(with({1LL << 40, 1LL << 40, 1}), HasSubstr("impossible size"));
}

}  // namespace
}  // namespace voxlane::test
