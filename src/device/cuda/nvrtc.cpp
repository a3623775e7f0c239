#include "device/cuda/nvrtc.hpp"

#include <fmt/ranges.h>
#include <nvrtc.h>

#include <algorithm>
#include <array>
#include <vector>

#include "core/check.hpp"
#include "core/os.hpp"
#include "device/bad_kernel.hpp"

namespace voxlane::cuda {

struct Nvrtc::Functions {
  os::Library library;

  VOXLANE_IMPORT(nvrtcCompileProgram);
  VOXLANE_IMPORT(nvrtcCreateProgram);
  VOXLANE_IMPORT(nvrtcDestroyProgram);
  VOXLANE_IMPORT(nvrtcGetCUBIN);
  VOXLANE_IMPORT(nvrtcGetCUBINSize);
  VOXLANE_IMPORT(nvrtcGetErrorString);
  VOXLANE_IMPORT(nvrtcGetNumSupportedArchs);
  VOXLANE_IMPORT(nvrtcGetPTX);
  VOXLANE_IMPORT(nvrtcGetPTXSize);
  VOXLANE_IMPORT(nvrtcGetProgramLog);
  VOXLANE_IMPORT(nvrtcGetProgramLogSize);
  VOXLANE_IMPORT(nvrtcGetSupportedArchs);
  VOXLANE_IMPORT(nvrtcVersion);

  void check(nvrtcResult result) const {
    if (result == NVRTC_ERROR_OUT_OF_MEMORY) fail<OutOfMemory>("NVRTC is out of host memory");
    if (result != NVRTC_SUCCESS) fail("NVRTC failed: {}", nvrtcGetErrorString(result));
  }

  std::pair<int, int> version() const {
    std::pair<int, int> numbers;
    check(nvrtcVersion(&numbers.first, &numbers.second));
    return numbers;
  }

  std::string text(nvrtcProgram program, decltype(nvrtcGetPTXSize) get_size,
                   decltype(nvrtcGetPTX) get) const {
    std::size_t size = 0;
    check(get_size(program, &size));
    std::string bytes(size, '\0');
    if (size > 0) check(get(program, bytes.data()));
    return bytes;
  }
};

namespace {

constexpr std::array fixed_options{"--fmad=false", "--ptxas-options=-v"};

}  // namespace

Nvrtc::Nvrtc(int driver_major_version) {
  try {
    api_ =
        std::make_shared<Functions>(Functions{os::Library(os::nvrtc_names(driver_major_version))});
  } catch (const Error& error) {
    fail(
        "no NVRTC, which compiles the kernels; install CUDA {0}, or with pip voxlane[cuda{0}], or "
        "set CUDA_HOME ({1})",
        driver_major_version, error.what());
  }
  // The NVRTC of some wheels looks for its other half on the system's path alone.
  const auto [major, minor] = api_->version();
  api_->library.load_beside(os::nvrtc_builtins_name(major, minor));
}

std::string Nvrtc::architecture_option(int capability) const {
  int count = 0;
  api_->check(api_->nvrtcGetNumSupportedArchs(&count));
  std::vector<int> ascending(count);
  api_->check(api_->nvrtcGetSupportedArchs(ascending.data()));
  const auto newer = std::ranges::upper_bound(ascending, capability);
  if (newer == ascending.begin()) {
    fail("this NVRTC cannot compile for compute capability {}.{}; install an older CUDA",
         capability / 10, capability % 10);
  }
  const int best = *std::prev(newer);
  return fmt::format("--gpu-architecture={}_{}", best == capability ? "sm" : "compute", best);
}

std::string Nvrtc::identity() const {
  const auto [major, minor] = api_->version();
  return fmt::format("NVRTC {}.{} {}", major, minor, fmt::join(fixed_options, " "));
}

Nvrtc::Output Nvrtc::compile(const std::string& source,
                             const std::string& architecture_option) const {
  nvrtcProgram program = nullptr;
  api_->check(
      api_->nvrtcCreateProgram(&program, source.c_str(), "prelude.cl", 0, nullptr, nullptr));
  const std::unique_ptr<nvrtcProgram, decltype(api_->nvrtcDestroyProgram)> owner(
      &program, api_->nvrtcDestroyProgram);

  std::vector<const char*> options(fixed_options.begin(), fixed_options.end());
  options.push_back(architecture_option.c_str());
  const nvrtcResult result =
      api_->nvrtcCompileProgram(program, static_cast<int>(options.size()), options.data());
  Output output;
  output.log = api_->text(program, api_->nvrtcGetProgramLogSize, api_->nvrtcGetProgramLog);
  std::erase(output.log, '\0');  // which its size counts
  if (result == NVRTC_ERROR_COMPILATION) fail<BadKernel>("a kernel is wrong:\n{}", output.log);
  api_->check(result);

  output.binary = api_->text(program, api_->nvrtcGetCUBINSize, api_->nvrtcGetCUBIN);
  if (output.binary.empty()) {
    output.binary = api_->text(program, api_->nvrtcGetPTXSize, api_->nvrtcGetPTX);
  }
  return output;
}

}  // namespace voxlane::cuda
