#include <algorithm>
#include <array>
#include <bit>
#include <mutex>

#include "core/check.hpp"
#include "device/bad_kernel.hpp"
#include "device/gpu_device.hpp"
#include "device/opencl/build_log.hpp"
#include "device/opencl/image3d.hpp"
#include "device/opencl/queue.hpp"
#include "device/opencl/vkfft_plan.hpp"

namespace voxlane {
namespace opencl {
namespace {

template <class T>
T property(cl_device_id device, cl_device_info which) {
  T value{};
  check(loader().clGetDeviceInfo(device, which, sizeof value, &value, nullptr),
        "to describe a device");
  return value;
}

/// Reads a string through `get(size, text, size_needed)`.
template <class Getter>
std::string read_text(const Getter& get) {
  std::size_t size = 0;
  check(get(0, nullptr, &size), "to give a text");
  std::string text(size, '\0');
  check(get(size, text.data(), nullptr), "to give a text");
  return text.substr(0, text.find('\0'));
}

std::string text_property(cl_device_id device, cl_device_info which) {
  return read_text([&](auto... args) { return loader().clGetDeviceInfo(device, which, args...); });
}

std::string build_options(cl_device_id device) {
  const auto single = property<cl_device_fp_config>(device, CL_DEVICE_SINGLE_FP_CONFIG);
  const bool exact = (single & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0;
  return exact ? "-w -cl-std=CL1.2 -cl-fp32-correctly-rounded-divide-sqrt" : "-w -cl-std=CL1.2";
}

GpuTraits traits_of(cl_device_id device) {
  return {
      .units = static_cast<int>(property<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS)),
      .has_float64 = property<cl_device_fp_config>(device, CL_DEVICE_DOUBLE_FP_CONFIG) != 0,
      .shares_buffers = false,  // appendix A.1 of the specification
      .compiler = fmt::format("{} {} {} {}", text_property(device, CL_DEVICE_NAME),
                              text_property(device, CL_DEVICE_VERSION),
                              text_property(device, CL_DRIVER_VERSION), build_options(device)),
  };
}

cl_context context_of(cl_device_id device) {
  // With no platform named, the loader may choose any.
  const std::array<cl_context_properties, 3> properties{
      CL_CONTEXT_PLATFORM, property<cl_context_properties>(device, CL_DEVICE_PLATFORM), 0};
  return create("to open the device", loader().clCreateContext, properties.data(), 1, &device,
                nullptr, nullptr);
}

class OpenClProgram final : public Program {
 public:
  OpenClProgram(cl_device_id device, cl_kernel kernel) : kernel_(kernel) {
    check(loader().clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_LOCAL_MEM_SIZE,
                                            sizeof local_bytes_, &local_bytes_, nullptr),
          "to describe a kernel");
  }

  void launch(Channel& channel, int64_t groups, std::span<const Argument> arguments) override {
    const Loader& api = loader();
    // The arguments are state of the kernel object until it is queued.
    const std::scoped_lock lock(mutex_);
    cl_uint index = 0;
    for (const auto& [buffer, value] : arguments) {
      cl_mem object = buffer ? object_of(*buffer) : nullptr;
      check(buffer ? api.clSetKernelArg(kernel_, index, sizeof(cl_mem), static_cast<void*>(&object))
                   : api.clSetKernelArg(kernel_, index, value.size(), value.data()),
            "to set a kernel's argument");
      ++index;
    }
    const std::size_t local = group_size;
    const std::size_t global = local * groups;
    check(api.clEnqueueNDRangeKernel(static_cast<Queue&>(channel).get(), kernel_, 1, nullptr,
                                     &global, &local, 0, nullptr, nullptr),
          "to launch a kernel");
  }

  int64_t local_bytes() const override { return static_cast<int64_t>(local_bytes_); }

 private:
  cl_kernel kernel_;
  cl_ulong local_bytes_ = 0;
  std::mutex mutex_;
};

class OpenClDevice final : public GpuDevice, public FftDevice, public TextureDevice {
 public:
  OpenClDevice(const DeviceInfo& info, cl_device_id device)
      : GpuDevice(info, traits_of(device)),
        device_(device),
        context_(context_of(device)),
        largest_buffer_(
            static_cast<int64_t>(property<cl_ulong>(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE))) {}

  // A driver may find the memory only at its first use, too late for the pool to make room.
  std::shared_ptr<void> allocate(int64_t bytes) override {
    std::shared_ptr<void> buffer = create_buffer(bytes, 0);
    auto* object = static_cast<cl_mem>(buffer.get());
    const std::string doing = fmt::format("to allocate {} bytes", bytes);
    check_allocation(loader().clEnqueueMigrateMemObjects(allocations_.get(), 1, &object,
                                                         CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED, 0,
                                                         nullptr, nullptr),
                     doing);
    check_allocation(loader().clFinish(allocations_.get()), doing);
    return buffer;
  }

  // OpenCL pins a buffer that it allocates on the host, and which is then mapped.
  std::shared_ptr<void> allocate_pinned(int64_t bytes) override {
    const std::shared_ptr<void> buffer = create_buffer(bytes, CL_MEM_ALLOC_HOST_PTR);
    void* memory = create(fmt::format("to pin {} bytes", bytes), loader().clEnqueueMapBuffer,
                          kernels_.get(), static_cast<cl_mem>(buffer.get()), CL_TRUE,
                          CL_MAP_READ | CL_MAP_WRITE, 0, bytes, 0, nullptr, nullptr);
    const std::scoped_lock lock(pinned_mutex_);
    pinned_[reinterpret_cast<std::uintptr_t>(memory)] = bytes;
    return {memory, [this, buffer, &api = loader()](void* mapped) {
              api.clEnqueueUnmapMemObject(kernels_.get(), static_cast<cl_mem>(buffer.get()), mapped,
                                          0, nullptr, nullptr);
              api.clFlush(kernels_.get());  // or the memory stays pinned until the next work
              const std::scoped_lock forgetting(pinned_mutex_);
              pinned_.erase(reinterpret_cast<std::uintptr_t>(mapped));
            }};
  }

  bool is_pinned(const void* memory, int64_t bytes) override {
    const auto address = reinterpret_cast<std::uintptr_t>(memory);
    const std::scoped_lock lock(pinned_mutex_);
    const auto range = pinned_.lower_bound(address);
    return range != pinned_.end() && address + bytes <= range->first + range->second;
  }

  bool has_addresses() const override { return false; }

  // OpenCL cannot say what others use, so an eighth is left to them.
  int64_t free_bytes() override {
    const int64_t own = pool().live_bytes() + pool().idle_bytes();
    return std::max<int64_t>(info().memory_bytes / 8 * 7 - own, 0);
  }

  int64_t largest_buffer() const override { return largest_buffer_; }

 private:
  Channel& kernel_queue() override { return kernels_; }

  std::unique_ptr<Channel> open_channel() override {
    return std::make_unique<Queue>(context_, device_);
  }

  std::shared_ptr<void> create_buffer(int64_t bytes, cl_mem_flags flags) const {
    if (bytes > largest_buffer_) {
      fail<OutOfMemory>("{} cannot allocate {} bytes: its largest buffer is {}", info().name, bytes,
                        largest_buffer_);
    }
    return {create(fmt::format("to allocate {} bytes", bytes), loader().clCreateBuffer, context_,
                   CL_MEM_READ_WRITE | flags, bytes, nullptr),
            loader().clReleaseMemObject};
  }

  using OwnedProgram =
      std::unique_ptr<std::remove_pointer_t<cl_program>, decltype(Loader::clReleaseProgram)>;

  /// Takes ownership of `created` and builds it. NVIDIA's binary is PTX, so it needs the options
  /// too.
  OwnedProgram built(cl_program created, const Kernel& kernel) const {
    OwnedProgram program(created, loader().clReleaseProgram);
    std::string options = build_options(device_);
    if (text_property(device_, CL_DEVICE_EXTENSIONS).find("cl_nv_compiler_options") !=
        std::string::npos) {
      // What __launch_bounds__ does for CUDA: a multiprocessor has 65536 registers, given out in
      // eights.
      const int registers = 65536 / group_size / kernel.groups_per_unit() / 8 * 8;
      options +=
          fmt::format(" -DNVIDIA_REGISTER_LIMIT -cl-nv-maxrregcount={}", std::min(registers, 255));
    }
    const cl_int status =
        loader().clBuildProgram(created, 1, &device_, options.c_str(), nullptr, nullptr);
    if (status == CL_BUILD_PROGRAM_FAILURE) {
      const std::string log = read_text([&](auto... args) {
        return loader().clGetProgramBuildInfo(created, device_, CL_PROGRAM_BUILD_LOG, args...);
      });
      fail<BadKernel>("a kernel is wrong:\n{}", with_named_lines(log, kernel.source()));
    }
    check(status, "to compile a kernel");
    return program;
  }

  std::string compile(const Kernel& kernel) override {
    const std::string source = kernel.source();
    const char* text = source.c_str();
    const OwnedProgram program = built(
        create("to take a kernel", loader().clCreateProgramWithSource, context_, 1, &text, nullptr),
        kernel);
    std::size_t size = 0;
    check(loader().clGetProgramInfo(program.get(), CL_PROGRAM_BINARY_SIZES, sizeof size, &size,
                                    nullptr),
          "to give a compiled kernel");
    std::string binary(size, '\0');
    char* bytes = binary.data();
    check(loader().clGetProgramInfo(program.get(), CL_PROGRAM_BINARIES, sizeof(char*),
                                    static_cast<void*>(&bytes), nullptr),
          "to give a compiled kernel");
    return binary;
  }

  std::unique_ptr<Program> load(const std::string& binary, const Kernel& kernel) override {
    const std::size_t size = binary.size();
    const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
    const OwnedProgram program =
        built(create("to load a kernel", loader().clCreateProgramWithBinary, context_, 1, &device_,
                     &size, &bytes, nullptr),
              kernel);
    return std::make_unique<OpenClProgram>(
        device_,
        create("to find a kernel", loader().clCreateKernel, program.get(), kernel.name().c_str()));
  }

  std::unique_ptr<FftPlan> plan_fft(const FftShape& shape) override {
    return plan_vkfft(device_, context_, kernels_.get(), shape);
  }

  Index largest_texture() const override {
    if (property<cl_bool>(device_, CL_DEVICE_IMAGE_SUPPORT) == CL_FALSE) {
      fail("{} has no textures, which this work needs; use device cpu", info().name);
    }
    const auto side = [&](cl_device_info which) {
      return static_cast<int64_t>(property<std::size_t>(device_, which));
    };
    return {side(CL_DEVICE_IMAGE3D_MAX_WIDTH), side(CL_DEVICE_IMAGE3D_MAX_HEIGHT),
            side(CL_DEVICE_IMAGE3D_MAX_DEPTH)};
  }

  std::unique_ptr<Texture> new_texture(const Index& size) override {
    return std::make_unique<Image3d>(context_, kernels_.get(), size);
  }

  cl_device_id device_;
  cl_context context_;
  Queue kernels_{context_, device_};
  Queue allocations_{context_, device_};
  int64_t largest_buffer_;
  std::mutex pinned_mutex_;
  /// The length of each range, by its start, from the highest down.
  std::map<std::uintptr_t, int64_t, std::greater<>> pinned_;
};

bool is_gpu(cl_device_id device) {
  cl_device_type type = 0;  // which it stays if the device is lost
  loader().clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof type, &type, nullptr);
  return (type & CL_DEVICE_TYPE_GPU) != 0;
}

/// GPUs first, so that plain "opencl" names one if there is one.
std::vector<cl_device_id> all_devices() {
  cl_uint count = 0;
  if (loader().clGetPlatformIDs(0, nullptr, &count) != CL_SUCCESS) return {};
  std::vector<cl_platform_id> platforms(count);
  if (count > 0) check(loader().clGetPlatformIDs(count, platforms.data(), nullptr), "to start");

  std::vector<cl_device_id> devices;
  for (cl_platform_id platform : platforms) {
    // A driver without its hardware is common, and no error.
    if (loader().clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS ||
        count == 0) {
      continue;
    }
    devices.resize(devices.size() + count);
    check(loader().clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count,
                                  devices.data() + devices.size() - count, nullptr),
          "to list devices");
  }
  std::ranges::stable_partition(devices, is_gpu);
  return devices;
}

/// Throws Error, with the reason, if the device cannot run the kernels.
void check_can_compute(cl_device_id device) {
  if (property<cl_bool>(device, CL_DEVICE_AVAILABLE) == CL_FALSE) fail("it is not available");
  // Both read "OpenCL [C ]major.minor", and 1.0 has only the first.
  for (const cl_device_info which : {CL_DEVICE_VERSION, CL_DEVICE_OPENCL_C_VERSION}) {
    const std::string version = text_property(device, which);
    for (const char* old : {"OpenCL 1.0", "OpenCL 1.1", "OpenCL C 1.0", "OpenCL C 1.1"}) {
      if (version.starts_with(old)) fail("it has {}, and 1.2 is needed", old);
    }
  }
  if (property<std::size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE) < group_size ||
      property<cl_ulong>(device, CL_DEVICE_LOCAL_MEM_SIZE) < max_local_bytes ||
      property<cl_bool>(device, CL_DEVICE_COMPILER_AVAILABLE) == CL_FALSE) {
    fail("kernels need a compiler, 256 work-items and 32 KiB of local memory");
  }
  const bool is_little_endian = property<cl_bool>(device, CL_DEVICE_ENDIAN_LITTLE) != CL_FALSE;
  if (is_little_endian != (std::endian::native == std::endian::little)) {
    fail("its byte order is not the host's");
  }
  if (text_property(device, CL_DEVICE_PROFILE) == "EMBEDDED_PROFILE" &&
      text_property(device, CL_DEVICE_EXTENSIONS).find("cles_khr_int64") == std::string::npos) {
    fail("kernels need 64-bit integers");
  }
}

/// A device that fails does not hide the others.
Candidate describe(cl_device_id device, std::size_t ordinal) {
  DeviceInfo info{fmt::format("opencl:{}", ordinal), "device", false, is_gpu(device)};
  try {
    info.description = text_property(device, CL_DEVICE_NAME);
    info.memory_bytes = static_cast<int64_t>(property<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE));
    check_can_compute(device);
    info.available = true;
  } catch (const Error& error) {
    info.description += fmt::format(": {}", error.what());
  }
  return {info, [=] { return std::make_unique<OpenClDevice>(info, device); }};
}

}  // namespace
}  // namespace opencl

std::vector<Candidate> find_opencl_devices() {
  std::vector<Candidate> found;
  for (cl_device_id device : opencl::all_devices()) {
    found.push_back(opencl::describe(device, found.size()));
  }
  if (found.empty()) fail("no OpenCL driver has a device");
  return found;
}

}  // namespace voxlane
