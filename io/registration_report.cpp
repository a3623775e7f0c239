#include "registration_report.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>

#include "html.hpp"
#include "registration_views.hpp"
#include "space.hpp"

namespace voxlane::io {
namespace {

constexpr std::string_view registration_style = R"(
.verdict { background: #16281e; border-left: 4px solid #4cc38a; margin: 1.5em 0; padding: .7em 1em }
.verdict.doubtful { background: #33230f; border-color: #ffa629 } .verdict ul { margin: .4em 0 0; padding-left: 1.2em }
.row { display: flex; gap: .5em; margin: .5em 0 } h2 + p { margin-top: 0 }
figure { align-items: center; background: #000; display: flex; margin: 0; min-width: 0; position: relative }
figure img { width: 100% } figure span, figcaption { font-size: 13px; margin: 2px 6px; position: absolute; text-shadow: 0 0 3px #000, 0 0 3px #000 }
figcaption { font-weight: 600; left: 0; top: 0 } .west { left: 0 } .east { right: 0 } .north { left: 48%; top: 0 } .south { bottom: 0; left: 48% }
.scale { background: linear-gradient(90deg, #2882ff, #222, #ff4632); display: inline-block; height: .8em; margin: 0 .4em; width: 9em }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; width: 100% } th { color: #98a1ac; font-weight: 400 }
th, td { border-bottom: 1px solid #2a2f37; padding: .3em .6em; text-align: right } th:first-child, td:first-child { text-align: left }
)";

struct ModelLook {
  std::string_view name;
  std::string_view colour;
};

ModelLook look_of(TransformModel model) {
  constexpr std::array<ModelLook, 4> looks{{{"rigid", "#56b4e9"},
                                            {"affine", "#4cc38a"},
                                            {"B-spline", "#ffa629"},
                                            {"diffeomorphic", "#e58fd0"}}};
  return looks.at(static_cast<std::size_t>(model));
}

std::string_view name_of(Metric metric) {
  constexpr std::array names{"Mutual information", "Normalised mutual information",
                             "Local correlation", "Mean squares"};
  return names.at(static_cast<std::size_t>(metric));
}

std::string measured(double value, int digits, std::string_view unit = "") {
  return std::isnan(value) ? "none" : fmt::format("{:.{}g}{}", value, digits, unit);
}

int steps_of(const RegistrationStage& stage) {
  return stage.curve.empty() ? 0 : stage.curve.back().step;
}

std::string verdict_of(const RegistrationFacts& facts) {
  const bool is_sound = facts.fit.improved && facts.warnings.empty();
  std::string_view headline = "The fit improved, with no warnings.";
  if (!facts.warnings.empty()) headline = "The fit improved, but may be wrong.";
  if (!facts.fit.improved) headline = "The fit did not improve on its start.";
  if (!(facts.fit.least_jacobian > 0)) headline = "The transform folds.";
  std::string text =
      fmt::format("<div class=\"verdict{}\"><strong>{}</strong>\n",
                  is_sound && facts.fit.least_jacobian > 0 ? "" : " doubtful", headline);
  if (facts.warnings.empty()) return text + "</div>\n";
  text += "<ul>\n";
  for (const std::string& warning : facts.warnings)
    text += fmt::format("<li>{}</li>\n", as_html_text(warning));
  return text + "</ul></div>\n";
}

std::string figures_of(const RegistrationFacts& facts) {
  const Registration& fit = facts.fit;
  return "<dl>\n" + html_figure("Transform", look_of(fit.options.transform).name) +
         html_figure(name_of(fit.options.metric),
                     measured(fit.metric_before, 4) + " → " + measured(fit.metric_after, 4)) +
         html_figure("Overlap", fmt::format("{:.1f}%", 100 * fit.overlap)) +
         html_figure("Least Jacobian", measured(fit.least_jacobian, 3)) +
         html_figure("Inverse is off by at most", measured(facts.max_inverse_residual, 2, " mm")) +
         html_figure("Solved in", fmt::format("{:.3f} s", fit.seconds)) + "</dl>\n";
}

std::string settings_of(const Registration& fit) {
  const auto scan = [](const Image& image, bool is_masked, bool is_corrected) {
    const Geometry& grid = image.geometry();
    return fmt::format("{} voxels of {:.3g} mm{}{}",
                       fmt::join(std::span(grid.size).first(grid.dimension()), " × "),
                       fmt::join(std::span(grid.spacing).first(grid.dimension()), " × "),
                       is_masked ? ", masked" : "", is_corrected ? ", corrected for bias" : "");
  };
  const RegistrationOptions& options = fit.options;
  std::string text =
      fmt::format("<p>Fixed: {}. Moving: {}.",
                  scan(fit.fixed, options.fixed_mask.has_value(), fit.corrected_fixed_bias),
                  scan(fit.moving, options.moving_mask.has_value(), fit.corrected_moving_bias));
  if (options.stiffness) text += fmt::format(" Stiffness: {:.3g} mm.", *options.stiffness);
  if (options.window) text += fmt::format(" Window: {:.3g} mm.", *options.window);
  return text + fmt::format(" Preparing took {:.3f} s, and the search for a start {:.3f} s.</p>\n",
                            fit.preparation_seconds, fit.search_seconds);
}

/// The side of the patient that lies this way; two letters if it is far from one.
std::string side_towards(const Vector& way) {
  std::array axes{0, 1, 2};
  std::ranges::stable_sort(axes, std::greater{}, [&](int axis) { return std::abs(way[axis]); });
  std::string letters;
  for (const int axis : std::span(axes).first(std::abs(way[axes[1]]) > 0.38 ? 2 : 1))
    letters += (way[axis] > 0 ? "LPS" : "RAI")[axis];
  return letters;
}

class Gallery {
 public:
  Gallery(const Registration& fit, std::filesystem::path scratch, const Context& context)
      : fit_(fit),
        views_(views_of(fit, context)),
        scratch_(std::move(scratch)),
        context_(context) {}

  std::string text() const {
    return fmt::format(
        "<h2>Edges</h2>\n<p>The moving scan's edges, in orange, should follow the fixed scan's. "
        "“Before” is where {} put the scans.</p>\n{}"
        "<h2>Checkerboard</h2>\n<p>The fixed scan in grey and the moving one in sepia. Outlines "
        "should run on from square to square.</p>\n{}"
        "<h2>Deformation</h2>\n<p>A {:g} mm grid on the moving scan, as it lands on the fixed. "
        "The colour is the Jacobian, the moving {} for each of the fixed: "
        "½<span class=\"scale\"></span>2. Folds are magenta.</p>\n{}",
        fit_.options.initial ? "the given start" : "the headers",
        compared(&RegistrationView::edges), compared(&RegistrationView::checkerboards),
        views_.grid_spacing, is_flat() ? "area" : "volume",
        row(across([](const RegistrationView& view) { return view.deformation; }, "")));
  }

 private:
  bool is_flat() const { return views_.planes.size() == 1; }

  static std::string row(const std::string& figures) {
    return "<div class=\"row\">\n" + figures + "</div>\n";
  }

  std::string compared(RegistrationView::Pair RegistrationView::* pair) const {
    const std::string before =
        across([&](const RegistrationView& view) { return (view.*pair).before; }, "Before");
    const std::string after =
        across([&](const RegistrationView& view) { return (view.*pair).after; }, "After");
    return is_flat() ? row(before + after) : row(before) + row(after);
  }

  std::string across(const std::function<Image(const RegistrationView&)>& pick,
                     std::string_view caption) const {
    std::string text;
    for (const RegistrationView& view : views_.planes) {
      const Image shown = pick(view);
      const Vector east = axis_of(shown.geometry(), 0);
      const Vector south = axis_of(shown.geometry(), 1);
      // Widths in proportion keep all planes at one scale.
      text += fmt::format(
          "<figure style=\"flex: 0 1 {}px\">{}<span class=\"west\">{}</span><span class=\"east\">{}"
          "</span><span class=\"north\">{}</span><span class=\"south\">{}</span>"
          "<figcaption>{}</figcaption></figure>\n",
          shown.geometry().size[0] * (is_flat() ? 1 : 2), html_picture(shown, scratch_, context_),
          side_towards(east * -1), side_towards(east), side_towards(south * -1),
          side_towards(south), caption);
    }
    return text;
  }

  const Registration& fit_;
  RegistrationViews views_;
  std::filesystem::path scratch_;
  const Context& context_;
};

/// The stages' curves, end to end.
std::string convergence_of(const Registration& fit) {
  constexpr double width = 1100;
  constexpr double height = 240;
  double lowest = std::numeric_limits<double>::infinity();
  double highest = -lowest;
  double steps = 0;
  for (const RegistrationStage& stage : fit.stages) {
    steps += steps_of(stage) + 1;
    for (const auto& [step, metric] : stage.curve) {
      if (!std::isfinite(metric)) continue;
      lowest = std::min(lowest, metric);
      highest = std::max(highest, metric);
    }
  }
  if (lowest > highest) return "";
  const double tick =
      round_number(std::max({highest - lowest, 1e-3 * std::abs(highest), 1e-30}) / 6);
  const double bottom = std::floor(lowest / tick);
  const double ticks = std::floor(highest / tick) + 1 - bottom;
  const auto y_of = [&](double metric) { return height * (1 - (metric / tick - bottom) / ticks); };

  std::string text = fmt::format(
      "<h2>Convergence</h2>\n<p>{} at each step; {} is better. Each stage has its own resolution, "
      "so the curve jumps between them.</p>\n<svg viewBox=\"-80 -26 1200 296\">\n",
      name_of(fit.options.metric), fit.options.metric == Metric::mean_squares ? "lower" : "higher");
  const auto add = std::back_inserter(text);
  for (int i = 0; i <= ticks; ++i) {
    const double level = (bottom + i) * tick;
    fmt::format_to(add,
                   "<path d=\"M0 {0:.1f}h{1}\" stroke=\"#2a2f37\"/>"
                   "<text x=\"-8\" y=\"{0:.1f}\" dy=\"4\" text-anchor=\"end\">{2:g}</text>\n",
                   y_of(level), width, level);
  }
  double start = 0;
  int number = 0;
  for (const RegistrationStage& stage : fit.stages) {
    const std::string_view colour = look_of(stage.model).colour;
    fmt::format_to(add,
                   "<path d=\"M{0:.1f} 0v{1}\" stroke=\"#2a2f37\"/><text x=\"{0:.1f}\" y=\"-8\" "
                   "style=\"fill: {2}\">{3}</text>\n"
                   "<polyline stroke=\"{2}\" stroke-width=\"2\" points=\"",
                   width * start / steps, height, colour, ++number);
    for (const auto& [step, metric] : stage.curve) {
      if (std::isfinite(metric))
        fmt::format_to(add, "{:.1f},{:.1f} ", width * (start + step) / steps, y_of(metric));
    }
    text += "\"/>\n";
    start += steps_of(stage) + 1;
  }
  const double stride = std::max(round_number(steps / 12), 1.0);
  for (int i = 0; i * stride < steps; ++i) {
    fmt::format_to(add, "<text x=\"{:.1f}\" y=\"{}\" text-anchor=\"middle\">{:g}</text>\n",
                   width * i * stride / steps, height + 20, i * stride);
  }
  return text + "</svg>\n";
}

std::string stages_of(const Registration& fit) {
  std::string text =
      "<h2>Stages</h2>\n<table>\n<tr><th>Stage<th>Voxels<th>Control points<th>Steps<th>From<th>To"
      "<th>Stopped<th>Time\n";
  int number = 0;
  for (const RegistrationStage& stage : fit.stages) {
    const auto [name, colour] = look_of(stage.model);
    const bool has_run = !stage.curve.empty();
    text += fmt::format(
        "<tr><td style=\"color: {}\">{}. {}<td>{:.3g} mm<td>{}<td>{}<td>{}<td>{}<td>{}<td>{:.3f} "
        "s\n",
        colour, ++number, name, stage.resolution,
        stage.grid_spacing ? measured(*stage.grid_spacing, 3, " mm apart") : "", steps_of(stage),
        has_run ? measured(stage.curve.front().metric, 4) : "",
        has_run ? measured(stage.curve.back().metric, 4) : "",
        stage.converged ? "converged" : "at the limit of steps", stage.seconds);
  }
  return text + "</table>\n";
}

}  // namespace

std::string registration_report(const RegistrationFacts& facts,
                                const std::filesystem::path& scratch, const Context& context) {
  const Registration& fit = facts.fit;
  const bool is_named = !facts.fixed_name.empty() && !facts.moving_name.empty();
  return html_page(is_named ? fmt::format("{} aligned to {}", facts.moving_name, facts.fixed_name)
                            : "Registration",
                   registration_style,
                   verdict_of(facts) + figures_of(facts) + Gallery(fit, scratch, context).text() +
                       convergence_of(fit) + stages_of(fit) + settings_of(fit));
}

}  // namespace voxlane::io
