#pragma once

// The DICOM tags that voxlane reads, and their values.

#include <gdcmDataSet.h>
#include <gdcmSequenceOfItems.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include "text.hpp"

namespace voxlane::io {

using gdcm::DataSet;

/// Group and element, from part 6 of the standard.
enum class Tag : std::uint32_t {
  image_type = 0x0008'0008,
  instance_uid = 0x0008'0018,
  acquisition_date = 0x0008'0022,
  acquisition_time = 0x0008'0032,
  modality = 0x0008'0060,
  series_description = 0x0008'103e,
  frame_type = 0x0008'9007,
  patient_name = 0x0010'0010,
  slice_thickness = 0x0018'0050,
  echo_time = 0x0018'0081,
  echo_number = 0x0018'0086,
  trigger_time = 0x0018'1060,
  frame_time = 0x0018'1063,
  frame_time_vector = 0x0018'1065,
  imager_pixel_spacing = 0x0018'1164,
  scanned_pixel_spacing = 0x0018'2010,
  ultrasound_regions = 0x0018'6011,
  region_unit_x = 0x0018'6024,
  region_unit_y = 0x0018'6026,
  region_delta_x = 0x0018'602c,
  region_delta_y = 0x0018'602e,
  frame_acquisition_time = 0x0018'9074,
  effective_echo_time = 0x0018'9082,
  mr_echo = 0x0018'9114,
  mr_frame_type = 0x0018'9226,
  series_uid = 0x0020'000e,
  series_number = 0x0020'0011,
  acquisition_number = 0x0020'0012,
  instance_number = 0x0020'0013,
  position = 0x0020'0032,
  orientation = 0x0020'0037,
  temporal_position = 0x0020'0100,
  frame_content = 0x0020'9111,
  plane_position = 0x0020'9113,
  plane_orientation = 0x0020'9116,
  temporal_position_index = 0x0020'9128,
  dimension_indices = 0x0020'9157,
  samples_per_pixel = 0x0028'0002,
  photometric = 0x0028'0004,
  planar_configuration = 0x0028'0006,
  number_of_frames = 0x0028'0008,
  rows = 0x0028'0010,
  columns = 0x0028'0011,
  pixel_spacing = 0x0028'0030,
  bits_allocated = 0x0028'0100,
  bits_stored = 0x0028'0101,
  high_bit = 0x0028'0102,
  pixel_representation = 0x0028'0103,
  rescale_intercept = 0x0028'1052,
  rescale_slope = 0x0028'1053,
  modality_lut = 0x0028'3000,
  lut_descriptor = 0x0028'3002,
  lut_data = 0x0028'3006,
  pixel_measures = 0x0028'9110,
  value_transformation = 0x0028'9145,
  pixel_data_properties = 0x0028'9443,
  real_world_mapping = 0x0040'9096,
  real_world_intercept = 0x0040'9224,
  real_world_slope = 0x0040'9225,
  frame_reference_time = 0x0054'1300,
  image_plane_pixel_spacing = 0x3002'0011,
  grid_frame_offsets = 0x3004'000c,
  dose_scaling = 0x3004'000e,
  shared_groups = 0x5200'9229,
  per_frame_groups = 0x5200'9230,
  pixel_data = 0x7fe0'0010,
};

/// The sequences in which an enhanced file keeps what a classic one has at its top.
inline constexpr std::array functional_groups{Tag::plane_position,
                                              Tag::plane_orientation,
                                              Tag::pixel_measures,
                                              Tag::value_transformation,
                                              Tag::pixel_data_properties,
                                              Tag::frame_content,
                                              Tag::mr_echo,
                                              Tag::mr_frame_type};

/// Must hold for every tag that `items_in` is given, so that its items are checked first.
inline bool is_opened_sequence(Tag tag) {
  constexpr std::array others{Tag::ultrasound_regions, Tag::modality_lut, Tag::real_world_mapping,
                              Tag::shared_groups, Tag::per_frame_groups};
  return std::ranges::count(functional_groups, tag) + std::ranges::count(others, tag) > 0;
}

inline gdcm::Tag to_gdcm(Tag tag) {
  return {static_cast<std::uint32_t>(tag)};
}

inline std::string_view bytes_in(const DataSet& set, Tag tag) {
  if (!set.FindDataElement(to_gdcm(tag))) return {};
  const gdcm::ByteValue* value = set.GetDataElement(to_gdcm(tag)).GetByteValue();
  return value ? std::string_view(value->GetPointer(), value->GetLength()) : std::string_view();
}

inline std::string_view text_in(const DataSet& set, Tag tag) {
  return trimmed(bytes_in(set, tag));
}

/// GDCM has put them in the machine's byte order.
template <class T>
std::vector<T> binaries_in(const DataSet& set, Tag tag) {
  const std::string_view bytes = bytes_in(set, tag);
  std::vector<T> values(bytes.size() / sizeof(T));
  if (!values.empty()) std::memcpy(values.data(), bytes.data(), values.size() * sizeof(T));
  return values;
}

template <class T>
T binary_in(const DataSet& set, Tag tag, T absent = 0) {
  const std::vector<T> values = binaries_in<T>(set, tag);
  return values.size() == 1 ? values.front() : absent;
}

inline int short_in(const DataSet& set, Tag tag, std::uint16_t absent = 0) {
  return binary_in(set, tag, absent);
}

/// Exactly `count` numbers, or none.
inline std::vector<double> numbers_in(const DataSet& set, Tag tag, std::size_t count) {
  std::vector<double> numbers;
  for (const std::string_view part : parts_of(text_in(set, tag), '\\'))
    numbers.push_back(parse_number(part));
  if (!numbers.empty() && numbers.size() != count) refuse("a DICOM tag has too few or many values");
  return numbers;
}

inline std::vector<DataSet> items_in(const DataSet& set, Tag tag) {
  std::vector<DataSet> items;
  if (!set.FindDataElement(to_gdcm(tag))) return items;
  const gdcm::DataElement& element = set.GetDataElement(to_gdcm(tag));
  // GDCM fails an assertion on a value that is no sequence.
  const std::string_view unparsed = bytes_in(set, tag);
  if (!unparsed.empty() &&
      (!unparsed.starts_with({"\xfe\xff\0\xe0", 4}) ||
       (element.GetVR() != gdcm::VR::INVALID && element.GetVR() != gdcm::VR::UN)))
    return items;
  if (const auto sequence = element.GetValueAsSQ())
    for (const gdcm::Item& item : sequence->Items) items.push_back(item.GetNestedDataSet());
  return items;
}

}  // namespace voxlane::io
