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

/// Where a key takes several reals, 1,5 may have been meant as one.
void warn_of_decimal_commas(const std::vector<std::string>& words) {
  std::string_view operation;
  for (const std::string_view word : words) {
    const std::size_t equals = word.find('=');
    if (equals == std::string_view::npos) operation = word;
    const std::string_view value = word.substr(equals + 1);
    if (std::ranges::count(value, ',') != 1 ||
        value.find_first_not_of("0123456789,") < value.size())
      continue;
    const std::vector keys = find_operation(operation).parameters;
    const auto key = std::ranges::find(keys, word.substr(0, equals), &ParameterInfo::name);
    if (!key->values.starts_with("number")) continue;
    fmt::print(stderr,
               "voxlane: warning: {} is read as two numbers; a decimal takes a point, and {}.0 "
               "leaves no doubt\n",
               word, word);
  }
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
  const std::vector words = expand(arguments, options);
  Pipeline pipeline = parse_steps(
      words, [&](const std::string& path) { return load(path, options); },
      [&](const std::string& path) {
        protect_from_stats(path, options);
        return read_transform(path);
      });
  warn_of_decimal_commas(words);
  return pipeline;
}

std::string lower_case_extension(const std::filesystem::path& path) {
  std::string extension = path.extension().string();
  std::ranges::transform(extension, extension.begin(),
                         [](unsigned char c) { return std::tolower(c); });
  return extension;
}

}  // namespace voxlane::cli
