// An entry is named by the hash of its key, and holds the hash of the binary, then the binary.

#include "device/kernel_cache.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include <fstream>
#include <iterator>
#include <random>

#include "core/os.hpp"

namespace voxlane {
namespace {

constexpr std::size_t hash_length = 32;

std::string hash_of(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

}  // namespace

KernelCache::KernelCache() : folder_(os::environment("VOXLANE_CACHE_DIR")) {
  if (folder_.empty() && !os::cache_folder().empty()) folder_ = os::cache_folder() / "voxlane";
}

std::optional<std::string> KernelCache::find(std::string_view key) const {
  if (folder_.empty()) return std::nullopt;
  std::ifstream stream(folder_ / hash_of(key), std::ios::binary);
  const std::string entry(std::istreambuf_iterator<char>(stream), {});
  if (entry.size() <= hash_length) return std::nullopt;
  std::string binary = entry.substr(hash_length);
  // Drivers crash on a damaged binary.
  if (!entry.starts_with(hash_of(binary))) return std::nullopt;
  return binary;
}

void KernelCache::store(std::string_view key, std::string_view binary) const {
  if (folder_.empty()) return;
  std::error_code error;
  std::filesystem::create_directories(folder_, error);
  const std::string name = hash_of(key);
  const auto temporary = folder_ / fmt::format("{}.{:08x}.tmp", name, std::random_device{}());
  std::ofstream stream(temporary, std::ios::binary);
  stream << hash_of(binary) << binary;
  stream.close();
  if (stream) std::filesystem::rename(temporary, folder_ / name, error);
  std::filesystem::remove(temporary, error);
}

}  // namespace voxlane
