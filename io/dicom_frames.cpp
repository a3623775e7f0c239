#include "dicom_frames.hpp"

#include <cmath>
#include <set>

#include "dicom_tags.hpp"
#include "refuse.hpp"

namespace voxlane::io {
namespace {

/// Lets an enhanced file's functional groups override `tags`, which then read as a classic file's.
DataSet with_groups(DataSet tags, const DataSet& groups) {
  for (const Tag group : functional_groups) {
    for (const DataSet& item : items_in(groups, group)) {
      if (!items_in(item, Tag::modality_lut).empty())
        refuse("a modality lookup table for each frame is not supported");
      for (const gdcm::DataElement& element : item.GetDES()) tags.Replace(element);
    }
  }
  if (groups.FindDataElement(to_gdcm(Tag::real_world_mapping)))
    tags.Replace(groups.GetDataElement(to_gdcm(Tag::real_world_mapping)));
  return tags;
}

/// A picture may show several regions, of which those in centimetres both ways must agree.
Vector ultrasound_spacing_in(const DataSet& tags) {
  constexpr int centimetres = 3;
  std::set<Vector> spacings;
  for (const DataSet& region : items_in(tags, Tag::ultrasound_regions)) {
    const Vector spacing{10 * std::abs(binary_in<double>(region, Tag::region_delta_x)),
                         10 * std::abs(binary_in<double>(region, Tag::region_delta_y)), 1};
    if (short_in(region, Tag::region_unit_x) == centimetres &&
        short_in(region, Tag::region_unit_y) == centimetres && spacing[0] > 0 && spacing[1] > 0)
      spacings.insert(spacing);
  }
  return spacings.size() == 1 ? *spacings.begin() : Vector{1, 1, 1};
}

Vector spacing_in(const DataSet& tags) {
  Vector spacing = ultrasound_spacing_in(tags);
  // The distance between rows comes first. Writers leave the two rarer tags at 0.
  for (const Tag tag : {Tag::scanned_pixel_spacing, Tag::image_plane_pixel_spacing}) {
    const std::vector<std::string_view> s = parts_of(text_in(tags, tag), '\\');
    if (s.size() == 2 && try_number(s[0]) > 0 && try_number(s[1]) > 0)
      spacing = {parse_number(s[1]), parse_number(s[0]), 1};
  }
  for (const Tag tag : {Tag::imager_pixel_spacing, Tag::pixel_spacing})
    if (const auto s = numbers_in(tags, tag, 2); !s.empty()) spacing = {s[1], s[0], 1};
  if (const double thickness = number_or(text_in(tags, Tag::slice_thickness), 0); thickness > 0)
    spacing[2] = thickness;
  return spacing;
}

Rescale rescale_in(const DataSet& tags) {
  // A table stands in place of the rescale, and is applied when the pixels are decoded.
  if (!items_in(tags, Tag::modality_lut).empty()) return {};
  const std::string_view slope = text_in(tags, Tag::rescale_slope);
  const std::string_view intercept = text_in(tags, Tag::rescale_intercept);
  Rescale rescale{number_or(slope, 1), number_or(intercept, 0)};
  // Philips may leave the rescale out, and give it as the only mapping to real values.
  const std::vector<DataSet> mappings = items_in(tags, Tag::real_world_mapping);
  if (slope.empty() && intercept.empty() && mappings.size() == 1) {
    rescale = {binary_in(mappings[0], Tag::real_world_slope, 1.0),
               binary_in(mappings[0], Tag::real_world_intercept, 0.0)};
    if (!std::isfinite(rescale.slope + rescale.intercept))
      refuse("its header has a malformed number");
  }
  // Dose Grid Scaling is of the stored values. Some writers repeat it as the slope.
  const double dose_scaling = number_or(text_in(tags, Tag::dose_scaling), 1);
  return rescale == Rescale{} ? Rescale{dose_scaling} : rescale;
}

/// These only order and tell apart, so a malformed one is no reason to refuse a file.
double hint_in(const DataSet& tags, Tag tag, double absent = 0) {
  return try_number(text_in(tags, tag)).value_or(absent);
}

DicomFrame::Channel channel_in(const DataSet& tags) {
  const auto effective = binary_in<double>(tags, Tag::effective_echo_time);
  const std::string_view frame_type = text_in(tags, Tag::frame_type);
  return {
      effective > 0 ? effective : hint_in(tags, Tag::echo_number, hint_in(tags, Tag::echo_time)),
      std::string(frame_type.empty() ? text_in(tags, Tag::image_type) : frame_type)};
}

DicomFrame::Moment moment_in(const DataSet& tags) {
  DicomFrame::Moment moment{
      hint_in(tags, Tag::temporal_position,
              binary_in<std::uint32_t>(tags, Tag::temporal_position_index)),
      fmt::format("{} {} {}", text_in(tags, Tag::frame_acquisition_time),
                  text_in(tags, Tag::acquisition_date), text_in(tags, Tag::acquisition_time))};
  for (const Tag tag : {Tag::acquisition_number, Tag::frame_reference_time, Tag::trigger_time,
                        Tag::instance_number})
    moment.counters.push_back(hint_in(tags, tag));
  for (const std::uint32_t index : binaries_in<std::uint32_t>(tags, Tag::dimension_indices))
    moment.counters.push_back(index);
  return moment;
}

DicomFrame frame_from(const DataSet& tags) {
  DicomFrame frame{.spacing = spacing_in(tags),
                   .rescale = rescale_in(tags),
                   .channel = channel_in(tags),
                   .moment = moment_in(tags)};
  if (const auto p = numbers_in(tags, Tag::position, 3); !p.empty()) {
    frame.has_position = true;
    frame.position = {p[0], p[1], p[2]};
  }
  if (const auto o = numbers_in(tags, Tag::orientation, 6); !o.empty()) {
    frame.x_axis = {o[0], o[1], o[2]};
    frame.y_axis = {o[3], o[4], o[5]};
  }
  return frame;
}

/// Frames that share their tags: a dose's planes, or a film.
std::vector<DicomFrame> like_frames_in(const DataSet& tags, std::int64_t count) {
  DicomFrame first = frame_from(tags);
  if (count == 1) return {first};
  const std::vector<double> heights = numbers_in(tags, Tag::grid_frame_offsets, count);
  const bool is_film =
      !text_in(tags, Tag::frame_time).empty() || !text_in(tags, Tag::frame_time_vector).empty();
  if (heights.empty() ? !is_film : !first.has_position)
    refuse("its {} frames do not each have a position", count);
  first.has_position = true;
  std::vector<DicomFrame> frames(count, first);
  // The first height is 0, or that of the first plane.
  const Vector normal = normalised(cross(first.x_axis, first.y_axis));
  for (std::size_t z = 0; z < heights.size(); ++z)
    frames[z].position = first.position + normal * (heights[z] - heights[0]);
  return frames;
}

}  // namespace

std::vector<DicomFrame> frames_in(const DataSet& file, std::int64_t count) {
  DataSet shared = file;
  for (const DataSet& groups : items_in(file, Tag::shared_groups))
    shared = with_groups(shared, groups);
  std::vector<DicomFrame> frames;
  for (const DataSet& groups : items_in(file, Tag::per_frame_groups))
    frames.push_back(frame_from(with_groups(shared, groups)));
  if (frames.empty()) frames = like_frames_in(shared, count);
  if (std::ssize(frames) != count) refuse("its {} frames do not each have a position", count);
  for (std::size_t number = 0; number < frames.size(); ++number)
    frames[number].moment.counters.push_back(static_cast<double>(number));
  return frames;
}

}  // namespace voxlane::io
