#include "traces.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "refuse.hpp"
#include "round_number.hpp"

namespace voxlane::cli {
namespace {

constexpr std::int64_t max_trace_bins = 2048;
constexpr double plot_width = 800;
constexpr double plot_height = 320;

/// Okabe and Ito's, which colour-blind readers can tell apart.
constexpr std::array trace_colours{"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                   "#e69f00", "#56b4e9", "#000000"};

/// An axis from 0 to a round number that reaches `most`.
struct PlotAxis {
  PlotAxis(double most, double least_step)
      : step(io::round_number(std::max(most / 8, least_step))),
        steps(std::max(static_cast<int>(std::ceil(most / step)), 1)) {}

  double share(double value) const { return value / (step * steps); }

  double step;
  int steps;
};

std::string svg_of_axes(const PlotAxis& x, const PlotAxis& y, std::string_view quantity) {
  std::string text;
  for (int i = 0; i <= y.steps; ++i) {
    text += fmt::format(
        "<path d=\"M0 {0:.1f}h{1}\" stroke=\"#ddd\"/>"
        "<text x=\"-8\" y=\"{0:.1f}\" dy=\"4\" text-anchor=\"end\">{2:g}</text>\n",
        plot_height - plot_height * i / y.steps, plot_width, i * y.step);
  }
  for (int i = 0; i <= x.steps; ++i) {
    text += fmt::format(
        "<path d=\"M{0:.1f} {1}v5\" stroke=\"#888\"/>"
        "<text x=\"{0:.1f}\" y=\"{1}\" dy=\"20\" text-anchor=\"middle\">{2:.0f}</text>\n",
        plot_width * i / x.steps, plot_height, i * x.step);
  }
  return text + fmt::format(
                    "<text x=\"{}\" y=\"{}\" text-anchor=\"middle\">frame</text>\n"
                    "<text x=\"0\" y=\"-14\">{}</text>\n",
                    plot_width / 2, plot_height + 40, quantity);
}

}  // namespace

void Traces::Bin::add(double flow) {
  if (flow == 0 || !std::isfinite(flow)) return;
  least = least == 0 ? flow : std::min(least, flow);
  most = std::max(most, flow);
}

Traces::Traces(const std::vector<NamedRegion>& regions, const std::filesystem::path& csv)
    : path_(csv) {
  std::string header = "frame";
  for (const NamedRegion& region : regions) {
    traces_.push_back({region.name});
    header += ',' + region.name;
  }
  write_line(header);
}

void Traces::write_line(const std::string& line) {
  const std::string text = line + '\n';
  io::naming_the_file("write", path_, [&] { file_.write(std::as_bytes(std::span(text))); });
}

void Traces::add(std::int64_t frame, std::span<const double> flows) {
  if (maps_ == 0) first_frame_ = frame;
  if (maps_ == max_trace_bins * maps_in_bin_) widen_bins();
  std::string row = std::to_string(frame);
  for (std::size_t i = 0; i < flows.size(); ++i) {
    Trace& trace = traces_[i];
    if (maps_ % maps_in_bin_ == 0) trace.bins.emplace_back();
    trace.bins.back().add(flows[i]);
    trace.sum += flows[i];
    trace.measured += flows[i] > 0 ? 1 : 0;
    row += flows[i] > 0 ? fmt::format(",{:.7g}", flows[i]) : ",";
  }
  ++maps_;
  write_line(row);
}

void Traces::widen_bins() {
  for (Trace& trace : traces_) {
    std::vector<Bin> wider(trace.bins.size() / 2);
    for (std::size_t i = 0; i < trace.bins.size(); ++i) {
      wider[i / 2].add(trace.bins[i].least);
      wider[i / 2].add(trace.bins[i].most);
    }
    trace.bins = std::move(wider);
  }
  maps_in_bin_ *= 2;
}

void Traces::finish() {
  io::naming_the_file("write", path_, [&] { file_.commit(); });
}

double Traces::mean(std::size_t region) const {
  const Trace& trace = traces_[region];
  return trace.measured > 0 ? trace.sum / static_cast<double>(trace.measured) : 0;
}

std::string Traces::svg(std::string_view quantity) const {
  double most = 0;
  std::size_t longest_name = 0;
  for (const Trace& trace : traces_) {
    most = std::max(most, std::ranges::max(trace.bins, {}, &Bin::most).most);
    longest_name = std::max(longest_name, trace.name.size());
  }
  const PlotAxis x(static_cast<double>(first_frame_ + maps_ - 1), 1);
  const PlotAxis y(most > 0 ? most : 1, 0);
  std::string body = svg_of_axes(x, y, quantity);
  for (std::size_t i = 0; i < traces_.size(); ++i) {
    std::string line;
    bool follows_gap = true;
    std::int64_t frame = first_frame_;
    for (const Bin& bin : traces_[i].bins) {
      if (bin.most > 0) {
        // The upright stroke also gives a lone point its dot.
        line += fmt::format("{}{:.1f} {:.1f}V{:.1f}", follows_gap ? 'M' : 'L',
                            plot_width * x.share(static_cast<double>(frame)),
                            plot_height * (1 - y.share(bin.least)),
                            plot_height * (1 - y.share(bin.most)));
      }
      follows_gap = bin.most == 0;
      frame += maps_in_bin_;
    }
    body += fmt::format(
        "<path class=\"trace\" d=\"{0}\" fill=\"none\" stroke=\"{1}\" stroke-width=\"{2}\"/>\n"
        "<text x=\"{3}\" y=\"{4}\" fill=\"{1}\">{5} {6}</text>\n",
        line, trace_colours.at(i % trace_colours.size()), maps_ == 1 ? 8 : 1.5, plot_width + 20,
        18 * i + 4, i + 1, traces_[i].name);
  }
  return fmt::format(
      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{0}\" height=\"{1}\" "
      "font-family=\"sans-serif\" font-size=\"13\" stroke-linecap=\"round\" "
      "stroke-linejoin=\"round\">\n<rect width=\"{0}\" height=\"{1}\" fill=\"#fff\"/>\n"
      "<g transform=\"translate(80 36)\">\n{2}</g>\n</svg>\n",
      plot_width + static_cast<double>(140 + 10 * longest_name),
      std::max(plot_height, static_cast<double>(18 * traces_.size())) + 90, body);
}

}  // namespace voxlane::cli
