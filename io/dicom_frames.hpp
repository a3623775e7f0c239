#pragma once

// What the tags say of each frame of a DICOM file: its place, its scale, and when it was taken.

#include <compare>
#include <string>
#include <vector>

#include "space.hpp"
#include "volume.hpp"

namespace gdcm {
class DataSet;
}

namespace voxlane::io {

/// One slice: a classic file has one, an enhanced file many.
struct DicomFrame {
  /// Tells apart the images of one place and time.
  struct Channel {
    /// Its number, or else its time.
    double echo = 0;
    /// Magnitude or phase, for one.
    std::string image_type{};

    auto operator<=>(const Channel&) const = default;
  };
  /// Orders the images of one place and channel. Each field breaks the ties of the one before.
  struct Moment {
    double temporal_position = 0;
    std::string acquired{};
    std::vector<double> counters{};

    auto operator<=>(const Moment&) const = default;
  };

  bool has_position = false;
  Point position{0, 0, 0};
  Vector x_axis{1, 0, 0};
  Vector y_axis{0, 1, 0};
  /// The third is the slice thickness, which need not be the distance between slices.
  Vector spacing{1, 1, 1};
  Rescale rescale{};
  Channel channel{};
  Moment moment{};
};

std::vector<DicomFrame> frames_in(const gdcm::DataSet& file, std::int64_t count);

}  // namespace voxlane::io
