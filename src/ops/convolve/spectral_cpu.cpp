// A task takes one cell through three passes over its block: in and along z; each slice along y and
// x, times the spectrum, and back; along z and out. Idle threads help within a pass.
//
// A vector's lanes lie along x, so rows are transposed for their own transform.

#include <hwy/cache_control.h>
#include <tbb/concurrent_queue.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <array>
#include <optional>

#include "device/cpu/rows.hpp"
#include "ops/convolve/spectral.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/convolve/spectral_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "device/cpu/fft-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace voxlane::HWY_NAMESPACE {
namespace {

/// Calls `body(first, end)` for parts of `count` items of `values` each, in parallel if it pays.
void in_parts(int64_t count, int64_t values, const std::function<void(int64_t, int64_t)>& body) {
  parallel_blocks(Box::whole({count, 1, 1}), {divide_up(1 << 16, values), 1, 1},
                  [&](const Box& part) { body(part.start[0], part.end(0)); });
}

/// The passes over a block of one size. Threads may share it.
template <class Real>
class BlockPasses {
 public:
  using Value = ComplexLanes<Real>;
  /// The voxel at the start of the real and of the imaginary part; none for a part of zeros.
  using Starts = std::array<std::optional<Index>, 2>;

  explicit BlockPasses(const Index& size)
      : size_(size),
        ffts_{LineFft<Real>(size[0]), LineFft<Real>(size[1]), LineFft<Real>(size[2])} {}

  /// Voxels from `limit` on count as zeros.
  void load(const Tile& input, Border border, const Starts& starts, const Index& limit,
            Value* block) const {
    in_parts(size_[1], size_[0] * size_[2], [&](int64_t first, int64_t end) HWY_ATTR {
      const Scratch<Value> line(size_[2]);
      const Scratch<Real> row(size_[0]);
      for (int64_t y = first; y < end; ++y) {
        for (int64_t z = 0; z < size_[2]; ++z) {
          for (int part = 0; part < 2; ++part) {
            const Index start = starts[part].value_or(limit);
            load_padded(input, border, {start[0], start[1] + y, start[2] + z}, limit, row.data());
            set_part(row.data(), part, block + y * row_pitch_ + z * slice_pitch_);
          }
        }
        along_z(block + y * row_pitch_, line.data());
      }
    });
  }

  /// Finishes the transform that load() began, and scales it for the way back.
  void write_spectrum(Value* block, Value* spectrum) const {
    const auto scale = static_cast<Real>(1 / static_cast<double>(Box::whole(size_).count()));
    in_parts(size_[2], size_[0] * size_[1], [&](int64_t first, int64_t end) HWY_ATTR {
      for (int64_t z = first; z < end; ++z) {
        along_y(block + z * slice_pitch_);
        along_x(block, z, [&](Value*, int64_t place, Value* line, Value*) HWY_ATTR {
          for (int64_t x = 0; x < size_[0]; ++x) spectrum[place + x] = line[x] * scale;
        });
      }
    });
  }

  /// Finishes the transform that load() began, multiplies, and goes back but for z.
  void filter(Value* block, const Value* spectrum) const {
    const auto there_and_back = [&](Value* rows, int64_t place, Value* line, Value* spare)
                                    HWY_ATTR {
                                      for (int64_t x = 0; x < size_[0]; ++x) {
                                        const Value product = line[x] * spectrum[place + x];
                                        spare[x] = {product.im, product.re};
                                      }
                                      ffts_[0](spare, 1, line);
                                      for (int64_t i = 0; i < columns_; ++i)
                                        transpose(line + i * lanes, 1, rows + i, row_pitch_);
                                    };
    in_parts(size_[2], size_[0] * size_[1], [&](int64_t first, int64_t end) HWY_ATTR {
      for (int64_t z = first; z < end; ++z) {
        along_y(block + z * slice_pitch_);
        along_x(block, z, there_and_back);
        along_y(block + z * slice_pitch_);
      }
    });
  }

  /// Stores what lies in `output` of the two halves, which end where the block does.
  void store(Value* block, const std::array<Box, 2>& halves, const Tile& output) const {
    const Index& half = halves[0].size;
    in_parts(half[1], size_[0] * size_[2], [&](int64_t first, int64_t end) HWY_ATTR {
      const Scratch<Value> line(size_[2]);
      const Scratch<Real> row(size_[0]);
      for (int64_t y = first; y < end; ++y) {
        Value* plane = block + (size_[1] - half[1] + y) * row_pitch_;
        along_z(plane, line.data());
        for (int64_t z = 0; z < half[2]; ++z) {
          for (int part = 0; part < 2; ++part) {
            const Index& start = halves[part].start;
            get_part(plane + (size_[2] - half[2] + z) * slice_pitch_, 1 - part, row.data());
            store_clipped(row.data() + size_[0] - half[0], half[0], output,
                          {start[0], start[1] + y, start[2] + z});
          }
        }
      }
    });
  }

 private:
  static constexpr int64_t lanes = lanes_of(FftTag<Real>());
  static_assert(BlockGrid::row_multiple % lanes == 0);

  void load_padded(const Tile& input, Border border, const Index& first, const Index& limit,
                   Real* row) const {
    const bool is_needed = first[1] < limit[1] && first[2] < limit[2];
    const int64_t count = is_needed ? std::min(size_[0], limit[0] - first[0]) : 0;
    if (count > 0) load_row(input, border, first, count, row);
    prefetch_row(input, {first[0], first[1] + 1, first[2]}, count);
    std::fill(row + count, row + size_[0], Real{0});
  }

  static void store_clipped(const Real* row, int64_t count, const Tile& output,
                            const Index& first) {
    const Index start{std::max(first[0], output.box.start[0]), first[1], first[2]};
    const int64_t inside = std::min(first[0] + count, output.box.end(0)) - start[0];
    if (inside <= 0 || !output.box.contains({start, {inside, 1, 1}})) return;
    prefetch_row(output, {start[0], start[1] + 1, start[2]}, inside);
    store_row(row + (start[0] - first[0]), inside, output, start);
  }

  void set_part(const Real* row, int part, Value* values) const {
    for (int64_t i = 0; i < columns_; ++i) {
      (part == 0 ? values[i].re : values[i].im).all = hn::Load(FftTag<Real>(), row + i * lanes);
    }
  }

  void get_part(const Value* values, int part, Real* row) const {
    for (int64_t i = 0; i < columns_; ++i) {
      hn::Store((part == 0 ? values[i].re : values[i].im).all, FftTag<Real>(), row + i * lanes);
    }
  }

  void in_place(int axis, Value* values, int64_t stride, Value* line) const {
    ffts_[axis](values, stride, line);
    for (int64_t i = 0; i < size_[axis]; ++i) {
      values[i * stride] = line[i];
      // The next column, which is too scattered for the processor to foresee.
      hwy::Prefetch(values + i * stride + 1);
    }
  }

  void along_z(Value* plane, Value* line) const {
    if (size_[2] == 1) return;
    for (int64_t i = 0; i < columns_; ++i) in_place(2, plane + i, slice_pitch_, line);
  }

  void along_y(Value* slice) const {
    in_parts(columns_, lanes * size_[1], [&](int64_t first, int64_t end) HWY_ATTR {
      const Scratch<Value> line(size_[1]);
      for (int64_t i = first; i < end; ++i) in_place(1, slice + i, row_pitch_, line.data());
    });
  }

  /// For each bundle of rows, calls `use` with the first, their place in a spectrum, their
  /// transform, and a spare line.
  template <class Use>
  void along_x(Value* block, int64_t z, const Use& use) const {
    const int64_t bundles = size_[1] / lanes;
    in_parts(bundles, lanes * size_[0], [&](int64_t first, int64_t end) HWY_ATTR {
      const Scratch<Value> lines(2 * size_[0]);
      Value* spare = lines.data() + size_[0];
      for (int64_t bundle = first; bundle < end; ++bundle) {
        Value* rows = block + z * slice_pitch_ + bundle * lanes * row_pitch_;
        for (int64_t i = 0; i < columns_; ++i)
          transpose(rows + i, row_pitch_, spare + i * lanes, 1);
        ffts_[0](spare, 1, lines.data());
        use(rows, (z * bundles + bundle) * size_[0], lines.data(), spare);
      }
    });
  }

  Index size_;
  std::array<LineFft<Real>, 3> ffts_;
  int64_t columns_ = size_[0] / lanes;
  int64_t row_pitch_ = padded_block(size_)[0] / lanes;
  int64_t slice_pitch_ = row_pitch_ * padded_block(size_)[1];
};

template <class Real>
ComplexLanes<Real>* take_block(Cpu& cpu, const BlockGrid& grid) {
  const int64_t values = Box::whole(padded_block(grid.block)).count();
  return cpu.scratch<ComplexLanes<Real>>(values / lanes_of(FftTag<Real>()));
}

template <class Real>
ComplexLanes<Real>* values_of(const Tile& spectrum) {
  return reinterpret_cast<ComplexLanes<Real>*>(spectrum.host_at({0, 0, 0}));
}

template <class Real>
void make_spectrum_as(Cpu& cpu, const BlockGrid& grid, const Tile& weights, const Tile& spectrum) {
  const BlockPasses<Real> passes(grid.block);
  ComplexLanes<Real>* block = take_block<Real>(cpu, grid);
  passes.load(weights, Border::nearest, {Index{0, 0, 0}, std::nullopt}, weights.extent, block);
  passes.write_spectrum(block, values_of<Real>(spectrum));
}

template <class Real>
void convolve_cells_as(Cpu& cpu, const BlockGrid& grid, Border border, const Index& origin,
                       const Index& limit, std::span<const Tile> inputs, const Tile& output) {
  const BlockPasses<Real> passes(grid.block);
  const Box cells = grid.cells_of(output.box);
  tbb::concurrent_queue<void*> idle;
  for (int64_t i = 0; i < blocks_on_cpu(cells); ++i) idle.push(take_block<Real>(cpu, grid));

  cpu.for_each_block(cells, {1, 1, 1}, [&](const Box& cell) HWY_ATTR {
    std::array<Box, 2> halves;
    halves.fill({grid.voxels_of(cell).start, grid.half()});
    halves[1].start[grid.pair_axis] += grid.half()[grid.pair_axis];
    typename BlockPasses<Real>::Starts starts;
    for (int part = 0; part < 2; ++part) {
      const auto [x, y, z] = halves[part].start;
      if (halves[part].start[grid.pair_axis] >= grid.image[grid.pair_axis]) continue;
      starts[part] = {origin[0] + x, origin[1] + y, origin[2] + z};
    }
    void* memory = nullptr;
    ensure(idle.try_pop(memory), "more cells are under way than there are threads");
    auto* block = static_cast<ComplexLanes<Real>*>(memory);
    // A thread that waits within a pass must not start another cell, for which there is no block.
    tbb::this_task_arena::isolate([&] {
      passes.load(inputs[0], border, starts, limit, block);
      passes.filter(block, values_of<Real>(inputs[1]));
      passes.store(block, halves, output);
    });
    idle.push(memory);
  });
}

void make_spectrum(Cpu& cpu, const BlockGrid& grid, const Tile& weights, const Tile& spectrum) {
  const bool is_single = spectrum.type == PixelType::float32;
  (is_single ? make_spectrum_as<float> : make_spectrum_as<double>)(cpu, grid, weights, spectrum);
}

void convolve_cells(Cpu& cpu, const BlockGrid& grid, Border border, const Index& origin,
                    const Index& limit, std::span<const Tile> inputs, const Tile& output) {
  const bool is_single = output.type == PixelType::float32;
  (is_single ? convolve_cells_as<float> : convolve_cells_as<double>)(cpu, grid, border, origin,
                                                                     limit, inputs, output);
}

}  // namespace
}  // namespace voxlane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace voxlane {
namespace {

HWY_EXPORT(make_spectrum);
HWY_EXPORT(convolve_cells);

}  // namespace

void KernelSpectrum::run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const {
  HWY_DYNAMIC_DISPATCH(make_spectrum)(cpu, grid_, inputs[0], output);
}

void SpectralConvolution::run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const {
  HWY_DYNAMIC_DISPATCH(convolve_cells)(cpu, grid_, border_, origin(), limit(), inputs, output);
}

}  // namespace voxlane
#endif
