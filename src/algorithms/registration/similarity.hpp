#pragma once

#include "voxlane/registration.hpp"

namespace voxlane {

/// A metric over the result of `sample_pairs`.
///
/// Each has a score that is higher for a better fit, on about the scale of a log-likelihood per
/// pair. One bending penalty and one tolerance therefore serve all.
class Similarity {
 public:
  struct Reading {
    double metric;  ///< as users know it
    double score;
    double pairs;  ///< that count
  };

  /// `window` is local correlation's, and `unit` what 1 stands for in the scans' own values.
  Similarity(Metric metric, int bins, double window, double unit)
      : metric_(metric), bins_(bins), window_(window), unit_(unit) {}

  Reading read(const Image& pairs, const Context& context) const;

  /// For each pair, the derivative by its moving value of the score times the number of pairs.
  /// `last` is a recent reading. Normalised information's are on the scale of the plain one's: they
  /// are those of its ratio, times the joint entropy.
  Image slopes(const Image& pairs, const Reading& last) const;

 private:
  Metric metric_;
  int bins_;
  double window_, unit_;
};

}  // namespace voxlane
