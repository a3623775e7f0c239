#include <tbb/task_arena.h>

#include <cmath>
#include <ranges>

#include "algorithms/render/bricks.hpp"
#include "algorithms/render/caster.hpp"
#include "device/cpu/cpu.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "algorithms/render/cpu_caster.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace voxlane::rays::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// The kernels' dialect. No value is NaN here, so the least and the most take one instruction.
// clang-format off
HWY_INLINE float fmin(float a, float b) { return a < b ? a : b; }
HWY_INLINE float fmax(float a, float b) { return a > b ? a : b; }
HWY_INLINE float quick_divide(float a, float b) { return a / b; }
HWY_INLINE float quick_sqrt(float a) { return hn::GetLane(hn::Sqrt(hn::Set(hn::CappedTag<float, 4>(), a))); }
HWY_INLINE float madd(float a, float b, float c) { return HWY_NATIVE_FMA ? std::fma(a, b, c) : a * b + c; }
// clang-format on
using std::ceil;
using std::fabs;
using std::floor;

#define FUNCTION HWY_INLINE
#define GLOBAL
#define UNROLL
// clang-format off
#include "algorithms/render/ray.cl"
#include "algorithms/render/cpu_runs-inl.hpp"
#include "algorithms/render/march.cl"
// clang-format on

void cast_block(const Tile& brick, const CellRange* cells, const Pass& pass,
                const BrickPlace& place, const Box& block) {
  const Voxels volume{reinterpret_cast<const float*>(brick.buffer.host()),
                      static_cast<int>(brick.row_stride()), static_cast<int>(brick.slice_stride())};
  const auto* table = reinterpret_cast<const Sums*>(pass.table.host());
  auto* lights = reinterpret_cast<Light*>(pass.lights.buffer.host());
  for (int64_t y = block.start[1]; y < block.end(1); ++y) {
    for (int64_t x = block.start[0]; x < block.end(0); ++x) {
      cast_ray(static_cast<int>(pass.mode), static_cast<int>(x), static_cast<int>(y),
               lights + pass.lights.offset_of({x, y, 0}), volume, cells, table, place, pass.view,
               pass.look);
    }
  }
}

/// The ranges of the row of cells at `y` and `z`.
void find_ranges(const Tile& brick, int64_t y, int64_t z, CellRange* cells) {
  const Index& size = brick.box.size;
  const auto with_rim = [&](int64_t cell, int axis) {
    return std::views::iota(std::max<int64_t>(cell * cell_side - 1, 0),
                            std::min((cell + 1) * cell_side + 1, size[axis]));
  };
  std::vector<float> least(size[0], INFINITY);
  std::vector<float> most(size[0], -INFINITY);
  for (const int64_t slice : with_rim(z, 2)) {
    for (const int64_t row : with_rim(y, 1)) {
      const auto* values = reinterpret_cast<const float*>(brick.stored_at({0, row, slice}));
      for (std::size_t x = 0; x < least.size(); ++x) least[x] = fmin(least[x], values[x]);
      for (std::size_t x = 0; x < most.size(); ++x) most[x] = fmax(most[x], values[x]);
    }
  }
  for (int64_t cell = 0; cell * cell_side < size[0]; ++cell) {
    cells[cell] = {INFINITY, -INFINITY};
    for (const int64_t x : with_rim(cell, 0)) {
      cells[cell] = {fmin(cells[cell].least, least[x]), fmax(cells[cell].most, most[x])};
    }
  }
}

void develop_run(const Light* lights, const Light* labels, const Backdrop backdrop, int64_t count,
                 std::uint32_t* pixels) {
  for (int64_t i = 0; i < count; ++i) pixels[i] = pixel_of(lights[i], labels[i], backdrop);
}

}  // namespace
}  // namespace voxlane::rays::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace voxlane::rays {
namespace {

HWY_EXPORT(cast_block);
HWY_EXPORT(find_ranges);
HWY_EXPORT(develop_run);

class Threads {
 public:
  explicit Threads(int count) : arena_(count) {}

  void for_each_block(
      const Box& box, const Index& block, const std::function<void(const Box&)>& body,
      Statistics& work, const std::function<void(double)>& on_progress = [](double) {}) {
    arena_.execute([&] { Cpu(work, {}, on_progress).for_each_block(box, block, body); });
  }

 private:
  tbb::task_arena arena_;
};

class HostBrick final : public Brick {
 public:
  HostBrick(const Index& size, Threads& threads)
      : threads_(threads),
        voxels_{cpu_device().pool().take(Box::whole(size).count() * int64_t{sizeof(float)}),
                PixelType::float32, 1, Box::whole(size), size},
        cells_(Box::whole(cells_in(size)).count()) {}

  void fill(const Image& voxels, const Context& context, Statistics& work) override {
    voxels_.box = voxels_.stored_box = Box::whole(voxels.geometry().size);
    voxels.copy_to({voxels_.buffer.host(), static_cast<std::size_t>(voxels.byte_count())}, context);
    const Box cells = Box::whole(cells_in(voxels_.box.size));
    const auto find_row = [&](const Box& row) {
      HWY_DYNAMIC_DISPATCH(find_ranges)
      (voxels_, row.start[1], row.start[2], &cells_[cells.offset_of(row.start)]);
    };
    threads_.for_each_block(cells, {cells.size[0], 1, 1}, find_row, work);
  }

  void cast(const Pass& pass, const BrickPlace& place, Statistics& work,
            const std::function<void(double)>& on_progress) override {
    const auto cast_some = [&](const Box& block) {
      HWY_DYNAMIC_DISPATCH(cast_block)(voxels_, cells_.data(), pass, place, block);
    };
    threads_.for_each_block(pass.lights.box, {16, 16, 1}, cast_some, work, on_progress);
  }

 private:
  Threads& threads_;
  Tile voxels_;
  std::vector<CellRange> cells_;
};

class CpuCaster final : public Caster {
 public:
  explicit CpuCaster(int threads) : threads_(threads) {}

  /// Offsets in a brick have 32 bits.
  Index largest_brick() const override { return {1280, 1280, 1280}; }

  std::unique_ptr<Brick> new_brick(const Index& size) override {
    return std::make_unique<HostBrick>(size, threads_);
  }

  void develop(const Tile& lights, const Tile& labels, const Backdrop& backdrop, const Tile& pixels,
               Statistics& work) override {
    const auto develop_some = [&](const Box& run) {
      const int64_t first = pixels.offset_of(run.start);
      HWY_DYNAMIC_DISPATCH(develop_run)
      (reinterpret_cast<const Light*>(lights.buffer.host()) + first,
       reinterpret_cast<const Light*>(labels.buffer.host()) + first, backdrop, run.count(),
       reinterpret_cast<std::uint32_t*>(pixels.buffer.host()) + first);
    };
    threads_.for_each_block(pixels.box, row_blocks(pixels.box), develop_some, work);
  }

 private:
  Threads threads_;
};

}  // namespace

std::unique_ptr<Caster> cpu_caster(int threads) {
  return std::make_unique<CpuCaster>(threads);
}

}  // namespace voxlane::rays
#endif
