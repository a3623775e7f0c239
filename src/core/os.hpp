#pragma once

// All that depends on the operating system.

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

namespace voxlane::os {

/// A shared library that stays loaded: drivers do not survive being unloaded.
class Library {
 public:
  /// Loads the first of `candidates` that is there. Throws Error with the first one's reason.
  explicit Library(const std::vector<std::string>& candidates);

  /// Throws Error if the library has no such function.
  template <class Pointer>
  Pointer function(const char* name) const {
    return reinterpret_cast<Pointer>(address_of(name));
  }

  /// Loads `name` from this library's folder, if it is there, so that this one finds it later.
  void load_beside(const std::string& name) const;

 private:
  void* address_of(const char* name) const;

  void* handle_ = nullptr;
  std::string name_;
};

// Declares a member that points at function `name` of a member `library`. The second macro sees
// the name after the vendor's header has renamed it, as cuMemAlloc to cuMemAlloc_v2.
#define VOXLANE_IMPORT(name) VOXLANE_IMPORT_RENAMED(name)
#define VOXLANE_IMPORT_RENAMED(name) \
  decltype(&::name) name = library.function<decltype(&::name)>(#name)

std::vector<std::string> cuda_driver_names();
std::vector<std::string> nvrtc_names(int newest_major_version);
std::string nvrtc_builtins_name(int major_version, int minor_version);
std::vector<std::string> cufft_names(int newest_cuda_major_version);
std::vector<std::string> opencl_loader_names();

/// For a scope, this thread alone prints numbers as the C locale does.
class PlainLocale {
 public:
  PlainLocale();
  PlainLocale(const PlainLocale&) = delete;
  PlainLocale& operator=(const PlainLocale&) = delete;
  ~PlainLocale();

 private:
  void* previous_;
};

/// Empty if the variable is not set.
std::string environment(const char* name);

/// Where this user's caches go; empty if there is no such place.
std::filesystem::path cache_folder();

std::int64_t process_id();
std::string processor_name();
std::int64_t physical_memory();

/// What this process could take without swapping, within its container's limit.
std::int64_t available_memory();

/// A file with no name, which the system removes when it is closed, however the process ends. Any
/// thread may read and write. Failures are Errors, or OutOfMemory for a full disk.
class TemporaryFile {
 public:
  TemporaryFile();
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile();

  static std::filesystem::path folder();
  static std::int64_t free_bytes();

  void read(std::int64_t offset, std::span<std::byte> bytes) const;
  void write(std::int64_t offset, std::span<const std::byte> bytes) const;

 private:
  int descriptor_;
};

/// Memory aligned for any vector load, on huge pages if it is large. Null if there is none.
void* allocate(std::int64_t bytes);
void release(void* memory);

}  // namespace voxlane::os
