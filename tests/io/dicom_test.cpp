#include <map>

#include "files.hpp"

namespace voxlane::test {
namespace {

/// A data set in explicit-VR little-endian, by part 5 of the standard.
class DataSet {
 public:
  DataSet& set(std::uint32_t tag, const std::string& vr, std::string value) {
    if (value.size() % 2 != 0) value += vr == "UI" ? '\0' : ' ';
    const auto size = static_cast<std::uint16_t>(value.size());
    const bool long_form = vr == "OW" || vr == "SQ";
    elements_[tag] =
        shorts({tag >> 16, tag}) + vr + (long_form ? shorts({0, size, 0}) : shorts({size})) + value;
    return *this;
  }
  DataSet& set(std::uint32_t tag, std::uint32_t value) { return set(tag, "US", shorts({value})); }
  DataSet& set(std::uint32_t tag, const std::vector<DataSet>& items) {
    std::string value;
    for (const DataSet& item : items) {
      const std::string body = item.bytes();
      value += shorts({0xfffe, 0xe000, static_cast<std::uint32_t>(body.size()), 0}) + body;
    }
    return set(tag, "SQ", value);
  }

  /// Makes the pixel data one fragment of lossless JPEG.
  DataSet& set_jpeg(const std::string& jpeg) {
    syntax_ = "1.2.840.10008.1.2.4.70";
    const auto size = static_cast<std::uint32_t>(jpeg.size());
    elements_[0x7fe0'0010] =
        shorts({0x7fe0, 0x0010}) + "OB" +
        shorts({0, 0xffff, 0xffff, 0xfffe, 0xe000, 0, 0, 0xfffe, 0xe000, size, 0}) + jpeg +
        shorts({0xfffe, 0xe0dd, 0, 0});
    return *this;
  }

  std::string bytes() const {
    std::string all;
    for (const auto& [tag, element] : elements_) all += element;
    return all;
  }

  std::string file(const std::string& sop_class = "1.2.840.10008.5.1.4.1.1.2") const {
    const std::string meta =
        DataSet().set(0x0002'0002, "UI", sop_class).set(0x0002'0010, "UI", syntax_).bytes();
    const std::string length = shorts({static_cast<std::uint32_t>(meta.size()), 0});
    return std::string(128, '\0') + "DICM" + DataSet().set(0x0002'0000, "UL", length).bytes() +
           meta + DataSet(*this).set(0x0008'0016, "UI", sop_class).bytes();
  }

 private:
  static std::string shorts(std::initializer_list<std::uint32_t> values) {
    return bytes_of(std::vector<std::uint16_t>(values.begin(), values.end()));
  }

  std::map<std::uint32_t, std::string> elements_;
  std::string syntax_ = "1.2.840.10008.1.2.1";
};

constexpr std::uint32_t position = 0x0020'0032;
constexpr std::uint32_t orientation = 0x0020'0037;
constexpr std::uint32_t intercept = 0x0028'1052;
constexpr std::uint32_t slope = 0x0028'1053;
constexpr std::uint32_t pixels = 0x7fe0'0010;

/// Slice z of an oblique series, 2.5 mm apart. Its three pixels are 10 z, 10 z + 1 and 10 z + 2.
DataSet slice(int z) {
  const auto first = static_cast<std::int16_t>(10 * z);
  return DataSet()
      .set(0x0010'0010, "PN", "Doe^Jane")
      .set(0x0020'000e, "UI", "1.2.3")
      .set(0x0020'0011, "IS", "4")
      .set(position, "DS", fmt::format("5\\{}\\{}", 6 - 2.0 * z, 7 + 1.5 * z))
      .set(orientation, "DS", R"(1\0\0\0\0.6\0.8)")
      .set(0x0028'0002, 1)
      .set(0x0028'0004, "CS", "MONOCHROME2")
      .set(0x0028'0010, 1)
      .set(0x0028'0011, 3)
      .set(0x0028'0030, "DS", "0.8\\0.5")
      .set(0x0028'0100, 16)
      .set(0x0028'0101, 16)
      .set(0x0028'0102, 15)
      .set(0x0028'0103, 1)
      .set(pixels, "OW",
           bytes_of<std::int16_t>({first, static_cast<std::int16_t>(first + 1),
                                   static_cast<std::int16_t>(first + 2)}));
}

/// One row in which each pixel equals its prediction: half the range, for the first.
std::string flat_jpeg(std::uint8_t precision, std::uint8_t width) {
  return bytes_of<std::uint8_t>(
             {0xff, 0xd8, 0xff, 0xc3, 0, 11, precision, 0, 1, 0, width, 1, 1, 0x11, 0}) +
         bytes_of<std::uint8_t>({0xff, 0xc4, 0, 20, 0, 1}) + std::string(16, '\0') +
         bytes_of<std::uint8_t>({0xff, 0xda, 0, 8, 1, 1, 0, 1, 0, 0, 0x1f, 0xff, 0xd9});
}

class Dicom : public Files {
 protected:
  /// Replaces the folder's contents. The files have no extension, as on a scanner's disc.
  fs::path series(const std::vector<DataSet>& slices) const {
    for (const std::string& name : listing()) fs::remove(folder / name);
    for (std::size_t i = 0; i < slices.size(); ++i) save(fmt::format("IM{}", i), slices[i].file());
    return folder;
  }
};

TEST_F(Dicom, SlicesAreStackedByPositionAmongStrayFiles) {
  series({slice(2), slice(0), slice(1)});
  save("notes.txt", "not an image");
  save("report", DataSet().set(0x0020'000e, "UI", "9").file("1.2.840.10008.5.1.4.1.1.88.11"));
  const Image image = read(folder);
  EXPECT_THAT(image.to_vector<std::int16_t>(), ElementsAre(0, 1, 2, 10, 11, 12, 20, 21, 22));
  expect_geometry(image.geometry(),
                  {{3, 1, 3}, {0.5, 0.8, 2.5}, {5, 6, 7}, {1, 0, 0, 0, 0.6, -0.8, 0, 0.8, 0.6}},
                  1e-14);
}

TEST_F(Dicom, OneFileIsOneSliceInItsPlace) {
  const Image image = read(series({slice(0), slice(2)}) / "IM1");
  EXPECT_THAT(image.to_vector<std::int16_t>(), ElementsAre(20, 21, 22));
  EXPECT_EQ(image.geometry().origin, (Point{5, 2, 10}));
}

TEST_F(Dicom, AnImgFileIsDicomUnlessItHasAHeader) {
  const fs::path path = save("a.img", slice(2).file());
  EXPECT_THAT(read(path).to_vector<std::int16_t>(), ElementsAre(20, 21, 22));
  save("a.hdr", contents_of(save("b.nii", noise(PixelType::uint8, {{5, 2, 1}})))
                    .replace(108, 4, 4, '\0')
                    .replace(344, 3, "ni1"));
  EXPECT_EQ(voxels_of(read(path)), std::string(10, '\0'));
}

TEST_F(Dicom, AJpegHeaderMustAgreeWithTheTags) {
  const auto with = [&](std::uint8_t precision, std::uint8_t width) {
    return series({slice(0).set_jpeg(flat_jpeg(precision, width))});
  };
  EXPECT_THAT(read(with(12, 3)).to_vector<std::int16_t>(), ElementsAre(2048, 2048, 2048));
  for (const std::uint8_t precision : {0, 17, 208})
    EXPECT_THAT(read_refusal(with(precision, 3)), HasSubstr("precision"));
  EXPECT_THAT(read_refusal(with(12, 4)), HasSubstr("size"));
}

TEST_F(Dicom, CompressedPixelsUnderADamagedTagAreRefused) {
  std::string file = slice(0).set_jpeg(flat_jpeg(12, 3)).file();
  file[file.find("\xe0\x7f")] = '\x88';
  EXPECT_THAT(read_refusal(save("a.dcm", file)), HasSubstr("(7f88,0010) is damaged"));
}

TEST_F(Dicom, EachSliceHasItsOwnRescaleInATypeThatHoldsIt) {
  const auto with = [&](std::uint32_t tag, const char* value) {
    return read(series({slice(0), slice(1).set(tag, "DS", value)}));
  };
  EXPECT_THAT(with(intercept, "-1024").to_vector<std::int16_t>(),
              ElementsAre(0, 1, 2, -1014, -1013, -1012));
  EXPECT_THAT(with(slope, "+4000").to_vector<std::int32_t>(),
              ElementsAre(0, 1, 2, 40000, 44000, 48000));
  EXPECT_THAT(with(slope, "0.25").to_vector<float>(), ElementsAre(0, 1, 2, 2.5, 2.75, 3));
}

TEST_F(Dicom, BitsAboveBitsStoredAreNotPartOfTheValue) {
  DataSet twelve_bits = slice(0).set(0x0028'0101, 12).set(0x0028'0102, 11);
  twelve_bits.set(pixels, "OW", bytes_of<std::uint16_t>({0x0fff, 0x8001, 0x0800}));
  EXPECT_THAT(read(series({twelve_bits})).to_vector<std::int16_t>(), ElementsAre(-1, 1, -2048));
}

TEST_F(Dicom, ColourPlanesAreInterleaved) {
  DataSet rgb = slice(0).set(0x0028'0002, 3).set(0x0028'0004, "CS", "RGB").set(0x0028'0006, 1);
  rgb.set(0x0028'0011, 2).set(0x0028'0100, 8).set(0x0028'0101, 8).set(0x0028'0102, 7);
  rgb.set(0x0028'0103, 0).set(pixels, "OW", "rRgGbB");
  EXPECT_EQ(voxels_of(read(series({rgb}))), "rgbRGB");
}

TEST_F(Dicom, AnEnhancedFilesFramesHaveTheirOwnPositionsAndSlopes) {
  const auto frame = [](const char* at, const char* factor) {
    return DataSet()
        .set(0x0020'9113, {DataSet().set(position, "DS", at)})
        .set(0x0028'9145, {DataSet().set(intercept, "DS", "0").set(slope, "DS", factor)});
  };
  DataSet file = slice(0).set(0x0028'0008, "IS", "2");
  file.set(pixels, "OW", bytes_of<std::int16_t>({1, 2, 3, 4, 5, 6}));
  EXPECT_THAT(read_refusal(series({file})), HasSubstr("2 frames"));

  file.set(0x5200'9230, {frame(R"(5\4\8.5)", "10"), frame(R"(5\6\7)", "1")});
  const Image image = read(save("a.dcm", file.file("1.2.840.10008.5.1.4.1.1.2.1")));
  EXPECT_THAT(image.to_vector<std::int16_t>(), ElementsAre(4, 5, 6, 10, 20, 30));
  EXPECT_EQ(image.geometry().origin, (Point{5, 6, 7}));
}

TEST_F(Dicom, SlicesOffOneGridAreRefusedWithoutNamingThePatient) {
  const std::map<std::string, DataSet> third_slices{
      {"missing slice", slice(3)},
      {"several images per slice position", slice(1)},
      {"gantry tilt", slice(2).set(position, "DS", R"(6\2\10)")},
      {"orientation", slice(2).set(orientation, "DS", R"(0\1\0\0\0\1)")},
      {"pixel spacing", slice(2).set(0x0028'0030, "DS", "1\\1")},
      {"size", slice(2).set(0x0028'0011, 2)},
      {"no positions", slice(2).set(position, "DS", "")},
      {"mosaic", slice(2).set(0x0008'0008, "CS", "ORIGINAL\\MOSAIC")},
      {"numbers 4, 5", slice(2).set(0x0020'000e, "UI", "1.2.4").set(0x0020'0011, "IS", "5")}};
  for (const auto& [cause, third] : third_slices)
    EXPECT_THAT(read_refusal(series({slice(0), slice(1), third})),
                testing::AllOf(HasSubstr(cause), testing::Not(HasSubstr("Doe"))));
}

TEST_F(Dicom, ALastSliceCutShortAtAnyByteDoesNotDropOutOfItsSeries) {
  series({slice(0), slice(1)});
  const std::string whole = slice(2).file();
  for (std::size_t size = 0; size < whole.size(); ++size) {
    save("last.dcm", whole.substr(0, size));
    EXPECT_THAT(read_refusal(folder), testing::ContainsRegex("last.dcm: .*truncated")) << size;
  }
}

}  // namespace
}  // namespace voxlane::test
