#include <cmath>
#include <numbers>

#include "core/check.hpp"
#include "core/grid.hpp"
#include "voxlane/speckle.hpp"
#include "voxlane/stream.hpp"

namespace voxlane {
namespace {

/// Places and widths are shares of the frame's width.
struct SimulatedFlow {
  const char* name;
  double centre;
  double mean;
  double pulse = 0;

  double at(int64_t frame) const {
    return mean + pulse * std::sin(2 * std::numbers::pi * static_cast<double>(frame % 50) / 50);
  }
};

constexpr std::array<SimulatedFlow, 4> simulated_flows{
    {{"tissue", 0.35, 1}, {"vein", 0.2, 2}, {"artery", 0.5, 4}, {"pulsing", 0.8, 3, 1}}};
constexpr double vessel_half_width = 0.06;
constexpr double vessel_sway = 0.02;
constexpr double patch_half_width = 0.025;

double contrast_of_flow(double flow) {
  return std::sqrt(1 / (20 * flow));
}

/// A pixel is one of this many values, all as likely.
constexpr std::size_t pixel_levels = 4096;
using PixelLevels = std::array<std::uint16_t, pixel_levels>;

const std::array<double, pixel_levels>& normal_quantiles() {
  static const auto quantiles = [] {
    std::array<double, pixel_levels> all{};
    for (std::size_t i = 0; i < pixel_levels; ++i) {
      const double share = (static_cast<double>(i) + 0.5) / pixel_levels;
      double& z = all[i];
      for (int newton = 0; newton < 20; ++newton) {
        const double density = std::exp(-z * z / 2) / std::sqrt(2 * std::numbers::pi);
        z -= (std::erfc(-z / std::numbers::sqrt2) / 2 - share) / density;
      }
    }
    return all;
  }();
  return quantiles;
}

/// The quantiles of a gamma distribution, as the cube of a normal one (Wilson and Hilferty, 1931),
/// scaled to just this mean and contrast.
PixelLevels gamma_levels(double mean, double contrast) {
  const auto cube = [&](double z) {
    const double root = 1 - contrast * contrast / 9 + z * contrast / 3;
    return root * root * root;
  };
  double own_mean = 0;
  double mean_square = 0;
  for (const double z : normal_quantiles()) {
    own_mean += cube(z) / pixel_levels;
    mean_square += cube(z) * cube(z) / pixel_levels;
  }
  const double scale = contrast / std::sqrt(mean_square - own_mean * own_mean);
  PixelLevels levels{};
  std::ranges::transform(normal_quantiles(), levels.begin(), [&](double z) {
    return static_cast<std::uint16_t>(std::lround(mean * (1 + (cube(z) - own_mean) * scale)));
  });
  return levels;
}

/// SplitMix64's output function.
std::uint64_t scrambled(std::uint64_t bits) {
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

template <class T>
void simulate_frame(const SpeckleCameraOptions& options, int64_t number, T* first, int64_t stride) {
  std::array<PixelLevels, simulated_flows.size()> levels{};
  for (std::size_t i = 0; i < levels.size(); ++i) {
    levels[i] =
        gamma_levels(sizeof(T) == 1 ? 100 : 25600, contrast_of_flow(simulated_flows[i].at(number)));
  }
  std::uint64_t counter = scrambled(scrambled(options.seed) + static_cast<std::uint64_t>(number));
  const auto width = static_cast<double>(options.width);
  for (int64_t y = 0; y < options.height; ++y) {
    int64_t x = 0;
    const auto fill_to = [&, row = first + y * stride](double end, const PixelLevels& values) {
      for (const auto stop = static_cast<int64_t>(end); x < stop; ++x) {
        row[x] = static_cast<T>(values[scrambled(counter += 0x9e3779b97f4a7c15) % pixel_levels]);
      }
    };
    for (std::size_t i = 1; i < levels.size(); ++i) {
      const double phase = 9 * static_cast<double>(y) / static_cast<double>(options.height);
      const double centre =
          simulated_flows[i].centre + vessel_sway * std::sin(phase + 2 * static_cast<double>(i));
      fill_to(std::floor((centre - vessel_half_width) * width), levels[0]);
      fill_to(std::ceil((centre + vessel_half_width) * width), levels[i]);
    }
    fill_to(width, levels[0]);
  }
}

class CameraReader final : public VoxelReader {
 public:
  explicit CameraReader(const SpeckleCameraOptions& options)
      : camera_(options),
        pixel_bytes_(size_of(options.type)),
        frame_(options.width * options.height * pixel_bytes_) {}

  void read(int64_t first, std::span<std::byte> voxels) override {
    for (int64_t byte = first * pixel_bytes_; !voxels.empty();) {
      const int64_t number = byte / std::ssize(frame_);
      if (std::exchange(held_, number) != number) camera_.grab(number, {frame_.data()});
      const int64_t skipped = byte % std::ssize(frame_);
      const int64_t length = std::min(std::ssize(frame_) - skipped, std::ssize(voxels));
      std::copy_n(frame_.begin() + skipped, length, voxels.begin());
      voxels = voxels.subspan(length);
      byte += length;
    }
  }

 private:
  SpeckleCamera camera_;
  int64_t pixel_bytes_;
  std::vector<std::byte> frame_;
  int64_t held_ = -1;
};

void check_frame_number(int64_t number) {
  if (number < 0) fail("speckle camera: frames count from 0, so there is no frame {}", number);
}

}  // namespace

SpeckleCamera::SpeckleCamera(const SpeckleCameraOptions& options) : options_(options) {
  check_geometry("speckle camera", {.size = {options.width, options.height, 1}}, 1);
  if (options.width < 40) {
    fail("speckle camera: the width must be at least 40, not {}", options.width);
  }
  if (options.type != PixelType::uint8 && options.type != PixelType::uint16) {
    fail("speckle camera: it gives uint8 or uint16, not {}", name_of(options.type));
  }
}

void SpeckleCamera::grab(int64_t number, Rows<void> frame) const {
  check_frame_number(number);
  if (!frame.first) fail("speckle camera: the frame is a null pointer");
  const int64_t stride = frame.stride == 0 ? options_.width : frame.stride;
  if (stride < options_.width) {
    fail("speckle camera: the stride is {}, and a row has {} pixels", stride, options_.width);
  }
  if (options_.type == PixelType::uint8) {
    return simulate_frame(options_, number, static_cast<std::uint8_t*>(frame.first), stride);
  }
  simulate_frame(options_, number, static_cast<std::uint16_t*>(frame.first), stride);
}

Image SpeckleCamera::recording(int64_t frames) const {
  return stream_in({[options = options_] { return std::make_unique<CameraReader>(options); }},
                   options_.type, {.size = {options_.width, options_.height, frames}});
}

std::vector<SpeckleCamera::Patch> SpeckleCamera::patches(int64_t number) const {
  check_frame_number(number);
  const auto width = static_cast<double>(options_.width);
  std::vector<Patch> all;
  for (const SimulatedFlow& each : simulated_flows) {
    const auto left = static_cast<int64_t>(std::ceil((each.centre - patch_half_width) * width));
    const auto right = static_cast<int64_t>((each.centre + patch_half_width) * width);
    const Region region{{left, options_.height / 4, 0},
                        {right - left, (options_.height + 1) / 2, 1}};
    all.push_back({each.name, region, each.at(number), contrast_of_flow(each.at(number))});
  }
  return all;
}

}  // namespace voxlane
