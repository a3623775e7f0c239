#include "files.hpp"

namespace voxlane::test {
namespace {

using Damage = Files;

constexpr std::array names{"a.nii", "a.nii.gz", "a.nrrd", "a.mha", "a.tif", "a.png", "a.jpg"};

TEST_F(Damage, AFileCutShortAtAnyByteIsRefused) {
  for (const std::string name : names) {
    const bool flat = name == "a.png" || name == "a.jpg";
    const Image image = noise(PixelType::uint8, {{9, 7, flat ? 1 : 3}});
    const std::string whole = contents_of(save(name, image));
    // A TIFF ends with the last page's two resolutions, which only the first page needs.
    const std::size_t needed = whole.size() - (name == "a.tif" ? 16 : 0);
    for (std::size_t size = 0; size < needed; ++size)
      EXPECT_NE(read_refusal(save(name, whole.substr(0, size))), "") << size;
  }
}

TEST_F(Damage, TextUnderAnImagesNameIsRefused) {
  std::string text;
  for (int line = 0; line < 50; ++line) text += "<html>404 Not Found</html>\n";
  for (const char* name : names) EXPECT_NE(read_refusal(save(name, text)), "");
  EXPECT_THAT(read_refusal(save("a.dcm", text)), HasSubstr("not DICOM"));
  EXPECT_THAT(read_refusal(save("a.html", text)), HasSubstr("extension"));
}

TEST_F(Damage, AMissingFileAndAnEmptyFolderAreRefused) {
  EXPECT_THAT(read_refusal(folder / "a.nii"), HasSubstr("no such file"));
  EXPECT_THAT(read_refusal(folder), HasSubstr("no DICOM"));
}

TEST_F(Damage, AHeaderThatPromisesTerabytesIsRefusedWithoutAllocating) {
  std::string nifti = contents_of(save("a.nii", noise(PixelType::uint8, {{2, 2, 2}})));
  nifti.replace(42, 6, bytes_of<std::int16_t>({30000, 30000, 30000}));
  EXPECT_THAT(read_refusal(save("a.nii", nifti)), HasSubstr("promises"));
  for (const char* encoding : {"raw", "gzip"}) {
    const std::string nrrd = fmt::format(
        "NRRD0004\ntype: uint8\ndimension: 3\nsizes: 30000 30000 30000\nencoding: {}\n\nabc",
        encoding);
    EXPECT_THAT(read_refusal(save("a.nrrd", nrrd)), HasSubstr("promises"));
  }
  const auto meta = [&](std::int64_t side) {
    return save("a.mha", fmt::format("NDims = 3\nDimSize = {0} {0} {0}\nElementType = MET_SHORT\n"
                                     "ElementDataFile = LOCAL\nabc",
                                     side));
  };
  EXPECT_THAT(read_refusal(meta(30000)), HasSubstr("promises"));
  EXPECT_THAT(read_refusal(meta(2'000'000'000)), HasSubstr("impossible size"));
}

}  // namespace
}  // namespace voxlane::test
