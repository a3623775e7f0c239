#pragma once

#include <memory>
#include <string>

namespace voxlane::cuda {

/// NVIDIA's run-time compiler. It needs no GPU and no driver.
class Nvrtc {
 public:
  /// Loads the newest NVRTC that is no newer than the driver. Throws Error if there is none.
  explicit Nvrtc(int driver_major_version);

  /// The option that compiles for a compute capability, given as 90 for 9.0. Throws Error if this
  /// NVRTC has dropped GPUs that old.
  std::string architecture_option(int capability) const;

  /// The version and the fixed options.
  std::string identity() const;

  struct Output {
    /// Machine code, or PTX for a GPU that is newer than the compiler.
    std::string binary;
    /// Holds each kernel's registers and spills.
    std::string log;
  };

  Output compile(const std::string& source, const std::string& architecture_option) const;

 private:
  struct Functions;
  std::shared_ptr<const Functions> api_;
};

}  // namespace voxlane::cuda
