#include <fmt/ranges.h>

#include <algorithm>

#include "commands.hpp"
#include "inputs.hpp"
#include "voxlane/voxlane.hpp"

namespace voxlane::cli {
namespace {

constexpr const char* colin27 = "/usr/share/mricron/templates/ch2.nii.gz";

/// The middle slice across each axis, in the image's own range. Colour shows its first component.
std::vector<Image> views_of(const Image& image, const Context& context) {
  const Image grey = component(image, {0});
  if (image.geometry().dimension() == 2) return {picture(grey).evaluate(context)};
  std::vector<Image> views;
  for (const Axis axis : {Axis::z, Axis::y, Axis::x}) {
    views.push_back(picture(slice(grey, {axis})).evaluate(context));
  }
  return views;
}

/// Pictures on a black sheet, each in the middle of its cell.
Image contact_sheet(const std::vector<std::vector<Image>>& rows, const Context& context) {
  std::int64_t cell = 0;
  for (const Image& view : rows.front())
    cell = std::max(cell, std::ranges::max(view.geometry().size));
  const Geometry sheet{.size = {cell * std::ssize(rows.front()), cell * std::ssize(rows), 1}};
  std::vector<std::uint8_t> pixels(sheet.voxel_count());
  for (std::int64_t row = 0; row < std::ssize(rows); ++row) {
    for (std::int64_t column = 0; column < std::ssize(rows[row]); ++column) {
      const Image& view = rows[row][column];
      const auto [width, height, depth] = view.geometry().size;
      const std::int64_t left = column * cell + (cell - width) / 2;
      const std::int64_t top = row * cell + (cell - height) / 2;
      const auto source = view.to_vector<std::uint8_t>(context);
      for (std::int64_t y = 0; y < height; ++y) {
        std::copy_n(&source[y * width], width, &pixels[(top + y) * sheet.size[0] + left]);
      }
    }
  }
  return {std::move(pixels), sheet};
}

/// The tissue is at 100 and the blood at 300, with noise that the Gaussian calms.
Image tree_picture(const Image& tree, const Context& context) {
  const TransferFunction blood{.opacity = {{130, 0}, {170, 0.95}},
                               .colours = {{130, {0.9, 0.2, 0.15}}, {250, {1, 0.6, 0.4}}},
                               .thickness = 0.25};
  return render(gaussian(tree, {.sigma = 0.4}),
                {.camera = {.azimuth = 25, .elevation = 10, .zoom = 1.6}, .transfer = blood},
                context);
}

}  // namespace

void demo(const DemoArguments& arguments, const JobOptions& options) {
  if (arguments.input.empty() && !std::filesystem::exists(colin27)) {
    throw Error("the demo's MRI is missing: install the package mricron-data, or name an image");
  }
  const std::string input = arguments.input.empty() ? colin27 : arguments.input;
  const std::filesystem::path folder = arguments.folder;
  const auto volume_path = folder / "edges.nii.gz";
  const auto picture_path = folder / "edges.png";
  const auto tree_path = folder / "angiogram.nii.gz";
  const auto tree_picture_path = folder / "vessel-tree.png";
  for (const auto& file :
       {std::filesystem::path(input), volume_path, picture_path, tree_path, tree_picture_path})
    protect_from_stats(file, options);
  const Job job(options);
  const Context& context = job.context();

  const Image scan = load(input, arguments.scan, options).evaluate(Context({.device = "cpu"}));
  const Image edges = gradient_magnitude(gaussian(scan, {.sigma = 1.5})).evaluate(context);
  const Statistics times = context.statistics();
  std::filesystem::create_directories(folder);
  job.write(edges, volume_path);
  job.write(contact_sheet({views_of(scan, context), views_of(edges, context)}, context),
            picture_path);

  fmt::print("image    {} ({} {})\n", input, fmt::join(scan.geometry().size, "x"),
             name_of(scan.type()));
  fmt::print("steps    gaussian sigma=1.5 gradient_magnitude\n");
  fmt::print("device   {}: {}\n", context.device().name, context.device().description);
  fmt::print("time     {:.1f} ms", 1e3 * times.compute_seconds);
  if (times.compile_seconds > 0) {
    fmt::print(" with the upload, and {:.0f} ms to prepare kernels", 1e3 * times.compile_seconds);
  }
  fmt::print("\nvolume   {}\npicture  {}\n", volume_path.string(), picture_path.string());

  const Image tree = vessel_tree();
  job.write(tree, tree_path);
  fmt::print("\nimage    {} (generated)\n", tree_path.string());
  report_vessels(vessels(tree, {}, context), folder / "vessels", "a generated tree", job);
  job.write(tree_picture(tree, context), tree_picture_path);
  fmt::print("picture  {}\n", tree_picture_path.string());
  job.finish();
}

}  // namespace voxlane::cli
