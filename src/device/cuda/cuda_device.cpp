#include <array>

#include "core/check.hpp"
#include "device/cuda/cuda_texture.hpp"
#include "device/cuda/cufft_plan.hpp"
#include "device/cuda/driver.hpp"
#include "device/cuda/nvrtc.hpp"
#include "device/gpu_device.hpp"

namespace voxlane {
namespace cuda {
namespace {

CUdeviceptr address_of(const Buffer& buffer) {
  return reinterpret_cast<CUdeviceptr>(buffer.memory.get()) + buffer.offset;
}

int attribute(CUdevice device, CUdevice_attribute which) {
  int value = 0;
  check(driver().cuDeviceGetAttribute(&value, which, device), "to describe a device");
  return value;
}

class Stream final : public Channel {
 public:
  explicit Stream(CUcontext context) : context_(context) {
    const Current current(context_);
    check(driver().cuStreamCreate(&stream_, CU_STREAM_NON_BLOCKING), "to create a stream");
  }

  CUstream get() const { return stream_; }

  void upload(const void* source, const Buffer& destination) override {
    const Current current(context_);
    check(driver().cuMemcpyHtoDAsync(address_of(destination), source, destination.bytes, stream_),
          "to upload");
  }

  void download(const Buffer& source, void* destination) override {
    const Current current(context_);
    check(driver().cuMemcpyDtoHAsync(destination, address_of(source), source.bytes, stream_),
          "to download");
  }

  void copy(const Buffer& source, const Buffer& destination) override {
    const Current current(context_);
    check(driver().cuMemcpyDtoDAsync(address_of(destination), address_of(source), source.bytes,
                                     stream_),
          "to copy");
  }

  void wait() override {
    const Current current(context_);
    check(driver().cuStreamSynchronize(stream_), "while running");
  }

 private:
  CUcontext context_;
  CUstream stream_ = nullptr;
};

class CudaProgram final : public Program {
 public:
  CudaProgram(CUcontext context, const std::string& binary, const std::string& name)
      : context_(context) {
    const Current current(context_);
    CUmodule module = nullptr;
    check(driver().cuModuleLoadData(&module, binary.data()), "to load a kernel");
    check(driver().cuModuleGetFunction(&function_, module, name.c_str()), "to find a kernel");
    check(
        driver().cuFuncGetAttribute(&local_bytes_, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, function_),
        "to describe a kernel");
  }

  void launch(Channel& channel, int64_t groups, std::span<const Argument> arguments) override {
    std::array<void*, max_arguments> addresses{};
    std::array<void*, max_arguments> values{};
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      const auto& [buffer, value] = arguments[i];
      if (buffer) addresses[i] = buffer->memory.get();
      values[i] = buffer ? static_cast<void*>(&addresses[i]) : const_cast<std::byte*>(value.data());
    }
    const Current current(context_);
    check(driver().cuLaunchKernel(function_, static_cast<unsigned>(groups), 1, 1, group_size, 1, 1,
                                  0, static_cast<Stream&>(channel).get(), values.data(), nullptr),
          "to launch a kernel");
  }

  int64_t local_bytes() const override { return local_bytes_; }

 private:
  CUcontext context_;
  CUfunction function_ = nullptr;
  int local_bytes_ = 0;
};

/// The one that CuPy and PyTorch use too.
CUcontext primary_context(CUdevice device) {
  CUcontext context = nullptr;
  check(driver().cuDevicePrimaryCtxRetain(&context, device), "to open the device");
  return context;
}

class CudaDevice final : public GpuDevice, public FftDevice, public TextureDevice {
 public:
  CudaDevice(const DeviceInfo& info, CUdevice device, const Nvrtc& nvrtc,
             const std::string& architecture)
      : GpuDevice(info, {.units = attribute(device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
                         .compiler = nvrtc.identity() + ' ' + architecture}),
        nvrtc_(nvrtc),
        architecture_(architecture),
        device_(device),
        context_(primary_context(device)) {}

  std::shared_ptr<void> allocate(int64_t bytes) override {
    const Current current(context_);
    CUdeviceptr address = 0;
    check(driver().cuMemAlloc(&address, bytes), fmt::format("to allocate {} bytes", bytes));
    return {reinterpret_cast<void*>(address),
            [this, address](void*) { release([&] { driver().cuMemFree(address); }); }};
  }

  std::shared_ptr<void> allocate_pinned(int64_t bytes) override {
    const Current current(context_);
    void* memory = nullptr;
    check(driver().cuMemHostAlloc(&memory, bytes, CU_MEMHOSTALLOC_PORTABLE),
          fmt::format("to pin {} bytes", bytes));
    return {memory, [this](void* pinned) { release([&] { driver().cuMemFreeHost(pinned); }); }};
  }

  // Memory that CuPy or PyTorch has pinned counts too.
  bool is_pinned(const void* memory, int64_t bytes) override {
    const Current current(context_);
    const auto address = reinterpret_cast<CUdeviceptr>(memory);
    CUmemorytype type{};
    CUdeviceptr start = 0;
    std::size_t size = 0;
    std::array which{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                     CU_POINTER_ATTRIBUTE_RANGE_SIZE};
    std::array<void*, 3> values{&type, &start, &size};
    // Ordinary memory may give an error, or zeros.
    const CUresult result =
        driver().cuPointerGetAttributes(which.size(), which.data(), values.data(), address);
    return result == CUDA_SUCCESS && type == CU_MEMORYTYPE_HOST && start <= address &&
           address + bytes <= start + size;
  }

  int64_t free_bytes() override {
    const Current current(context_);
    std::size_t free = 0;
    std::size_t total = 0;
    check(driver().cuMemGetInfo(&free, &total), "to say what memory is free");
    // Kernels are loaded into the rest.
    return static_cast<int64_t>(free) / 16 * 15;
  }

  void* cuda_stream() override { return kernels_.get(); }

  void finish_with_others() override {
    const Current current(context_);
    check(driver().cuCtxSynchronize(), "while running");
  }

 private:
  Channel& kernel_queue() override { return kernels_; }

  std::unique_ptr<Channel> open_channel() override { return std::make_unique<Stream>(context_); }

  std::string compile(const Kernel& kernel) override {
    return nvrtc_.compile(kernel.source(), architecture_).binary;
  }

  std::unique_ptr<Program> load(const std::string& binary, const Kernel& kernel) override {
    return std::make_unique<CudaProgram>(context_, binary, kernel.name());
  }

  std::unique_ptr<FftPlan> plan_fft(const FftShape& shape) override {
    return plan_cufft(context_, kernels_.get(), shape);
  }

  Index largest_texture() const override {
    return {attribute(device_, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_WIDTH),
            attribute(device_, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_HEIGHT),
            attribute(device_, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_DEPTH)};
  }

  std::unique_ptr<Texture> new_texture(const Index& size) override {
    return new_cuda_texture(context_, kernels_.get(), size);
  }

  void release(const auto& free) noexcept {
    try {
      const Current current(context_);
      finish();
      free();
    } catch (const std::exception&) {
      // The context is lost, and its memory with it.
    }
  }

  Nvrtc nvrtc_;
  std::string architecture_;
  CUdevice device_;
  CUcontext context_;
  Stream kernels_{context_};
};

/// The newest that still knows the GPU: CUDA 13 dropped those before 7.5, which its driver runs.
std::pair<Nvrtc, std::string> compiler_for(int capability, const Nvrtc& newest, int cuda_major) {
  try {
    return {newest, newest.architecture_option(capability)};
  } catch (const Error&) {
    for (int major = cuda_major - 1; major >= 11; --major) {
      try {
        const Nvrtc older(major);
        return {older, older.architecture_option(capability)};
      } catch (const Error&) {
        // It is not installed, or no help.
      }
    }
    throw;
  }
}

/// A GPU that fails does not hide the others.
Candidate describe(int ordinal, const Nvrtc& newest, int cuda_major) {
  DeviceInfo info{fmt::format("cuda:{}", ordinal), "GPU", false, true};
  try {
    CUdevice device = 0;
    std::array<char, 256> model{};
    std::size_t memory = 0;
    check(driver().cuDeviceGet(&device, ordinal), "to find a device");
    check(driver().cuDeviceGetName(model.data(), model.size(), device), "to describe a device");
    info.description = model.data();
    check(driver().cuDeviceTotalMem(&memory, device), "to describe a device");
    info.memory_bytes = static_cast<int64_t>(memory);
    if (attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_MODE) == CU_COMPUTEMODE_PROHIBITED) {
      fail("its compute mode is prohibited");
    }
    const int capability = 10 * attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                           attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
    const auto compiler = compiler_for(capability, newest, cuda_major);
    info.available = true;
    return {info, [=] {
              return std::make_unique<CudaDevice>(info, device, compiler.first, compiler.second);
            }};
  } catch (const Error& error) {
    info.description += fmt::format(": {}", error.what());
    return {info, nullptr};
  }
}

}  // namespace
}  // namespace cuda

std::vector<Candidate> find_cuda_devices() {
  using cuda::check;
  using cuda::driver;
  int version = 0;
  check(driver().cuDriverGetVersion(&version), "to give its version");
  if (version < 11020) {
    fail("the NVIDIA driver is too old: it has CUDA {}.{}, and 11.2 is needed", version / 1000,
         version % 1000 / 10);
  }
  int count = 0;
  check(driver().cuInit(0), "to start");
  check(driver().cuDeviceGetCount(&count), "to count devices");
  if (count == 0) fail("the NVIDIA driver has no device");

  const cuda::Nvrtc nvrtc(version / 1000);
  std::vector<Candidate> found;
  found.reserve(count);
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    found.push_back(cuda::describe(ordinal, nvrtc, version / 1000));
  }
  return found;
}

}  // namespace voxlane
