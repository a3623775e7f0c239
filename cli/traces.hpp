#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "named_region.hpp"
#include "output_file.hpp"

namespace voxlane::cli {

/// Each region's flow over time. Rows go straight to a CSV file, and the plot takes bounded memory.
class Traces {
 public:
  Traces(const std::vector<NamedRegion>& regions, const std::filesystem::path& csv);

  /// A flow of 0 was not measured.
  void add(std::int64_t frame, std::span<const double> flows);
  void finish();

  /// Of the measured flows; 0 if there is none.
  double mean(std::size_t region) const;

  std::string svg(std::string_view quantity) const;

 private:
  /// The extremes of successive maps, so that a long trace keeps its spikes. Both are 0 in a gap.
  struct Bin {
    double least = 0;
    double most = 0;

    void add(double flow);
  };

  struct Trace {
    std::string name;
    std::vector<Bin> bins{};
    double sum = 0;
    std::int64_t measured = 0;
  };

  void write_line(const std::string& line);
  void widen_bins();

  std::filesystem::path path_;
  io::OutputFile file_{path_};
  std::vector<Trace> traces_;
  std::int64_t first_frame_ = 0;
  std::int64_t maps_ = 0;
  std::int64_t maps_in_bin_ = 1;
};

}  // namespace voxlane::cli
