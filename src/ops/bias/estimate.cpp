#include "ops/bias/estimate.hpp"

#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

namespace voxlane::bias {
namespace {

/// What a group holds of a band.
constexpr int most_band_samples = 4096;
constexpr int most_band_rows = 64;

std::vector<float> histogram_filters() {
  // ITK's defaults.
  constexpr double full_width = 0.15;
  constexpr double wiener_noise = 0.01;
  constexpr int period = 512;
  const double sigma = full_width / bin_width / std::sqrt(8 * std::numbers::ln2);
  std::vector<float> taps;
  for (int i = 0; i <= wiener_radius; ++i) {
    double sum = 0;
    for (int k = -period / 2; k < period / 2; ++k) {
      const double frequency = 2 * std::numbers::pi * k / period;
      const double blur = std::exp(-sigma * sigma * frequency * frequency / 2);
      sum += blur / (blur * blur + wiener_noise) * std::cos(frequency * i);
    }
    taps.push_back(static_cast<float>(sum / period));
  }
  for (int i = 0; i <= blur_radius; ++i) {
    taps.push_back(static_cast<float>(std::exp(-i * i / (2 * sigma * sigma))));
  }
  return taps;
}

std::array<int, 3> as_ints(const Index& index) {
  return {static_cast<int>(index[0]), static_cast<int>(index[1]), static_cast<int>(index[2])};
}

Kernel estimate_kernel(std::string_view name) {
  return Kernel("ops/bias/estimate.cl", name)
      .define("BINS", bins)
      .define("BIN_WIDTH", fmt::format("{}f", bin_width))
      .define("LEVEL_BIN", level_bin)
      .define("BIN_PARTS", bin_parts)
      .define("WIENER_RADIUS", wiener_radius)
      .define("BLUR_RADIUS", blur_radius)
      .define("GRADE_SHIFT", grade_shift)
      .define("GRADES", grades)
      .define("MOST_CONTROLS", most_controls)
      .define("MOST_SAMPLES", most_band_samples)
      .define("MOST_ROWS", most_band_rows)
      .groups_per_unit(1);
}

}  // namespace

Estimate::Estimate(std::string_view name, const Sampling& sampling,
                   const std::vector<Lattice>& lattices, int iterations, bool is_masked)
    : name_(name),
      sampling_(sampling),
      lattices_(lattices),
      iterations_(iterations),
      is_masked_(is_masked) {
  Level level{};
  level.samples = as_ints(sampling.size);
  level.pitch = static_cast<int>(round_up(std::ranges::max(level.samples), sample_padding));
  level.band_rows = std::min(most_band_samples / level.samples[0], most_band_rows);
  level.bands = static_cast<int>(divide_up(level.samples[1], level.band_rows));
  int table_size = wiener_radius + blur_radius + 2;
  for (const Lattice& lattice : lattices) {
    level.first += level.control_count();
    level.coarser_controls = std::exchange(level.controls, as_ints(lattice.size));
    ensure(std::ranges::max(level.controls) <= most_controls, "a lattice is too fine");
    level.shift = as_ints(lattice.shift);
    level.kind_stride = 0;
    for (int axis = 0; axis < 3; ++axis) {
      level.weights[axis] = table_size + level.kind_stride;
      level.kind_stride += level.controls[axis] * level.pitch;
    }
    table_size += 3 * level.kind_stride;
    levels_.push_back(level);
  }
}

Image Estimate::table() const {
  static const std::vector<float> filters = histogram_filters();
  std::vector<float> table = filters;
  table.resize(levels_.back().weights[0] + 3 * levels_.back().kind_stride);
  for (std::size_t number = 0; number < levels_.size(); ++number) {
    const Level& level = levels_[number];
    const Lattice& lattice = lattices_[number];
    for (int axis = 0; axis < 3; ++axis) {
      for (int i = 0; i < level.samples[axis]; ++i) {
        const auto voxel = static_cast<double>(sampling_.first[axis] + i * sampling_.step[axis]);
        const double place = lattice.start[axis] + voxel * lattice.rate[axis];
        const int span = std::clamp(static_cast<int>(place), 0, level.controls[axis] - 4);
        const std::array weights = cubic_weights(place - span);
        const double squares =
            std::inner_product(weights.begin(), weights.end(), weights.begin(), 0.0);
        for (int k = 0; k < 4; ++k) {
          // Less would tell nothing, and its powers would be subnormal.
          const double w = weights[k] > 1e-6 ? weights[k] : 0;
          const int at = level.weights[axis] + (span + k) * level.pitch + i;
          table[at] = static_cast<float>(w);
          table[at + level.kind_stride] = static_cast<float>(w * w * w / squares);
          table[at + 2 * level.kind_stride] = static_cast<float>(w * w);
        }
      }
    }
  }
  const Geometry row{.size = {std::ssize(table), 1, 1}};
  return {std::move(table), row};
}

int64_t Estimate::padded_samples() const {
  return round_up(sampling_.size[0], sample_padding) * sampling_.size[1] * sampling_.size[2];
}

int64_t Estimate::band_sums() const {
  int64_t most = 0;
  for (const Level& level : levels_) {
    most = std::max(most, int64_t{level.band_count()} * level.controls[0] * level.controls[1]);
  }
  return most;
}

int64_t Estimate::all_controls() const {
  return levels_.back().first + levels_.back().control_count();
}

int64_t Estimate::scratch_bytes(const Box& /*output*/, bool /*on_gpu*/) const {
  return 4 * (2 * padded_samples() + band_sums() + 2 * all_controls() + bins);
}

void Estimate::fail_for_no_sample() const {
  const Index& step = sampling_.step;
  const std::string among = step == Index{1, 1, 1}
                                ? ""
                                : fmt::format(" among its samples, which are {}x{}x{} voxels apart",
                                              step[0], step[1], step[2]);
  if (is_masked_) fail("{}: the mask is empty, or holds no positive voxel{}", name_, among);
  fail("{}: the image has no positive voxel{}", name_, among);
}

void Estimate::run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const {
  const Tile& table = inputs[1];
  const auto floats = [&](int64_t count) { return gpu.scratch(PixelType::float32, {count, 1, 1}); };
  const Tile logs = gpu.scratch(PixelType::float32, sampling_.size);
  const Tile corrected = gpu.scratch(PixelType::float32, sampling_.size);
  const Tile sums = floats(band_sums());
  const Tile controls = floats(all_controls());
  const Tile supports = floats(all_controls());
  const Tile counts = gpu.scratch(PixelType::uint32, {bins, 1, 1});

  const Grid one_group{{1, 1, 1}};
  gpu.launch(estimate_kernel("take_logs"), one_group, inputs[0], logs, counts, darkest(),
             brightest);
  if (gpu.read<std::uint32_t>(counts.run_at({0, 0, 0}, 1))[0] != 0) fail_for_no_sample();

  const Kernel count = estimate_kernel("count_logs");
  const Kernel spread = estimate_kernel("spread_residuals");
  const Kernel update = estimate_kernel("update_controls");
  for (const Level& level : levels_) {
    const Grid bands{{1, level.bands, level.samples[2]}};
    const Grid points{{divide_up(level.control_count(), group_size), 1, 1}};
    for (int pass = 0; pass <= iterations_; ++pass) {
      const int starts = pass == 0 ? 1 : 0;
      gpu.launch(spread, bands, starts != 0 ? logs : corrected, sums, table, counts, level, starts);
      gpu.launch(update, points, sums, controls, table, supports, counts, level, starts);
      gpu.launch(count, bands, logs, corrected, table, controls, counts, level);
    }
  }
  gpu.launch(estimate_kernel("keep_level"), one_group, logs, output, corrected, controls,
             levels_.back().first);
}

}  // namespace voxlane::bias
