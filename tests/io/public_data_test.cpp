// Files from other programs, in the folder that VOXLANE_TEST_DATA names.

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <map>
#include <nlohmann/json.hpp>
#include <numeric>

#include "files.hpp"

namespace voxlane::test {
namespace {

using nlohmann::json;

class PublicData : public Files {
 protected:
  void SetUp() override {
    Files::SetUp();
    const char* variable = std::getenv("VOXLANE_TEST_DATA");
    if (!variable) GTEST_SKIP() << "VOXLANE_TEST_DATA is not set";
    data = variable;
  }

  fs::path data;
};

/// Every case that is refused, with words that its message must hold. All others must be read.
const std::map<std::string, std::string> causes{
    {"dicom/gantry_tilt", "gantry tilt"},
    {"dicom/missing_slice", "missing slice"},
    {"dicom/two_echoes", "several images per slice position"},
    {"dicom/two_series", "2 series (numbers 1, 2)"},
    {"meta/raw_missing.mhd", "raw_missing.raw is missing"},
    {"meta/short_raw.mhd", "truncated"},
    {"nibabel/0.dcm", "Siemens mosaic"},
    {"nibabel/functional.nii", "4D image of 20 volumes"},
    {"nifti/sform_shear.nii", "sheared"},
    {"nifti/sform_shear_with_qform.nii", "sheared"},
    {"nifti/truncated.nii", "truncated"},
    {"nrrd/data_file_missing.nhdr", "data_file_missing.raw is missing"},
    {"pydicom/MR_truncated.dcm", "truncated"},
    {"pydicom/rtplan.dcm", "pixel data"},
    {"pynrrd/BallBinary30x30x30_bz2.nrrd", "bzip2"},
    {"tiff/imagej_two_channels.tif", "2 channels"}};

template <class... T>
std::vector<double> values_among(const Image& image) {
  std::vector<double> values;
  const auto take = [&](const auto& voxels) { values.assign(voxels.begin(), voxels.end()); };
  ((image.type() == pixel_type_of<T>() ? take(image.to_vector<T>()) : void()), ...);
  return values;
}

void expect_near(std::span<const double> actual, const json& expected, double absolute,
                 double relative) {
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const double value = expected[i];
    EXPECT_NEAR(actual[i], value, absolute + relative * std::abs(value)) << i;
  }
}

// The tolerances are those that come with the data.
void expect_case(const Image& image, const json& expected) {
  const Geometry& geometry = image.geometry();
  ASSERT_EQ(geometry.size, expected["size"].get<Index>());
  expect_near(geometry.spacing, expected["spacing"], 0, 1e-3);
  expect_near(geometry.origin, expected["origin"], 1e-3, 0);
  expect_near(geometry.direction, expected["direction"], 2e-3, 0);

  auto values = values_among<std::uint8_t, std::int8_t, std::uint16_t, std::int16_t, std::uint32_t,
                             std::int32_t, float, double>(image);
  for (const json& probe : expected.value("probes", json::array())) {
    const auto [x, y, z] = probe["index"].get<Index>();
    const double value = values[x + geometry.size[0] * (y + geometry.size[1] * z)];
    expect_near(std::array{value}, json::array({probe["value"]}), 0, 1e-4);
  }
  EXPECT_EQ(std::erase_if(values, [](double value) { return std::isnan(value); }),
            expected.value("nan_count", 0));
  const auto [min, max] = std::ranges::minmax(values);
  const double mean =
      std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
  expect_near(std::array{min, max, mean}, {expected["min"], expected["max"], expected["mean"]}, 0,
              1e-4);
}

TEST_F(PublicData, EveryFormatCaseIsReadRightOrRefusedWithItsCause) {
  for (const json& expected : json::parse(contents_of(data / "formats/expected.json"))) {
    const std::string name = expected["path"];
    SCOPED_TRACE(name);
    if (causes.contains(name) || expected.contains("refuse")) {
      EXPECT_THAT(read_refusal(data / "formats" / name), HasSubstr(causes.at(name)));
    } else {
      const Image image = read(data / "formats" / name);
      expect_case(image, expected);
      const Image streamed = read_streamed(data / "formats" / name);
      EXPECT_EQ(streamed.type(), image.type());
      EXPECT_EQ(streamed.geometry(), image.geometry());
      EXPECT_TRUE(voxels_of(streamed) == voxels_of(image));
    }
  }
}

TEST_F(PublicData, TheOptionThatARefusalNamesOpensTheFile) {
  const std::map<std::string, ReadOptions> options{{"`series`", {.series = 2}},
                                                   {"`time`", {.time = 19}},
                                                   {"`channel`", {.channel = 1}},
                                                   {"`regrid`", {.regrid = Interpolation::linear}}};
  int opened = 0;
  for (const auto& [name, cause] : causes) {
    const fs::path path = data / "formats" / name;
    for (const auto& [option, chosen] : options) {
      if (read_refusal(path).find(option) == std::string::npos) continue;
      EXPECT_TRUE(voxels_of(read_streamed(path, chosen)) == voxels_of(read(path, chosen))) << name;
      ++opened;
    }
  }
  EXPECT_EQ(opened, 8);
}

TEST_F(PublicData, EveryScanIsRead) {
  int scans = 0;
  for (const auto& entry : fs::recursive_directory_iterator(data / "volumes")) {
    if (entry.is_directory() || entry.path().extension() == ".txt") continue;
    EXPECT_GE(read(entry).geometry().voxel_count(), 1'000'000) << entry;
    ++scans;
  }
  EXPECT_GE(scans, 17);
}

TEST_F(PublicData, CompressedAndEnhancedDicomCutShortAtAnyByteIsRefused) {
  const fs::path compressed = *fs::directory_iterator(data / "formats/dicom/jpeg_lossless");
  for (const fs::path& path : {compressed, data / "formats/dicom/enhanced_ct.dcm"}) {
    const std::string whole = contents_of(path);
    for (std::size_t size = 1; size < whole.size(); ++size)
      EXPECT_THAT(read_refusal(save("a.dcm", whole.substr(0, size))), HasSubstr("truncated"))
          << size;
  }
}

}  // namespace
}  // namespace voxlane::test
