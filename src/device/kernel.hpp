#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "voxlane/pixel_type.hpp"

namespace voxlane {

/// Work-items in every group, and the local memory that every OpenCL 1.2 device must have.
constexpr int group_size = 256;
constexpr int max_local_bytes = 32 << 10;

/// A kernel in the portable dialect (see prelude.cl), with its structure compiled in.
class Kernel {
 public:
  /// `file` is a path under src/, and `name` a kernel in it.
  Kernel(std::string_view file, std::string_view name) : files_{std::string(file)}, name_(name) {}

  Kernel& define(std::string_view macro, std::int64_t value);
  Kernel& define(std::string_view macro, PixelType type);
  Kernel& define(std::string_view macro, std::string_view code);

  /// Another file under src/, which comes before the kernel's own.
  Kernel& include(std::string_view file);

  /// Code that stands between the prelude and the file.
  Kernel& add_code(std::string_view code);

  /// How many groups a multiprocessor should hold at once. NVIDIA's compilers ration registers so.
  Kernel& groups_per_unit(int groups) {
    groups_per_unit_ = groups;
    return *this;
  }

  int groups_per_unit() const { return groups_per_unit_; }
  const std::string& name() const { return name_; }
  bool uses_float64() const;

  /// Equal for kernels with equal source, and cheaper to make.
  std::string key() const;

  /// The whole program. Files come from the folder in VOXLANE_KERNEL_DIR if that is set, so that
  /// a changed kernel can be timed without a rebuild.
  std::string source() const;

 private:
  /// The kernel's own is the last.
  std::vector<std::string> files_;
  std::string name_;
  std::string definitions_;
  std::string code_;
  int groups_per_unit_ = 4;
};

/// The dialect's name for a pixel type: "u8", "float".
std::string_view kernel_type(PixelType type);

/// Every .cl file, by its path under src/. The build generates this function.
const std::map<std::string_view, std::string_view>& embedded_kernels();

}  // namespace voxlane
