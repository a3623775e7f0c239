#include "ome.hpp"

#include <expat.h>

#include <algorithm>
#include <array>
#include <exception>
#include <map>
#include <memory>

#include "refuse.hpp"
#include "space.hpp"
#include "text.hpp"

namespace voxlane::io {
namespace {

struct XmlElement {
  /// Without its namespace's prefix.
  std::string name;
  std::map<std::string, std::string, std::less<>> attributes{};
  std::string text{};

  std::string_view operator[](std::string_view key) const {
    const auto found = attributes.find(key);
    return found == attributes.end() ? std::string_view() : found->second;
  }
};

/// The elements in the order in which they begin.
struct XmlOutline {
  std::vector<XmlElement> elements;
  bool is_whole = false;
  std::exception_ptr failure;
};

/// Expat is C, and would not clean up behind an exception.
template <class Work>
void within_expat(void* data, const Work& work) {
  XmlOutline& outline = *static_cast<XmlOutline*>(data);
  try {
    if (!outline.failure) work(outline.elements);
  } catch (...) {
    outline.failure = std::current_exception();
  }
}

XmlOutline outline_of_xml(std::string_view xml, const char* encoding) {
  const std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> parser(
      XML_ParserCreate(encoding), XML_ParserFree);
  if (!parser) throw std::bad_alloc();
  XmlOutline outline;
  XML_SetUserData(parser.get(), &outline);
  XML_SetStartElementHandler(parser.get(), [](void* data, const char* name, const char** pairs) {
    within_expat(data, [&](std::vector<XmlElement>& elements) {
      const std::string_view whole = name;
      elements.push_back({std::string(whole.substr(whole.find(':') + 1))});
      for (; *pairs; pairs += 2) elements.back().attributes[pairs[0]] = pairs[1];
    });
  });
  XML_SetCharacterDataHandler(parser.get(), [](void* data, const char* text, int length) {
    within_expat(data, [&](std::vector<XmlElement>& elements) {
      if (elements.back().name == "UUID") elements.back().text.append(text, length);
    });
  });
  outline.is_whole =
      XML_Parse(parser.get(), xml.data(), static_cast<int>(xml.size()), XML_TRUE) == XML_STATUS_OK;
  if (outline.failure) std::rethrow_exception(outline.failure);
  return outline;
}

/// Writers paste in names as they were typed, with control characters and bare ampersands.
std::string with_text_mended(std::string_view xml) {
  std::string mended;
  for (std::size_t at = 0; at < xml.size(); ++at) {
    mended += static_cast<unsigned char>(xml[at]) < ' ' ? ' ' : xml[at];
    if (xml[at] != '&') continue;
    const auto follows = [&](std::string_view name) {
      return xml.substr(at + 1).starts_with(name);
    };
    if (std::ranges::none_of(std::array{"#", "amp;", "lt;", "gt;", "quot;", "apos;"}, follows))
      mended += "amp;";
  }
  return mended;
}

std::vector<XmlElement> elements_of(std::string_view written) {
  const std::string xml = with_text_mended(trimmed(written));
  if (xml.size() > 1 << 30) refuse("its OME metadata takes over 1 GiB");
  XmlOutline outline = outline_of_xml(xml, nullptr);
  // Some writers declare UTF-8, and then spell the micro sign in Latin-1.
  if (!outline.is_whole) outline = outline_of_xml(xml, "ISO-8859-1");
  // Their own annotations, which follow the images, are not always XML at all.
  const bool has_all_images =
      std::ranges::count(outline.elements, "StructuredAnnotations", &XmlElement::name) > 0;
  if (!outline.is_whole && !has_all_images) refuse("its OME metadata is not well-formed XML");
  return std::move(outline.elements);
}

void take_pixels(const XmlElement& pixels, OmeImage& image) {
  image.width = count_or(pixels["SizeX"], 0);
  image.height = count_or(pixels["SizeY"], 0);
  Hyperstack& stack = image.stack;
  stack.slices = count_or(pixels["SizeZ"], 1);
  stack.channels = count_or(pixels["SizeC"], 1);
  stack.time_points = count_or(pixels["SizeT"], 1);
  const std::string_view order = pixels["DimensionOrder"];
  if (order.starts_with("XY") && std::ranges::is_permutation(order.substr(2), stack.order)) {
    stack.order = order.substr(2);
  } else if (stack.plane_count() > std::max({stack.slices, stack.channels, stack.time_points})) {
    refuse("its DimensionOrder, \"{}\", is not known", order);
  }
  for (int axis = 0; axis < 3; ++axis) {
    const std::string key = fmt::format("PhysicalSize{}", "XYZ"[axis]);
    if (pixels[key].empty()) continue;
    const std::string_view unit = pixels[key + "Unit"];
    stack.spacing[axis] = parse_number(pixels[key]) * millimetres_in(unit.empty() ? "um" : unit);
  }
}

/// Empty for planes that the image does not have.
std::optional<OmeRun> run_of(const XmlElement& data, const Hyperstack& stack) {
  const std::int64_t z = count_or(data["FirstZ"], 0);
  const std::int64_t channel = count_or(data["FirstC"], 0);
  const std::int64_t time = count_or(data["FirstT"], 0);
  if (z >= stack.slices || channel >= stack.channels || time >= stack.time_points)
    return std::nullopt;
  OmeRun run{stack.plane_at(z, channel, time), count_or(data["IFD"], 0)};
  // The second is the name in schemas before 2008.
  const std::string_view count = data[data["PlaneCount"].empty() ? "NumPlanes" : "PlaneCount"];
  if (!count.empty() || !data["IFD"].empty()) run.count = count_or(count, 1);
  return run;
}

/// `elements` begin with an Image, and go up to the next. Of an only image, the pages know
/// the samples better.
OmeImage image_of(std::span<const XmlElement> elements, std::int64_t samples, bool is_only) {
  OmeImage image{std::string(elements.front()["Name"])};
  for (const XmlElement& element : elements) {
    if (element.name == "Pixels") take_pixels(element, image);
    if (element.name != "Channel") continue;
    if (!is_only)
      samples = std::max<std::int64_t>(count_or(element["SamplesPerPixel"], samples), 1);
    if (!element["Name"].empty()) image.channel_names.emplace_back(element["Name"]);
  }
  if (image.stack.channels % samples == 0) image.stack.channels /= samples;
  image.stack.plane_count();  // Refuses impossible sizes.

  for (std::size_t i = 0; i < elements.size(); ++i) {
    if (elements[i].name != "TiffData") continue;
    std::optional<OmeRun> run = run_of(elements[i], image.stack);
    if (!run) continue;
    if (i + 1 < elements.size() && elements[i + 1].name == "UUID") {
      run->file_name = elements[i + 1]["FileName"];
      run->file_uuid = trimmed(elements[i + 1].text);
    }
    image.runs.push_back(*run);
  }
  std::ranges::stable_sort(image.runs, {}, &OmeRun::first_plane);
  return image;
}

}  // namespace

Ome parse_ome(std::string_view xml, int samples) {
  const std::vector<XmlElement> elements = elements_of(xml);
  Ome ome{std::string(elements.front()["UUID"])};
  // Annotations may hold any XML.
  const auto end = std::ranges::find(elements, "StructuredAnnotations", &XmlElement::name);
  for (auto element = elements.begin(); element != end; ++element) {
    if (element->name == "BinaryOnly") ome.metadata_file = (*element)["MetadataFile"];
    if (element->name != "Image") continue;
    const auto next = std::ranges::find(element + 1, end, "Image", &XmlElement::name);
    ome.images.push_back(
        image_of({element, next}, std::max(samples, 1), ome.images.empty() && next == end));
  }
  return ome;
}

}  // namespace voxlane::io
