// `voxlane measure`: a CSV row for each label.

#include <fmt/ranges.h>

#include <cmath>

#include "commands.hpp"
#include "inputs.hpp"
#include "voxlane/voxlane.hpp"

namespace voxlane::cli {
namespace {

std::string csv_of(const std::vector<LabelMeasures>& labels, const Geometry& grid,
                   bool with_intensity) {
  std::string text = fmt::format(
      "label,voxels,{},centroid_l,centroid_p,centroid_s,"
      "start_x,start_y,start_z,size_x,size_y,size_z{}\n",
      grid.dimension() == 3 ? "volume_mm3" : "area_mm2", with_intensity ? ",min,max,mean,std" : "");
  const auto add = std::back_inserter(text);
  for (const LabelMeasures& each : labels) {
    fmt::format_to(add, "{},{},{},{},{},{}", each.label, each.voxels, each.volume,
                   fmt::join(each.centroid, ","), fmt::join(each.start, ","),
                   fmt::join(each.size, ","));
    if (with_intensity && std::isnan(each.mean)) {
      text += ",,,,";
    } else if (with_intensity) {
      fmt::format_to(add, ",{},{},{},{}", each.min, each.max, each.mean, std::sqrt(each.variance));
    }
    text += '\n';
  }
  return text;
}

}  // namespace

void measure(const MeasureArguments& arguments, const JobOptions& options) {
  const bool is_printed = arguments.output == "-";
  if (!is_printed && lower_case_extension(arguments.output) != ".csv") {
    throw Error(fmt::format("the table's name must end in .csv, or be - to print it: {}",
                            arguments.output));
  }
  const Pipeline pipeline = pipeline_of(arguments.steps, options);
  protect_from_stats(arguments.output, options);
  const Job job(options);
  if (!is_printed) check_can_write(arguments.output);
  const Image labels = pipeline(load(arguments.input, arguments.scan, options));
  std::optional<Image> intensity;
  if (arguments.intensity)
    intensity = load(*arguments.intensity, arguments.intensity_scan, options);
  const std::string text = csv_of(measure_labels(labels, intensity, job.context()),
                                  labels.geometry(), intensity.has_value());
  is_printed ? fmt::print("{}", text) : write_text(arguments.output, text);
  job.finish();
}

}  // namespace voxlane::cli
