#include "core/os.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <clocale>
#include <cstdlib>
#include <fstream>
#include <optional>
#include <sstream>

#include "core/check.hpp"

namespace voxlane::os {
namespace {

/// The number after the word `key` in a file of the kernel's, or with no key at its start.
std::optional<std::int64_t> number_in(const std::filesystem::path& path, std::string_view key) {
  std::ifstream file(path);
  for (std::string word; word != key && file >> word;) {
  }
  std::int64_t number = 0;
  return file >> number ? std::optional(number) : std::nullopt;
}

[[noreturn]] void fail_on_temporary_file(std::string_view verb) {
  const int cause = errno;
  const std::string message =
      fmt::format("cannot {} a temporary file in {}: {}; TMPDIR chooses the folder", verb,
                  TemporaryFile::folder().string(), std::generic_category().message(cause));
  if (cause == ENOSPC) throw OutOfMemory(message);
  throw Error(message);
}

/// Adds each place where one of CUDA's libraries may be.
void add_cuda_library(const std::string& name, std::vector<std::string>& places) {
  std::istringstream folders(environment("VOXLANE_CUDA_LIBRARIES"));
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (!folder.empty()) places.push_back(std::filesystem::path(folder) / name);
  }
  places.push_back(name);
  const std::string home = environment("CUDA_HOME");
  places.push_back((home.empty() ? "/usr/local/cuda" : home) + "/lib64/" + name);
}

}  // namespace

Library::Library(const std::vector<std::string>& candidates) {
  std::string reason;
  for (const std::string& name : candidates) {
    handle_ = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
    name_ = name;
    if (handle_) return;
    if (reason.empty()) reason = dlerror();
  }
  throw Error(reason);
}

void Library::load_beside(const std::string& name) const {
  dlopen(std::filesystem::path(name_).replace_filename(name).c_str(), RTLD_NOW | RTLD_LOCAL);
}

void* Library::address_of(const char* name) const {
  void* address = dlsym(handle_, name);
  if (!address) fail("{} is too old: it has no {}", name_, name);
  return address;
}

std::vector<std::string> cuda_driver_names() {
  return {"libcuda.so.1"};
}

std::vector<std::string> nvrtc_names(int newest_major_version) {
  std::vector<std::string> names;
  for (int major = newest_major_version; major >= 11; --major) {
    add_cuda_library(major == 11 ? "libnvrtc.so.11.2" : fmt::format("libnvrtc.so.{}", major),
                     names);
  }
  return names;
}

std::string nvrtc_builtins_name(int major_version, int minor_version) {
  return fmt::format("libnvrtc-builtins.so.{}.{}", major_version, minor_version);
}

std::vector<std::string> cufft_names(int newest_cuda_major_version) {
  std::vector<std::string> names;
  for (int major = newest_cuda_major_version; major >= 11; --major) {
    // cuFFT's own version is one behind CUDA's.
    add_cuda_library(fmt::format("libcufft.so.{}", major - 1), names);
  }
  return names;
}

std::vector<std::string> opencl_loader_names() {
  return {"libOpenCL.so.1"};
}

PlainLocale::PlainLocale() {
  static const locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);
  previous_ = uselocale(plain);
}

PlainLocale::~PlainLocale() {
  uselocale(static_cast<locale_t>(previous_));
}

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

std::filesystem::path cache_folder() {
  if (const std::string folder = environment("XDG_CACHE_HOME"); !folder.empty()) return folder;
  if (const std::string home = environment("HOME"); !home.empty()) return home + "/.cache";
  return {};
}

std::int64_t process_id() {
  return getpid();
}

std::string processor_name() {
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    const auto colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) return line.substr(colon + 2);
  }
  return "processor";
}

std::int64_t physical_memory() {
  return sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
}

std::int64_t available_memory() {
  std::int64_t bytes = number_in("/proc/meminfo", "MemAvailable:").value_or(physical_memory() >> 10)
                       << 10;
  // A batch job's limit may be set on any group above its own.
  std::ifstream groups("/proc/self/cgroup");
  std::filesystem::path group;
  for (std::string line; std::getline(groups, line);) {
    if (line.starts_with("0::")) group = line.replace(0, 3, 1, '.');
  }
  std::filesystem::path folder = "/sys/fs/cgroup";
  for (const auto& part : group) {
    folder /= part;
    const auto limit = number_in(folder / "memory.max", "");
    if (limit)
      bytes = std::min(bytes, *limit - number_in(folder / "memory.stat", "anon").value_or(0));
  }
  return std::max<std::int64_t>(bytes, 0);
}

TemporaryFile::TemporaryFile() {
  std::string name = folder() / "voxlane-XXXXXX";
  descriptor_ = mkostemp(name.data(), O_CLOEXEC);
  if (descriptor_ < 0) fail_on_temporary_file("make");
  unlink(name.c_str());
}

TemporaryFile::~TemporaryFile() {
  ::close(descriptor_);
}

std::filesystem::path TemporaryFile::folder() {
  const std::string chosen = environment("TMPDIR");
  // /tmp is often in memory.
  return chosen.empty() ? "/var/tmp" : chosen;
}

std::int64_t TemporaryFile::free_bytes() {
  struct statvfs space{};
  if (statvfs(folder().c_str(), &space) != 0) fail_on_temporary_file("make");
  return static_cast<std::int64_t>(space.f_bavail * space.f_frsize);
}

void TemporaryFile::read(std::int64_t offset, std::span<std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = pread(descriptor_, bytes.data(), bytes.size(), offset);
    if (count < 0) fail_on_temporary_file("read");
    ensure(count > 0, "a read beyond what was written");
    bytes = bytes.subspan(count);
    offset += count;
  }
}

void TemporaryFile::write(std::int64_t offset, std::span<const std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = pwrite(descriptor_, bytes.data(), bytes.size(), offset);
    if (count < 0) fail_on_temporary_file("write");
    bytes = bytes.subspan(count);
    offset += count;
  }
}

void* allocate(std::int64_t bytes) {
  // Faulting a volume in by 4 KiB pages takes longer than most filters do.
  constexpr std::int64_t huge_page = std::int64_t{2} << 20;
  const bool large = bytes >= 2 * huge_page;
  void* memory = nullptr;
  if (posix_memalign(&memory, large ? huge_page : 64, bytes) != 0) return nullptr;
  if (large) madvise(memory, bytes, MADV_HUGEPAGE);
  return memory;
}

void release(void* memory) {
  std::free(memory);
}

}  // namespace voxlane::os
