#include "algorithms/render/bricks.hpp"
#include "algorithms/render/caster.hpp"
#include "device/gpu.hpp"
#include "device/texture.hpp"
#include "exec/runner.hpp"

namespace voxlane::rays {
namespace {

Kernel caster_kernel(std::string_view name) {
  return Kernel("algorithms/render/cast.cl", name)
      .define("madd", "fma")
      .include("device/texture.cl")
      .include("algorithms/render/scene.cl")
      .include("algorithms/render/ray.cl")
      .include("algorithms/render/gpu_runs.cl")
      .include("algorithms/render/march.cl");
}

class TextureBrick final : public Brick {
 public:
  TextureBrick(GpuDevice& device, const Index& size)
      : device_(device),
        texture_(dynamic_cast<TextureDevice&>(device).new_texture(size)),
        cell_memory_(
            device.pool().take(Box::whole(cells_in(size)).count() * int64_t{sizeof(CellRange)})) {}

  // A kernel cannot write to a texture everywhere, so slabs pass through a buffer.
  void fill(const Image& voxels, const Context& context, Statistics& work) override {
    size_ = voxels.geometry().size;
    const Box whole = Box::whole(size_);
    const int64_t slab_bytes = std::min(Runner::of(context).memory() / 4, int64_t{256} << 20);
    const Index slab = whole.stretch(slab_bytes / int64_t{sizeof(float)});
    for (int64_t i = 0; i < Box::whole(whole.block_counts(slab)).count(); ++i) {
      const auto [start, size] = whole.block_at(i, slab);
      const Image part =
          crop(voxels, {{start[0], start[1], start[2]}, {{size[0], size[1], size[2]}}})
              .evaluate(context);
      const Buffer& buffer = Node::of(part).voxels.buffer;
      if (buffer.device != &device_) fail<OutOfMemory>("render: the memory budget is too small");
      texture_->write(buffer, {start, size});
    }
    const Tile cells = this->cells();
    const std::array last{static_cast<int>(size_[0] - 1), static_cast<int>(size_[1] - 1),
                          static_cast<int>(size_[2] - 1)};
    constexpr int cells_in_group = group_size / ((cell_side + 2) * (cell_side + 2));
    Gpu(device_, work, {})
        .launch(caster_kernel("cell_ranges"), {cells.box.block_counts({cells_in_group, 1, 1})},
                cells, cells, texture_->handle(), last);
  }

  void cast(const Pass& pass, const BrickPlace& place, Statistics& work,
            const std::function<void(double)>& /*on_progress*/) override {
    const auto segments =
        static_cast<int64_t>(static_cast<double>(std::ranges::max(size_)) / pass.view.step);
    Gpu(device_, work, {})
        .launch(caster_kernel("cast_rays").define("MODE", static_cast<int>(pass.mode)),
                {pass.lights.box.block_counts({16, 16, 1}), segments * 20 * group_size}, cells(),
                pass.lights, texture_->handle(), pass.table, place, pass.view, pass.look);
  }

 private:
  Tile cells() const {
    const Index counts = cells_in(size_);
    return {cell_memory_, PixelType::float32, 2, Box::whole(counts), counts};
  }

  GpuDevice& device_;
  std::unique_ptr<Texture> texture_;
  Buffer cell_memory_;
  Index size_{};
};

class GpuCaster final : public Caster {
 public:
  explicit GpuCaster(GpuDevice& device) : device_(device) {}

  Index largest_brick() const override {
    return dynamic_cast<const TextureDevice&>(device_).largest_texture();
  }

  std::unique_ptr<Brick> new_brick(const Index& size) override {
    // A texture cannot be made of the memory that lies idle in the pool.
    if (device_.free_bytes() < 2 * bytes_of_brick(size)) device_.pool().trim(0);
    return std::make_unique<TextureBrick>(device_, size);
  }

  void develop(const Tile& lights, const Tile& labels, const Backdrop& backdrop, const Tile& pixels,
               Statistics& work) override {
    Gpu(device_, work, {})
        .launch(caster_kernel("develop"), {{divide_up(pixels.box.count(), group_size), 1, 1}},
                lights, pixels, labels.buffer, backdrop);
  }

 private:
  GpuDevice& device_;
};

}  // namespace

std::unique_ptr<Caster> gpu_caster(GpuDevice& device) {
  return std::make_unique<GpuCaster>(device);
}

}  // namespace voxlane::rays
