#include "shell.hpp"

#include <algorithm>
#include <cctype>

namespace voxlane::viewer {
namespace {

std::string quoted_for_shell(const std::string& word) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("_-+=.,/:").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (std::ranges::all_of(word, is_plain) && !word.starts_with('=')) return word;
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string(R"('\'')") : std::string{c};
  return quoted + "'";
}

/// Never the input's own name, and never one that reads as an option.
std::string output_for(std::string input) {
  input.erase(input.find_last_not_of('/') + 1);
  input.erase(0, input.rfind('/') + 1);
  input.erase(0, input.find_first_not_of(".-"));
  const std::string stem = input.substr(0, input.find('.'));
  return (stem.empty() ? "image" : stem) + "-result.nii.gz";
}

}  // namespace

std::string run_command(const std::string& input, const std::vector<std::string>& steps) {
  std::string command = "voxlane run " +
                        quoted_for_shell(input.starts_with('-') ? "./" + input : input) + ' ' +
                        quoted_for_shell(output_for(input));
  for (const std::string& word : steps) command += ' ' + quoted_for_shell(word);
  return command;
}

}  // namespace voxlane::viewer
