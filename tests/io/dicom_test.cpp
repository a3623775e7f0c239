#include <cmath>
#include <map>
#include <tuple>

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

  DataSet& set_real(std::uint32_t tag, double value) {
    return set(tag, "FD", bytes_of<double>({value}));
  }

  /// Makes the pixel data one fragment, by default of lossless JPEG.
  DataSet& set_compressed(const std::string& fragment, const std::string& syntax = "4.70") {
    syntax_ = "1.2.840.10008.1.2." + syntax;
    const auto size = static_cast<std::uint32_t>(fragment.size());
    elements_[0x7fe0'0010] =
        shorts({0x7fe0, 0x0010}) + "OB" +
        shorts({0, 0xffff, 0xffff, 0xfffe, 0xe000, 0, 0, 0xfffe, 0xe000, size, 0}) + fragment +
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

constexpr std::uint32_t series_uid = 0x0020'000e;
constexpr std::uint32_t series_number = 0x0020'0011;
constexpr std::uint32_t instance_number = 0x0020'0013;
constexpr std::uint32_t frame_count = 0x0028'0008;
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
    return series({slice(0).set_compressed(flat_jpeg(precision, width))});
  };
  EXPECT_THAT(read(with(12, 3)).to_vector<std::int16_t>(), ElementsAre(2048, 2048, 2048));
  for (const std::uint8_t precision : {0, 17, 208})
    EXPECT_THAT(read_refusal(with(precision, 3)), HasSubstr("precision"));
  EXPECT_THAT(read_refusal(with(12, 4)), HasSubstr("size"));
}

TEST_F(Dicom, DamageToAnyByteOfCompressedPixelsEndsInAResultOrARefusal) {
  const std::string jfif("\xff\xe0\0\x10JFIF\0\1\1\0\0\1\0\1\0\0", 18);
  std::vector<std::uint32_t> rle_table{2, 64, 66};
  rle_table.resize(16);
  // GDCM 3.2 decodes no RLE frame that is smaller than its table.
  const DataSet rle = slice(0)
                          .set(0x0028'0011, 64)
                          .set_compressed(bytes_of(rle_table) + "\xc1\x08\xc1" + '\0', "5");
  const DataSet jpeg = slice(0).set_compressed(flat_jpeg(12, 3).insert(2, jfif));
  for (const auto& [whole, width] : {std::pair{jpeg, 3}, {rle, 64}}) {
    const std::string file = whole.file();
    EXPECT_EQ(read(save("a.dcm", file)).to_vector<std::int16_t>(),
              std::vector<std::int16_t>(width, 2048));
    for (std::size_t at = file.find("\xe0\x7f"); at < file.size(); ++at) {
      for (const int byte : {0, 255, file[at] + 1, file[at] - 2}) {
        const fs::path path =
            save("a.dcm", std::string(file).replace(at, 1, 1, static_cast<char>(byte)));
        try {
          EXPECT_EQ(read(path).geometry().size, (Index{width, 1, 1}));
        } catch (const Error& error) {
          EXPECT_THAT(error.what(), HasSubstr("a.dcm: ")) << at;
        }
      }
    }
  }
  // GDCM's JPEG library prints what it finds.
  testing::internal::GetCapturedStderr();
  testing::internal::CaptureStderr();
}

TEST_F(Dicom, AJpegWhoseMarkersDoNotLeadToItsEndIsRefused) {
  const std::string whole = flat_jpeg(12, 3);
  const std::string cut = whole.substr(0, whole.size() - 2);
  for (const std::string& jpeg : {cut, cut + "\xff\xfe\xff\xd9"})
    EXPECT_THAT(read_refusal(series({slice(0).set_compressed(jpeg)})),
                HasSubstr("truncated or damaged"));
}

TEST_F(Dicom, ValuesThatACodecWouldDecodeInOtherBytesThanTheTagsGiveAreRefused) {
  const std::string jpeg_ls = flat_jpeg(8, 3).replace(3, 1, "\xf7");
  std::vector<std::uint8_t> jpeg_2000{0xff, 0x4f, 0xff, 0x51, 0, 41, 0, 0, 0, 0, 0, 3, 0, 0, 0, 1};
  jpeg_2000.resize(41);
  jpeg_2000.insert(jpeg_2000.end(), {1, 7, 1, 1, 0});
  for (const DataSet& file : {slice(0).set_compressed(jpeg_ls, "4.80"),
                              slice(0).set_compressed(bytes_of(jpeg_2000), "4.90")})
    EXPECT_THAT(read_refusal(series({file})), HasSubstr("precision"));
}

TEST_F(Dicom, ClaimsOfMoreThanTheFileHoldsAreRefusedBeforeAnyPixelIsRead) {
  const auto refused = [&](const std::string& file) {
    const fs::path path = save("a.dcm", file);
    return refusal(path, [&] { read_streamed(path); });
  };
  const DataSet vast = slice(0).set(0x0028'0010, 40000).set(0x0028'0011, 40000);
  const std::string vast_jpeg = flat_jpeg(12, 3).replace(7, 4, "\x9c\x40\x9c\x40");
  EXPECT_THAT(refused(vast.file()), HasSubstr("promises"));
  EXPECT_THAT(refused(DataSet(vast).set_compressed(vast_jpeg).file()), HasSubstr("promises"));
  DataSet film = slice(0).set(frame_count, "IS", "2000000000").set(0x0018'1063, "DS", "40");
  EXPECT_THAT(refused(film.file()), HasSubstr("promises"));
  EXPECT_THAT(refused(film.set_compressed(flat_jpeg(12, 3)).file()), HasSubstr("promise"));
  std::string long_pixels = slice(0).file();
  long_pixels[long_pixels.find("OW") + 7] = '\xf0';
  EXPECT_THAT(refused(long_pixels), HasSubstr("(7fe0,0010) promises"));
  std::string long_element = slice(0).set(0x0009'1001, "OW", "ab").file();
  long_element[long_element.find("OW") + 7] = '\xf0';
  EXPECT_THAT(refused(long_element), HasSubstr("(0009,1001) promises"));
}

TEST_F(Dicom, CompressedPixelsUnderADamagedTagAreRefused) {
  std::string file = slice(0).set_compressed(flat_jpeg(12, 3)).file();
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

TEST_F(Dicom, AModalityTableStandsInPlaceOfTheRescale) {
  const auto with = [&](std::int16_t bits, const std::string& entries) {
    const DataSet table = DataSet()
                              .set(0x0028'3002, "SS", bytes_of<std::int16_t>({4, -1, bits}))
                              .set(0x0028'3006, "OW", entries);
    return series(
        {slice(0).set(0x0028'3000, {table}).set(pixels, "OW", bytes_of<std::int16_t>({-7, 0, 9}))});
  };
  EXPECT_THAT(read(with(16, bytes_of<std::uint16_t>({5, 60000, 7, 8}))).to_vector<std::uint16_t>(),
              ElementsAre(5, 60000, 8));
  EXPECT_THAT(read(with(8, "abcd")).to_vector<std::uint16_t>(), ElementsAre('a', 'b', 'd'));
  EXPECT_THAT(read_refusal(with(16, "abcd")), HasSubstr("lookup table is damaged"));
}

TEST_F(Dicom, TheOnlyRealWorldMappingCountsWhereThereIsNoRescale) {
  const DataSet mapping = DataSet().set_real(0x0040'9224, 3).set_real(0x0040'9225, 0.5);
  DataSet file = slice(1).set(0x0040'9096, {mapping});
  EXPECT_THAT(read(series({file})).to_vector<float>(), ElementsAre(8, 8.5, 9));
  EXPECT_THAT(read(series({file.set(slope, "DS", "2")})).to_vector<std::int16_t>(),
              ElementsAre(20, 22, 24));
}

TEST_F(Dicom, ADosesPlanesLieAtTheirOffsetsAndAreScaled) {
  DataSet dose = slice(0).set(frame_count, "IS", "2").set(0x3004'000c, "DS", "0\\-2.5");
  dose.set(0x3004'000e, "DS", "0.5").set(slope, "DS", "1").set(intercept, "DS", "0");
  const Image image =
      read(series({dose.set(pixels, "OW", bytes_of<std::int16_t>({1, 2, 3, 4, 5, 6}))}));
  EXPECT_THAT(image.to_vector<float>(), ElementsAre(2, 2.5, 3, 0.5, 1, 1.5));
  expect_geometry(image.geometry(),
                  {{3, 1, 2}, {0.5, 0.8, 2.5}, {5, 8, 5.5}, {1, 0, 0, 0, 0.6, -0.8, 0, 0.8, 0.6}},
                  1e-14);
}

TEST_F(Dicom, AnUltrasoundFilmHasTimePointsAndTheSpacingOfItsRegion) {
  DataSet region = DataSet().set(0x0018'6024, 3).set(0x0018'6026, 3);
  region.set_real(0x0018'602c, 0.025).set_real(0x0018'602e, 0.05);
  DataSet film =
      slice(0).set(position, "DS", "").set(0x0028'0030, "DS", "").set(0x0018'6011, {region});
  film.set(frame_count, "IS", "2").set(0x0018'1063, "DS", "40");
  series({film.set(pixels, "OW", bytes_of<std::int16_t>({1, 2, 3, 4, 5, 6}))});
  const Image image = read(folder, {.time = 1});
  EXPECT_THAT(image.to_vector<std::int16_t>(), ElementsAre(4, 5, 6));
  EXPECT_THAT(image.geometry().spacing, ElementsAre(0.25, 0.5, 1));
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
      {"several images per slice position", slice(1).set(instance_number, "IS", "7")},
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

TEST_F(Dicom, ASeriesIsChosenByItsNumberWhateverLiesBesideIt) {
  const auto in = [](DataSet file, const char* number) {
    return file.set(series_uid, "UI", fmt::format("1.{}", number)).set(series_number, "IS", number);
  };
  series({slice(0), slice(1), slice(5).set(orientation, "DS", R"(0\1\0\0\0\1)"), in(slice(2), "7"),
          in(slice(3).set(0x0028'0004, "CS", "PALETTE COLOR"), "9")});
  EXPECT_THAT(read_refusal(folder), HasSubstr("4 series (numbers 7, 9, 4001, 4002)"));
  EXPECT_THAT(read(folder, {.series = 7}).to_vector<std::int16_t>(), ElementsAre(20, 21, 22));
  EXPECT_THAT(read(folder, {.series = 4001}).to_vector<std::int16_t>(),
              ElementsAre(0, 1, 2, 10, 11, 12));
  EXPECT_THAT(read_refusal(folder, {.series = 9}), HasSubstr("palette"));
  EXPECT_THAT(read_refusal(folder, {.series = 4}), HasSubstr("no series 4"));
  EXPECT_EQ(list_series(folder).at(2).size, (Index{3, 1, 2}));
}

TEST_F(Dicom, EchoesAreChannelsAndRepeatsAreInTheOrderOfTheirTimes) {
  std::vector<DataSet> slices;
  for (const int time : {2, 0, 1}) {
    for (const int echo : {2, 1}) {
      for (const int z : {0, 1}) {
        const auto value = static_cast<std::int16_t>(100 * time + 10 * echo + z);
        slices.push_back(slice(z)
                             .set(0x0008'0032, "TM", fmt::format("1200{:02}.5", 5 * time + z))
                             .set(0x0018'0086, "IS", std::to_string(echo))
                             .set(instance_number, "IS", std::to_string(slices.size()))
                             .set(pixels, "OW", bytes_of<std::int16_t>({value, 0, 0})));
      }
    }
  }
  EXPECT_THAT(read_refusal(series(slices)), testing::ContainsRegex("2 channels.*3 volumes"));
  EXPECT_THAT(read(folder, {.time = 2, .channel = 0}).to_vector<std::int16_t>(),
              ElementsAre(210, 0, 0, 211, 0, 0));
  EXPECT_THAT(read(folder, {.time = 0, .channel = 1}).to_vector<std::int16_t>(),
              ElementsAre(20, 0, 0, 21, 0, 0));
  // A later image must not move up into the place of one that is lost.
  fs::remove(folder / "IM7");
  EXPECT_THAT(read_refusal(folder, {.time = 0, .channel = 0}), HasSubstr("a slice is missing"));
}

TEST_F(Dicom, ACopyOfAFileIsPassedOverButNotAnotherImageInItsPlace) {
  EXPECT_EQ(read(series({slice(0), slice(1), slice(1)})).geometry().size[2], 2);
  series({slice(1), slice(1).set(pixels, "OW", "abcdef")});
  EXPECT_THAT(read_refusal(folder), HasSubstr("nothing says which of them came first"));
}

TEST_F(Dicom, ADiscIsReadThroughItsFolders) {
  fs::create_directories(folder / "ST0/SE0");
  for (const int z : {0, 1}) save(fmt::format("ST0/SE0/IM{}", z), slice(z).file());
  EXPECT_THAT(read_refusal(folder), HasSubstr("folders inside it are not searched"));
  save("DICOMDIR", DataSet().file("1.2.840.10008.1.3.10"));
  EXPECT_EQ(read(folder).geometry().size[2], 2);
}

TEST_F(Dicom, AListNamesNoPatient) {
  const auto listed = [&](const char* name, const char* description) {
    return list_series(save(name, slice(0).set(0x0008'103e, "LO", description).file())).at(0);
  };
  const Series plain = listed("head.dcm", "T1 axial");
  EXPECT_EQ(std::tie(plain.name, plain.description), std::tuple("head.dcm", "T1 axial"));
  const Series named = listed("DOE_J.MR.4.IMA", "jane's T1");
  EXPECT_EQ(std::tie(named.name, named.description), std::tuple("series 4", ""));
}

/// Linear interpolation is exact for a value that is linear in the place.
double ramp_at(const Point& place) {
  return 100 * place[0] + 50 * place[1] + 20 * place[2];
}

TEST_F(Dicom, ARegriddedTiltedSeriesWithAGapHasItsValuesInTheirPlaces) {
  // The table moves along S, while the columns lean by 37 degrees.
  std::vector<DataSet> slices;
  for (const double height : {0, 1, 2, 4, 5}) {
    std::vector<std::int16_t> values;
    for (int y = 0; y < 12; ++y)
      for (int x = 0; x < 3; ++x)
        values.push_back(static_cast<std::int16_t>(
            std::lround(ramp_at({5 + 0.5 * x, 6 + 0.8 * y, height + 0.6 * y}))));
    slices.push_back(slice(0)
                         .set(position, "DS", fmt::format("5\\6\\{}", height))
                         .set(orientation, "DS", R"(1\0\0\0\0.8\0.6)")
                         .set(0x0028'0010, 12)
                         .set(0x0028'0030, "DS", "1\\0.5")
                         .set(intercept, "DS", "-1000")
                         .set(pixels, "OW", bytes_of(values)));
  }
  EXPECT_THAT(read_refusal(series(slices)), HasSubstr("`regrid`"));
  const Image image = read_streamed(folder, {.regrid = Interpolation::linear});
  expect_geometry(image.geometry(),
                  {{3, 15, 6}, {0.5, 1, 0.8}, {5, 6, 0}, {1, 0, 0, 0, 0.8, -0.6, 0, 0.6, 0.8}},
                  1e-14);
  const std::vector<float> values = image.to_vector<float>();
  for (std::int64_t z = 0; z < 6; ++z)
    for (std::int64_t y = 3; y < 12; ++y)
      EXPECT_NEAR(values[2 + 3 * (y + 15 * z)],
                  ramp_at(image.geometry().point_at({2, y, z})) - 1000, 1e-3);
  EXPECT_EQ(values[3 * 14], ramp_at({5, 6, 0}) - 1000) << "beside the slices is their least value";
}

TEST_F(Dicom, RegriddingKeepsTheSlicesThatLieOnTheGrid) {
  series({slice(0), slice(1), slice(4)});
  EXPECT_THAT(read(folder, {.regrid = Interpolation::nearest}).to_vector<std::int16_t>(),
              ElementsAre(0, 1, 2, 10, 11, 12, 10, 11, 12, 40, 41, 42, 40, 41, 42));
  series({slice(0), slice(1)});
  EXPECT_EQ(voxels_of(read(folder, {.regrid = Interpolation::cubic})), voxels_of(read(folder)));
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
