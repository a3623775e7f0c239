#pragma once

#include <dlfcn.h>
#include <gtest/gtest.h>

namespace voxlane::test {

/// A CUDA context that is not the primary one, as a host that uses CUDA itself may have.
class HostCudaContext {
 public:
  HostCudaContext() {
    int device = 0;
    EXPECT_EQ(driver("cuInit", 0U), 0);
    EXPECT_EQ(driver("cuDeviceGet", &device, 0), 0);
    EXPECT_EQ(driver("cuCtxCreate_v2", &context_, 0U, device), 0);
  }
  HostCudaContext(const HostCudaContext&) = delete;
  HostCudaContext& operator=(const HostCudaContext&) = delete;
  ~HostCudaContext() { EXPECT_EQ(driver("cuCtxDestroy_v2", context_), 0); }

  static bool is_possible() {
    int devices = 0;
    return library() && driver("cuInit", 0U) == 0 && driver("cuDeviceGetCount", &devices) == 0 &&
           devices > 0;
  }

  void make_current() const { EXPECT_EQ(driver("cuCtxSetCurrent", context_), 0); }

  void expect_current_and_sound() const {
    void* current = nullptr;
    EXPECT_EQ(driver("cuCtxGetCurrent", &current), 0);
    EXPECT_EQ(current, context_);
    EXPECT_EQ(driver("cuCtxSynchronize"), 0);
  }

 private:
  static void* library() {
    static void* const loaded = dlopen("libcuda.so.1", RTLD_NOW);
    return loaded;
  }

  template <class... Arguments>
  static int driver(const char* name, Arguments... arguments) {
    return reinterpret_cast<int (*)(Arguments...)>(dlsym(library(), name))(arguments...);
  }

  void* context_ = nullptr;
};

}  // namespace voxlane::test
