#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <fstream>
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
std::vector<std::string> expand(const std::vector<std::string>& arguments,
                                const JobOptions& options) {
  std::vector<std::string> words;
  for (const std::string& argument : arguments) {
    if (argument.starts_with('@')) {
      const std::string path = argument.substr(1);
      protect_from_stats(path, options);
      const std::vector<std::string> more = words_in(path);
      if (more.empty()) throw Error(fmt::format("the step file '{}' has no steps", path));
      words.insert(words.end(), more.begin(), more.end());
    } else {
      words.push_back(argument);
    }
  }
  return words;
}

/// Whether `output` is a PNG or JPEG file, and cannot hold `type`.
bool is_picture_without(PixelType type, const std::filesystem::path& output) {
  std::string extension = output.extension().string();
  std::ranges::transform(extension, extension.begin(),
                         [](unsigned char c) { return std::tolower(c); });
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

void run(const RunArguments& arguments, const JobOptions& options) {
  const auto load = [&](const std::string& path) {
    protect_from_stats(path, options);
    return read_streamed(path);
  };
  const Pipeline pipeline = parse_steps(expand(arguments.steps, options), load);
  protect_from_stats(arguments.output, options);
  const Job job(options);
  const Image input = load(arguments.input);
  const Image result = pipeline(input);

  if (result.geometry().dimension() == 2 && is_picture_without(result.type(), arguments.output)) {
    write_as_picture(result, input, arguments.output, job);
  } else {
    job.write(result, arguments.output);
  }
  job.finish();
}

}  // namespace voxlane::cli
