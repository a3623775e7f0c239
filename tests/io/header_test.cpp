// Headers as other programs write them. NIfTI and TIFF are in tests/python/test_files.py, where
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
  EXPECT_THAT(read_refusal(in("left")), HasSubstr("left-anterior-superior"));
}

TEST_F(Nrrd, WhatCannotBePlacedIsRefused) {
  EXPECT_THAT(read_refusal(placed("LPS", "space directions: (1,0,0) (0,1,0) (0,1,1)")),
              HasSubstr("45 degrees"));
  EXPECT_THAT(read_refusal(placed("LAS", "space directions: (1,0,0) (0,1,0) (0,0,1)")),
              HasSubstr("left-anterior-superior"));
  EXPECT_THAT(read_refusal(nrrd("type: uint8\ndimension: 4\nsizes: 2 1 1 2")), HasSubstr("4D"));
  EXPECT_THAT(read_refusal(nrrd("type: uint8\ndimension: 2\nsizes: 2 2\nunits: \"ell\" \"ell\"")),
              HasSubstr("\"ell\""));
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

}  // namespace
}  // namespace voxlane::test
