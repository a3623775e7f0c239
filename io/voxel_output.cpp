#include "voxel_output.hpp"

#include <algorithm>

namespace voxlane::io {
namespace {

class WholeOutput : public Output {
 public:
  WholeOutput(const std::filesystem::path& path, const Layout& layout, Encode encode)
      : file_(path), raster_(layout), next_(raster_.bytes().data()), encode_(encode) {}

  void write(std::span<const std::byte> bytes) override {
    next_ = std::ranges::copy(bytes, next_).out;
  }

  void commit() override {
    encode_(raster_, file_);
    file_.commit();
  }

 private:
  OutputFile file_;
  Raster raster_;
  std::byte* next_;
  Encode encode_;
};

}  // namespace

std::unique_ptr<Output> start_raw(const std::filesystem::path& path, const Layout& layout,
                                  std::span<const std::byte> header) {
  auto file = std::make_unique<OutputFile>(path, std::ssize(header) + layout.byte_count());
  file->write(header);
  return file;
}

std::unique_ptr<Output> start_whole(const std::filesystem::path& path, const Layout& layout,
                                    Encode encode) {
  return std::make_unique<WholeOutput>(path, layout, encode);
}

}  // namespace voxlane::io
