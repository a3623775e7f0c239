#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "voxlane/voxlane.hpp"

namespace voxlane::fuzz {

// Each fuzzer defines these two.

/// Sound inputs to start from.
std::vector<std::string> seeds();

/// It may throw Error. Any other exception is a finding.
void take(const std::string& input);

/// A path that is removed when the fuzzer ends.
std::filesystem::path scratch_file(std::string_view extension);

std::filesystem::path file_with(const std::string& bytes, std::string_view extension);
std::string bytes_in(const std::filesystem::path& path);

/// With a NaN and an infinity.
Image small_image();

/// Cancels what takes long, and refuses what takes much memory: an input may ask for either.
ContextOptions impatient();

}  // namespace voxlane::fuzz
