#include <sys/resource.h>

#include <csignal>

#include "files.hpp"

namespace voxlane::test {
namespace {

using Writing = Files;
using enum PixelType;

/// While it lives, no file can grow past a size, as on a full disk.
class FullDisk {
 public:
  explicit FullDisk(rlim_t bytes) : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    getrlimit(RLIMIT_FSIZE, &limit_);
    const rlimit small{bytes, limit_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &small);
  }
  ~FullDisk() {
    setrlimit(RLIMIT_FSIZE, &limit_);
    std::signal(SIGXFSZ, handler_);
  }

 private:
  void (*handler_)(int);
  rlimit limit_{};
};

TEST_F(Writing, AFullDiskIsReportedAndLeavesTheOldFile) {
  const Image image = noise(uint8, {{301, 203, 1}});
  for (const char* name : {"a.nii", "a.nii.gz", "a.nrrd", "a.mha", "a.tif", "a.png", "a.jpg"}) {
    const std::uintmax_t size = fs::file_size(save(name, image));
    const fs::path path = save(name, "old");
    for (const std::uintmax_t room : {std::uintmax_t{0}, size / 2, size - 1}) {
      const std::string cause = refusal(path, [&] {
        const FullDisk full(room);
        write(image, path);
      });
      EXPECT_THAT(cause, HasSubstr("too large")) << name;
      EXPECT_EQ(contents_of(path), "old");
      EXPECT_THAT(listing(), ElementsAre(name));
    }
    fs::remove(path);
  }
}

TEST_F(Writing, AFullDiskLeavesTheOldSlices) {
  const Image old = noise(uint8, {{3, 2, 2}});
  const fs::path path = save("slices/", old);
  const std::string cause = refusal(path, [&] {
    const FullDisk full(1000);
    write(noise(uint8, {{301, 203, 3}}), path);
  });
  EXPECT_THAT(cause, HasSubstr("too large"));
  EXPECT_EQ(voxels_of(read(path)), voxels_of(old));
  EXPECT_THAT(listing(), ElementsAre("slices"));
}

TEST_F(Writing, ABadPathIsRefused) {
  const Image image = noise(uint8, {{3, 2, 1}});
  EXPECT_THAT(write_refusal(image, folder / "no/a.nii"), HasSubstr("does not exist"));
  EXPECT_THAT(write_refusal(image, folder / "a.bmp"), HasSubstr("use .nii.gz"));
  for (const char* name : {"a.mhd", "a.nhdr", "a.hdr", "a.dcm"})
    EXPECT_THAT(write_refusal(image, folder / name), HasSubstr("read but not written"));
  fs::create_directory(folder / "folder.nii");
  EXPECT_THAT(write_refusal(image, folder / "folder.nii"), HasSubstr("not a regular file"));
  EXPECT_THAT(listing(), ElementsAre("folder.nii"));
}

TEST_F(Writing, AFormatThatCannotHoldTheImageSaysWhatToDo) {
  for (const char* name : {"a.png", "a.jpg"}) {
    EXPECT_THAT(write_refusal(noise(uint8, {{3, 2, 2}}), folder / name), HasSubstr("`slice`"));
    EXPECT_THAT(write_refusal(noise(float32, {}), folder / name), HasSubstr("`cast type=uint8`"));
    EXPECT_THAT(write_refusal(noise(uint8, {}, 5), folder / name), HasSubstr("components"));
  }
  EXPECT_THAT(write_refusal(noise(uint16, {}), folder / "a.jpg"), HasSubstr("`picture`"));
  const Image wide = noise(uint8, {{70000, 2, 1}});
  EXPECT_THAT(write_refusal(wide, folder / "a.nii"), HasSubstr("write .nrrd"));
  EXPECT_THAT(write_refusal(wide, folder / "a.jpg"), HasSubstr("write .png"));
  EXPECT_THAT(listing(), testing::IsEmpty());
}

TEST_F(Writing, TheOutputMayBeTheInput) {
  const Image image = noise(int16, oblique({9, 7, 5}));
  const fs::path path = save("a.nii", image);
  write(read(path), path);
  EXPECT_EQ(voxels_of(read(path)), voxels_of(image));
}

TEST_F(Writing, AReplacedFileKeepsItsPermissionsAndItsLinks) {
  const fs::path path = save("a.nii", "old");
  const fs::perms owner_only = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(path, owner_only);
  fs::create_symlink(path, folder / "link.nii");
  save("link.nii", noise(uint8, {{3, 2, 1}}));
  EXPECT_TRUE(fs::is_symlink(folder / "link.nii"));
  EXPECT_EQ(read(path).geometry().size, (Index{3, 2, 1}));
  EXPECT_EQ(fs::status(path).permissions(), owner_only);
}

}  // namespace
}  // namespace voxlane::test
