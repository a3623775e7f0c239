#include "inputs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <fstream>

#include "voxlane/error.hpp"
#include "voxlane/io.hpp"

namespace voxlane::cli {
namespace {

std::vector<std::string> words_in(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file || std::filesystem::is_directory(path)) {
    throw Error(fmt::format("cannot read the step file '{}'", path));
  }
  // Enough to pass the limit on step text, however large a file was named by mistake.
  std::string text((std::size_t{16} << 20) + 1, '\0');
  text.resize(file.read(text.data(), std::ssize(text)).gcount());
  try {
    return split_steps(text);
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

}  // namespace

Image load(const std::string& path, const ScanOptions& scan, const JobOptions& options) {
  protect_from_stats(path, options);
  try {
    return read_streamed(path, scan);
  } catch (const Error& error) {
    const std::string message = with_option_names(error.what(), scan.prefix);
    if (message == error.what()) throw;
    throw Error(message);
  }
}

Image load(const std::string& path, const JobOptions& options) {
  return load(path, {{}, "voxlane run --"}, options);
}

std::string name_for_report(const std::string& path, const ScanOptions& scan) {
  if (scan.raw_size) return std::filesystem::path(path).filename().string();
  const std::vector<Series> all = list_series(path);
  for (const Series& series : all)
    if (series.number == scan.series) return series.name;
  return all.front().name;
}

Pipeline pipeline_of(const std::vector<std::string>& arguments, const JobOptions& options) {
  return parse_steps(
      expand(arguments, options), [&](const std::string& path) { return load(path, options); },
      [&](const std::string& path) {
        protect_from_stats(path, options);
        return read_transform(path);
      });
}

std::string lower_case_extension(const std::filesystem::path& path) {
  std::string extension = path.extension().string();
  std::ranges::transform(extension, extension.begin(),
                         [](unsigned char c) { return std::tolower(c); });
  return extension;
}

}  // namespace voxlane::cli
