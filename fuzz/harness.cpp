#include "harness.hpp"

#include <unistd.h>

#include <chrono>
#include <cmath>
#include <fstream>
#include <iterator>
#include <numeric>

namespace voxlane::fuzz {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

Clock::time_point input_started;

struct ScratchFolder {
  ScratchFolder() { fs::create_directory(path); }
  ~ScratchFolder() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }

  fs::path path = fs::temp_directory_path() / ("voxlane-fuzz-" + std::to_string(getpid()));
};

}  // namespace

fs::path scratch_file(std::string_view extension) {
  static const ScratchFolder folder;
  return folder.path / ("input" + std::string(extension));
}

fs::path file_with(const std::string& bytes, std::string_view extension) {
  const fs::path path = scratch_file(extension);
  std::ofstream(path, std::ios::binary) << bytes;
  return path;
}

std::string bytes_in(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

Image small_image() {
  std::vector<float> values(5 * 4 * 3);
  std::iota(values.begin(), values.end(), -9.0F);
  values[7] = NAN;
  values[33] = INFINITY;
  return {values, {.size = {5, 4, 3}, .spacing = {1, 0.5, 2}}};
}

ContextOptions impatient() {
  const auto has_time = [](double /*done*/) {
    return Clock::now() - input_started < std::chrono::milliseconds(100);
  };
  return {.device = "cpu", .memory = 1 << 24, .threads = 1, .progress = has_time};
}

/// Adds the seeds to the corpus, if that is what the last argument names.
extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  const fs::path corpus = (*arguments)[*count - 1];
  if (fs::is_regular_file(corpus)) return 0;
  fs::create_directories(corpus);
  int number = 0;
  for (const std::string& seed : seeds()) {
    std::ofstream(corpus / ("seed-" + std::to_string(++number)), std::ios::binary) << seed;
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
  input_started = Clock::now();
  try {
    take({bytes, size});
  } catch (const Error&) {
    // A refusal is an answer.
  }
  return 0;
}

}  // namespace voxlane::fuzz
