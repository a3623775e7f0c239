#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "output_file.hpp"
#include "voxlane/image.hpp"

namespace voxlane::cli {

/// Averages a stream's maps of K² into pages of K, where each pixel's values are not 0. The
/// pages wait in a file, since there is no telling how many will come.
class ContrastPages {
 public:
  /// `every` maps make a page; with 0, all of them do.
  ContrastPages(const Geometry& frame, std::int64_t every, const std::filesystem::path& scratch);

  void add(std::span<const float> squared_contrast);

  /// Ends the last page, which may have fewer maps, and gives them all.
  Image finish();

  /// Of every page so far.
  Image overall() const { return {overall_.mean(), frame_}; }

 private:
  struct Sums {
    explicit Sums(std::int64_t pixels) : squares(pixels), counts(pixels) {}
    std::vector<float> mean() const;

    std::vector<double> squares;
    std::vector<std::int64_t> counts;
  };

  void end_page();

  Geometry frame_;
  std::int64_t every_;
  std::filesystem::path scratch_;
  io::OutputFile file_{scratch_};
  Sums page_{frame_.voxel_count()};
  Sums overall_{frame_.voxel_count()};
  std::int64_t maps_in_page_ = 0;
  std::int64_t pages_ = 0;
};

}  // namespace voxlane::cli
