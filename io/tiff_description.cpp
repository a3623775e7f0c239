#include "tiff_description.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ranges>
#include <string>
#include <vector>

#include "refuse.hpp"
#include "space.hpp"
#include "text.hpp"

namespace voxlane::io {
namespace {

constexpr std::string_view slice_note = "<Description>voxlane slice in LPS;";

/// A series of 2D frames in time is a stack too, as long as it is the only third axis.
void check_one_stack(double channels, double slices, double frames) {
  if (channels > 1) refuse("it holds {} channels; save one channel as a file of its own", channels);
  if (slices > 1 && frames > 1)
    refuse("it is a 4D image of {} volumes; only 2D and 3D are read", frames);
}

void check_page_count(double promised, const Layout& layout) {
  if (promised != static_cast<double>(layout.geometry.size[2]))
    refuse("its description promises {} pages, and it has {}", promised, layout.geometry.size[2]);
}

std::string_view imagej_value(std::string_view text, std::string_view key) {
  return between(text, fmt::format("\n{}=", key), '\n');
}

void apply_imagej(std::string_view text, const std::array<double, 2>& pixel_size, Layout& layout) {
  const auto value = [&](std::string_view key) { return imagej_value(text, key); };
  check_one_stack(number_or(value("channels"), 1), number_or(value("slices"), 1),
                  number_or(value("frames"), 1));
  if (!value("images").empty()) check_page_count(parse_number(value("images")), layout);

  const auto unit = [&](std::string_view key) {
    return millimetres_in(value(key).empty() ? value("unit") : value(key));
  };
  auto& [x, y, z] = layout.geometry.spacing;
  if (!value("unit").empty()) {
    x = pixel_size[0] * unit("unit");
    y = pixel_size[1] * unit("yunit");
  }
  // ImageJ leaves out a spacing of 1.
  if (!value("spacing").empty() || number_or(value("slices"), 1) > 1)
    z = std::abs(number_or(value("spacing"), 1)) * unit("zunit");
}

std::vector<double> numbers_in(std::string_view list) {
  std::vector<double> numbers;
  for (const auto text : std::views::split(list, ','))
    numbers.push_back(parse_number({text.begin(), text.end()}));
  return numbers;
}

void apply_slice_note(std::string_view xml, Geometry& geometry) {
  const auto take = [&](std::string_view key, std::span<double> destination) {
    const std::vector<double> numbers = numbers_in(between(xml, key, ';'));
    if (numbers.size() != destination.size()) refuse("its description is damaged");
    std::ranges::copy(numbers, destination.begin());
  };
  take(" origin=", geometry.origin);
  take(" direction=", geometry.direction);
}

void apply_ome(std::string_view xml, std::int64_t file_count, Layout& layout) {
  if (xml.find("Pixels ") != xml.rfind("Pixels ")) refuse("it holds several OME images");
  const std::string_view pixels = between(xml, "Pixels", '>');
  if (pixels.empty() && file_count == 1) refuse("its OME metadata is in another file");
  const auto value = [&](std::string_view key) {
    return between(pixels, fmt::format(" {}=\"", key), '"');
  };
  const double slices = number_or(value("SizeZ"), 1);
  const double frames = number_or(value("SizeT"), 1);
  check_one_stack(number_or(value("SizeC"), 1) / layout.components, slices, frames);
  if (file_count == 1 || slices * frames == 1) {
    check_page_count(slices * frames, layout);
  } else if (slices * frames != static_cast<double>(file_count)) {
    refuse("its description promises {} slices, and the folder has {}", slices * frames,
           file_count);
  }
  if (is_slice_description(xml)) apply_slice_note(xml, layout.geometry);

  for (int axis = 0; axis < 3; ++axis) {
    const std::string key = fmt::format("PhysicalSize{}", "XYZ"[axis]);
    if (value(key).empty()) continue;
    const std::string_view unit = value(key + "Unit");
    layout.geometry.spacing[axis] =
        parse_number(value(key)) * millimetres_in(unit.empty() ? "um" : unit);
  }
}

/// tifffile's letters: Z and T, or I and Q for a sequence of no stated kind, can be slices.
void check_axes(std::string_view letters, const std::vector<double>& extents, int components) {
  std::string rest;
  for (std::size_t axis = 0; axis < std::min(letters.size(), extents.size()); ++axis) {
    if ((letters[axis] == 'C' || letters[axis] == 'S') && extents[axis] == components) {
      components = 1;
    } else if (extents[axis] > 1) {
      rest += letters[axis];
    }
  }
  for (const char in_plane : {'X', 'Y'})
    if (rest.ends_with(in_plane)) rest.pop_back();
  if (rest.find_first_not_of("ZTIQ") != std::string::npos)
    refuse("its axes are {}, so its pages are not slices; save each channel as ZYX", letters);
}

/// tifffile records the shape of the array that it flattened into pages.
void check_shape(std::string_view json, const Layout& layout) {
  const std::string_view shape = between(json, "\"shape\": [", ']');
  const std::vector<double> extents = numbers_in(shape);
  int axes = 0;
  double values = 1;
  for (const double extent : extents) {
    if (extent > 1) ++axes;
    values *= extent;
  }
  if (axes > (layout.components > 1 ? 4 : 3))
    refuse("it holds an array of shape ({}); only 2D and 3D are read", shape);
  check_axes(between(json, R"("axes": ")", '"'), extents, layout.components);
  // A stack that was written a page at a time promises only its first.
  const auto [width, height, pages] = layout.geometry.size;
  const double promised = values / static_cast<double>(width * height * layout.components);
  if (promised > static_cast<double>(pages)) check_page_count(promised, layout);
}

std::string ome_description(const Layout& layout, std::string_view note) {
  const auto& [size, spacing, origin, direction] = layout.geometry;
  return fmt::format(
      R"(<?xml version="1.0" encoding="UTF-8"?>)"
      R"(<OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06"><Image ID="Image:0">{8})"
      R"(<Pixels ID="Pixels:0" DimensionOrder="XYCZT" Type="{0}" Interleaved="true")"
      R"( SizeX="{1}" SizeY="{2}" SizeZ="{3}" SizeC="{4}" SizeT="1")"
      R"( PhysicalSizeX="{5}" PhysicalSizeY="{6}" PhysicalSizeZ="{7}")"
      R"( PhysicalSizeXUnit="mm" PhysicalSizeYUnit="mm" PhysicalSizeZUnit="mm">)"
      R"(<Channel ID="Channel:0:0" SamplesPerPixel="{4}"/><TiffData IFD="0" PlaneCount="{3}"/>)"
      R"(</Pixels></Image></OME>)",
      c_name_of(layout.type), size[0], size[1], size[2], layout.components, spacing[0], spacing[1],
      spacing[2], note);
}

}  // namespace

void apply_description(std::string_view description, const std::array<double, 2>& pixel_size,
                       std::int64_t file_count, Layout& layout) {
  if (is_from_imagej(description)) {
    apply_imagej(description, pixel_size, layout);
  } else if (description.find("openmicroscopy.org/Schemas/OME") != std::string_view::npos) {
    apply_ome(description, file_count, layout);
  } else {
    check_shape(description, layout);
  }
}

double imagej_image_count(std::string_view description) {
  return is_from_imagej(description) ? number_or(imagej_value(description, "images"), 1) : 1;
}

Rescale calibration_in(std::string_view description, ValueType type) {
  const auto value = [&](std::string_view key) { return imagej_value(description, key); };
  if (!is_from_imagej(description) || value("cf").empty()) return {};
  if (parse_number(value("cf")) != 0 || value("zeroclip") == "true" ||
      type.kind != ValueType::Kind::unsigned_integer)
    refuse("its ImageJ calibration is not a straight line over unsigned integers");
  return {parse_number(value("c1")), parse_number(value("c0"))};
}

std::string stack_description(const Layout& layout) {
  return ome_description(layout, "");
}

std::string slice_description(const Layout& layout) {
  return ome_description(layout, fmt::format("{} origin={}; direction={};</Description>",
                                             slice_note, fmt::join(layout.geometry.origin, ","),
                                             fmt::join(layout.geometry.direction, ",")));
}

bool is_slice_description(std::string_view description) {
  return description.find(slice_note) != std::string_view::npos;
}

}  // namespace voxlane::io
