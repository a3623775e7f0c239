// Stacks DICOM frames into volumes by their positions alone, and says if those are no regular grid.

#include "dicom_series.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numbers>
#include <ranges>
#include <set>

#include "refuse.hpp"
#include "stack.hpp"

namespace voxlane::io {
namespace {

namespace fs = std::filesystem;
using Slices = std::vector<DicomSlice>;

/// How far a slice may lie from its place on the grid, in voxels. Scanners round positions.
constexpr double position_tolerance = 0.05;

constexpr std::string_view repeats = "it has several images per slice position";

Vector normal_of(const DicomSlice& slice) {
  return normalised(cross(slice->x_axis, slice->y_axis));
}

/// Along the normal, from each slice to the next.
std::vector<double> gaps_between(const Slices& slices, const Vector& normal) {
  std::vector<double> gaps;
  for (std::size_t z = 1; z < slices.size(); ++z)
    gaps.push_back(dot(slices[z]->position - slices[z - 1]->position, normal));
  return gaps;
}

/// The images at each position, ascending along the normal.
std::vector<Slices> by_position(Slices slices) {
  const Vector normal = normal_of(slices.front());
  if (std::isnan(length(normal))) refuse("its Image Orientation does not span a plane");
  for (const DicomSlice& slice : slices) {
    if (!slice->has_position && slices.size() > 1) refuse("its slices have no positions");
    if (!std::isfinite(length(slice->position))) refuse("its origin is not a finite number");
  }
  std::ranges::sort(slices, {},
                    [&](const DicomSlice& slice) { return dot(slice->position, normal); });
  const std::vector<double> gaps = gaps_between(slices, normal);
  const double widest = gaps.empty() ? 0 : std::ranges::max(gaps);
  const double none = std::max(1e-3 * widest, 1e-2 * std::abs(slices.front()->spacing[0]));
  std::vector<Slices> positions;
  for (std::size_t z = 0; z < slices.size(); ++z) {
    if (z == 0 || gaps[z - 1] > none) positions.emplace_back();
    positions.back().push_back(slices[z]);
  }
  return positions;
}

std::string unevenness_of(const Slices& slices, const Vector& normal, double spacing) {
  for (std::size_t z = 0; z < slices.size(); ++z) {
    const double height = dot(slices[z]->position - slices[0]->position, normal);
    if (std::abs(height / spacing - static_cast<double>(z)) <= position_tolerance) continue;
    const auto [narrowest, widest] = std::ranges::minmax(gaps_between(slices, normal));
    return fmt::format(
        "it has a missing slice or uneven slice spacing: the gaps are {:.4g} to {:.4g} mm",
        narrowest, widest);
  }
  return {};
}

std::string tilt_of(const Slices& slices, const Vector& normal) {
  const DicomSlice& first = slices.front();
  const double pixel = std::min(first->spacing[0], first->spacing[1]);
  for (const DicomSlice& slice : slices | std::views::reverse) {
    const Vector offset = slice->position - first->position;
    const double along = dot(offset, normal);
    const double aside = length(offset - normal * along);
    // The second term allows for an orientation that was rounded to four decimals.
    if (aside > position_tolerance * pixel + 2e-4 * along)
      return fmt::format("its slices are sheared by {:.3g} degrees, as with gantry tilt",
                         std::atan2(aside, along) * 180 / std::numbers::pi);
  }
  return {};
}

Layout layout_of(const Slices& slices) {
  const DicomSlice& first = slices.front();
  Layout layout = first.file->frame_layout;
  Geometry& geometry = layout.geometry;
  geometry.size[2] = std::ssize(slices);
  geometry.spacing = first->spacing;
  geometry.origin = first->position;
  set_axis(geometry, 0, normalised(first->x_axis));
  set_axis(geometry, 1, normalised(first->y_axis));
  set_axis(geometry, 2, normal_of(first));
  if (slices.size() > 1)
    geometry.spacing[2] = dot(slices.back()->position - first->position, normal_of(first)) /
                          static_cast<double>(slices.size() - 1);
  return layout;
}

/// `slices` ascend, one to a position.
Volume volume_of(const Slices& slices, const fs::path& source) {
  Stack stack{source};
  std::vector<std::shared_ptr<const DicomFile>> files;
  std::map<const DicomFile*, std::size_t> numbers;
  for (const DicomSlice& slice : slices) {
    if (numbers.emplace(slice.file.get(), files.size()).second) {
      files.push_back(slice.file);
      stack.files.push_back({slice.file->path, slice.file->state});
    }
    stack.slices.push_back({numbers[slice.file.get()], slice.number});
  }
  stack.open = [files](std::size_t file) { return reader_of(decode_dicom(*files[file])); };

  Volume volume = stacked(std::move(stack), layout_of(slices));
  volume.rescales.clear();
  for (const DicomSlice& slice : slices) {
    volume.rescales.push_back(slice->rescale);
    volume.slice_origins.push_back(slice->position);
    volume.bits_used = std::max(volume.bits_used, slice.file->bits_used);
  }
  const Vector normal = normal_of(slices.front());
  volume.irregularity = unevenness_of(slices, normal, volume.geometry.spacing[2]);
  if (volume.irregularity.empty()) volume.irregularity = tilt_of(slices, normal);
  return volume;
}

/// For each position, one channel's images in the order in which they were taken.
using Timelines = std::vector<Slices>;

/// A series with one image at each position is one volume, whatever its tags say of echoes.
std::map<DicomFrame::Channel, Timelines> by_channel(const std::vector<Slices>& positions) {
  const bool has_repeats =
      std::ranges::any_of(positions, [](const Slices& here) { return here.size() > 1; });
  std::map<DicomFrame::Channel, Timelines> channels;
  for (std::size_t z = 0; z < positions.size(); ++z) {
    Slices here = positions[z];
    std::ranges::sort(here, {}, [](const DicomSlice& slice) -> auto& { return slice->moment; });
    for (const DicomSlice& slice : here) {
      Timelines& timelines = channels[has_repeats ? slice->channel : DicomFrame::Channel{}];
      timelines.resize(positions.size());
      timelines[z].push_back(slice);
    }
  }
  return channels;
}

/// Counting is all that matches the images of different positions, so each must have them all.
Slices slices_at(const Timelines& timelines, std::int64_t time) {
  const auto [fewest, most] =
      std::ranges::minmax(timelines | std::views::transform(std::ranges::ssize));
  if (fewest != most)
    refuse("{}, but from {} to {} of one kind: a slice is missing or repeated", repeats, fewest,
           most);
  if (time >= most) refuse("that channel has only {} time points", most);
  Slices slices;
  for (const Slices& timeline : timelines) {
    const auto moment = [](const DicomSlice& slice) -> auto& { return slice->moment; };
    if (const auto twin = std::ranges::adjacent_find(timeline, {}, moment); twin != timeline.end())
      refuse("{}, and nothing says which of them came first", repeats);
    slices.push_back(timeline[time]);
  }
  return slices;
}

/// Shows only what tells the channels apart.
std::string description_of(const std::map<DicomFrame::Channel, Timelines>& channels) {
  std::set<double> echoes;
  std::set<std::string> types;
  for (const DicomFrame::Channel& channel : std::views::keys(channels)) {
    echoes.insert(channel.echo);
    types.insert(channel.image_type);
  }
  std::vector<std::string> names;
  for (const auto& [echo, type] : std::views::keys(channels)) {
    names.push_back(echoes.size() > 1 ? fmt::format("echo {:g}", echo) : "");
    if (types.size() > 1) names.back() += (echoes.size() > 1 ? " " : "") + type;
  }
  return names.size() > 1 ? fmt::format("channels: {}", fmt::join(names, ", ")) : "";
}

}  // namespace

StoredSeries series_of(Slices slices, const fs::path& source) {
  Index size = slices.front().file->frame_layout.geometry.size;
  const std::vector<Slices> positions = by_position(std::move(slices));
  size[2] = std::ssize(positions);
  const auto named_channels = by_channel(positions);

  StoredSeries series{{.description = description_of(named_channels),
                       .size = size,
                       .channels = std::ssize(named_channels)}};
  std::vector<Timelines> channels;
  for (const Timelines& timelines : std::views::values(named_channels)) {
    channels.push_back(timelines);
    for (const Slices& timeline : timelines)
      series.time_points = std::max(series.time_points, std::ssize(timeline));
  }
  // No choice would help, so none is offered.
  if (channels.size() == 1) slices_at(channels.front(), 0);
  series.remark = repeats;
  series.open = [channels = std::move(channels), source](const Choice& choice) {
    return volume_of(slices_at(channels[choice.channel], choice.time.value_or(0)), source);
  };
  return series;
}

}  // namespace voxlane::io
