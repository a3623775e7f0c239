#include "contrast_pages.hpp"

#include <cmath>
#include <fstream>
#include <utility>

#include "refuse.hpp"
#include "voxlane/stream.hpp"

namespace voxlane::cli {
namespace {

class PageReader : public VoxelReader {
 public:
  explicit PageReader(const std::filesystem::path& path) : file_(path, std::ios::binary) {}

  void read(std::int64_t first, std::span<std::byte> voxels) override {
    file_.seekg(first * size_of(PixelType::float32));
    file_.read(reinterpret_cast<char*>(voxels.data()), std::ssize(voxels));
    if (!file_) io::refuse("a temporary file cannot be read back");
  }

 private:
  std::ifstream file_;
};

}  // namespace

std::vector<float> ContrastPages::Sums::mean() const {
  std::vector<float> contrast(squares.size());
  for (std::size_t i = 0; i < contrast.size(); ++i) {
    if (!(squares[i] > 0)) continue;
    contrast[i] = static_cast<float>(std::sqrt(squares[i] / static_cast<double>(counts[i])));
  }
  return contrast;
}

ContrastPages::ContrastPages(const Geometry& frame, std::int64_t every,
                             const std::filesystem::path& scratch)
    : frame_(frame), every_(every), scratch_(scratch) {}

void ContrastPages::add(std::span<const float> squared_contrast) {
  for (std::size_t i = 0; i < squared_contrast.size(); ++i) {
    page_.squares[i] += squared_contrast[i];
    page_.counts[i] += squared_contrast[i] != 0 ? 1 : 0;
  }
  if (++maps_in_page_ == every_) end_page();
}

void ContrastPages::end_page() {
  const std::vector<float> page = page_.mean();
  io::naming_the_file("write", scratch_, [&] { file_.write(std::as_bytes(std::span(page))); });
  for (std::size_t i = 0; i < page.size(); ++i) {
    overall_.squares[i] += std::exchange(page_.squares[i], 0);
    overall_.counts[i] += std::exchange(page_.counts[i], 0);
  }
  maps_in_page_ = 0;
  ++pages_;
}

Image ContrastPages::finish() {
  if (maps_in_page_ > 0) end_page();
  io::naming_the_file("write", scratch_, [&] { file_.commit(); });
  Geometry geometry = frame_;
  geometry.size[2] = pages_;
  return stream_in({[path = scratch_] { return std::make_unique<PageReader>(path); }},
                   PixelType::float32, geometry);
}

}  // namespace voxlane::cli
