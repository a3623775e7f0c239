#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <iterator>

#include "commands.hpp"
#include "voxlane/voxlane.hpp"

namespace voxlane::cli {
namespace {

std::vector<std::string> words_in(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file || std::filesystem::is_directory(path)) {
    throw Error(fmt::format("cannot read the step file '{}'", path));
  }
  try {
    return split_steps(std::string(std::istreambuf_iterator<char>(file), {}));
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", path, error.what()));
  }
}

/// Replaces each @FILE by the words in it.
std::vector<std::string> expand(const std::vector<std::string>& arguments) {
  std::vector<std::string> words;
  for (const std::string& argument : arguments) {
    if (argument.starts_with('@')) {
      std::ranges::copy(words_in(argument.substr(1)), std::back_inserter(words));
    } else {
      words.push_back(argument);
    }
  }
  return words;
}

/// Whether a 2D image is bound for PNG or JPEG with a type that the format lacks.
bool needs_window(const Image& image, const std::filesystem::path& output) {
  std::string extension = output.extension().string();
  std::ranges::transform(extension, extension.begin(),
                         [](unsigned char c) { return std::tolower(c); });
  if (image.geometry().dimension() != 2 || image.type() == PixelType::uint8) return false;
  if (extension == ".png") return image.type() != PixelType::uint16;
  return extension == ".jpg" || extension == ".jpeg";
}

}  // namespace

void run(const RunArguments& arguments, const JobOptions& options) {
  const Pipeline pipeline =
      parse_steps(expand(arguments.steps), [](const std::string& path) { return read(path); });
  Job job(options, {arguments.input, arguments.output});
  const Image result = pipeline(read(arguments.input));

  if (needs_window(result, arguments.output)) {
    const Image values = result.evaluate(job.context());
    const Summary summary = summarize(values, job.context());
    write(cast(rescale(values, {.upper = 255}), {PixelType::uint8}), arguments.output,
          job.context());
    fmt::print(stderr, "voxlane: note: {} cannot hold {}, so {:g} to {:g} is shown as 0 to 255\n",
               arguments.output, name_of(result.type()), summary.min, summary.max);
  } else {
    write(result, arguments.output, job.context());
  }
  job.finish();
}

}  // namespace voxlane::cli
