#include "contents.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "refuse.hpp"

namespace voxlane::io {
namespace {

std::string numbers_of(const std::vector<StoredSeries>& all) {
  constexpr std::size_t most_shown = 20;
  std::vector<std::int64_t> numbers(std::min(all.size(), most_shown));
  std::ranges::transform(std::span(all).first(numbers.size()), numbers.begin(), &Series::number);
  return fmt::format("{} {}{}", all.size() > 1 ? "numbers" : "number", fmt::join(numbers, ", "),
                     all.size() > most_shown ? " and more" : "");
}

const StoredSeries& chosen_series(const Contents& contents, std::optional<std::int64_t> number) {
  const std::vector<StoredSeries>& all = contents.series;
  if (!number) {
    if (all.size() == 1) return all.front();
    refuse("it holds {} series ({}){}{}; `voxlane info` lists them, and `series` chooses one",
           all.size(), numbers_of(all), contents.remark.empty() ? "" : " ", contents.remark);
  }
  const auto found = std::ranges::find(all, *number, &Series::number);
  if (found == all.end()) refuse("it has no series {}, only {}", *number, numbers_of(all));
  return *found;
}

void check_among(std::string_view what, std::optional<std::int64_t> index, std::int64_t count) {
  if (index && (*index < 0 || *index >= count))
    refuse("it has no {} {}, only {}", what, *index,
           count > 1 ? fmt::format("0 to {}", count - 1) : "0");
}

void check_nothing_left_open(const StoredSeries& series, const ReadOptions& options) {
  std::vector<std::string> causes;
  if (series.channels > 1 && !options.channel)
    causes.push_back(fmt::format("it holds {} channels; choose one with `channel`, from 0 to {}",
                                 series.channels, series.channels - 1));
  if (series.time_points > 1 && !options.time && !series.stacks_time)
    causes.push_back(
        fmt::format("it is a 4D image of {} volumes; choose one with `time`, from 0 to {}",
                    series.time_points, series.time_points - 1));
  if (!causes.empty())
    refuse("{}{}{}", series.remark, series.remark.empty() ? "" : ": ", fmt::join(causes, ", and "));
}

}  // namespace

Contents contents_of(const Volume& volume) {
  return contents_of(volume.geometry.size, 1, [volume](std::int64_t /*time*/) { return volume; });
}

Contents contents_of(const Index& size, std::int64_t time_points,
                     const std::function<Volume(std::int64_t time)>& open) {
  return {{{{.size = size, .time_points = time_points},
            [open](const Choice& choice) { return open(choice.time.value_or(0)); }}}};
}

Volume chosen(const Contents& contents, const ReadOptions& options) {
  const StoredSeries& series = chosen_series(contents, options.series);
  check_among("time point", options.time, series.time_points);
  check_nothing_left_open(series, options);
  if (series.channels > 1) {
    check_among("channel", options.channel, series.channels);
    return series.open({options.time, options.channel.value_or(0)});
  }
  Volume volume = series.open({options.time});
  check_among("channel", options.channel, volume.components);
  if (options.channel && volume.components > 1)
    volume.only_component = static_cast<int>(*options.channel);
  return volume;
}

}  // namespace voxlane::io
