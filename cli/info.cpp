#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <optional>

#include "commands.hpp"
#include "inputs.hpp"
#include "voxlane/voxlane.hpp"

namespace voxlane::cli {
namespace {

struct Report {
  Image image;
  Summary summary;
  std::vector<Series> series;
  std::optional<Histogram> histogram{};

  std::int64_t non_finite_count() const {
    return image.geometry().voxel_count() * image.components() - summary.count;
  }
};

/// Without the negative zeros that a change from RAS leaves behind.
Geometry tidy(Geometry geometry) {
  for (double& value : geometry.origin) value += 0.0;
  for (double& value : geometry.direction) value += 0.0;
  return geometry;
}

/// The letter of the side towards which each axis runs, as nibabel's aff2axcodes.
std::string orientation_of(const Geometry& geometry) {
  std::string letters;
  for (int axis = 0; axis < geometry.dimension(); ++axis) {
    const auto along = [&](int row) { return geometry.direction[3 * row + axis]; };
    const int row =
        std::ranges::max({0, 1, 2}, {}, [&](int each) { return std::abs(along(each)); });
    letters += (along(row) > 0 ? "LPS" : "RAI")[row];
  }
  return letters;
}

void print_with_series(nlohmann::ordered_json json, const std::vector<Series>& all) {
  for (const Series& series : all) {
    json["series"].push_back({{"number", series.number},
                              {"size", series.size},
                              {"time_points", series.time_points},
                              {"channels", series.channels},
                              {"description", series.description}});
  }
  // A description can hold a file's name, which need not be UTF-8.
  fmt::print("{}\n", json.dump(2, ' ', false, nlohmann::ordered_json::error_handler_t::replace));
}

bool offers_a_choice(const std::vector<Series>& all) {
  return all.size() > 1 || all.front().time_points > 1 || all.front().channels > 1;
}

void print_series(const std::vector<Series>& all) {
  constexpr auto row = "{:<10} {:<20} {:<12} {:<9} {}\n";
  fmt::print(row, "series", "size", "time points", "channels", "description");
  for (Series series : all) {
    std::ranges::replace_if(series.description, [](unsigned char c) { return c < ' '; }, ' ');
    fmt::print(row, series.number, fmt::to_string(fmt::join(series.size, " x ")),
               series.time_points, series.channels, series.description);
  }
}

/// None for a file that cannot be read at all, of which reading it says more.
std::vector<Series> series_at(const std::string& path) {
  try {
    return list_series(path);
  } catch (const Error&) {
    return {};
  }
}

/// A refusal comes with the list of what there is to choose from.
Image load_or_list(const InfoArguments& arguments, const std::vector<Series>& all,
                   const JobOptions& options) {
  try {
    return load(arguments.input, arguments.scan, options);
  } catch (const Error&) {
    if (all.empty() || !offers_a_choice(all)) throw;
    arguments.json ? print_with_series({{"version", 1}}, all) : print_series(all);
    std::fflush(stdout);
    throw;
  }
}

void print_json(const Report& report) {
  const Geometry geometry = tidy(report.image.geometry());
  nlohmann::ordered_json json{
      {"version", 1},
      {"size", geometry.size},
      {"spacing", geometry.spacing},
      {"origin", geometry.origin},
      {"direction", geometry.direction},
      {"type", name_of(report.image.type())},
      {"components", report.image.components()},
      {"min", report.summary.min},
      {"max", report.summary.max},
      {"mean", report.summary.mean},
      {"variance", report.summary.variance},
      {"non_finite_count", report.non_finite_count()},
  };
  if (report.histogram) {
    json["histogram"] = {{"edges", report.histogram->edges}, {"counts", report.histogram->counts}};
  }
  print_with_series(json, report.series);
}

void print_histogram(const Histogram& histogram) {
  constexpr std::int64_t longest_bar = 40;
  const std::int64_t most = std::max<std::int64_t>(std::ranges::max(histogram.counts), 1);
  fmt::print("\n{:>12} {:>12} {:>12}\n", "from", "to", "count");
  for (std::size_t bin = 0; bin < histogram.counts.size(); ++bin) {
    const std::int64_t count = histogram.counts[bin];
    fmt::print("{:12g} {:12g} {:12} {}\n", histogram.edges[bin], histogram.edges[bin + 1], count,
               std::string(count * longest_bar / most, '#'));
  }
}

void print_text(const Report& report) {
  const Geometry geometry = tidy(report.image.geometry());
  const auto axes = [&](const auto& values) {
    return std::span(values).first(geometry.dimension());
  };
  const int components = report.image.components();
  fmt::print("size       {}\n", fmt::join(axes(geometry.size), " x "));
  fmt::print("type       {}{}\n", name_of(report.image.type()),
             components > 1 ? fmt::format(", {} components", components) : "");
  fmt::print("spacing    {:g} mm\n", fmt::join(axes(geometry.spacing), " x "));
  fmt::print("origin     {:g} mm (LPS)\n", fmt::join(geometry.origin, ", "));
  fmt::print("direction  {:.4g} (axes run towards {})\n", fmt::join(geometry.direction, " "),
             orientation_of(geometry));
  fmt::print("range      {:.10g} to {:.10g}\n", report.summary.min, report.summary.max);
  fmt::print("mean       {:g}\nvariance   {:g}\n", report.summary.mean, report.summary.variance);
  if (report.non_finite_count() > 0) {
    fmt::print("left out   {} values that are NaN or infinite\n", report.non_finite_count());
  }
  if (offers_a_choice(report.series)) {
    fmt::print("\n");
    print_series(report.series);
  }
  if (report.histogram) print_histogram(*report.histogram);
}

}  // namespace

void info(const InfoArguments& arguments, const JobOptions& options) {
  protect_from_stats(arguments.input, options);
  const Job job(options);
  std::vector<Series> series;
  if (!arguments.scan.raw_size) series = series_at(arguments.input);
  const Image image = load_or_list(arguments, series, options).evaluate(job.context());
  if (series.empty()) series.push_back({.size = image.geometry().size});
  Report report{image, summarize(image, job.context()), series};
  if (arguments.histogram_bins > 0) {
    HistogramOptions bins{.bins = arguments.histogram_bins};
    if (report.summary.min < report.summary.max) {
      bins.lower = report.summary.min;
      bins.upper = report.summary.max;
    }
    report.histogram = histogram(image, bins, job.context());
  }
  arguments.json ? print_json(report) : print_text(report);
  job.finish();
}

}  // namespace voxlane::cli
