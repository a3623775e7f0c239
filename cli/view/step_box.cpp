#include "step_box.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "voxlane/error.hpp"

namespace voxlane::viewer {
namespace {

constexpr std::chrono::seconds time_limit{60};

bool takes_a_level(const StepWords& step) {
  return std::ranges::any_of(find_operation(step.front()).parameters, [](const ParameterInfo& key) {
    return key.name == "lower" || key.name == "weak" || key.name == "value";
  });
}

}  // namespace

StepBox::StepBox(const Image& input, const ContextOptions& options)
    : input_(input), context_(watched(options)), kept_(input) {}

ContextOptions StepBox::watched(ContextOptions options) {
  options.progress = [this](double /*done*/) {
    return running_ == newest_ && Clock::now() < deadline_;
  };
  return options;
}

StepBox::Outcome StepBox::apply(const std::vector<std::string>& words) {
  // Steps that turn out to be wrong still stop those that they replace.
  const std::int64_t number = ++newest_;
  const std::vector<StepWords> steps = checked_steps(words, input_);
  const std::lock_guard lock(mutex_);
  running_ = number;
  deadline_ = Clock::now() + time_limit;
  try {
    const Image image = compute(steps);
    return {number, image, entering_};
  } catch (const Cancelled&) {
    if (number != newest_) throw Cancelled("newer steps have replaced these");
    throw Error(
        fmt::format("the viewer stops steps after {} s; use `voxlane run`", time_limit.count()));
  }
}

Image StepBox::compute(const std::vector<StepWords>& steps) {
  const auto changed =
      static_cast<std::size_t>(std::ranges::mismatch(steps, steps_).in1 - steps.begin());
  // The members stay in step with each other wherever an evaluation below is stopped.
  steps_ = steps;
  entering_.resize(changed + 1);
  entering_.resize(steps.size());
  if (kept_before_ > changed) {
    kept_ = input_;
    kept_before_ = 0;
  }

  Image image = kept_;
  for (std::size_t i = kept_before_; i < steps.size(); ++i) {
    const bool needs_summary = !entering_[i] && takes_a_level(steps[i]);
    if (needs_summary || i == changed) image = image.evaluate(context_);
    if (needs_summary) entering_[i] = summarize(image, context_);
    if (i == changed) {
      kept_ = image;
      kept_before_ = i;
    }
    image = parse_steps(steps[i])(image);
  }
  return image.evaluate(context_);
}

}  // namespace voxlane::viewer
