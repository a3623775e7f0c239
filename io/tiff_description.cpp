#include "tiff_description.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ranges>
#include <string>
#include <utility>
#include <vector>

#include "refuse.hpp"
#include "space.hpp"
#include "text.hpp"

namespace voxlane::io {
namespace {

constexpr std::string_view slice_note = "<Description>voxlane slice in LPS;";

void check_page_count(std::int64_t promised, std::int64_t count) {
  if (promised != count)
    refuse("its description promises {} pages, and it has {}", promised, count);
}

/// One third axis takes all the pages, as it does in ImageJ, and in a stack that tifffile wrote a
/// page at a time.
void fit_to_pages(Hyperstack& stack, std::int64_t count) {
  if (stack.channels > 1 || (stack.slices > 1 && stack.time_points > 1))
    return check_page_count(stack.plane_count(), count);
  (stack.time_points > 1 ? stack.time_points : stack.slices) = count;
}

std::string_view imagej_value(std::string_view text, std::string_view key) {
  return between(text, fmt::format("\n{}=", key), '\n');
}

Hyperstack imagej_stack(std::string_view text, const TiffPage& first, std::int64_t count) {
  const auto value = [&](std::string_view key) { return trimmed(imagej_value(text, key)); };
  const auto extent = [&](std::string_view key) {
    return std::max<std::int64_t>(count_or(value(key), 1), 1);
  };
  Hyperstack stack{extent("slices"), extent("channels"), extent("frames")};
  check_page_count(count_or(value("images"), count), count);
  // ImageJ itself always writes the default. Micro-Manager and tifffile may not.
  if (std::string order(value("order")); order.size() >= 3 && stack.plane_count() > 1) {
    std::ranges::transform(order, order.begin(), [](char c) { return c & ~0x20; });
    std::erase_if(order, [](char axis) { return axis == 'X' || axis == 'Y'; });
    if (std::ranges::is_permutation(order, stack.order)) stack.order = order;
  }

  const auto unit = [&](std::string_view key) {
    return millimetres_in(value(key).empty() ? value("unit") : value(key));
  };
  auto& [x, y, z] = stack.spacing;
  if (!value("unit").empty()) {
    x = first.pixel_size[0] * unit("unit");
    y = first.pixel_size[1] * unit("yunit");
  }
  // ImageJ leaves out a spacing of 1.
  const bool has_depth = stack.slices > 1 || (count > 1 && stack.plane_count() == 1);
  if (!value("spacing").empty() || has_depth)
    z = std::abs(number_or(value("spacing"), 1)) * unit("zunit");
  fit_to_pages(stack, count);
  return stack;
}

/// An axis of the array that tifffile flattened into pages. Q is one of no stated kind.
struct ArrayAxis {
  char letter = 'Q';
  std::int64_t extent = 1;
};

/// The axes that pass from page to page, slowest first. Refuses pages that are not pictures.
std::vector<ArrayAxis> page_axes_in(std::string_view json, const Layout& page) {
  const std::string_view letters = between(json, R"("axes": ")", '"');
  std::vector<ArrayAxis> axes;
  for (const std::string_view extent : parts_of(between(json, "\"shape\": [", ']'), ','))
    axes.push_back(
        {axes.size() < letters.size() ? letters[axes.size()] : 'Q', count_or(extent, 1)});
  std::erase_if(axes, [](const ArrayAxis& axis) { return axis.extent <= 1; });

  std::string within;
  std::int64_t components = page.components;
  const std::int64_t page_values = page.byte_count() / page.type.bytes;
  for (std::int64_t values = 1; values < page_values && !axes.empty(); axes.pop_back()) {
    const auto [letter, extent] = axes.back();
    values = product_of({values, extent});
    if ((letter == 'C' || letter == 'S') && extent == components) {
      components = 1;
    } else {
      within.insert(within.begin(), letter);
    }
  }
  for (const char in_plane : {'X', 'Y'})
    if (within.ends_with(in_plane)) within.pop_back();
  const auto is_known = [](const ArrayAxis& axis) {
    return std::string_view("ZTCIQ").find(axis.letter) != std::string_view::npos;
  };
  if (within.find_first_not_of("ZTIQ") != std::string::npos || !std::ranges::all_of(axes, is_known))
    refuse("its axes are {}, so its pages are not slices; save it as TZCYX", letters);
  return axes;
}

Hyperstack tifffile_stack(std::string_view json, const Layout& page, std::int64_t count) {
  const std::vector<ArrayAxis> axes = page_axes_in(json, page);
  Hyperstack stack{.order = ""};
  bool has_slices = std::ranges::count(axes, 'Z', &ArrayAxis::letter) > 0;
  for (auto [letter, extent] : axes | std::views::reverse) {
    // Of the axes of no stated kind, the last is slices and the one before it time.
    if (letter == 'I' || letter == 'Q') letter = std::exchange(has_slices, true) ? 'T' : 'Z';
    if (stack.order.find(letter) != std::string::npos)
      refuse("it holds an array of shape ({}), and does not name its axes; save it as TZCYX",
             between(json, "\"shape\": [", ']'));
    stack.order += letter;
    (letter == 'Z' ? stack.slices : letter == 'C' ? stack.channels : stack.time_points) = extent;
  }
  for (const char letter : {'C', 'Z', 'T'})
    if (stack.order.find(letter) == std::string::npos) stack.order += letter;
  if (stack.plane_count() > count) check_page_count(stack.plane_count(), count);
  fit_to_pages(stack, count);
  return stack;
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

Hyperstack hyperstack_in(std::string_view description, const TiffPage& first, std::int64_t count) {
  return is_from_imagej(description) ? imagej_stack(description, first, count)
                                     : tifffile_stack(description, first.layout, count);
}

std::int64_t imagej_image_count(std::string_view description) {
  return is_from_imagej(description) ? count_or(imagej_value(description, "images"), 1) : 1;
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

void apply_slice_note(std::string_view description, Geometry& geometry) {
  if (!is_slice_description(description)) return;
  const auto take = [&](std::string_view key, std::span<double> destination) {
    const std::vector<std::string_view> numbers = parts_of(between(description, key, ';'), ',');
    if (numbers.size() != destination.size()) refuse("its description is damaged");
    std::ranges::transform(numbers, destination.begin(), parse_number);
  };
  take(" origin=", geometry.origin);
  take(" direction=", geometry.direction);
}

}  // namespace voxlane::io
