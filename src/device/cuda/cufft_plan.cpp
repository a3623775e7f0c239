#include "device/cuda/cufft_plan.hpp"

#if VOXLANE_CUFFT

#include <cufft.h>

#include <array>

#include "core/os.hpp"
#include "device/device.hpp"

namespace voxlane::cuda {
namespace {

struct Cufft {
  os::Library library;

  VOXLANE_IMPORT(cufftCreate);
  VOXLANE_IMPORT(cufftDestroy);
  VOXLANE_IMPORT(cufftExecC2C);
  VOXLANE_IMPORT(cufftExecZ2Z);
  VOXLANE_IMPORT(cufftMakePlanMany64);
  VOXLANE_IMPORT(cufftSetAutoAllocation);
  VOXLANE_IMPORT(cufftSetStream);
  VOXLANE_IMPORT(cufftSetWorkArea);
};

const Cufft& cufft() {
  static const Cufft* const loaded = [] {
    int version = 0;
    check(driver().cuDriverGetVersion(&version), "to give its version");
    try {
      return new Cufft{os::Library(os::cufft_names(version / 1000))};
    } catch (const Error& error) {
      fail("no cuFFT; install CUDA {} or set CUDA_HOME, or use method=direct ({})", version / 1000,
           error.what());
    }
  }();
  return *loaded;
}

void check_cufft(cufftResult result, std::string_view doing) {
  if (result == CUFFT_ALLOC_FAILED) fail<OutOfMemory>("cuFFT failed {}: out of memory", doing);
  if (result == CUFFT_SUCCESS) return;
  fail("cuFFT failed {}: error {}; method=direct does without it", doing, static_cast<int>(result));
}

template <class T>
T* device_pointer(const Buffer& buffer) {
  return reinterpret_cast<T*>(static_cast<std::byte*>(buffer.memory.get()) + buffer.offset);
}

class CufftPlan final : public FftPlan {
 public:
  CufftPlan(CUcontext context, CUstream stream) : context_(context), stream_(stream) {
    const Current current(context_);
    check_cufft(cufft().cufftCreate(&handle_), "to start");
  }

  CufftPlan(const CufftPlan&) = delete;
  CufftPlan& operator=(const CufftPlan&) = delete;

  ~CufftPlan() override {
    try {
      const Current current(context_);
      driver().cuStreamSynchronize(stream_);
      cufft().cufftDestroy(handle_);
    } catch (const Error&) {
      // The context is lost, and the plan with it.
    }
  }

  /// Apart from the constructor, so that a failure still frees the handle.
  void prepare(const FftShape& shape) {
    const Current current(context_);
    is_single_ = shape.real == PixelType::float32;
    std::array<long long, 3> slowest_first{shape.size[2], shape.size[1], shape.size[0]};
    check_cufft(cufft().cufftSetAutoAllocation(handle_, 0), "to plan");
    check_cufft(cufft().cufftMakePlanMany64(
                    handle_, shape.rank(), &slowest_first[3 - shape.rank()], nullptr, 1, 0, nullptr,
                    1, 0, is_single_ ? CUFFT_C2C : CUFFT_Z2Z, shape.batch, &work_bytes_),
                "to plan");
    check_cufft(cufft().cufftSetStream(handle_, stream_), "to plan");
  }

  void queue(const Buffer& values, const Buffer& work) override {
    // cuFFT documents up to eight times the data, which sizes with small factors do not take.
    const auto needed = static_cast<int64_t>(work_bytes_);
    const Buffer area = needed <= work.bytes ? work : work.device->pool().take(needed);
    const Current current(context_);
    check_cufft(cufft().cufftSetWorkArea(handle_, device_pointer<void>(area)), "to take memory");
    auto* singles = device_pointer<cufftComplex>(values);
    auto* doubles = device_pointer<cufftDoubleComplex>(values);
    check_cufft(is_single_ ? cufft().cufftExecC2C(handle_, singles, singles, CUFFT_FORWARD)
                           : cufft().cufftExecZ2Z(handle_, doubles, doubles, CUFFT_FORWARD),
                "to transform");
  }

 private:
  CUcontext context_;
  CUstream stream_;
  cufftHandle handle_ = 0;
  bool is_single_ = true;
  std::size_t work_bytes_ = 0;
};

}  // namespace

std::unique_ptr<FftPlan> plan_cufft(CUcontext context, CUstream stream, const FftShape& shape) {
  auto plan = std::make_unique<CufftPlan>(context, stream);
  plan->prepare(shape);
  return plan;
}

}  // namespace voxlane::cuda

#else

std::unique_ptr<voxlane::FftPlan> voxlane::cuda::plan_cufft(CUcontext /*context*/,
                                                            CUstream /*stream*/,
                                                            const FftShape& /*shape*/) {
  fail("this build has no FFT for CUDA, since cufft.h was missing; use method=direct");
}

#endif
