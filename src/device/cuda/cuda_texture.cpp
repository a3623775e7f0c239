#include "device/cuda/cuda_texture.hpp"

namespace voxlane::cuda {
namespace {

class CudaTexture final : public Texture {
 public:
  CudaTexture(CUcontext context, CUstream stream) : context_(context), stream_(stream) {}
  CudaTexture(const CudaTexture&) = delete;
  CudaTexture& operator=(const CudaTexture&) = delete;

  ~CudaTexture() override {
    try {
      const Current current(context_);
      driver().cuStreamSynchronize(stream_);
      if (object_ != 0) driver().cuTexObjectDestroy(object_);
      if (array_) driver().cuArrayDestroy(array_);
    } catch (const Error&) {
      // The context is lost, and its memory with it.
    }
  }

  void create(const Index& size) {
    const Current current(context_);
    CUDA_ARRAY3D_DESCRIPTOR shape{};
    shape.Width = size[0];
    shape.Height = size[1];
    shape.Depth = size[2];
    shape.Format = CU_AD_FORMAT_FLOAT;
    shape.NumChannels = 1;
    check(driver().cuArray3DCreate(&array_, &shape), "to allocate a texture");

    CUDA_RESOURCE_DESC resource{};
    resource.resType = CU_RESOURCE_TYPE_ARRAY;
    resource.res.array.hArray = array_;
    CUDA_TEXTURE_DESC sampling{};
    std::ranges::fill(sampling.addressMode, CU_TR_ADDRESS_MODE_CLAMP);
    sampling.filterMode = CU_TR_FILTER_MODE_LINEAR;
    check(driver().cuTexObjectCreate(&object_, &resource, &sampling, nullptr), "to make a texture");
    handle_.memory = {reinterpret_cast<void*>(object_), [](void*) {}};
  }

  const Buffer& handle() const override { return handle_; }

  void write(const Buffer& voxels, const Box& part) override {
    CUDA_MEMCPY3D copy{};
    copy.srcMemoryType = CU_MEMORYTYPE_DEVICE;
    copy.srcDevice = reinterpret_cast<CUdeviceptr>(voxels.memory.get()) + voxels.offset;
    copy.srcPitch = copy.WidthInBytes = part.size[0] * sizeof(float);
    copy.srcHeight = copy.Height = part.size[1];
    copy.Depth = part.size[2];
    copy.dstMemoryType = CU_MEMORYTYPE_ARRAY;
    copy.dstArray = array_;
    copy.dstXInBytes = part.start[0] * sizeof(float);
    copy.dstY = part.start[1];
    copy.dstZ = part.start[2];
    const Current current(context_);
    check(driver().cuMemcpy3DAsync(&copy, stream_), "to fill a texture");
  }

 private:
  CUcontext context_;
  CUstream stream_;
  CUarray array_ = nullptr;
  CUtexObject object_ = 0;
  Buffer handle_;
};

}  // namespace

std::unique_ptr<Texture> new_cuda_texture(CUcontext context, CUstream stream, const Index& size) {
  auto texture = std::make_unique<CudaTexture>(context, stream);
  texture->create(size);
  return texture;
}

}  // namespace voxlane::cuda
