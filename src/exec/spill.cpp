#include "exec/spill.hpp"

#include "core/os.hpp"

namespace voxlane {
namespace {

class SpillReader final : public VoxelReader {
 public:
  SpillReader(std::shared_ptr<const os::TemporaryFile> file, int64_t voxel_bytes)
      : file_(std::move(file)), voxel_bytes_(voxel_bytes) {}

  void read(int64_t first, std::span<std::byte> voxels) override {
    file_->read(first * voxel_bytes_, voxels);
  }

 private:
  std::shared_ptr<const os::TemporaryFile> file_;
  int64_t voxel_bytes_;
};

}  // namespace

void check_spill_room(int64_t bytes) {
  const int64_t free = os::TemporaryFile::free_bytes();
  if (bytes <= free) return;
  fail<OutOfMemory>(
      "this needs {} bytes of temporary files, and {} has {} free; TMPDIR chooses the folder",
      bytes, os::TemporaryFile::folder().string(), free);
}

Store spill_file(const Format& format, const Box& box) {
  const auto file = std::make_shared<const os::TemporaryFile>();
  const int64_t voxel_bytes = format.voxel_bytes();
  // Member by member: GCC 12 destroys a nested aggregate twice if a later initializer throws.
  Store store{box};
  store.source = {[=] { return std::make_unique<SpillReader>(file, voxel_bytes); }};
  store.write = [=](int64_t first, std::span<const std::byte> voxels) {
    file->write(first * voxel_bytes, voxels);
  };
  return store;
}

}  // namespace voxlane
