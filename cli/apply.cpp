// `voxlane apply`.

#include <fmt/format.h>

#include "commands.hpp"
#include "inputs.hpp"
#include "point_file.hpp"
#include "voxlane/voxlane.hpp"

namespace voxlane::cli {
namespace {

/// The height S of a plane in which the transform acts on L and P alone, if it is such a one.
std::optional<double> plane_of(const Transform& transform) {
  std::optional<double> height;
  for (const auto& [m, translation, vectors, is_bspline] : transform.links()) {
    if (m[2] != 0 || m[5] != 0 || m[6] != 0 || m[7] != 0 || m[8] != 1 || translation[2] != 0)
      return {};
    if (!vectors) continue;
    const Geometry& grid = vectors->geometry();
    if (vectors->components() == 3 || grid.direction[6] != 0 || grid.direction[7] != 0) return {};
    height = grid.origin[2];
  }
  return height.value_or(0);
}

void warn_of_folds(const Transform& transform, const Context& context) {
  if (!folds(transform, context)) return;
  fmt::print(stderr,
             "voxlane: warning: the transform folds, so in places its inverse is one of several\n");
}

void apply_to_points(const ApplyArguments& arguments, const Transform& transform, const Job& job) {
  if (arguments.like || arguments.labels || arguments.interpolation || arguments.value)
    throw Error(
        "--like, --labels, --interpolation and --value are for images, and IN holds points");
  const bool prints = arguments.output == "-";
  if (!prints && !is_point_file(arguments.output))
    throw Error("points are written to a .csv, .tsv, .txt or .pts file, or - to print them");
  const std::optional<double> plane = plane_of(transform);
  const PointFile file(arguments.input, plane ? 2 : 3);
  std::vector points = file.points();
  for (Point& point : points) point[2] = plane.value_or(point[2]);
  points = (arguments.inverse ? transform_points_back : transform_points)(transform, points,
                                                                          job.context());
  if (arguments.inverse) warn_of_folds(transform, job.context());
  for (std::size_t i = 0; i < points.size(); ++i) {
    if (std::isfinite(points[i][0] + points[i][1] + points[i][2])) continue;
    throw Error(fmt::format("{}, line {}: {}", arguments.input, file.line_of(i),
                            arguments.inverse ? "no point was found that the transform takes there"
                                              : "the transform is not finite there"));
  }
  const std::string text = file.text_with(points);
  prints ? fmt::print("{}", text) : write_text(arguments.output, text);
}

/// Resamples through the inverse, and says where that is in doubt.
Image resample_back(const Image& image, ResampleOptions options, const Geometry& grid,
                    const Context& context) {
  const Transform forward = options.transform;
  const Inverse inverse = invert(forward, grid);
  options.transform = inverse.transform;
  const std::vector links = forward.links();
  if (links.size() == 1 && !links[0].vectors) return resample(image, options);

  const double voxel =
      *std::min_element(grid.spacing.begin(), grid.spacing.begin() + grid.dimension());
  const std::vector results =
      evaluate({resample(image, options), inverse.residual > 0.01 * voxel}, context);
  warn_of_folds(forward, context);
  if (const Summary missed = summarize(results[1], context); missed.max > 0) {
    fmt::print(stderr,
               "voxlane: warning: no inverse was found for {:.0f} of {} voxels, which are wrong\n",
               missed.mean * static_cast<double>(missed.count), missed.count);
  }
  return results[0];
}

void apply_to_image(const ApplyArguments& arguments, const Transform& transform, const Job& job,
                    const JobOptions& options) {
  const Image image = load(arguments.input, options);
  const Geometry grid = (arguments.like ? load(*arguments.like, options) : image).geometry();
  const ResampleOptions settings{
      .like = grid,
      .transform = transform,
      .interpolation = arguments.labels ? Interpolation::nearest
                                        : arguments.interpolation.value_or(Interpolation::linear),
      .value = arguments.value.value_or(0)};
  const Image result = arguments.inverse ? resample_back(image, settings, grid, job.context())
                                         : resample(image, settings);
  // Labels must not be rescaled to fit a picture.
  arguments.labels ? job.write(result, arguments.output)
                   : write_result(result, image, arguments.output, job);
}

}  // namespace

void apply(const ApplyArguments& arguments, const JobOptions& options) {
  for (const std::string& path : {arguments.transform, arguments.input, arguments.output})
    protect_from_stats(path, options);
  for (const std::string& kept : {arguments.transform, arguments.like.value_or("")}) {
    std::error_code is_missing;
    if (std::filesystem::equivalent(kept, arguments.output, is_missing) &&
        !std::filesystem::equivalent(kept, arguments.input, is_missing)) {
      throw Error(fmt::format("the result would replace {}", kept));
    }
  }
  const Job job(options);
  const Transform transform = read_transform(arguments.transform);
  is_point_file(arguments.input) ? apply_to_points(arguments, transform, job)
                                 : apply_to_image(arguments, transform, job, options);
  job.finish();
}

}  // namespace voxlane::cli
