#include <fmt/format.h>

#include <algorithm>

#include "commands.hpp"
#include "inputs.hpp"
#include "voxlane/voxlane.hpp"

namespace voxlane::cli {
namespace {

/// Whether `output` is a PNG or JPEG file, and cannot hold `type`.
bool is_picture_without(PixelType type, const std::filesystem::path& output) {
  const std::string extension = lower_case_extension(output);
  if (type == PixelType::uint8) return false;
  if (extension == ".png") return type != PixelType::uint16;
  return extension == ".jpg" || extension == ".jpeg";
}

/// A filtered picture goes back to its own type, and anything else is spread over uint8.
void write_as_picture(const Image& result, const Image& input, const std::string& output,
                      const Job& job) {
  const Context& context = job.context();
  std::string remedy;
  if (input.geometry().dimension() == 2 && !is_picture_without(input.type(), output)) {
    job.write(cast(result, {input.type()}), output);
    remedy = fmt::format("it is cast back to {}", name_of(input.type()));
  } else {
    const Image values = result.evaluate(context);
    const Summary summary = summarize(values, context);
    job.write(cast(rescale(values, {.upper = 255}), {PixelType::uint8}), output);
    remedy = fmt::format("{:g} to {:g} is shown as 0 to 255", summary.min, summary.max);
  }
  fmt::print(stderr, "voxlane: note: {} cannot hold {}, so {}\n", output, name_of(result.type()),
             remedy);
}

}  // namespace

void note_lost_geometry(const Geometry& geometry, const std::string& output) {
  const std::string extension = lower_case_extension(output);
  const bool is_jpeg = extension == ".jpg" || extension == ".jpeg";
  if (!is_jpeg && extension != ".png" && extension != ".tif" && extension != ".tiff") return;
  const Geometry plain;
  std::vector<std::string_view> lost;
  if (is_jpeg && (geometry.spacing[0] != 1 || geometry.spacing[1] != 1))
    lost.emplace_back("spacing");
  if (geometry.origin != plain.origin) lost.emplace_back("origin");
  if (geometry.direction != plain.direction) lost.emplace_back("orientation");
  if (lost.empty()) return;
  fmt::print(stderr, "voxlane: note: {} cannot hold the image's {}; .nii.gz and .nrrd can\n",
             output, fmt::join(lost, " or "));
}

void write_result(const Image& result, const Image& input, const std::string& output,
                  const Job& job) {
  if (result.geometry().dimension() == 2 && is_picture_without(result.type(), output)) {
    write_as_picture(result, input, output, job);
  } else {
    job.write(result, output);
  }
}

void run(const RunArguments& arguments, const JobOptions& options) {
  const Pipeline pipeline = pipeline_of(arguments.steps, options);
  protect_from_stats(arguments.output, options);
  const Job job(options);
  const Image input = load(arguments.input, arguments.scan, options);
  const Image result = pipeline(input);
  write_result(result, input, arguments.output, job);
  // A picture is made to be looked at, and needs no place.
  if (std::ranges::count(arguments.steps, "picture") == 0)
    note_lost_geometry(result.geometry(), arguments.output);
  job.finish();
}

}  // namespace voxlane::cli
