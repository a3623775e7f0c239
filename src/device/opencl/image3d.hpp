#pragma once

#include "device/opencl/queue.hpp"
#include "device/texture.hpp"

namespace voxlane::opencl {

class Image3d final : public Texture {
 public:
  Image3d(cl_context context, cl_command_queue queue, const Index& size) : queue_(queue) {
    const cl_image_format format{CL_R, CL_FLOAT};
    cl_image_desc shape{};
    shape.image_type = CL_MEM_OBJECT_IMAGE3D;
    shape.image_width = size[0];
    shape.image_height = size[1];
    shape.image_depth = size[2];
    handle_.memory = {create("to allocate a texture", loader().clCreateImage, context,
                             CL_MEM_READ_ONLY, &format, &shape, nullptr),
                      loader().clReleaseMemObject};
  }

  const Buffer& handle() const override { return handle_; }

  void write(const Buffer& voxels, const Box& part) override {
    std::array<std::size_t, 3> start{};
    std::array<std::size_t, 3> size{};
    std::ranges::copy(part.start, start.begin());
    std::ranges::copy(part.size, size.begin());
    check(loader().clEnqueueCopyBufferToImage(queue_, object_of(voxels), object_of(handle_),
                                              voxels.offset, start.data(), size.data(), 0, nullptr,
                                              nullptr),
          "to fill a texture");
  }

 private:
  cl_command_queue queue_;
  Buffer handle_;
};

}  // namespace voxlane::opencl
