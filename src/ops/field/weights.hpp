#pragma once

#include <array>
#include <optional>

#include "graph/op.hpp"

namespace voxlane {

/// Which offsets between voxels count. It judges in integers, so that every device agrees.
struct FieldCutoff {
  FieldCutoff(const Geometry& geometry, std::optional<double> radius);

  /// The square of the radius, in the unit of `squares`.
  static constexpr std::uint64_t limit = std::uint64_t{1} << 62;

  /// For an offset within `reach`.
  bool holds(const Index& offset) const;

  /// The longest offset along each axis.
  Index reach{};
  /// Of the spacing along each axis.
  std::array<std::uint64_t, 3> squares{};
};

/// The vectors d / |d|^exponent times `scale`, for the offsets d that have no negative part. Each
/// stands for its mirror images too, so it is doubled for each axis along which d is not 0.
class FieldWeights final : public Op {
 public:
  FieldWeights(const Geometry& geometry, const FieldCutoff& cutoff, double exponent, double scale);

  Box input_box(int /*input*/, const Box& output, const Index& /*extent*/) const override {
    return output;
  }

  bool mixes_components() const override { return true; }
  bool takes_store_hook() const override { return false; }

  void run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const override;
  void run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const override;

  /// In units of the shortest step, so that no distance is under 1 and no power of one overflows.
  struct Law {
    std::array<double, 3> steps;
    /// Of the squared distance.
    double power;
    double scale;
  };

 private:
  FieldCutoff cutoff_;
  Law law_{};
};

}  // namespace voxlane
