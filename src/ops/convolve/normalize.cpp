#include "ops/convolve/normalize.hpp"

#include <cmath>
#include <limits>
#include <vector>

#include "device/cpu/rows.hpp"
#include "graph/node.hpp"

namespace voxlane {
namespace {

/// Throws if the sum may be no more than the rounding of weights of this `type`.
double usable_kernel_sum(const std::vector<double>& weights, PixelType type) {
  long double sum = 0;
  long double magnitudes = 0;
  for (const double weight : weights) {
    sum += weight;
    magnitudes += std::abs(weight);
  }
  const auto rounded = static_cast<double>(sum);
  if (!std::isfinite(rounded)) fail("convolve: cannot normalize a kernel that sums to {}", rounded);
  const double epsilon = type == PixelType::float32 ? std::numeric_limits<float>::epsilon()
                                                    : std::numeric_limits<double>::epsilon();
  if (std::abs(sum) <= 4 * epsilon * magnitudes) {
    fail("convolve: cannot normalize a kernel that sums to 0{}; use normalize=false",
         sum == 0 ? "" : fmt::format(" but for rounding ({:.3g})", rounded));
  }
  return rounded;
}

/// Works on the host for every device: a kernel is small, and only the host can refuse one.
class NormalizeKernel final : public Op {
 public:
  Box input_box(int /*input*/, const Box& /*output*/, const Index& extent) const override {
    return Box::whole(extent);
  }

  bool fills_whole(int /*axis*/) const override { return true; }
  bool takes_load_hook() const override { return false; }
  bool takes_store_hook() const override { return false; }

  void run(Cpu& /*cpu*/, std::span<const Tile> inputs, const Tile& output) const override {
    run_on(cpu_device(), inputs[0], output);
  }

  void run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const override {
    run_on(gpu.device(), inputs[0], output);
  }

 private:
  static void run_on(Device& device, const Tile& input, const Tile& output) {
    const int64_t count = output.box.count();
    std::vector<double> weights(count);
    std::vector<std::byte> stored(count * sizeof(double));
    device.download(input.run_at({0, 0, 0}, count), stored.data());
    convert_values(stored.data(), input.type, weights.data(), PixelType::float64, count);
    const double sum = usable_kernel_sum(weights, input.type);
    for (double& weight : weights) weight /= sum;
    convert_values(weights.data(), PixelType::float64, stored.data(), output.type, count);
    device.upload(stored.data(), output.run_at({0, 0, 0}, count));
  }
};

}  // namespace

Image normalized_kernel(const Image& kernel, PixelType real) {
  return Node::computing("normalize", Format::like(kernel, real),
                         std::make_unique<NormalizeKernel>(), {kernel});
}

}  // namespace voxlane
