#pragma once

#include "device/channel.hpp"
#include "device/opencl/loader.hpp"

namespace voxlane::opencl {

inline cl_mem object_of(const Buffer& buffer) {
  return static_cast<cl_mem>(buffer.memory.get());
}

class Queue final : public Channel {
 public:
  Queue(cl_context context, cl_device_id device)
      : queue_(create("to create a queue", loader().clCreateCommandQueue, context, device, 0)) {}

  cl_command_queue get() const { return queue_; }

  void upload(const void* source, const Buffer& destination) override {
    start(
        loader().clEnqueueWriteBuffer(queue_, object_of(destination), CL_FALSE, destination.offset,
                                      destination.bytes, source, 0, nullptr, nullptr),
        "to upload");
  }

  void download(const Buffer& source, void* destination) override {
    start(loader().clEnqueueReadBuffer(queue_, object_of(source), CL_FALSE, source.offset,
                                       source.bytes, destination, 0, nullptr, nullptr),
          "to download");
  }

  void copy(const Buffer& source, const Buffer& destination) override {
    start(loader().clEnqueueCopyBuffer(queue_, object_of(source), object_of(destination),
                                       source.offset, destination.offset, source.bytes, 0, nullptr,
                                       nullptr),
          "to copy");
  }

  void wait() override { check(loader().clFinish(queue_), "while running"); }

 private:
  /// A driver may hold a command back until it is flushed.
  void start(cl_int status, std::string_view doing) const {
    check(status, doing);
    check(loader().clFlush(queue_), doing);
  }

  cl_command_queue queue_;
};

}  // namespace voxlane::opencl
