#include "algorithms/registration/climb.hpp"

#include "algorithms/registration/timer.hpp"

namespace voxlane {
namespace {

constexpr int round_steps = 10;

}  // namespace

Adam adam_at(int step, double rate) {
  // The first steps take plain means, which need no correction for starting at 0.
  const float plain = 1 - 1 / static_cast<float>(step + 1);
  return {std::min<float>(plain, 0.8F), std::min<float>(plain, 0.95F), static_cast<float>(rate),
          1e-12F};
}

double climb(Model& model, const Level& level, const Pace& pace, int max_steps,
             RegistrationStage& stage, const Context& context) {
  const WorkTimer timer(context);
  const int first_step = stage.curve.empty() ? 0 : stage.curve.back().step;
  int step = first_step;
  const auto measure = [&] {
    const Similarity::Reading reading =
        level.similarity.read(model.pairs(level, level.sampler.lattice(-1)), context);
    if (stage.curve.empty() || step > first_step) stage.curve.push_back({step, reading.metric});
    return reading;
  };
  model.compute(context);
  Similarity::Reading last = measure();
  const double first_score = last.score;
  double rate = pace.first;
  while (rate >= pace.last && step < max_steps) {
    for (const int end = std::min(step + round_steps, max_steps); step < end; ++step) {
      const Image pairs = model.pairs(level, level.sampler.lattice(step));
      model.advance(pairs, level.similarity.slopes(pairs, last), adam_at(step - first_step, rate));
    }
    model.compute(context);
    const double before = last.score;
    last = measure();
    if (!(last.score - before > pace.tolerance)) rate /= 2;
  }
  stage.converged = rate < pace.last;
  stage.seconds += timer.seconds();
  return last.score - first_score;
}

}  // namespace voxlane
