#pragma once

#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "exec/plan.hpp"

namespace voxlane {

using ProgressCallback = decltype(ContextOptions::progress);

/// Runs the loops that a request needs, so that what is left can be planned.
class Loops final : Rounds {
 public:
  /// Plans and runs one round.
  using Evaluate = std::function<std::vector<Store>(const Request&, const Store* destination,
                                                    const ProgressCallback&)>;

  Loops(const Request& request, Device& device, const ContextOptions& options, Evaluate evaluate);

  /// The request, with the loops' results and what they leave of the budget.
  Request rest() const;

  /// The callback for that last part of the work.
  ProgressCallback progress_of_rest() const;

 private:
  Image keep(const Image& image) override;
  std::vector<double> read(const Image& image) override;
  void report(double done) override;

  Image result_of(const Node& node);
  std::vector<Store> run_round(const Image& image, Delivery delivery, const Store* destination);
  int64_t held_bytes() const;

  const Request& request_;
  Device& device_;
  const ContextOptions& options_;
  Evaluate evaluate_;
  StandIns results_;
  /// How much of the device may hold kept images, and the memory and the bytes of each that it has.
  int64_t room_ = 0;
  std::vector<std::pair<std::weak_ptr<void>, int64_t>> held_;
  /// Shares of the whole evaluation.
  double loop_share_ = 0;
  double done_ = 0;
};

}  // namespace voxlane
