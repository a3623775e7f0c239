#include "tiff_description.hpp"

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

void apply_ome(std::string_view xml, Layout& layout) {
  if (xml.find("Pixels ") != xml.rfind("Pixels ")) refuse("it holds several OME images");
  const std::string_view pixels = between(xml, "Pixels", '>');
  if (pixels.empty()) refuse("its OME metadata is in another file");
  const auto value = [&](std::string_view key) {
    return between(pixels, fmt::format(" {}=\"", key), '"');
  };
  const double slices = number_or(value("SizeZ"), 1);
  const double frames = number_or(value("SizeT"), 1);
  check_one_stack(number_or(value("SizeC"), 1) / layout.components, slices, frames);
  check_page_count(slices * frames, layout);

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
  std::vector<double> extents;
  int axes = 0;
  double values = 1;
  for (const auto text : std::views::split(shape, ',')) {
    const double extent = parse_number({text.begin(), text.end()});
    if (extent > 1) ++axes;
    values *= extent;
    extents.push_back(extent);
  }
  if (axes > (layout.components > 1 ? 4 : 3))
    refuse("it holds an array of shape ({}); only 2D and 3D are read", shape);
  check_axes(between(json, R"("axes": ")", '"'), extents, layout.components);
  // A stack that was written a page at a time promises only its first.
  const auto [width, height, pages] = layout.geometry.size;
  const double promised = values / static_cast<double>(width * height * layout.components);
  if (promised > static_cast<double>(pages)) check_page_count(promised, layout);
}

}  // namespace

void apply_description(std::string_view description, const std::array<double, 2>& pixel_size,
                       Layout& layout) {
  if (is_from_imagej(description)) {
    apply_imagej(description, pixel_size, layout);
  } else if (description.find("openmicroscopy.org/Schemas/OME") != std::string_view::npos) {
    apply_ome(description, layout);
  } else {
    check_shape(description, layout);
  }
}

Rescale calibration_in(std::string_view description, ValueType type) {
  const auto value = [&](std::string_view key) { return imagej_value(description, key); };
  if (!is_from_imagej(description) || value("cf").empty()) return {};
  if (parse_number(value("cf")) != 0 || value("zeroclip") == "true" ||
      type.kind != ValueType::Kind::unsigned_integer)
    refuse("its ImageJ calibration is not a straight line over unsigned integers");
  return {parse_number(value("c1")), parse_number(value("c0"))};
}

}  // namespace voxlane::io
