#pragma once

// Fourier transforms of real lines, an axis at a time.
//
// A line is padded with zeros to 2m values. Its halves become the real and the imaginary part of m
// complex values, of which number j is twisted by the angle j π / 2m. One FFT of length m then
// gives the line's spectrum at the frequencies (k - 1/4) / m. These leave out 0 and 1/2, and their
// negatives are the other half of the spectrum, so no value is special and none is repeated.
// Products of such spectra convolve with a period of 2m, and a change of sign where they wrap.
//
// The next axis takes the real and the imaginary parts as real lines of their own. Weights that are
// even along an axis have only a real part there, and odd ones only an imaginary part, so they stay
// one real number for each frequency. Component c is odd along axis c, and even along the others.

#include <vector>

#include "graph/op.hpp"
#include "voxlane/image.hpp"

namespace voxlane {

/// The least m that is quick to transform, and whose lines have room for `values`.
int64_t line_length_for(int64_t values);

/// The radix of each pass of a GPU's FFT, from that of neighbours to that of the whole line.
std::vector<int> line_radices(int64_t length);

/// A row of 2m complex factors: the twists, and then the twiddles of line_fft.cl.
Image line_factors(int64_t length, PixelType real);

/// The inputs are the lines, their line_factors, and for `filter` the spectrum of the weights.
/// Frequencies are in an order that is the device's own, and nothing is scaled.
class LineTransform final : public Op {
 public:
  enum class Kind : std::uint8_t {
    /// To 2m values: the two parts of each frequency, side by side.
    forward,
    /// From the weights at offsets of 0 and more, to the m values of the part that they have.
    weights,
    /// From 2m values to the start of the line. It turns an odd component by the i that its
    /// weights have left out.
    back,
    /// Along x: forward, and for each component, times the weights and back.
    filter,
  };

  LineTransform(Kind what, int along, int64_t m, PixelType type)
      : kind(what), axis(along), length(m), real(type) {}

  Box input_box(int input, const Box& output, const Index& extent) const override;
  bool mixes_components() const override { return kind == Kind::filter; }
  bool fills_whole(int other) const override { return other == axis; }
  int64_t scratch_bytes(const Box& output, bool on_gpu) const override;
  double effort() const override { return 2; }

  void run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const override;
  void run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const override;

  /// The first voxels of the lines in `box`.
  Box starts_in(Box box) const {
    box.size[axis] = 1;
    return box;
  }

  /// The start of the row of weights for a row of the image's spectrum. An axis that is not
  /// transformed has one.
  static Index weights_row(const Index& row, const Index& extent) {
    return {0, std::min(row[1] / 2, extent[1] - 1), std::min(row[2] / 2, extent[2] - 1)};
  }

  Kind kind;
  int axis;
  /// Of the FFT: the m above.
  int64_t length;
  PixelType real;
};

}  // namespace voxlane
