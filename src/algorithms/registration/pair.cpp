#include "algorithms/registration/pair.hpp"

#include "algorithms/registration/frame.hpp"

namespace voxlane {

ScanPair::ScanPair(Scan fixed_scan, Scan moving_scan, const RegistrationOptions& options,
                   const Lengths& chosen, const Context& context)
    : fixed(std::move(fixed_scan)),
      moving(std::move(moving_scan)),
      lengths(chosen),
      metric(options.metric),
      bins(options.bins),
      extent(fixed.extent()) {
  if (metric == Metric::mean_squares) {
    fixed.window = moving.window = {std::min(fixed.window.lower, moving.window.lower),
                                    std::max(fixed.window.upper, moving.window.upper)};
  }
  fixed_levels = evaluate(fixed.pyramid(lengths.resolution, lengths.levels), context);
  moving_levels = evaluate(moving.pyramid(lengths.resolution, lengths.levels), context);
}

Level ScanPair::level(int number, double samples) const {
  number = std::clamp(number, 0, lengths.levels - 1);
  return {
      fixed_levels[number],
      moving_levels[number],
      std::ldexp(lengths.resolution, number),
      {extent, fixed_levels[number].geometry(), samples},
      {metric, bins, std::ldexp(lengths.window, number), fixed.window.upper - fixed.window.lower}};
}

void ScanPair::narrow_to(const Affine& pose) {
  extent = fixed.extent().near(moving.extent().mapped(undone(pose)), lengths.width / 8);
}

void ScanPair::drop_blank(const Context& context) {
  // A rim of it stays, since an outline may be all that a scan shows.
  moving = moving.without_blank(lengths.resolution, context);
  moving_levels = evaluate(moving.pyramid(lengths.resolution, lengths.levels), context);
}

ScanPair ScanPair::swapped() const {
  ScanPair other = *this;
  std::swap(other.fixed, other.moving);
  std::swap(other.fixed_levels, other.moving_levels);
  other.extent = other.fixed.extent();
  return other;
}

}  // namespace voxlane
