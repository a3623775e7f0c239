#include "core/os.hpp"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>

#include "core/check.hpp"

namespace voxlane::os {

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

void* Library::address_of(const char* name) const {
  void* address = dlsym(handle_, name);
  if (!address) fail("{} is too old: it has no {}", name_, name);
  return address;
}

std::vector<std::string> cuda_driver_names() {
  return {"libcuda.so.1"};
}

std::vector<std::string> nvrtc_names(int newest_major_version) {
  const std::string home = environment("CUDA_HOME");
  const std::string toolkit = (home.empty() ? "/usr/local/cuda" : home) + "/lib64/";
  std::vector<std::string> names;
  for (int major = newest_major_version; major >= 11; --major) {
    const std::string name =
        major == 11 ? "libnvrtc.so.11.2" : fmt::format("libnvrtc.so.{}", major);
    names.insert(names.end(), {name, toolkit + name});
  }
  return names;
}

std::vector<std::string> opencl_loader_names() {
  return {"libOpenCL.so.1"};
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
