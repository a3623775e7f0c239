#include <zlib.h>

#include "files.hpp"

namespace voxlane::test {
namespace {

using Gzip = Files;

/// Several pieces long, with runs of zeros, repeats and noise.
Image mixed_content() {
  const Geometry geometry{{131, 127, 67}};
  std::vector<float> voxels(geometry.voxel_count());
  std::mt19937 random(1);
  for (std::size_t i = 0; i < voxels.size(); ++i)
    if (const std::size_t band = i / 90'001 % 3; band > 0)
      voxels[i] = static_cast<float>(band == 1 ? random() % 16 : random());
  return {std::move(voxels), geometry};
}

TEST_F(Gzip, TheFileIsOneMemberThatZlibInflates) {
  for (const Image& image : {mixed_content(), noise(PixelType::uint8, {{1024, 512, 3}})}) {
    const std::string plain = contents_of(save("a.nii", image));
    std::string packed = contents_of(save("a.nii.gz", image));
    std::string inflated(plain.size(), '\0');
    z_stream stream{};
    ASSERT_EQ(inflateInit2(&stream, 16 + MAX_WBITS), Z_OK);
    stream.next_in = reinterpret_cast<Bytef*>(packed.data());
    stream.avail_in = packed.size();
    stream.next_out = reinterpret_cast<Bytef*>(inflated.data());
    stream.avail_out = inflated.size();
    EXPECT_EQ(inflate(&stream, Z_FINISH), Z_STREAM_END);
    EXPECT_EQ(stream.avail_in, 0);
    inflateEnd(&stream);
    EXPECT_TRUE(inflated == plain);
  }
}

TEST_F(Gzip, TheVoxelsDoNotDependOnTheThreadCount) {
  const Image image = mixed_content();
  for (const int threads : {1, 2, 7}) {
    write(image, folder / "b.nii.gz", Context({.threads = threads}));
    EXPECT_TRUE(voxels_of(read(folder / "b.nii.gz")) == voxels_of(image)) << threads;
  }
}

TEST_F(Gzip, AFileOfManyMembersIsRead) {
  const Image image = mixed_content();
  const std::string plain = contents_of(save("a.nii", image));
  const fs::path path = folder / "members.nii.gz";
  for (std::size_t start = 0; start < plain.size(); start += 9001) {
    const std::string member = plain.substr(start, 9001);
    gzFile file = gzopen(path.c_str(), "ab1");
    gzwrite(file, member.data(), member.size());
    gzclose(file);
  }
  EXPECT_TRUE(voxels_of(read(path)) == voxels_of(image));
}

TEST_F(Gzip, OneFlippedBitIsNoticed) {
  std::string packed = contents_of(save("a.nii.gz", noise(PixelType::uint8, {{64, 64, 8}})));
  packed[packed.size() / 2] ^= 1;
  EXPECT_THAT(read_refusal(save("a.nii.gz", packed)), HasSubstr("damaged"));
}

}  // namespace
}  // namespace voxlane::test
