#include "core/types.hpp"
#include "device/fft.hpp"
#include "graph/copy.hpp"
#include "ops/convolve/spectral.hpp"

namespace voxlane {
namespace {

/// The twin of spectral.cl's Batch.
struct SpectralBatch {
  KernelInt3 block{}, origin{}, step{}, second{}, cells{1, 1, 1};
  std::uint32_t first = 0, count = 1;
};

/// A batch of blocks in scratch memory, and the passes over it.
class GpuBlocks {
 public:
  GpuBlocks(Gpu& gpu, const BlockGrid& grid, PixelType real)
      : gpu_(gpu), shape_{grid.block, grid.batch(), real} {}

  const Tile& values() const { return values_; }

  void pack(const Tile& input, Border border, const SpectralBatch& batch, const Index& limit) {
    gpu_.launch(kernel("pack").define("BORDER", static_cast<int>(border)), groups(shape_.batch),
                input, values_, batch, as_int3(limit));
  }

  void transform() {
    dynamic_cast<FftDevice&>(gpu_.device()).transform(shape_, values_.buffer, work_.buffer);
  }

  void multiply(const Tile& spectrum, const SpectralBatch& batch) {
    const double scale = 1 / static_cast<double>(Box::whole(shape_.size).count());
    with_real(shape_.real, [&]<class Real>(Real) {
      gpu_.launch(kernel("multiply"), groups(batch.count), spectrum, values_, batch,
                  static_cast<Real>(scale));
    });
  }

  void unpack(const Tile& output, const SpectralBatch& batch, const Index& valid) {
    gpu_.launch(kernel("unpack"), groups(batch.count), values_, output, batch, as_int3(valid));
  }

 private:
  static constexpr int64_t rows = 4;

  Kernel kernel(std::string_view name) const {
    return Kernel("ops/convolve/spectral.cl", name)
        .define("Real", shape_.real)
        .define("ROWS", rows);
  }

  Grid groups(int64_t blocks) const {
    return {{divide_up(Box::whole(shape_.size).count(), group_size * rows), 1, blocks}};
  }

  Tile take_batch() {
    const auto [x, y, z] = shape_.size;
    return gpu_.scratch(shape_.real, {2 * x, y, z * shape_.batch});
  }

  Gpu& gpu_;
  FftShape shape_;
  Tile values_ = take_batch();
  Tile work_ = take_batch();
};

}  // namespace

// A whole batch is transformed, since a plan for one block would have to be compiled too.
void KernelSpectrum::run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const {
  GpuBlocks blocks(gpu, grid_, real_);
  const KernelInt3 block = as_int3(grid_.block);
  blocks.pack(inputs[0], Border::nearest, {.block = block, .second = block}, grid_.kernel.size);
  blocks.transform();
  Copy().run(gpu, std::array{blocks.values().window(output.box)}, output);
}

void SpectralConvolution::run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const {
  const Box cells = grid_.cells_of(output.box);
  Index source = grid_.voxels_of(cells).start;
  Index target = source;
  Index valid{};
  for (int axis = 0; axis < 3; ++axis) {
    valid[axis] = grid_.kernel.size[axis] - 1;
    source[axis] += origin()[axis];
    target[axis] -= valid[axis];
  }
  Index second{};
  second[grid_.pair_axis] = grid_.half()[grid_.pair_axis];
  SpectralBatch batch{.block = as_int3(grid_.block),
                      .step = as_int3(grid_.cell()),
                      .second = as_int3(second),
                      .cells = as_int3(cells.size)};

  GpuBlocks blocks(gpu, grid_, real_);
  for (; batch.first < cells.count(); batch.first += batch.count) {
    batch.count = static_cast<std::uint32_t>(std::min(grid_.batch(), cells.count() - batch.first));
    batch.origin = as_int3(source);
    blocks.pack(inputs[0], border_, batch, limit());
    blocks.transform();
    blocks.multiply(inputs[1], batch);
    blocks.transform();
    batch.origin = as_int3(target);
    blocks.unpack(output, batch, valid);
  }
}

}  // namespace voxlane
