// `voxlane apply`.

#include <fmt/format.h>

#include <set>

#include "commands.hpp"
#include "inputs.hpp"
#include "options.hpp"
#include "point_file.hpp"
#include "voxlane/voxlane.hpp"

namespace voxlane::cli {
namespace {

/// The height S of a plane in which the transform acts on L and P alone, if it is such a one.
std::optional<double> plane_of(const Transform& transform) {
  std::optional<double> height;
  for (const Transform::Link& link : transform.links()) {
    const auto& m = link.matrix;
    if (m[2] != 0 || m[5] != 0 || m[6] != 0 || m[7] != 0 || m[8] != 1 || link.translation[2] != 0)
      return {};
    if (!link.vectors) continue;
    const Geometry& grid = link.vectors->geometry();
    if (link.vectors->components() == 3 || grid.direction[6] != 0 || grid.direction[7] != 0)
      return {};
    height = grid.origin[2];
  }
  return height.value_or(0);
}

void warn_of_folds(const Transform& transform, const Context& context) {
  if (!folds(transform, context)) return;
  fmt::print(stderr,
             "voxlane: warning: the transform folds, so in places its inverse is one of several\n");
}

/// As in ITK, a field does not move what lies beyond it, though it may hold a scan's whole motion.
void warn_of_points_beyond(const Transform& transform, std::vector<Point> points,
                           const Context& context) {
  std::set<std::size_t> beyond;
  for (const Transform::Link& link : transform.links()) {
    if (!link.vectors) {
      points = transform_points(Transform::affine(link.matrix, link.translation), points, context);
      continue;
    }
    const auto warp = link.is_bspline ? Transform::bspline : Transform::displacement;
    const std::vector pushed = transform_points(warp(0 * *link.vectors + 1), points, context);
    for (std::size_t i = 0; i < points.size(); ++i)
      if (pushed[i] == points[i]) beyond.insert(i);
    points = transform_points(warp(*link.vectors), points, context);
  }
  if (beyond.empty()) return;
  fmt::print(stderr,
             "voxlane: warning: {} of {} points lie beyond a field or B-spline, which does not "
             "move them\n",
             beyond.size(), points.size());
}

/// 1 where the result comes from an image on `grid`, and 0 elsewhere.
Image coverage(Geometry grid, ResampleOptions options) {
  // A few ones in its place spare reading it twice.
  const Geometry whole = grid;
  for (int axis = 0; axis < grid.dimension(); ++axis) {
    grid.size[axis] = std::min<std::int64_t>(whole.size[axis], 2);
    grid.spacing[axis] *=
        static_cast<double>(whole.size[axis]) / static_cast<double>(grid.size[axis]);
    const double inwards = (grid.spacing[axis] - whole.spacing[axis]) / 2;
    for (int i = 0; i < 3; ++i) grid.origin[i] += inwards * grid.direction[3 * i + axis];
  }
  options.interpolation = Interpolation::nearest;
  options.value = 0;
  return resample(Image(std::vector<std::uint8_t>(grid.voxel_count(), 1), grid), options);
}

void warn_if_empty(const Image& covered, const Context& context) {
  if (summarize(covered, context).max > 0) return;
  fmt::print(stderr,
             "voxlane: warning: all of the result lies beyond IN; check --like and --inverse\n");
}

void apply_to_points(const ApplyArguments& arguments, const Transform& transform, const Job& job) {
  if (arguments.like || arguments.labels || arguments.interpolation || arguments.value)
    throw Error(
        "--like, --labels, --interpolation and --value are for images, and IN holds points");
  const bool prints = arguments.output == "-";
  if (!prints && !is_point_file(arguments.output))
    throw Error("points are written to a .csv, .tsv, .txt, .pts or .fcsv file, or - to print them");
  const std::optional<double> plane = plane_of(transform);
  const PointFile file(arguments.input, plane ? 2 : 3);
  if (file.has_unnamed_numbers()) {
    fmt::print(
        stderr,
        "voxlane: warning: {} has no header, so the first {} numbers of a row are its "
        "point; if they hold an id or decimal commas, add a header row and use decimal points\n",
        arguments.input, plane ? 2 : 3);
  }
  std::vector given = file.points();
  for (Point& point : given) point[2] = plane.value_or(point[2]);
  const std::vector points = (arguments.inverse ? transform_points_back : transform_points)(
      transform, given, job.context());
  if (arguments.inverse) warn_of_folds(transform, job.context());
  for (std::size_t i = 0; i < points.size(); ++i) {
    if (std::isfinite(points[i][0] + points[i][1] + points[i][2])) continue;
    throw Error(fmt::format("{}, line {}: {}", arguments.input, file.line_of(i),
                            arguments.inverse ? "no point was found that the transform takes there"
                                              : "the transform is not finite there"));
  }
  warn_of_points_beyond(transform, arguments.inverse ? points : given, job.context());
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
  const Image covered = coverage(image.geometry(), options);
  if (links.size() == 1 && !links[0].vectors) {
    warn_if_empty(covered, context);
    return resample(image, options);
  }

  const double voxel =
      *std::min_element(grid.spacing.begin(), grid.spacing.begin() + grid.dimension());
  const std::vector results =
      evaluate({resample(image, options), inverse.residual > 0.01 * voxel, covered}, context);
  warn_if_empty(results[2], context);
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
  const std::string extension = lower_case_extension(arguments.output);
  if (arguments.labels && (extension == ".jpg" || extension == ".jpeg"))
    throw Error("JPEG would mix the labels; write a .png");
  ScanOptions scan = arguments.scan;
  if (arguments.labels && scan.regrid) scan.regrid = Interpolation::nearest;
  const Image image = load(arguments.input, scan, options);
  const Geometry grid =
      (arguments.like ? load(*arguments.like, arguments.like_scan, options) : image).geometry();
  const ResampleOptions settings{
      .like = grid,
      .transform = transform,
      .interpolation = arguments.labels ? Interpolation::nearest
                                        : arguments.interpolation.value_or(Interpolation::linear),
      .value = arguments.value.value_or(0)};
  if (!arguments.inverse) warn_if_empty(coverage(image.geometry(), settings), job.context());
  const Image result = arguments.inverse ? resample_back(image, settings, grid, job.context())
                                         : resample(image, settings);
  // Labels must not be rescaled to fit a picture.
  arguments.labels ? job.write(result, arguments.output)
                   : write_result(result, image, arguments.output, job);
  note_lost_geometry(grid, arguments.output);
}

}  // namespace

void apply(const ApplyArguments& arguments, const JobOptions& options) {
  for (const std::string& path : {arguments.transform, arguments.input, arguments.output})
    protect_from_stats(path, options);
  const auto is_replaced = [&](const std::string& path) {
    std::error_code is_missing;
    return std::filesystem::equivalent(path, arguments.output, is_missing);
  };
  if (is_replaced(arguments.transform))
    throw Error(fmt::format("the result would replace {}", arguments.transform));
  if (arguments.like && is_replaced(*arguments.like) && !is_replaced(arguments.input))
    throw Error(fmt::format("the result would replace {}", *arguments.like));
  const Job job(options);
  const Transform transform = read_transform(arguments.transform);
  is_point_file(arguments.input) ? apply_to_points(arguments, transform, job)
                                 : apply_to_image(arguments, transform, job, options);
  job.finish();
}

void add_apply_options(CLI::App& command, ApplyArguments& arguments) {
  const auto add_file = [&](const char* name, std::string& path, const char* help) {
    command.add_option(name, path, help)->type_name("")->required();
  };
  add_file("TRANSFORM", arguments.transform,
           "ITK's .h5, .tfm, .txt or .mat, or an image of LPS displacements");
  add_file("IN", arguments.input, "An image, or points in LPS mm as .csv, .tsv, .txt or .pts");
  add_file("OUT", arguments.output, "An image, or points in the layout of IN; - prints points");
  add_optional(
      command, "--like", arguments.like,
      "An image whose grid the result gets (default: IN's own); it takes --like-series and so "
      "on");
  add_scan_options(command, arguments.scan);
  add_scan_options(command, arguments.like_scan, "like");
  command.add_flag("--inverse", arguments.inverse, "Go the other way");
  CLI::Option* labels = command.add_flag("--labels", arguments.labels,
                                         "IN is a label map: keep its type, and mix no values");
  command
      .add_option_function<std::string>(
          "--interpolation",
          [&](const std::string& name) {
            arguments.interpolation = name == "nearest" ? Interpolation::nearest
                                      : name == "cubic" ? Interpolation::cubic
                                                        : Interpolation::linear;
          },
          "nearest, linear or cubic (default: linear)")
      ->check(CLI::IsMember({"nearest", "linear", "cubic"}).description(""))
      ->type_name("WHICH")
      ->excludes(labels);
  add_optional(command, "--value", arguments.value, "What stands beyond IN (default: 0)")
      ->type_name("NUMBER");
  command.footer(
      "Images and points travel in opposite directions. A registration's transform takes points\n"
      "of the fixed scan to the moving one, and thereby pulls the moving image onto the fixed:\n"
      "  voxlane apply transform.h5 moving.nii.gz on_fixed.nii.gz --like fixed.nii.gz\n"
      "  voxlane apply transform.h5 fixed_points.csv in_moving.csv\n"
      "  voxlane apply transform.h5 fixed.nii.gz on_moving.nii.gz --like moving.nii.gz --inverse\n"
      "  voxlane apply transform.h5 moving_points.csv in_fixed.csv --inverse");
}

}  // namespace voxlane::cli
