#include <nlohmann/json.hpp>

#include "registration_report.hpp"

namespace voxlane::io {
namespace {

using OrderedJson = nlohmann::ordered_json;

/// The words of the command's flags.
constexpr std::array model_keys{"rigid", "affine", "bspline", "diffeomorphic"};
constexpr std::array metric_keys{"mi", "nmi", "lcc", "mse"};

OrderedJson or_null(const std::optional<double>& value) {
  return value ? OrderedJson(*value) : OrderedJson();
}

OrderedJson json_of(const RegistrationOptions& options) {
  return {{"transform", model_keys.at(static_cast<std::size_t>(options.transform))},
          {"metric", metric_keys.at(static_cast<std::size_t>(options.metric))},
          {"fixed_mask", options.fixed_mask.has_value()},
          {"moving_mask", options.moving_mask.has_value()},
          {"initial", options.initial.has_value()},
          {"resolution", or_null(options.resolution)},
          {"grid_spacing", or_null(options.grid_spacing)},
          {"stiffness", or_null(options.stiffness)},
          {"window", or_null(options.window)},
          {"bins", options.bins},
          {"max_steps", options.max_steps},
          {"correct_bias", options.correct_bias}};
}

OrderedJson json_of(const RegistrationStage& stage) {
  OrderedJson curve{{"step", OrderedJson::array()}, {"metric", OrderedJson::array()}};
  for (const auto& [step, metric] : stage.curve) {
    curve["step"].push_back(step);
    curve["metric"].push_back(metric);
  }
  return {{"transform", model_keys.at(static_cast<std::size_t>(stage.model))},
          {"resolution", stage.resolution},
          {"grid_spacing", or_null(stage.grid_spacing)},
          {"steps", stage.curve.empty() ? 0 : stage.curve.back().step},
          {"stopped", stage.converged ? "converged" : "max_steps"},
          {"seconds", stage.seconds},
          {"curve", curve}};
}

}  // namespace

std::string registration_json(const RegistrationFacts& facts, const Context& context) {
  const Registration& fit = facts.fit;
  OrderedJson stages = OrderedJson::array();
  for (const RegistrationStage& stage : fit.stages) stages.push_back(json_of(stage));
  const OrderedJson report{
      {"version", 1},
      {"fixed", facts.fixed_name},
      {"moving", facts.moving_name},
      {"device", context.device().name},
      {"improved", fit.improved},
      {"warnings", facts.warnings},
      {"metric_before", fit.metric_before},
      {"metric_after", fit.metric_after},
      {"overlap", fit.overlap},
      {"least_jacobian", fit.least_jacobian},
      {"inverse_residual",
       {{"mean", facts.mean_inverse_residual}, {"max", facts.max_inverse_residual}}},
      {"corrected_fixed_bias", fit.corrected_fixed_bias},
      {"corrected_moving_bias", fit.corrected_moving_bias},
      {"settings", json_of(fit.options)},
      {"preparation_seconds", fit.preparation_seconds},
      {"search_seconds", fit.search_seconds},
      {"seconds", fit.seconds},
      {"stages", stages}};
  // NaN becomes null. A file's name need not be UTF-8.
  return report.dump(2, ' ', false, OrderedJson::error_handler_t::replace) + '\n';
}

}  // namespace voxlane::io
