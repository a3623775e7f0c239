#pragma once

// A row of a system is held as (l + u + e) x[i] - l x[i - 1] - u x[i + 1] = d. Elimination keeps
// that form, and for diffusion, where l, u and e are positive, it then subtracts nothing: float32
// keeps the mean at any time step. After Grassmann, Taksar and Heyman (1985).
//
// A long line is cut into chunks. Each is reduced to its first and last row, that shorter system is
// solved in the same way, and each chunk is then solved between its known ends.

#include <optional>

#include "graph/op.hpp"
#include "voxlane/image.hpp"

namespace voxlane {

/// Solves (1 - coupling A) x = image along an axis, where A takes differences of neighbours,
/// weighted by the mean of their diffusivities, or by 1. Both images are float32, or both float64.
Image implicit_step(std::string_view name, const Image& image,
                    const std::optional<Image>& diffusivity, int axis, double coupling);

struct TridiagonalPass final : Op {
  /// What the first inputs are. tridiagonal.cl knows these by number.
  enum class Rows : std::uint8_t {
    matrix,     ///< the right-hand side, and the lower, main and upper diagonal
    diffusion,  ///< the values, and the diffusivities
    uniform,    ///< the values
    reduced,    ///< one image with l, u, e and d
  };

  enum class Task : std::uint8_t {
    solve,
    reduce,  ///< gives reduced rows
    expand,  ///< takes their solution as its last input
  };

  Rows rows = Rows::matrix;
  Task task = Task::solve;
  int axis = 0;
  double coupling = 0;
  /// A GPU item holds this many rows in registers.
  int64_t chunk = 0;

  /// The planes of the inputs that the rows come from, four in all, of which some may repeat.
  std::array<Tile, 4> planes_of(std::span<const Tile> inputs) const;

  Box input_box(int input, const Box& output, const Index& extent) const override;
  bool mixes_components() const override { return true; }
  bool fills_whole(int other) const override { return other == axis; }
  bool takes_load_hook() const override { return rows != Rows::reduced; }
  bool takes_store_hook() const override { return task != Task::reduce; }
  double effort() const override { return 2; }
  void run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const override;
  void run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const override;
};

}  // namespace voxlane
