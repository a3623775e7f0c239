#include "render_command.hpp"

#include <fmt/format.h>

#include <set>

#include "inputs.hpp"
#include "refuse.hpp"
#include "signals.hpp"
#include "staged_files.hpp"
#include "voxlane/io.hpp"

namespace voxlane::cli {
namespace {

/// The names of one turntable have one length, so that they sort.
std::filesystem::path turntable_file(std::filesystem::path output, int index, int count) {
  const std::size_t digits = std::max<std::size_t>(3, fmt::formatted_size("{}", count - 1));
  return output.replace_filename(fmt::format("{}_{:0{}}{}", output.stem().string(), index, digits,
                                             output.extension().string()));
}

/// The steps may take minutes, so a picture that cannot be saved is refused first.
void check_picture_files(const RenderArguments& arguments, const JobOptions& options) {
  const std::set<std::string> formats{".png", ".jpg", ".jpeg", ".tif", ".tiff"};
  if (!formats.contains(lower_case_extension(arguments.output)))
    io::refuse("cannot write {}: a picture is a .png, .jpg or .tif file", arguments.output);
  const int count = arguments.turntable.value_or(1);
  for (int index = 0; index < count; ++index) {
    std::filesystem::path file = arguments.output;
    if (arguments.turntable) file = turntable_file(file, index, count);
    protect_from_stats(file, options);
    for (const std::string& input : {arguments.input, arguments.labels.value_or("")}) {
      std::error_code is_missing;
      if (std::filesystem::equivalent(input, file, is_missing))
        io::refuse("the picture would replace {}; choose another name", input);
    }
    if (index == 0 || std::filesystem::exists(file)) check_can_write(file);
  }
}

void write_turntable(const Renderer& renderer, const RenderOptions& first,
                     const std::filesystem::path& output, int count, Job& job) {
  job.hide_evaluations();
  const HeldSignals held;
  io::StagedFiles files(std::filesystem::absolute(output).parent_path());
  for (int index = 0; index < count; ++index) {
    job.show_progress(static_cast<double>(index) / count);
    RenderOptions turned = first;
    turned.camera.azimuth += 360.0 * index / count;
    write(renderer.render(turned),
          files.add(turntable_file(output, index, count).filename().string()), job.context());
    if (HeldSignals::has_arrived()) throw Cancelled("stopped by a signal");
  }
  job.show_progress(1);
  files.commit();
  if (const auto next = turntable_file(output, count, count); std::filesystem::exists(next)) {
    fmt::print(stderr, "voxlane: warning: {} was already there, and is not of this turn\n",
               next.string());
  }
}

}  // namespace

void render_pictures(const RenderArguments& arguments, const JobOptions& options) {
  const Pipeline pipeline = pipeline_of(arguments.steps, options);
  check_picture_files(arguments, options);
  RenderOptions look = arguments.options;
  if (arguments.transfer) {
    protect_from_stats(*arguments.transfer, options);
    look.transfer = read_transfer_function(*arguments.transfer);
  }
  Job job(options);
  const Context& context = job.context();
  const Image volume = pipeline(load(arguments.input, arguments.scan, options));
  if (volume.geometry().dimension() == 2) {
    io::refuse("a 2D image has no 3D view; `voxlane run IN OUT.png picture` shows it");
  }
  std::optional<Image> labels;
  if (arguments.labels) labels = load(*arguments.labels, options);
  // The renderer finds "auto" by itself, without running the steps twice.
  if (arguments.preset && arguments.preset != "auto")
    look.transfer = transfer_preset(*arguments.preset, volume, context);
  const Renderer renderer(volume, labels, context);
  if (arguments.turntable) {
    write_turntable(renderer, look, arguments.output, *arguments.turntable, job);
  } else {
    job.write(renderer.render(look), arguments.output);
  }
  job.finish();
}

}  // namespace voxlane::cli
